//! Builds a nest from what a recipe says that it computes, choosing how each part is spelled.

mod arrays;
mod loops;
mod outline;
mod values;

use std::rc::Rc;

pub use self::arrays::Array;
use self::loops::Level;
use crate::choices::Choices;
use crate::tree::{Expr, Home, Nest, Notation, Op, Role, Shape, Stmt, Type, Var, Variable};

/// The one thing by which a nest departs from its recipe.
#[derive(Clone, Copy, PartialEq)]
pub enum Mutation {
    Subscript,
    Bound,
    Triangle,
    Step,
    Operator,
    /// A statement runs only under a condition.
    Guard,
    /// An input is the output.
    Feedback,
    ElementType,
    /// An accumulator or a scratch array keeps what the last iteration left.
    Stale,
    /// One more statement.
    Intruder,
}

pub struct Builder<'a> {
    pub choices: &'a mut Choices,
    /// The type of most of the data.
    pub element: Type,
    /// Whether floating point must stay exact.
    exact: bool,
    /// The type of most sizes and counters.
    index: Type,
    /// Where most inputs are.
    home: Home,
    /// The mutation, and how many of its chances to let pass.
    mutation: Option<(Mutation, usize)>,
    nest: Nest,
    /// The statements so far of each open block.
    blocks: Vec<Vec<Stmt>>,
    levels: Vec<Level>,
    /// The counters that outlive their loops, by depth.
    counters: Vec<(usize, Var)>,
    /// The arrays that the caller passes.
    arrays: Vec<Array>,
    /// The local variables that hold the bounds of loops.
    bounds: Vec<Var>,
    prologue: Vec<Stmt>,
    epilogue: Vec<Stmt>,
}

impl<'a> Builder<'a> {
    pub fn new(name: String, choices: &'a mut Choices, exact: bool) -> Self {
        use Mutation::*;
        let mutations = [
            (4, Subscript),
            (2, Bound),
            (3, Triangle),
            (1, Step),
            (2, Operator),
            (2, Guard),
            (2, Feedback),
            (3, ElementType),
            (2, Stale),
            (2, Intruder),
        ];
        let mutation = choices
            .percent("mutated", 55)
            .then(|| (choices.weighted("mutation", &mutations), choices.pick("site", &[0, 0, 1, 1, 2, 3])));
        Self {
            element: values::element_type(choices),
            index: loops::index_type(choices),
            home: choices.weighted("home", &[(7, Home::Parameter), (2, Home::Field), (1, Home::Global)]),
            choices,
            exact,
            mutation,
            nest: Nest { name, ..Nest::default() },
            blocks: vec![Vec::new()],
            levels: Vec::new(),
            counters: Vec::new(),
            arrays: Vec::new(),
            bounds: Vec::new(),
            prologue: Vec::new(),
            epilogue: Vec::new(),
        }
    }

    pub fn finish(self) -> Nest {
        let mut body = self.blocks.concat();
        if self.choices.percent("marked", 25) {
            body = [vec![Stmt::Pragma("scop")], body, vec![Stmt::Pragma("endscop")]].concat();
        }
        Nest { body: [self.prologue, body, self.epilogue].concat(), ..self.nest }
    }

    /// Whether this is the place for the nest's mutation.
    pub fn mutates(&mut self, kind: Mutation) -> bool {
        let Some((_, wait)) = self.mutation.filter(|(wanted, _)| *wanted == kind) else { return false };
        // These have few places in a nest.
        let wait = if matches!(kind, Mutation::Feedback | Mutation::Stale) { wait / 3 } else { wait };
        self.mutation = wait.checked_sub(1).map(|wait| (kind, wait));
        wait == 0
    }

    fn variable(&mut self, stem: &str, ty: Type, shape: Shape, home: Home) -> Var {
        let id = self.nest.variables;
        self.nest.variables += 1;
        let name = if home == Home::Global { format!("{}_{stem}{id}", self.nest.name) } else { format!("{stem}{id}") };
        Rc::new(Variable { id, name, ty, shape, home })
    }

    fn input(&mut self, stem: &str, ty: Type, shape: Shape, role: Role) -> Var {
        let home = if let Shape::Grid(_) = shape { Home::Parameter } else { self.home };
        let variable = self.variable(stem, ty, shape, home);
        self.nest.inputs.push((variable.clone(), role));
        variable
    }

    pub fn size(&mut self) -> Expr {
        if self.choices.percent("constant size", 10) {
            return self.choices.pick("constant", &[4, 1, 3, 8, 9, 16, 21]).into();
        }
        let ty = if self.choices.percent("own size type", 5) { loops::index_type(self.choices) } else { self.index };
        if self.choices.percent("behind a pointer", if ty == self.element { 35 } else { 4 }) {
            return Expr::from(&self.input("n", ty, Shape::Pointer, Role::Bound)).index(ty, Notation::Star, 0);
        }
        (&self.input("n", ty, Shape::Scalar, Role::Size)).into()
    }

    /// A variable that the whole function sees, and that may be read after the loops.
    fn lasting(&mut self, stem: &str, ty: Type) -> Var {
        let variable;
        if self.choices.percent("global", 15) {
            variable = self.variable(stem, ty, Shape::Scalar, Home::Global);
            self.nest.inputs.push((variable.clone(), Role::Number));
        } else {
            variable = self.variable(stem, ty, Shape::Scalar, Home::Local);
            self.prologue.push(Stmt::Declare(variable.clone(), 1.into()));
        }
        if self.choices.percent("read afterwards", 50) {
            self.epilogue.push(Stmt::Keep((&variable).into()));
        }
        variable
    }

    /// A scalar that keeps its value from one iteration to the next.
    pub fn total(&mut self, ty: Type) -> Expr {
        (&self.lasting("total", ty)).into()
    }

    /// A scalar that starts as `value` here.
    pub fn temporary(&mut self, ty: Type, value: Expr) -> Expr {
        if self.mutates(Mutation::Stale) {
            return self.total(ty);
        }
        if self.choices.percent("lasting temporary", 35) {
            let variable = Expr::from(&self.lasting("s", ty));
            self.push(Stmt::Assign(variable.clone(), None, value));
            return variable;
        }
        (&self.local("s", ty, Shape::Scalar, value)).into()
    }

    /// A bound, which may get a name.
    pub fn bound(&mut self, value: Expr) -> Expr {
        if !self.choices.percent("named bound", 45) {
            return value;
        }
        let variable = self.local("end", value.ty(), Shape::Scalar, value);
        self.bounds.push(variable.clone());
        (&variable).into()
    }

    pub fn local(&mut self, stem: &str, ty: Type, shape: Shape, value: Expr) -> Var {
        let variable = self.variable(stem, ty, shape, Home::Local);
        self.push(Stmt::Declare(variable.clone(), value));
        variable
    }

    pub fn push(&mut self, stmt: Stmt) {
        self.blocks.last_mut().expect("the function's block stays open").push(stmt);
    }

    pub fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        self.blocks.push(Vec::new());
        fill(self);
        self.blocks.pop().expect("the block was opened above")
    }

    pub fn when(&mut self, test: Expr, then: impl FnOnce(&mut Self)) {
        let then = self.block(then);
        self.push(Stmt::If(test, then, Vec::new()));
    }

    pub fn assign(&mut self, target: &Expr, value: Expr) {
        self.store(target, None, value);
    }

    /// `target op= value`, in any of its spellings.
    pub fn update(&mut self, target: &Expr, op: Op, value: Expr) {
        match self.choices.weighted("update", &[(6, 0), (3, 1), (1, 2)]) {
            _ if self.mutates(Mutation::Operator) => {
                let wrong = self.wrong_update(target, value);
                self.store(target, None, wrong);
            }
            1 => self.store(target, None, target.with(op, value)),
            2 if op != Op::Sub => self.store(target, None, value.with(op, target)),
            _ => self.store(target, Some(op), value),
        }
    }

    fn store(&mut self, target: &Expr, op: Option<Op>, mut value: Expr) {
        if target.ty().is_unsigned() && value.ty().is_float() {
            value = value.cast(Type::I32);
        }
        let stmt = Stmt::Assign(target.clone(), op, value);
        if !self.mutates(Mutation::Guard) {
            self.push(stmt);
        } else if self.choices.percent("guard by continue", 30) {
            self.maybe_continue();
            self.push(stmt);
        } else {
            let test = self.condition();
            self.push(Stmt::If(test, vec![stmt], Vec::new()));
        }
        if self.mutates(Mutation::Intruder) {
            let (victim, value) = (self.any_element(), self.any_element());
            self.assign(&victim, value + target);
        }
    }
}
