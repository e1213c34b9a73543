//! Makes a nest of a flat loop that takes its counter apart, as with `i = index / n` and `j = index % n`.
//!
//! The body stays as it is. Extraction finds that its divisions give back the new counters.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::obstacles::may_leave;
use crate::program::{Function, Label, Loop, Stmt, StmtKind, Variable, assigned, walk};
use crate::{BinaryOp, Cause, Comparison, Expr, ExprKind, Span, Type, UnaryOp, VarId};

/// The most factors of a divisor, and so the most loops that are added.
const MAX_FACTORS: usize = 5;

/// The factors of a product, in order, without conversions that widen them.
type Factors = Vec<Expr>;

pub fn unflatten(function: &mut Function, variables: &mut Vec<Variable>) {
    let mut labels = function.label_count();
    list(&mut function.body, variables, &mut labels);
}

fn list(body: &mut [Stmt], variables: &mut Vec<Variable>, labels: &mut usize) {
    for stmt in body {
        stmt.bodies_mut().into_iter().for_each(|inner| list(inner, variables, labels));
        if let StmtKind::Loop(repeated) = &stmt.kind
            && let Some(flat) = Flat::of(repeated)
        {
            stmt.kind = flat.nest(repeated, stmt.span, Label(*labels), variables);
            *labels += 1;
        }
    }
}

/// A loop whose counter goes up by one to `end`.
pub struct Counting<'a> {
    pub counter: VarId,
    pub ty: Type,
    pub end: &'a Expr,
    /// Without the step.
    pub body: &'a [Stmt],
}

impl<'a> Counting<'a> {
    pub fn of(repeated: &'a Loop) -> Option<Self> {
        let ExprKind::Compare(Comparison::Lt, tested, end) = &repeated.condition.kind else { return None };
        let &Expr { ty, kind: ExprKind::Variable(counter) } = narrowest(tested) else { return None };
        let (step, body) = repeated.body.split_last()?;
        let step = if let StmtKind::Site(inner) = &step.kind { inner.iter().exactly_one().ok()? } else { step };
        let next = Expr::binary(BinaryOp::Add, Expr::variable(ty, counter), Expr::int(ty, 1));
        let steps =
            matches!(&step.kind, StmtKind::Assign { variable, value } if *variable == counter && *value == next);
        let is_plain = end.ty.is_integer() && !repeated.runs_once && repeated.header.is_empty() && !may_leave(body);
        (steps && is_plain).then_some(Self { counter, ty, end, body })
    }
}

struct Flat {
    counter: VarId,
    ty: Type,
    end: Expr,
    /// How often each of the inner loops runs, outermost first.
    lengths: Vec<Expr>,
}

impl Flat {
    fn of(repeated: &Loop) -> Option<Self> {
        let Counting { counter, ty, end, body } = Counting::of(repeated)?;
        let changed = assigned(body);
        let is_fixed = |expr: &Expr| expr.variables().all(|used| used != counter && !changed.contains(&used));
        if changed.contains(&counter) || !is_fixed(end) {
            return None;
        }

        let (whole, cuts) = (factors(end), Cuts::of(counter, body));
        let is_grid = |cut: &Factors| {
            let divides = |constant: i128| whole.iter().filter_map(Expr::as_int).any(|it| it % constant == 0);
            match &cut[..] {
                _ if without(&whole, cut).is_some() => cuts.quotients.contains(cut),
                [only] if let Some(constant) = only.as_int() => divides(constant) && cuts.quotients.contains(cut),
                _ => cuts.quotients.contains(cut) && cuts.remainders.contains(cut),
            }
        };
        let all = cuts.quotients.union(&cuts.remainders).sorted_by_key(|cut| cut.len()).collect_vec();
        // The nest evaluates the divisors first, so a load among them must be one that the test makes too.
        let is_safe = |factor: &Expr| is_fixed(factor) && (whole.contains(factor) || is_harmless(factor));
        if !all.iter().any(|cut| is_grid(cut)) || !all.iter().copied().flatten().all(is_safe) {
            return None;
        }
        let chain = std::iter::once(&[][..]).chain(all.into_iter().map(Vec::as_slice)).tuple_windows();
        let mut lengths: Vec<_> = chain.map(|(low, high)| product(&without(high, low)?)).collect::<Option<_>>()?;
        lengths.reverse();
        Some(Self { counter, ty, end: Expr::clone(end), lengths })
    }

    /// A block that does what the loop does if that starts at zero and visits whole rows, and else meets an obstacle.
    fn nest(&self, repeated: &Loop, span: Span, label: Label, variables: &mut Vec<Variable>) -> StmtKind {
        let stmt = |kind| Stmt { span, kind };
        let unless = |test, kind| {
            stmt(StmtKind::If { condition: Expr::unary(UnaryOp::Not, test), then: vec![stmt(kind)], otherwise: vec![] })
        };
        let cause = Cause::NotAffine("a subscript");
        let obstacle = StmtKind::Opaque { cause, variables: Vec::new(), body: Vec::new(), jumps: false };
        let (end, zero) = (self.end.clone().convert(Type::INDEX), Expr::index(0));
        let greatest = self.ty.range().map_or(0, |(_, high)| high.min(i64::MAX.into()));
        let mut tests = vec![
            Expr::compare(Comparison::Eq, Expr::variable(self.ty, self.counter), Expr::int(self.ty, 0)),
            Expr::compare(Comparison::Gt, end.clone(), zero.clone()),
            Expr::compare(Comparison::Le, end.clone(), Expr::index(greatest)),
        ];
        let mut rows = end;
        for length in &self.lengths {
            let rest = Expr::binary(BinaryOp::Rem, rows.clone(), length.clone());
            tests.push(Expr::compare(Comparison::Gt, length.clone(), zero.clone()));
            tests.push(Expr::compare(Comparison::Eq, rest, zero.clone()));
            rows = Expr::binary(BinaryOp::Div, rows, length.clone());
        }

        let name = variables[self.counter.0].name.clone();
        let new_counter = |bound| (Variable::add(variables, &name, Type::INDEX), bound);
        let loops = [&rows].into_iter().chain(&self.lengths).map(new_counter).collect_vec();
        let index = loops.iter().fold(zero.clone(), |index, &(variable, bound)| {
            let start = Expr::binary(BinaryOp::Mul, index, bound.clone());
            Expr::binary(BinaryOp::Add, start, Expr::variable(Type::INDEX, variable))
        });
        let assign = |variable, value| stmt(StmtKind::Assign { variable, value });
        let mut body = vec![assign(self.counter, index.convert(self.ty))];
        body.extend_from_slice(&repeated.body[..repeated.body.len() - 1]);
        for &(variable, bound) in loops.iter().rev() {
            let value = Expr::variable(Type::INDEX, variable);
            body.push(assign(variable, Expr::binary(BinaryOp::Add, value.clone(), Expr::index(1))));
            let condition = Expr::compare(Comparison::Lt, value, bound.clone());
            let level = StmtKind::Loop(Loop { header: Vec::new(), condition, body, runs_once: false });
            body = vec![stmt(StmtKind::Declare(variable)), assign(variable, zero.clone()), stmt(level)];
        }
        let skip = unless(repeated.condition.clone(), StmtKind::Exit(label));
        let checks = tests.into_iter().map(|test| unless(test, obstacle.clone()));
        let last = assign(self.counter, self.end.clone().convert(self.ty));
        StmtKind::Block { label, body: [skip].into_iter().chain(checks).chain(body).chain([last]).collect() }
    }
}

/// The places at which some code cuts a counter into digits, each as the value of a one in that place.
#[derive(Default)]
struct Cuts {
    /// Where it takes what is above.
    quotients: BTreeSet<Factors>,
    /// Where it takes what is below.
    remainders: BTreeSet<Factors>,
    /// For each variable that holds some of the digits, the place of its lowest.
    places: BTreeMap<VarId, Factors>,
}

impl Cuts {
    fn of(counter: VarId, body: &[Stmt]) -> Self {
        let mut cuts = Self { places: [(counter, Factors::new())].into(), ..Self::default() };
        for stmt in walk(body) {
            let place = stmt.expressions().into_iter().map(|expr| cuts.visit(expr)).last().flatten();
            if let StmtKind::Assign { variable, .. } = stmt.kind {
                cuts.places.remove(&variable);
                cuts.places.extend(place.map(|place| (variable, place)));
            }
        }
        cuts
    }

    /// Notes the cuts in an expression. If its value is some of the digits, gives the place of the lowest.
    fn visit(&mut self, expr: &Expr) -> Option<Factors> {
        let first = expr.operands().into_iter().map(|operand| self.visit(operand)).collect_vec().into_iter().next();
        match &expr.kind {
            _ if !expr.ty.is_integer() => None,
            ExprKind::Variable(variable) => self.places.get(variable).cloned(),
            ExprKind::Convert(_) => first?,
            ExprKind::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), _, divisor) => {
                let place = first??;
                let cut = place.iter().cloned().chain(factors(divisor)).sorted().collect_vec();
                if cut.len() > MAX_FACTORS || divisor.as_int().is_some_and(|constant| constant < 2) {
                    return None;
                }
                if *op == BinaryOp::Div { &mut self.quotients } else { &mut self.remainders }.insert(cut.clone());
                Some(if *op == BinaryOp::Div { cut } else { place })
            }
            _ => None,
        }
    }
}

pub fn narrowest(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Convert(operand) if operand.ty.is_integer() && operand.ty.size() <= expr.ty.size() => {
            narrowest(operand)
        }
        _ => expr,
    }
}

fn factors(expr: &Expr) -> Factors {
    let expr = narrowest(expr);
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, left, right) => {
            factors(left).into_iter().chain(factors(right)).sorted().collect()
        }
        ExprKind::Int(value) if i64::try_from(*value).is_ok() => vec![Expr::index(*value)],
        _ => vec![expr.clone()],
    }
}

fn without(whole: &[Expr], part: &[Expr]) -> Option<Factors> {
    let mut rest = whole.to_vec();
    for factor in part {
        rest.remove(rest.iter().position(|other| other == factor)?);
    }
    Some(rest)
}

fn product(factors: &[Expr]) -> Option<Expr> {
    let wide = factors.iter().map(|factor| factor.clone().convert(Type::INDEX));
    wide.reduce(|left, right| Expr::binary(BinaryOp::Mul, left, right))
}

/// Whether an expression can be evaluated where the source does not.
fn is_harmless(expr: &Expr) -> bool {
    let may_trap =
        |part: &Expr| matches!(part.kind, ExprKind::Load(_) | ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, ..));
    expr.walk().all(|part| part.ty.is_integer() && !may_trap(part))
}
