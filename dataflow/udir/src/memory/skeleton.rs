//! Spells some accesses of a draft, with the loops and branches around them, as a program from which a SCoP can be extracted.
//!
//! Every access becomes a store, whose span is its node. A condition that depends on data is taken to hold, and a loop
//! that does is taken to run any number of times, so the program makes all the accesses of the draft, and maybe more.

use itertools::Itertools;
use raise_scop::program::{Function, Loop, Program, Stmt, StmtKind, Variable};
use raise_scop::{BinaryOp, Comparison, Expr, ExprKind, Span, Type, VarId};
use rustc_hash::FxHashMap;

use crate::graph::{Input, Kind, NodeId, Operator, ROOT, RegionId};
use crate::translate::draft::Draft;
use crate::value::{Arithmetic, address_of, split_address};

/// The most parts of one expression.
const MOST_PARTS: usize = 200;
const COUNT: Type = Type::Int { bits: 32, signed: true };

struct Skeleton<'a> {
    draft: &'a Draft,
    /// What is computed outside it is a parameter.
    root: RegionId,
    program: Program,
    variables: FxHashMap<Input, VarId>,
    /// For each loop, the values that it carries and that are used.
    inductions: FxHashMap<RegionId, Vec<(VarId, [Expr; 2])>>,
    parts: usize,
}

/// The one function of the program leaves out any access whose address depends on data.
pub fn program(draft: &Draft, root: RegionId, accesses: &[NodeId]) -> Program {
    let (program, variables, inductions) = Default::default();
    let mut skeleton = Skeleton { draft, root, program, variables, inductions, parts: 0 };
    let body = vec![statement(StmtKind::Site(skeleton.list(ROOT, accesses)))];
    let (name, span, parameters, marked, dead, ignored, statics) = Default::default();
    let function = Function { name, span, parameters, body, marked, dead, ignored, statics, inlinable: false };
    Program { functions: vec![function], ..skeleton.program }
}

fn statement(kind: StmtKind) -> Stmt {
    Stmt { span: Span { start: usize::MAX, end: usize::MAX }, kind }
}

fn assignment(variable: VarId, value: Expr) -> Stmt {
    statement(StmtKind::Assign { variable, value })
}

impl Skeleton<'_> {
    fn list(&mut self, region: RegionId, accesses: &[NodeId]) -> Vec<Stmt> {
        let graph = &self.draft.graph;
        let part_of = |access| graph.part_holding(access, region);
        let mut list = Vec::new();
        for run in accesses.chunk_by(|&a, &b| part_of(a) == part_of(b)) {
            let Some(part) = part_of(run[0]) else {
                list.extend(run.iter().filter_map(|&access| self.access(access)));
                continue;
            };
            let body = self.list(part, run);
            list.extend(match graph.kind(part) {
                _ if body.is_empty() => body,
                Kind::Loop if part == self.root || self.inductions.contains_key(&part) => self.repeated(part, body),
                kind @ (Kind::Then | Kind::Else)
                    if let Some(condition) = self.whole(self.draft.deciders[&graph.construct(part)]) =>
                {
                    let (then, otherwise) = if kind == Kind::Then { (body, vec![]) } else { (vec![], body) };
                    vec![statement(StmtKind::If { condition, then, otherwise })]
                }
                _ => body,
            });
        }
        list
    }

    fn access(&mut self, access: NodeId) -> Option<Stmt> {
        let node = &self.draft.graph.nodes[access];
        let ty = match node.operator {
            Operator::Store(ty) => ty,
            Operator::Load => node.ty?,
            _ => return None,
        };
        let value = Expr::int(Type::Int { bits: 8 * ty.size() as u8, signed: false }, 0);
        let kind = StmtKind::Store { address: self.whole(node.inputs[0])?, value };
        Some(Stmt { span: Span { start: access, end: access }, kind })
    }

    fn repeated(&mut self, repeated: RegionId, mut body: Vec<Stmt>) -> Vec<Stmt> {
        let mut start = Vec::new();
        let test = self.whole(self.draft.deciders[&repeated]).unwrap_or_else(|| {
            let [count, limit] = [(); 2].map(|()| self.variable(COUNT));
            let [read, limit] = [count, limit].map(|it| Expr::variable(COUNT, it));
            let steps = [Expr::int(COUNT, 0), Expr::binary(BinaryOp::Add, read.clone(), Expr::int(COUNT, 1))];
            self.inductions.entry(repeated).or_default().push((count, steps.clone()));
            Expr::compare(Comparison::Lt, steps[1].clone(), limit)
        });
        // The test and the next values are of this iteration's values, which are kept under other names for them.
        let inductions = self.inductions.remove(&repeated).unwrap_or_default();
        let old: FxHashMap<_, _> =
            inductions.iter().map(|(it, [first, _])| (*it, (self.variable(first.ty), first.ty))).collect();
        let of_old = |expr: &Expr| expr.substitute(|it| old.get(&it).map(|&(old, ty)| Expr::variable(ty, old)));
        let mut steps = Vec::new();
        for (variable, [first, next]) in inductions {
            start.extend([statement(StmtKind::Declare(variable)), statement(StmtKind::Declare(old[&variable].0))]);
            body.push(assignment(old[&variable].0, Expr::variable(first.ty, variable)));
            start.push(assignment(variable, first));
            steps.push(assignment(variable, of_old(&next)));
        }
        body.extend(steps);
        start.push(statement(StmtKind::Loop(Loop {
            header: Vec::new(),
            condition: of_old(&test),
            body,
            runs_once: true,
        })));
        start
    }

    fn variable(&mut self, ty: Type) -> VarId {
        let variables = &mut self.program.variables;
        variables.push(Variable { name: "v".into(), ty: Some(ty), shared: false, fields: Default::default() });
        VarId(variables.len() - 1)
    }

    fn named(&mut self, value: Input, ty: Type) -> Expr {
        let variable = self.variables.get(&value).copied().unwrap_or_else(|| self.variable(ty));
        self.variables.insert(value, variable);
        Expr::variable(ty, variable)
    }

    fn whole(&mut self, value: Input) -> Option<Expr> {
        self.parts = 0;
        self.expression(value)
    }

    fn expression(&mut self, value: Input) -> Option<Expr> {
        let (value, graph) = (self.draft.origin(value), &self.draft.graph);
        let ty = graph.type_of(value).filter(|ty| !ty.is_float())?;
        let node = match value {
            Input::Constant(constant) if ty == Type::Pointer => {
                let (object, offset) = split_address(constant.bits);
                graph.objects.get(object)?;
                let base = self.named(Input::int(ty, address_of(object).into()), ty);
                return Some(Expr::binary(BinaryOp::Add, base, Expr::index(offset.into())));
            }
            Input::Constant(constant) => return Some(Expr::int(ty, constant.as_int())),
            Input::Port(node, _) => &graph.nodes[node],
        };
        self.parts += 1;
        // One that no loop of the root computes has one value in all of it.
        let loops = graph.ancestors(node.region).filter(|&it| graph.kind(it) == Kind::Loop);
        let is_fixed = !loops.into_iter().any(|it| graph.is_inside(it, self.root));
        let is_plain = match node.operator {
            Operator::Arithmetic(Arithmetic::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)) => {
                ty.is_signed() || ty == Type::Pointer
            }
            Operator::Arithmetic(Arithmetic::Convert(from)) => from.is_integer() && from.size() < ty.size(),
            _ => ty == Type::Bool,
        };
        if is_fixed && !is_plain {
            return Some(self.named(value, ty));
        } else if self.parts > MOST_PARTS {
            return None;
        }
        let mut operand = |position: usize| self.expression(node.inputs[position]).map(Box::new);
        let kind = match node.operator {
            Operator::Arithmetic(Arithmetic::Unary(op)) => ExprKind::Unary(op, operand(0)?),
            Operator::Arithmetic(Arithmetic::Binary(op)) => ExprKind::Binary(op, operand(0)?, operand(1)?),
            Operator::Arithmetic(Arithmetic::Compare(test, _)) => ExprKind::Compare(test, operand(0)?, operand(1)?),
            Operator::Arithmetic(Arithmetic::Convert(_)) => ExprKind::Convert(operand(0)?),
            Operator::Select => ExprKind::Select(operand(0)?, operand(1)?, operand(2)?),
            Operator::Enter if !is_fixed => return self.induction(value, node.region, ty),
            _ => return None,
        };
        Some(Expr::new(ty, kind))
    }

    fn induction(&mut self, entered: Input, repeated: RegionId, ty: Type) -> Option<Expr> {
        let known = self.variables.get(&entered);
        if known
            .is_some_and(|known| self.inductions.get(&repeated).into_iter().flatten().map(|it| it.0).contains(known))
        {
            return Some(self.named(entered, ty));
        }
        let ([first, ..], (step, descends)) =
            (self.draft.operands::<3>(entered, Operator::Enter)?, self.draft.step_of(entered, repeated)?);
        let (first, step, own) = (self.expression(first)?, self.expression(step)?, self.named(entered, ty));
        let next = Expr::binary(if descends { BinaryOp::Sub } else { BinaryOp::Add }, own.clone(), step);
        self.inductions.entry(repeated).or_default().push((self.variables[&entered], [first, next]));
        Some(own)
    }
}
