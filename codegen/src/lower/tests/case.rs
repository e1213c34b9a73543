//! One operation, written both as MLIR and as a description for `harness.h`.

use itertools::Itertools;

const LETTERS: &str = "ijklmnop";

#[derive(Default)]
pub struct Case {
    /// As in `f64 ik, f64 kj -> f64 ij`. In `i2j+k`, `j` and `k` slide along one dimension, and `j` takes two steps.
    /// An operand that ends with `?` has no stride that is known.
    pub signature: &'static str,
    /// The extents that the types give, or zero.
    pub fixed: [usize; 3],
    /// The extents to try, if not the usual ones.
    pub sizes: &'static [&'static [usize]],
    /// Sums that must not be negative, as in `J -2*j -k -1`. A capital letter is an extent, and `s` is the scalar.
    pub constraints: &'static [&'static str],
    pub start: Option<Step>,
    pub main: Step,
    pub finish: Option<Step>,
}

#[derive(Default)]
pub struct Step {
    /// MLIR that computes `%r` from the old value `%z`, the inputs `%a`, `%b` and so on, and the scalar `%s`.
    /// `T` is the type of the output.
    region: String,
    /// The same in C.
    expression: &'static str,
}

impl Step {
    pub fn new(region: &str, expression: &'static str) -> Self {
        Self { region: region.into(), expression }
    }
}

struct Operand {
    element: &'static str,
    spelling: &'static str,
    name: char,
}

fn position(letter: char) -> Option<usize> {
    LETTERS.find(letter)
}

impl Operand {
    fn indices(&self) -> Vec<usize> {
        self.spelling.chars().filter_map(position).collect()
    }

    /// Those of the last dimension are known.
    fn strides(&self) -> Vec<char> {
        let (mut strides, mut is_last) = (Vec::new(), !self.spelling.ends_with('?'));
        for (at, _) in self.spelling.rmatch_indices(|letter| position(letter).is_some()) {
            let before = &self.spelling[..at];
            strides.insert(
                0,
                if is_last { before.chars().last().filter(char::is_ascii_digit).unwrap_or('1') } else { '?' },
            );
            is_last &= before.trim_end_matches(|digit: char| digit.is_ascii_digit()).ends_with('+');
        }
        strides
    }

    fn c_type(&self) -> String {
        match self.element {
            "f64" => "double".into(),
            "f32" => "float".into(),
            integer => format!("int{}_t", &integer[1..]),
        }
    }
}

/// The indices in a constraint, with their coefficients.
fn terms(constraint: &str) -> Vec<(usize, &str)> {
    let term = |term| {
        let index = position(str::chars(term).last()?)?;
        Some((index, term[..term.len() - 1].trim_start_matches('+').trim_end_matches('*')))
    };
    constraint.split(' ').filter_map(term).collect()
}

impl Case {
    /// `z + a * b`, in the type of the output.
    pub fn product(signature: &'static str) -> Self {
        let kind = if signature.starts_with('f') { 'f' } else { 'i' };
        let region = format!("%p = arith.mul{kind} %a, %b : T\n%r = arith.add{kind} %z, %p : T");
        Self::new(signature, &region, "z + a * b")
    }

    pub fn new(signature: &'static str, region: &str, expression: &'static str) -> Self {
        Self { signature, main: Step::new(region, expression), ..Self::default() }
    }

    pub fn within(self, constraints: &'static [&'static str]) -> Self {
        Self { constraints, ..self }
    }

    pub fn sized(self, sizes: &'static [&'static [usize]]) -> Self {
        Self { sizes, ..self }
    }

    fn operands(&self) -> Vec<Operand> {
        let (inputs, output) = self.signature.split_once(" -> ").unwrap();
        let operand = |(text, name): (&'static str, char)| {
            let (element, spelling) = text.split_once(' ').unwrap_or((text, ""));
            Operand { element, spelling, name }
        };
        inputs.split(", ").zip('a'..).chain([(output, 'z')]).map(operand).collect()
    }

    fn index_count(&self) -> usize {
        self.operands().iter().flat_map(Operand::indices).max().unwrap() + 1
    }

    fn memref(&self, operand: &Operand) -> String {
        let size =
            |index| self.fixed.get(index).filter(|size| **size > 0).map_or("?x".into(), |size| format!("{size}x"));
        let (sizes, strides) = (operand.indices().into_iter().map(size).join(""), operand.strides().iter().join(", "));
        format!("memref<{sizes}{}, strided<[{strides}], offset: ?>>", operand.element)
    }

    pub fn mlir(&self, symbol: &str) -> String {
        let operands = self.operands();
        let output = operands.last().unwrap();
        let parameters =
            operands.iter().map(|operand| format!("%m{}: {}, ", operand.name, self.memref(operand))).join("");
        let offsets = (0..self.constraints.len()).map(|number| format!("%offset{number}: i64, ")).join("");
        let pointwise = |step: &Option<Step>| step.iter().map(|step| self.generic(step, &output.indices())).join("");
        let (start, finish) = (pointwise(&self.start), pointwise(&self.finish));
        let main = self.generic(&self.main, &(0..self.index_count()).collect_vec());
        let text = format!(
            "func.func @{symbol}({parameters}{offsets}%scale: i64, %s: T) attributes {{raise.body}} {{
               %none = arith.constant 0 : i64
               %negated = arith.subi %none, %scale : i64
               {start}{main}{finish}return
             }}\n"
        );
        text.replace('T', output.element)
    }

    /// With the operands and the constraints that have no other indices than `loops`.
    fn generic(&self, step: &Step, loops: &[usize]) -> String {
        let mut operands = self.operands();
        operands.retain(|operand| operand.indices().iter().all(|index| loops.contains(index)));
        let (output, inputs) = operands.split_last().unwrap();
        let letters = |indices: &[usize]| indices.iter().map(|&index| &LETTERS[index..=index]).join(", ");
        let list = |operands: &[Operand], item: &dyn Fn(&Operand) -> String| operands.iter().map(item).join(", ");
        let names = list(inputs, &|operand| format!("%m{}", operand.name));
        let types = list(inputs, &|operand| self.memref(operand));
        let inputs = if inputs.is_empty() { String::new() } else { format!("ins({names} : {types})") };
        let elements = list(&operands, &|operand| format!("%{}: {}", operand.name, operand.element));
        let maps = list(&operands, &|it| format!("affine_map<({}) -> ({})>", letters(loops), letters(&it.indices())));
        let kind = |index| if output.indices().contains(index) { "\"parallel\"" } else { "\"reduction\"" };
        format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{}]}} {inputs} outs(%mz : {}) {{
             ^bb0({elements}):
               {}
               {}
             }}\n",
            loops.iter().map(kind).join(", "),
            self.memref(output),
            step.region,
            self.selection(loops),
        )
    }

    /// Yields `%r` inside the constraints, and `%z` outside.
    fn selection(&self, loops: &[usize]) -> String {
        let mut text = "%zero = arith.constant 0 : i64\n%inside0 = arith.constant true\n".to_owned();
        let place = |index| loops.iter().position(|&other| other == index);
        let constraints = self.constraints.iter().map(|constraint| terms(constraint)).enumerate();
        let constraints = constraints.filter(|(_, terms)| terms.iter().all(|&(index, _)| place(index).is_some()));
        let mut count = 0;
        for (number, terms) in constraints {
            let mut sum = format!("%offset{number}");
            for (index, coefficient) in terms {
                let name = format!("%term{number}_{index}");
                let factor = match coefficient {
                    "" | "-" => format!("arith.constant {coefficient}1 : i64"),
                    "s" => "arith.addi %zero, %scale : i64".into(),
                    "-s" => "arith.addi %zero, %negated : i64".into(),
                    number => format!("arith.constant {number} : i64"),
                };
                text += &format!(
                    "{name}i = linalg.index {} : index\n{name}c = arith.index_cast {name}i : index to i64
                     {name}f = {factor}\n{name}p = arith.muli {name}c, {name}f : i64
                     {name} = arith.addi {sum}, {name}p : i64\n",
                    place(index).unwrap()
                );
                sum = name;
            }
            text += &format!(
                "%test{count} = arith.cmpi sge, {sum}, %zero : i64\n%inside{} = arith.andi %inside{count}, %test{count} : i1\n",
                count + 1
            );
            count += 1;
        }
        format!("{text}%kept = arith.select %inside{count}, %r, %z : T\nlinalg.yield %kept : T")
    }

    /// Defines `struct operation SYMBOL_operation`.
    pub fn c(&self, symbol: &str) -> String {
        let operands = self.operands();
        let (last, scalar) = (operands.len() - 1, operands[operands.len() - 1].c_type());
        let each =
            |item: &dyn Fn(usize, &Operand) -> String| operands.iter().enumerate().map(|(n, o)| item(n, o)).join("");
        let parameters = each(&|_, it| format!("void *, void *, long, {}", "long, long, ".repeat(it.indices().len())))
            + &"long, ".repeat(self.constraints.len());
        let arguments = each(&|n, operand| {
            let sizes = operand.indices().iter().map(|index| format!("extent[{index}], ")).join("");
            let strides = operand.indices().iter().map(|index| format!("all[{n}].stride[{index}], ")).join("");
            format!("0, all[{n}].origin + 5 * all[{n}].size, -5, {sizes}{strides}")
        });
        let offsets = self.constraints.iter().map(|constraint| format!("{constraint}, ")).join("");
        let descriptions = each(&|_, operand| {
            format!(
                "{{sizeof({}), {}, \"{}\"}}, ",
                operand.c_type(),
                operand.element.starts_with('f'),
                operand.spelling
            )
        });
        let mut functions = String::new();
        let mut step = |name: &str, step: Option<&Step>, loops: &[usize]| {
            let Some(Step { region, expression }) = step else { return "{}".to_owned() };
            let words = region.split(|letter: char| !letter.is_alphanumeric() && letter != '%').collect_vec();
            let is_used = |operand: &Operand| operand.name == 'z' || words.contains(&&*format!("%{}", operand.name));
            let uses = each(&|_, operand| format!("{}, ", is_used(operand)));
            let load = |n, it: &Operand| format!("{0} {1} = *({0} *)element[{n}]; ", it.c_type(), it.name);
            let loads = each(&|n, operand| if is_used(operand) { load(n, operand) } else { String::new() });
            let applies = |constraint: &&&str| terms(constraint).iter().all(|(index, _)| loops.contains(index));
            let tests = self.constraints.iter().filter(applies).map(|it| format!("{it} >= 0 && ")).join("");
            functions += &format!(
                "static int {symbol}_has_{name}(const long *extent, const long *at) {{ INDICES; return {tests}1; }}
                 static void {symbol}_{name}(char **element) {{
                   {scalar} s = 3; {loads}*({scalar} *)element[{last}] = {expression};
                 }}\n"
            );
            format!("{{{symbol}_has_{name}, {symbol}_{name}, {{{uses}}}}}")
        };
        let (kept, all) = (operands[last].indices(), (0..self.index_count()).collect_vec());
        let steps = [
            step("start", self.start.as_ref(), &kept),
            step("main", Some(&self.main), &all),
            step("finish", self.finish.as_ref(), &kept),
        ];
        format!(
            "{functions}void {symbol}({parameters}long, {scalar});
             static void {symbol}_run(struct operand *all, const long *extent) {{
               long at[MOST_INDICES] = {{}}; INDICES; {symbol}({arguments}{offsets}3, 3);
             }}
             static struct operation {symbol}_operation =
               {{\"{}\", {}, {}, {{{}}}, {{{}}}, {symbol}_run, {{{}}}, {{{descriptions}}}}};\n",
            self.name(),
            self.index_count(),
            operands.len(),
            self.fixed.iter().join(", "),
            self.sizes.iter().map(|size| format!("{{{}}}", size.iter().join(", "))).join(", "),
            steps.join(", "),
        )
    }

    pub fn name(&self) -> String {
        [self.signature].iter().chain(self.constraints).join("; ")
    }
}
