//! From the program form to UDIR, by executing it on the values of a graph. Each call site gets a copy of its function.

mod calls;
mod close;
mod control;
mod counters;
pub(crate) mod draft;
mod objects;
mod statements;

use std::collections::BTreeMap;

use raise_scop::layout::Layout;
use raise_scop::program::{Function, Program};
use raise_scop::{Span, Type, VarId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::draft::Draft;
use crate::graph::{Input, Line, MOST_DEPTH, Operator, Parameter, RegionId};
use crate::memory::{self, Promises};
use crate::{Error, Graph, Ordering, Place, Result};

/// Calls are copied, so a short program can be a huge graph.
const MOST_NODES: usize = 1 << 19;
const INT: Type = Type::Int { bits: 32, signed: true };

pub struct Source<'a> {
    pub program: &'a Program,
    pub layout: &'a Layout,
    pub locate: &'a dyn Fn(Span) -> Place,
}

pub fn translate(source: &Source, function: &str, ordering: Ordering) -> Result<Graph> {
    let functions: FxHashMap<_, _> = source.program.functions.iter().map(|it| (it.name.as_str(), it)).collect();
    let function = *functions.get(function).ok_or_else(|| Error::NoFunction(function.into()))?;
    let mut translator = Translator {
        source,
        functions,
        draft: Draft::new(function.name.clone()),
        state: State::default(),
        locals: FxHashMap::default(),
        callers: Vec::new(),
        remembered: FxHashMap::default(),
        statics: FxHashMap::default(),
        names: FxHashSet::default(),
        uninitialised: Vec::new(),
        initialised: None,
        promises: Promises { wraps: source.program.signed_overflow_wraps, ..Promises::default() },
        memory: 0,
        steps: 0,
    };
    translator.run(function)?;
    let Translator { mut draft, promises, .. } = translator;
    memory::order(&mut draft, &promises, ordering);
    memory::stream_addresses(&mut draft, &promises);
    counters::stream_counters(&mut draft);
    let graph = close::close(draft, MOST_NODES)?;
    graph.verify().map(|()| graph)
}

struct Translator<'a> {
    source: &'a Source<'a>,
    functions: FxHashMap<&'a str, &'a Function>,
    draft: Draft,
    state: State,
    /// The addresses of the current call's variables that are in memory, and of those of static storage.
    locals: FxHashMap<VarId, Input>,
    statics: FxHashMap<VarId, Input>,
    callers: Vec<&'a str>,
    /// The values at some addresses, each with the region in which that is known.
    remembered: FxHashMap<(Input, Type), (Input, RegionId)>,
    /// Those of the objects.
    names: FxHashSet<String>,
    /// The variables of static storage whose initialisers have not run.
    uninitialised: Vec<VarId>,
    /// The address of the one whose initialiser is running.
    initialised: Option<u64>,
    promises: Promises,
    /// The bytes of all objects, and the statements executed.
    memory: usize,
    steps: usize,
}

#[derive(Clone, Default)]
struct State {
    values: BTreeMap<Slot, Input>,
    /// Where control may be on its way to, each with a line that jumps there.
    targets: BTreeMap<i128, Line>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    Variable(VarId),
    /// Which of the targets control is on its way to, or zero.
    Jump,
    Returned,
    /// What `exit` was given.
    Status,
    /// A value of a loop that the source does not spell.
    Scratch,
}

impl<'a> Translator<'a> {
    fn run(&mut self, function: &'a Function) -> Result<()> {
        self.locate(function.span);
        self.draft.add(Operator::Start, None, []);
        let mut arguments = Vec::new();
        for (number, variable) in function.parameters.iter().enumerate() {
            let (name, pointer) =
                (&self.source.program.variable(*variable).name, self.source.layout.pointers.get(variable));
            let ty = self.type_of(*variable)?;
            if ty == Type::Pointer && pointer.is_none() && !name.contains('.') {
                return Err(self
                    .refusal("a function that returns a struct, or takes a large one, can be run only from another"));
            }
            let element = pointer.and_then(|it| it.element).filter(|it| it.size() <= 8);
            self.draft.graph.parameters.push(Parameter { name: objects::identifier(name), ty, element });
            self.promises.restricted.extend(pointer.filter(|it| it.is_restricted).map(|_| number));
            arguments.push(self.draft.add(Operator::Argument(number), Some(ty), []));
        }
        let result = self.run_body(function, &arguments)?;
        let result = result.or((function.name == "main").then(|| Input::int(INT, 0)));
        self.locate(function.span);
        let result = match self.state.values.get(&Slot::Status).copied() {
            Some(status) => {
                let (has_exited, result) = (self.goes_to(control::EXIT), result.unwrap_or(Input::int(INT, 0)));
                let status = self.draft.convert(status, self.draft.type_of(result));
                Some(self.draft.select(has_exited, status, result))
            }
            None => result,
        };
        self.draft.add(Operator::Result, result.map(|it| self.draft.type_of(it)), [result.unwrap_or(Input::READY)]);
        self.initialise_statics()
    }

    fn locate(&mut self, span: Span) {
        let (Place { file, line }, files) = ((self.source.locate)(span), &mut self.draft.graph.files);
        let known = files.iter().position(|it| *it == file);
        self.draft.line = Line { file: known.unwrap_or(files.len()), number: line };
        files.extend(known.is_none().then_some(file));
    }

    fn refusal(&self, reason: impl Into<String>) -> Error {
        Error::Unsupported { at: self.draft.graph.place(self.draft.line), reason: reason.into() }
    }

    fn check_size(&mut self) -> Result<()> {
        self.steps += usize::from(self.initialised.is_none());
        if self.steps.max(self.draft.graph.nodes.len()) > MOST_NODES {
            Err(too_large(&self.draft))
        } else if self.draft.graph.regions[self.draft.region].depth + 8 > MOST_DEPTH {
            Err(self.refusal(format!("loops, branches and calls nest more than {MOST_DEPTH} deep")))
        } else {
            Ok(())
        }
    }

    fn type_of(&self, variable: VarId) -> Result<Type> {
        let variable = self.source.program.variable(variable);
        self.supported(
            variable.ty.ok_or_else(|| self.refusal(format!("the type of `{}` is not supported", variable.name)))?,
        )
    }

    fn supported(&self, ty: Type) -> Result<Type> {
        if ty.size() <= 8 { Ok(ty) } else { Err(self.refusal("integers of more than 64 bits are not supported")) }
    }
}

fn too_large(draft: &Draft) -> Error {
    let reason = format!("with a copy for each call, the function has more than {MOST_NODES} statements or operators");
    Error::Unsupported { at: draft.graph.place(draft.line), reason }
}
