//! The spellings of a loop.

use super::{Builder, Mutation};
use crate::choices::Choices;
use crate::tree::{Expr, Form, Home, Op, Shape, Stmt, Type, Var};

/// A loop whose body is being built.
pub struct Level {
    pub counter: Var,
    /// The counter's first value, and its step.
    pub start: Expr,
    pub step: i64,
    /// What the recipe sees in place of the counter, and the bound of that.
    pub index: Expr,
    pub end: Expr,
    pub before: Vec<Stmt>,
    /// The first statements of the body.
    pub top: Vec<Stmt>,
    pub advance: Vec<Stmt>,
    /// A pointer or an index that is tested in place of the counter, and how far it moves in all.
    pub pacer: Option<(Var, Op, Expr)>,
    continues: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Counting {
    Up,
    Inclusive,
    UntilEqual,
    FromOne,
    Down,
    DownToOne,
    /// `i-- > first`
    Decrementing,
    /// From just under the greatest value of an unsigned type.
    Wrapping,
}

pub fn index_type(choices: &mut Choices) -> Type {
    use Type::*;
    choices.weighted("index type", &[(24, I32), (5, I64), (5, U64), (4, U32), (1, I16), (1, U16), (1, I8), (1, U8)])
}

/// The two values of which `value` is the smaller.
fn minimum(value: &Expr) -> Option<&[Expr; 2]> {
    let Expr::Select(operands) = value else { return None };
    let Expr::Binary(Op::Lt, compared) = &operands[0] else { return None };
    (compared[..] == operands[1..]).then_some(compared)
}

impl Builder<'_> {
    /// A loop in which an index takes the values from `first` up to but not including `end`, in some order.
    pub fn repeat(&mut self, first: impl Into<Expr>, end: impl Into<Expr>, body: impl FnOnce(&mut Self, &Expr)) {
        self.repeat_by(first.into(), end.into(), 1, body);
    }

    pub fn repeat_by(&mut self, mut first: Expr, mut end: Expr, mut step: i64, body: impl FnOnce(&mut Self, &Expr)) {
        use Counting::*;
        if self.mutates(Mutation::Bound) {
            let other = self.size();
            let (lower, shorter) = (end.with(Op::Lt, &other).select(&end, &other), &end / 2);
            let bounds = [(&first + 1, end.clone()), (first.clone(), &end - 1), (first.clone(), &end + 1)];
            let others = [(&first - 2, end.clone()), (first.clone(), lower), (other, end.clone()), (first, shorter)];
            (first, end) = self.choices.pick("bound", &[&bounds[..], &others].concat());
        }
        if !self.levels.is_empty() && self.mutates(Mutation::Triangle) {
            (first, end) = self.triangle(first, end);
        }
        if self.mutates(Mutation::Step) {
            step += self.choices.pick("step", &[1, 2]);
        }
        let countings = [(40, Up), (3, Inclusive), (4, FromOne), (3, Down), (2, DownToOne)];
        let by_one = [(2, UntilEqual), (2, Decrementing), (1, Wrapping)];
        let counting =
            self.choices.weighted("counting", &[&countings[..], if step == 1 { &by_one } else { &[] }].concat());
        let ty = match counting {
            Wrapping => self.choices.pick("wrapping type", &[Type::U8, Type::U16, Type::U32, Type::U64]),
            _ if self.choices.percent("own counter type", 4) => index_type(self.choices),
            _ => self.index,
        };
        let (counter, is_fresh) = self.counter(ty);
        let i = Expr::from(&counter);
        let (start, mut test, index) = match counting {
            Up if let Some([a, b]) = minimum(&end)
                && self.choices.percent("two tests", 30) =>
            {
                (first.clone(), i.with(Op::Lt, a).with(Op::And, i.with(Op::Lt, b)), i.clone())
            }
            Up => (first.clone(), i.with(Op::Lt, &end), i.clone()),
            Inclusive if !ty.is_unsigned() => (first.clone(), i.with(Op::Le, &end - 1), i.clone()),
            Inclusive | FromOne => (&first + 1, i.with(Op::Le, &end), &i - 1),
            UntilEqual => (first.clone(), i.with(Op::Ne, &end), i.clone()),
            Down if !ty.is_unsigned() => (&end - 1, i.with(Op::Ge, &first), i.clone()),
            Down | DownToOne => (end.clone(), i.with(Op::Gt, &first), &i - 1),
            Decrementing => (end.clone(), Expr::Decrement(counter.clone()).with(Op::Gt, &first), i.clone()),
            Wrapping => ((&first - 3).cast(ty), i.with(Op::Ne, (&end - 3).cast(ty)), (&i + 3).cast(ty)),
        };
        let descends = matches!(counting, Down | DownToOne | Decrementing);
        let own_step = Stmt::Assign(i.clone(), Some(if descends { Op::Sub } else { Op::Add }), step.into());
        self.levels.push(Level {
            counter: counter.clone(),
            start: if counting == Decrementing { &start - 1 } else { start.clone() },
            step: if descends { -step } else { step },
            index: index.clone(),
            end: end.clone(),
            before: Vec::new(),
            top: Vec::new(),
            advance: if counting == Decrementing { Vec::new() } else { vec![own_step] },
            pacer: None,
            continues: false,
        });
        let body = self.block(|builder| body(builder, &index));
        let Level { before, top, advance, pacer, continues, .. } =
            self.levels.pop().expect("the level was opened above");

        let forms = [(20, Form::For), (2, Form::While), (usize::from(counting != Decrementing), Form::Do)];
        let form = if continues { Form::For } else { self.choices.weighted("form", &forms) };
        let start = if is_fresh { Stmt::Declare(counter, start) } else { Stmt::Assign(i, None, start) };
        let mut whole = self.block(|builder| {
            before.into_iter().for_each(|stmt| builder.push(stmt));
            if let Some((pacer, op, distance)) = pacer {
                let last = builder.local("last", pacer.ty, pacer.shape.clone(), Expr::from(&pacer) + distance);
                test = Expr::from(&pacer).with(op, &last);
            }
            if form != Form::For {
                builder.push(start.clone());
            }
        });
        let start = (form == Form::For).then(|| start.into());
        let repeated = Stmt::Loop { form, start, test, advance, body: [top, body].concat() };
        let is_guarded = form == Form::Do && self.choices.percent("guarded do", 50);
        whole.push(if is_guarded { Stmt::If(first.with(Op::Lt, end), vec![repeated], Vec::new()) } else { repeated });
        match self
            .choices
            .percent("outlined", if self.levels.is_empty() { 2 } else { 5 })
            .then(|| self.outlined(&whole))
        {
            Some(Some(call)) => self.push(call),
            _ => whole.into_iter().for_each(|stmt| self.push(stmt)),
        }
    }

    /// Bounds of which one or both follow an outer loop.
    pub fn triangle(&mut self, first: Expr, end: Expr) -> (Expr, Expr) {
        let outer = self.any_index();
        let bounds = [
            (first.clone(), &outer + 1),
            (first.clone(), outer.clone()),
            (outer.clone(), end.clone()),
            (&outer + 1, end.clone()),
            (first, &end - &outer),
            (outer.with(Op::Gt, 2).select(&outer - 2, 0), (&outer + 3).with(Op::Lt, &end).select(&outer + 3, &end)),
        ];
        self.choices.pick("triangle", &bounds)
    }

    /// A counter, and whether its loop declares it.
    fn counter(&mut self, ty: Type) -> (Var, bool) {
        let depth = self.levels.len();
        let stem = ["i", "j", "k", "l"][depth % 4];
        if let Some((_, counter)) = self.counters.iter().find(|(at, counter)| *at == depth && counter.ty == ty) {
            return (counter.clone(), false);
        }
        if !self.choices.percent("lasting counter", 25) {
            return (self.variable(stem, ty, Shape::Scalar, Home::Local), true);
        }
        let counter = self.lasting(stem, ty);
        self.counters.push((depth, counter.clone()));
        (counter, false)
    }

    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// The index of any open loop.
    pub fn any_index(&mut self) -> Expr {
        let indices: Vec<Expr> = self.levels.iter().rev().map(|level| level.index.clone()).collect();
        if indices.is_empty() { 0.into() } else { self.choices.pick("index", &indices) }
    }

    /// Leaves the iteration, or rarely the loop, under some condition.
    pub fn maybe_continue(&mut self) {
        let Some(level) = self.levels.last_mut() else { return };
        level.continues = true;
        let (test, exit) = match self.choices.percent("break", 15) {
            true => (self.affine_condition(), Stmt::Break),
            false => (self.condition(), Stmt::Continue),
        };
        self.push(Stmt::If(test, vec![exit], Vec::new()));
    }
}
