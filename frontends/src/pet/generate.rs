//! Writes the part of a SCoP that stands for one site as a block of C, on one line.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;
use raise_isl::ast::{self, Expression, Node, Operator};
use raise_isl::{Budget, Schedule, Set, UnionSet};
use raise_pet::{Access, Expr, Statement, Tree};
use raise_scop::program::{Stmt, StmtKind, walk};
use raise_scop::{Cause, ExprKind, Remark, Span, Type};

use super::admission::{INT, Site};
use super::body::{Names, Printer};
use super::{has_loop, unsupported, usage};

const BUDGET: Budget = Budget { operations: 10_000_000, processor_time: Duration::from_secs(5) };

/// Starts the name of a counter, which goes on with its depth, an underscore and the name of pet's iterator.
pub const COUNTER: &str = "__raise_counter";

type Result<T> = std::result::Result<T, Cause>;

#[derive(Default)]
pub struct Code {
    pub text: String,
    /// Where each of pet's statements is in `text`, and where in the source.
    pub origins: Vec<(Span, Span)>,
}

struct Generator<'a> {
    site: Site<'a>,
    /// With their places in the source.
    statements: Vec<(&'a Statement, Span)>,
    locals: Vec<Local<'a>>,
    printer: Printer,
    code: Code,
}

struct Local<'a> {
    name: &'a str,
    /// How many loops are around its declaration.
    loops: usize,
    declaration: String,
}

impl Code {
    pub fn of(site: Site, integer: Type) -> std::result::Result<Self, Remark> {
        let printer = Printer {
            integer: if integer == INT { "int" } else { "long" },
            chooses_subscripts: chooses_subscripts(site.code()),
            parameters: BTreeSet::new(),
        };
        let mut generator =
            Generator { site, statements: Vec::new(), locals: Vec::new(), printer, code: Self::default() };
        BUDGET.run(|| generator.block()).map_err(|cause| Remark { span: site.stmt.span, cause })?;
        Ok(generator.code)
    }
}

fn chooses_subscripts(code: &[Stmt]) -> bool {
    let stored = walk(code).filter_map(|stmt| match &stmt.kind {
        StmtKind::Store { address, .. } => Some(address),
        _ => None,
    });
    let loads = usage::expressions(code).filter(|expr| matches!(expr.kind, ExprKind::Load(_)));
    stored.chain(loads).flat_map(|access| access.walk()).any(|part| matches!(part.kind, ExprKind::Select(..)))
}

impl<'a> Generator<'a> {
    fn block(&mut self) -> Result<()> {
        self.select_statements()?;
        self.code.text += "{ ";
        self.find_locals()?;
        let nodes = self.schedule()?;
        self.require_context(&nodes)?;
        self.declare(&nodes, None);
        self.nodes(&nodes, &[])?;
        self.code.text += "}";

        let (site, own) = (self.site, usage::declared(self.site.code()));
        let changed = |stmt: &Stmt| if let StmtKind::Declare(it) = stmt.kind { Some(it) } else { usage::target(stmt) };
        let changed = site.so_far().filter_map(changed).filter(|variable| !own.contains(variable));
        let mut changed = changed.map(|variable| &site.program.variable(variable).name);
        match changed.find(|name| self.printer.parameters.contains(*name)) {
            Some(name) => Err(unsupported(format!("`{name}`, a parameter that its SCoP assigns,"))),
            None => Ok(()),
        }
    }

    fn select_statements(&mut self) -> Result<()> {
        let whole = self.site.stmt.span;
        for statement in &self.site.scop.statements {
            let text = self.site.text.get(statement.range.clone()).unwrap_or_default();
            let start = statement.range.start + text.len() - text.trim_ascii_start().len();
            let span = Span { start, end: start + text.trim_ascii().len() };
            if whole.contains(span) {
                self.statements.push((statement, span));
            } else if !matches!(statement.body, Tree::Kill(_))
                && (text.is_empty() || span.start < whole.end && whole.start < span.end)
            {
                return Err(unsupported("a statement that is not placed within its nest"));
            }
        }
        Ok(())
    }

    /// The declarations of the site, each of which pet marks with a kill.
    fn find_locals(&mut self) -> Result<()> {
        let Site { program, scop, .. } = self.site;
        let kills = self.statements.iter().filter_map(|(statement, span)| match &statement.body {
            Tree::Kill(name) => Some((name, *span, statement.iterators.len())),
            _ => None,
        });
        let outer = usage::mentioned(self.site.code());
        let mut names: BTreeSet<_> = outer.iter().map(|&variable| &program.variable(variable).name).collect();
        for (name, _, loops) in kills.unique() {
            let arrays = scop.arrays.iter().filter(|array| array.declared && array.name == *name);
            let shapes = arrays.map(|array| (&array.element_type, &array.extent, array.rank)).unique().collect_vec();
            let (ty, extent, rank) = match shapes[..] {
                [] => continue,
                [only] if names.insert(name) => only,
                _ => return Err(unsupported(format!("more than one variable named `{name}`"))),
            };
            let ty = ty.split(' ').filter(|word| *word != "const").join(" ");
            self.locals.push(Local { name, loops, declaration: format!("{ty} {name}{}; ", dimensions(extent, rank)?) });
        }
        Ok(())
    }

    /// Declares what belongs in the body of a loop at some depth, or outside all loops.
    fn declare(&mut self, body: &[Node], depth: Option<usize>) {
        for local in &self.locals {
            if depth.is_none_or(|depth| depth + 1 == local.loops) && self.uses(body, local) {
                self.code.text += &local.declaration;
            }
        }
    }

    /// Whether code uses a variable, other than within a loop that declares it.
    fn uses(&self, nodes: &[Node], local: &Local) -> bool {
        nodes.iter().any(|node| match node {
            Node::For { depth, body, .. } => depth + 1 != local.loops && self.uses(body, local),
            Node::If { then, otherwise, .. } => self.uses(then, local) || self.uses(otherwise, local),
            Node::Mark { body, .. } => self.uses(body, local),
            Node::Instance { statement, .. } => {
                self.statement(statement).is_some_and(|(it, _)| mentions(&it.body, local.name))
            }
        })
    }

    /// Code for the statements that have an effect. pet also has some that keep each counter's variable up to date.
    fn schedule(&self) -> Result<Vec<Node>> {
        let Site { program, scop, .. } = self.site;
        let bodies = || self.statements.iter().map(|(statement, _)| &statement.body);
        let assigned = usage::assigned(self.site.code());
        let is_needed = |name: &str| {
            assigned.iter().any(|&variable| program.variable(variable).name == name && self.site.is_live(variable))
                || bodies().any(|body| affine_target(body).is_none() && mentions(body, name))
        };
        let (mut instances, mut depth) = (UnionSet::empty(), 0);
        for (statement, _) in &self.statements {
            if !matches!(statement.body, Tree::Kill(_)) && affine_target(&statement.body).is_none_or(is_needed) {
                instances = instances.union(&Set::parse(&statement.domain)?.to_union().universe());
                depth = depth.max(statement.iterators.len());
            }
        }
        let schedule = Schedule::parse(&scop.schedule)?.intersect_domain(&instances);
        schedule.to_loops(&Set::universe(), depth).map_err(|error| match error {
            raise_isl::Error::Failed(_) => unsupported("a loop that may not end"),
            other => other.into(),
        })
    }

    /// Outside its context, as where a subscript is negative, pet's model means nothing. Extraction assumes that
    /// every loop ends, so one that does not end there keeps the kernel from running. It also keeps a nest a nest.
    fn require_context(&mut self, nodes: &[Node]) -> Result<()> {
        let context = Set::parse(&self.site.scop.context)?;
        let mut known = Set::universe();
        for name in context.parameters()? {
            let ranges = self.site.variables().filter(|it| it.name == name).filter_map(|it| it.ty?.range());
            if let Some((low, high)) = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
                known = known.intersect(&Set::parse(&format!("[{name}] -> {{ : {low} <= {name} <= {high} }}"))?);
            }
        }
        if context.is_disjoint(&known)? {
            return Err(unsupported("a negative subscript"));
        }
        let is_nest = nodes.iter().any(|node| matches!(node, Node::For { .. }));
        if !known.is_subset(&context)? || has_loop(self.site.code()) && !is_nest {
            let test = context.gist(&known).coalesce().to_condition(&Set::universe())?;
            self.code.text += &format!("while (!{}); ", self.printer.affine(&test, &[])?);
        }
        Ok(())
    }

    fn nodes(&mut self, nodes: &[Node], names: &Names) -> Result<()> {
        nodes.iter().try_for_each(|node| self.node(node, names))
    }

    fn node(&mut self, node: &Node, names: &Names) -> Result<()> {
        match node {
            Node::For { depth, lower, upper, step, body } => {
                let (lower, upper) = (self.printer.affine(lower, names)?, self.printer.affine(upper, names)?);
                let (iterator, descending) = self.iterator(body, &ast::counter(*depth)).unwrap_or(("t", false));
                let counter = format!("{COUNTER}{depth}_{iterator}");
                // The schedule of a loop that counts down is the negated iterator.
                let (sign, test, move_by) = if descending { ("-", ">=", "-=") } else { ("", "<=", "+=") };
                self.code.text += &format!(
                    "for (long {counter} = {sign}{lower}; {counter} {test} {sign}{upper}; \
                     {counter} {move_by} {step}) {{ "
                );
                self.declare(body, Some(*depth));
                self.nodes(body, &[names, &[(ast::counter(*depth), format!("({sign}{counter})"))]].concat())?;
                self.code.text += "} ";
            }
            Node::If { condition, then, otherwise } => {
                self.code.text += &format!("if ({}) {{ ", self.printer.affine(condition, names)?);
                self.nodes(then, names)?;
                self.code.text += "} else { ";
                self.nodes(otherwise, names)?;
                self.code.text += "} ";
            }
            Node::Mark { body, .. } => self.nodes(body, names)?,
            Node::Instance { statement, arguments } => {
                let (statement, origin) = self.statement(statement).ok_or_else(|| unsupported("a repeated label"))?;
                let iterators: Vec<_> = arguments.iter().map(|it| self.printer.affine(it, names)).try_collect()?;
                let start = self.code.text.len();
                self.code.text += &self.printer.tree(&statement.body, &iterators)?;
                self.code.origins.push((Span { start, end: self.code.text.len() }, origin));
                self.code.text += " ";
            }
        }
        Ok(())
    }

    fn statement(&self, name: &str) -> Option<(&'a Statement, Span)> {
        self.statements.iter().copied().filter(|(statement, _)| statement.name == name).exactly_one().ok()
    }

    /// The iterator that a counter gives its value to, and whether that is negated.
    fn iterator(&self, nodes: &[Node], counter: &str) -> Option<(&'a str, bool)> {
        let plain = Expression::Name(counter.into());
        let negated = Expression::Operation(Operator::Negate, vec![plain.clone()]);
        nodes.iter().find_map(|node| match node {
            Node::For { body, .. } | Node::Mark { body, .. } | Node::If { then: body, .. } => {
                self.iterator(body, counter)
            }
            Node::Instance { statement, arguments } => {
                let mut pairs = self.statement(statement)?.0.iterators.iter().zip(arguments);
                let (name, value) =
                    pairs.find(|(name, value)| !name.is_empty() && [&plain, &negated].contains(value))?;
                Some((name.as_str(), *value == negated))
            }
        })
    }
}

/// The brackets that declare an array with this set of elements.
fn dimensions(extent: &str, rank: usize) -> Result<String> {
    let (extent, mut brackets) = (Set::parse(extent)?, String::new());
    for dimension in 0..rank {
        match extent.dim_max(dimension).to_expression(&Set::universe()) {
            Ok(Expression::Integer(last)) => brackets += &format!("[{last} + 1]"),
            _ => return Err(unsupported("a local pointer, or a local array of variable length,")),
        }
    }
    Ok(brackets)
}

/// The variable to which a statement assigns an affine value, if that is all it does.
fn affine_target(tree: &Tree) -> Option<&str> {
    let Tree::Expr(Expr::Operation { operator, operands }) = tree else { return None };
    let [Expr::Access(Access { path, .. }), value] = &operands[..] else { return None };
    let is_affine = match value {
        Expr::Affine { arguments, .. } => arguments.is_empty(),
        other => matches!(other, Expr::Integer(_)),
    };
    match &path[..] {
        [only] if operator == "=" && is_affine && only.subscripts.is_empty() => Some(&only.name),
        _ => None,
    }
}

fn mentions(tree: &Tree, name: &str) -> bool {
    fn within(expr: &Expr, name: &str) -> bool {
        match expr {
            Expr::Integer(_) | Expr::Float(_) => false,
            Expr::Access(access) if access.path.first().is_some_and(|first| first.name == name) => true,
            Expr::Postfix { operand, .. } | Expr::Cast { operand, .. } => within(operand, name),
            Expr::Access(Access { arguments, .. })
            | Expr::Affine { arguments, .. }
            | Expr::Call { arguments, .. }
            | Expr::Operation { operands: arguments, .. } => arguments.iter().any(|it| within(it, name)),
        }
    }
    match tree {
        Tree::Expr(expr) => within(expr, name),
        Tree::Kill(_) | Tree::Dynamic => false,
        Tree::Block(trees) => trees.iter().any(|tree| mentions(tree, name)),
        Tree::If { condition, then, otherwise } => {
            within(condition, name) || otherwise.iter().chain([then]).any(|tree| mentions(tree, name))
        }
    }
}
