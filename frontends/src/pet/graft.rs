//! Has generated code lowered in the scope of its site, and moves the result into the original program.

use std::collections::HashMap;

use itertools::Itertools;
use raise_scop::program::{Program, Stmt, StmtKind, Variable, walk};
use raise_scop::{Comparison, Expr, ExprKind, Remark, Span, Type, VarId};

use super::admission::Site;
use super::generate::{COUNTER, Code};
use super::usage;

/// The text with each site followed by its code, and where that code is for each site. The sites are in order.
pub fn insert<'a>(text: &[u8], codes: impl Iterator<Item = (Span, &'a Code)>) -> (Vec<u8>, HashMap<Span, Span>) {
    let (mut result, mut blocks, mut copied) = (Vec::with_capacity(text.len()), HashMap::new(), 0);
    for (site, code) in codes {
        if site.start >= copied {
            result.extend([&text[copied..site.start], b"{ ", &text[site.start..site.end]].concat());
            blocks.insert(site, Span { start: result.len(), end: result.len() + code.text.len() });
            result.extend(code.text.bytes().chain(*b" }"));
            copied = site.end;
        }
    }
    result.extend(&text[copied..]);
    (result, blocks)
}

pub struct Grafts<'a> {
    lowered: &'a Program,
    /// The lowered code for each site.
    blocks: HashMap<Span, &'a Stmt>,
    /// The original variable for each that the generated code does not declare.
    originals: HashMap<VarId, VarId>,
}

impl<'a> Grafts<'a> {
    pub fn new(original: &Program, lowered: &'a Program, blocks: HashMap<Span, Span>) -> Self {
        let all = lowered.functions.iter().flat_map(|function| walk(&function.body));
        let sites: HashMap<_, _> = all.filter(|it| it.is_site()).map(|it| (it.span, it)).collect();
        let blocks: HashMap<_, _> =
            blocks.iter().filter_map(|(&site, block)| Some((site, *sites.get(block)?))).collect();

        // Both texts declare the other variables in the same order, unless a function could not be lowered.
        let added: usage::VarSet = blocks.values().flat_map(|&it| usage::declared(std::slice::from_ref(it))).collect();
        let (before, after) = (namesakes(original, &usage::VarSet::new()), namesakes(lowered, &added));
        let pairs =
            after.iter().filter_map(|(key, new)| Some((new, before.get(key).filter(|it| it.len() == new.len())?)));
        let originals = pairs.flat_map(|(new, old)| new.iter().copied().zip(old.iter().copied())).collect();
        Self { lowered, blocks, originals }
    }

    /// The new body of a site. Its own variables are added to `variables`.
    pub fn body(&self, site: Site, code: &Code, variables: &mut Vec<Variable>) -> Result<Vec<Stmt>, Remark> {
        let invalid = || site.refuse("a nest whose model cannot be written as C");
        let block = *self.blocks.get(&site.stmt.span).ok_or_else(invalid)?;
        let mut body = vec![block.clone()];
        let is_foreign = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Opaque { .. } | StmtKind::Call { .. });
        if walk(&body).any(is_foreign) {
            return Err(invalid());
        }
        let mut renamed = HashMap::new();
        for variable in usage::mentioned(&body) {
            renamed.insert(variable, *self.originals.get(&variable).ok_or_else(invalid)?);
        }
        for variable in usage::declared(&body) {
            let mut own = self.lowered.variable(variable).clone();
            if let Some((_, iterator)) = own.name.strip_prefix(COUNTER).and_then(|rest| rest.split_once('_')) {
                own.name = iterator.into();
            }
            renamed.insert(variable, VarId(variables.len()));
            variables.push(own);
        }
        let origin = |span: Span| {
            let span = Span { start: span.start - block.span.start, end: span.end - block.span.start };
            code.origins.iter().find(|(own, _)| own.contains(span)).map_or(site.stmt.span, |(_, origin)| *origin)
        };
        adopt(&mut body, &renamed, &origin);
        check_variables(site, &body)?;
        body.splice(..0, carried_uses(site));
        Ok(body)
    }
}

/// The variables that are alike in name and kind, each list in order.
fn namesakes<'a>(program: &'a Program, except: &usage::VarSet) -> HashMap<(&'a str, Option<Type>, bool), Vec<VarId>> {
    let all = program.variables.iter().zip((0..).map(VarId)).filter(|(_, id)| !except.contains(id));
    all.map(|(variable, id)| ((&*variable.name, variable.ty, variable.shared), id)).into_group_map()
}

/// Puts code in terms of the original variables and text. Nothing in it can be replaced on its own, so it has no sites.
fn adopt(body: &mut Vec<Stmt>, renamed: &HashMap<VarId, VarId>, origin: &impl Fn(Span) -> Span) {
    let rename = |expr: &mut Expr| {
        expr.replace(&mut |part| match part.kind {
            ExprKind::Variable(variable) => Some(Expr::variable(part.ty, renamed[&variable])),
            ExprKind::Address(variable) => Some(Expr::new(part.ty, ExprKind::Address(renamed[&variable]))),
            _ => None,
        });
    };
    for mut stmt in std::mem::take(body) {
        stmt.bodies_mut().into_iter().for_each(|inner| adopt(inner, renamed, origin));
        match &mut stmt.kind {
            StmtKind::Site(inner) => {
                body.append(inner);
                continue;
            }
            StmtKind::Declare(variable) => *variable = renamed[variable],
            StmtKind::Assign { variable, value } => {
                *variable = renamed[variable];
                rename(value);
            }
            StmtKind::Store { address, value } => [address, value].into_iter().for_each(rename),
            StmtKind::If { condition, .. } => rename(condition),
            StmtKind::Loop(repeated) => rename(&mut repeated.condition),
            _ => {}
        }
        body.push(Stmt { span: origin(stmt.span), kind: stmt.kind });
    }
}

/// Confirms that names led to the right variables, and that no value is missing afterwards.
fn check_variables(site: Site, body: &[Stmt]) -> Result<(), Remark> {
    let (old, new) = (usage::assigned(site.code()), usage::assigned(body));
    let name = |variable| &site.program.variable(variable).name;
    if let Some(&lost) = old.difference(&new).find(|&&variable| site.is_live(variable)) {
        return Err(site.refuse(format!("the value of `{}` after the loops", name(lost))));
    }
    // A parameter may come from an earlier statement, or from the context.
    let is_parameter = |variable: &VarId| site.program.variable(*variable).ty.is_some_and(Type::is_integer);
    let strangers = &usage::mentioned(body) - &usage::mentioned(site.code());
    match strangers.iter().find(|variable| !is_parameter(variable)).or(new.difference(&old).next()) {
        Some(&other) => Err(site.refuse(format!("more than one variable named `{}`", name(other)))),
        None => Ok(()),
    }
}

/// Statements without effect that keep alive the variables whose values pet carried into the site. The original code
/// still reads them, and it runs whenever its kernel does not.
fn carried_uses(site: Site) -> Vec<Stmt> {
    let earlier = site.so_far().filter(|stmt| !site.stmt.span.contains(stmt.span)).filter_map(usage::target).unique();
    let test = |variable| {
        let ty = site.program.variable(variable).ty.filter(|ty| ty.is_integer())?;
        let condition = Expr::compare(Comparison::Ne, Expr::variable(ty, variable), Expr::zero(ty));
        Some(Stmt { span: site.stmt.span, kind: StmtKind::If { condition, then: Vec::new(), otherwise: Vec::new() } })
    };
    earlier.filter(|&variable| usage::is_read(site.code(), variable, None)).filter_map(test).collect()
}
