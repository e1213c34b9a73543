//! A kernel as SystemVerilog: an address generator and a queue for each stream, a pipeline for each straight run of
//! statements, and a state machine for the loops around those.

mod operators;
mod pipeline;
mod testbench;

use std::fmt::Write;

use itertools::Itertools;
use raise_scop::{Expr, ExprKind, Polynomial, Span, Type, VarId};

use self::operators::{bits, declared};
use crate::kernel::{Action, Kernel, Loop, Step, Stream, at_start, coefficient, step_along};
use crate::{Error, Result};

const LIBRARY: &str = include_str!("library.sv");
const FLOATS: &str = include_str!("floats.sv");

struct Design<'a> {
    kernel: &'a Kernel,
    /// The wires, the instances and the pipelines.
    items: String,
    /// What each state does at the clock. The first is that of waiting for `start`.
    states: Vec<String>,
    wires: usize,
}

/// What a name of SRL gives to those of the design.
fn stem(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

impl Kernel {
    pub fn hardware(&self) -> Result<String> {
        self.check_buildable(&self.body)?;
        let mut design = Design { kernel: self, items: String::new(), states: vec![String::new()], wires: 0 };
        design.steps(&self.body);
        design.states.push("if (!writing) begin done <= 1'b1; state <= 0; end".into());
        let assumptions =
            self.assumptions.iter().map(|it| format!("// Assumes that {}.\n", it.escape_debug())).join("");
        Ok(format!("{assumptions}{LIBRARY}\n{}\n{}", design.module(), self.testbench()))
    }

    fn check_buildable(&self, steps: &[Step]) -> Result<()> {
        let refusal = |span: Span, what| Err(Error::at(span, format!("hardware has integers and f32, but no {what}")));
        if let Some(variable) = self.variables.iter().find(|it| it.ty == Type::F64) {
            return refusal(variable.span, format!("f64, which `{}` is", variable.name));
        }
        steps.iter().try_for_each(|step| {
            let count = if let Action::Loop(inner) = &step.action {
                self.check_buildable(&inner.body).map(|()| Some(&inner.count))?
            } else {
                None
            };
            let offset = step.stream().map(|it| self.streams[it].offset.to_expr());
            step.value().into_iter().chain(count).chain(&offset).flat_map(Expr::walk).try_for_each(|part| {
                match &part.kind {
                    _ if part.ty == Type::F64 => refusal(step.span, "f64; in C, a constant needs its `f`".into()),
                    ExprKind::Math(function, _) if function.name() == "sqrt" => {
                        refusal(step.span, "square root".into())
                    }
                    _ => Ok(()),
                }
            })
        })
    }

    /// That of an input's port, or of a variable's register.
    fn signal(&self, variable: VarId) -> String {
        let (name, is_plain) = (&self.variables[variable.0].name, |it: &str| stem(it) == it);
        let is_unique = self.variables[..self.inputs].iter().filter(|it| it.name == *name).count() == 1;
        if variable.0 < self.inputs && is_plain(name) && is_unique {
            format!("in_{name}")
        } else {
            format!("v{}_{}", variable.0, stem(name))
        }
    }

    /// What the names of a stream's signals start with.
    fn channel(&self, stream: usize) -> String {
        format!("s{stream}_{}", stem(&self.streams[stream].name))
    }

    /// Each with whether it is an input, and its type.
    fn ports(&self) -> Vec<(bool, Type, String)> {
        let mut ports = [(true, "clk"), (true, "reset"), (true, "start"), (false, "done")]
            .map(|(is_input, name)| (is_input, Type::Bool, name.into()))
            .to_vec();
        ports.extend((0..self.inputs).map(VarId).map(|it| (true, self.ty(it), self.signal(it))));
        ports.extend(self.result.map(|it| (false, self.ty(it), "result".into())));
        for (number, &Stream { ty, is_output, .. }) in self.streams.iter().enumerate() {
            let request = [
                (false, Type::Bool, "valid"),
                (true, Type::Bool, "ready"),
                (false, Type::Pointer, "address"),
                (!is_output, ty, "data"),
            ];
            let response = [(true, Type::Bool, "data_valid"), (false, Type::Bool, "data_ready")]
                .into_iter()
                .filter(|_| !is_output);
            ports.extend(
                request
                    .into_iter()
                    .chain(response)
                    .map(|(is_input, ty, name)| (is_input, ty, format!("{}_{name}", self.channel(number)))),
            );
        }
        ports
    }
}

impl Design<'_> {
    fn item(&mut self, text: &str) {
        writeln!(self.items, "  {text}").ok();
    }

    fn module(&self) -> String {
        let (kernel, outputs) =
            (self.kernel, (0..self.kernel.streams.len()).filter(|&it| self.kernel.streams[it].is_output));
        let ports = kernel.ports().into_iter().map(|(is_input, ty, name)| {
            format!("    {} {} {name}", if is_input { "input" } else { "output" }, declared(ty))
        });
        let mut text = format!(
            "module {}_kernel #(parameter int DEPTH = 16) (\n{}\n);\n",
            stem(&kernel.name),
            ports.format(",\n")
        );
        text += if kernel.variables.iter().any(|it| it.ty.is_float())
            || self.items.contains("float_")
            || self.items.contains("integer_of")
        {
            FLOATS
        } else {
            ""
        };
        writeln!(text, "  logic [{}:0] state;", self.states.len().ilog2()).ok();
        for variable in (kernel.inputs..kernel.variables.len()).map(VarId) {
            writeln!(text, "  {} {};", declared(kernel.ty(variable)), kernel.signal(variable)).ok();
        }
        for (number, stream) in kernel.streams.iter().enumerate() {
            let name = kernel.channel(number);
            writeln!(
                text,
                "  logic {name}_has, {name}_moves, {name}_pending;\n  {} {name}_element;",
                declared(stream.ty)
            )
            .ok();
        }
        let writing =
            outputs.map(|it| format!("{}_pending", kernel.channel(it))).pad_using(1, |_| "1'b0".into()).join(" || ");
        writeln!(text, "  wire writing = {writing};\n{}", self.items).ok();
        kernel.result.iter().for_each(|&it| text += &format!("  assign result = {};\n", kernel.signal(it)));
        let states = self
            .states
            .iter()
            .enumerate()
            .skip(1)
            .map(|(number, action)| format!("      {number}: begin {action} end\n"))
            .join("");
        text + "  always_ff @(posedge clk) begin\n    done <= 1'b0;\n    case (state)\n"
            + &format!(
                "{states}      default: if (start) state <= 1;\n    endcase\n    if (reset) state <= 0;\n  end\nendmodule\n"
            )
    }

    fn steps(&mut self, steps: &[Step]) {
        let is_open = |step: &Step| matches!(step.action, Action::Open(_));
        for run in steps.chunk_by(|a, b| a.is_straight() && b.is_straight() || is_open(a) && is_open(b)) {
            let state = self.states.len();
            match &run[0].action {
                Action::Loop(repeated) => self.counted(repeated),
                &Action::Require(holds) => {
                    self.states.push(format!("if ({}) state <= {};", self.kernel.signal(holds), state + 1));
                }
                Action::Open(_) => {
                    run.iter().for_each(|step| {
                        if let Action::Open(stream) = step.action {
                            self.stream(stream, state)
                        }
                    });
                    self.states.push(format!("if (!writing) state <= {};", state + 1));
                }
                _ => self.pipeline(run, None),
            }
        }
    }

    fn counted(&mut self, repeated: &Loop) {
        let (index, count, first) =
            (self.kernel.signal(repeated.index), self.steady(&repeated.count), self.states.len());
        self.states.push(format!("{index} <= 0; state <= {};", first + 1));
        if repeated.body.iter().all(Step::is_straight) {
            return self.pipeline(&repeated.body, Some((repeated, &count)));
        }
        self.states.push(String::new());
        self.steps(&repeated.body);
        self.states.push(format!("{index} <= {index} + 1; state <= {};", first + 1));
        self.states[first + 1] = format!("state <= {index} < {count} ? {} : {};", first + 2, self.states.len());
    }

    /// The low halves of some indices, with the first lowest.
    fn words(&mut self, words: &[Polynomial]) -> String {
        let word = |it: &Polynomial| {
            it.as_constant()
                .map_or_else(|| format!("{}[31:0]", self.steady(&it.to_expr())), |it| format!("32'd{}", it as u32))
        };
        format!("{{{}}}", words.iter().rev().map(word).join(", "))
    }

    /// A stream that starts in a state. The pipeline sees `has`, `moves` and `element`: whether it may take or give one, and does.
    fn stream(&mut self, number: usize, state: usize) {
        let (Stream { ty, is_output, base, offset, levels, .. }, name) =
            (&self.kernel.streams[number], self.kernel.channel(number));
        let (offset, dims) = (offset.scale(ty.size().into()), levels.len().max(1));
        let one = [Polynomial::default(), Polynomial::constant(1)];
        let shape = (0..dims)
            .map(|dim| levels.get(dim).map_or(one.clone(), |it| [step_along(&offset, levels, dim), it.count.clone()]))
            .collect_vec();
        let [step, length] =
            [0, 1].map(|field| self.words(&shape.iter().map(|it| at_start(&it[field], levels)).collect_vec()));
        let by = |field: usize, (dim, outer): (usize, usize)| {
            levels.get(outer).map(|it| coefficient(&shape[dim][field], it.index)).unwrap_or_default()
        };
        let [step_by, length_by] =
            [0, 1].map(|field| self.words(&(0..dims).cartesian_product(0..dims).map(|it| by(field, it)).collect_vec()));
        let base = format!("{} + {}", self.kernel.signal(*base), self.words(&[at_start(&offset, levels)]));
        let (valid, ready) =
            if *is_output { ("_addressed", format!("_ready && {name}_pending")) } else { ("_valid", "_ready".into()) };
        self.item(&format!("logic {name}_addressed;"));
        self.item(&format!(
            "srl_addresses #({dims}) {name}_addresses (.clk(clk), .reset(reset), .start(state == {state} && !writing), .base({base}),\n      \
             .step({step}), .length({length}),\n      .step_by({step_by}), .length_by({length_by}),\n      \
             .valid({name}{valid}), .ready({name}{ready}), .address({name}_address));"
        ));
        let (depth, sides) = match is_output {
            true => ("2", ["moves", "has", "element", "pending", "ready && @_addressed", "data"]),
            false => ("DEPTH", ["data_valid", "data_ready", "data", "has", "moves", "element"]),
        };
        let ports = ["in_valid", "in_ready", "in_data", "out_valid", "out_ready", "out_data"].iter().zip(sides);
        let ports = ports.map(|(port, signal)| format!(".{port}({name}_{})", signal.replace('@', &name))).join(", ");
        self.item(&format!(
            "srl_queue #({}, {depth}) {name}_queue (.clk(clk), .reset(reset),\n      {ports});",
            bits(*ty)
        ));
        if *is_output {
            self.item(&format!("assign {name}_valid = {name}_addressed && {name}_pending;"));
        }
    }
}
