//! Lists what each statement of a function does to one array, by running its loops.

use raise_scop::program::{Loop, Stmt, StmtKind, walk};
use raise_scop::{BinaryOp, Expr, ExprKind, VarId};

use crate::known::{Known, set, value};

/// The most statements that one may run.
const FUEL: usize = 1 << 15;

/// Elements go by their positions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read(i128),
    Write(i128),
    Copy {
        to: i128,
        from: i128,
    },
    /// A store to other memory.
    Other,
}

/// What one statement does.
pub struct Trace {
    /// None if it depends on data.
    pub accesses: Option<Vec<Access>>,
    /// The integers that are known after it.
    pub known: Known,
}

#[derive(Clone, Copy)]
pub struct Array {
    pub variable: VarId,
    pub element_bytes: i128,
}

impl Array {
    /// How many bytes into the array an address is.
    pub fn offset(self, address: &Expr) -> Option<Expr> {
        let is_start = |expr: &Expr| expr.kind == ExprKind::Address(self.variable);
        match &address.kind {
            ExprKind::Binary(BinaryOp::Add, start, offset) if is_start(start) => Some((**offset).clone()),
            _ => is_start(address).then(|| Expr::index(0)),
        }
    }

    pub fn mentions(self, body: &[Stmt]) -> usize {
        let parts = walk(body).flat_map(Stmt::expressions).flat_map(Expr::walk);
        parts.filter(|part| part.kind == ExprKind::Address(self.variable)).count()
    }

    /// Whether its address serves only to load and to store its elements.
    pub fn stays_in(self, body: &[Stmt]) -> bool {
        let stores = walk(body).filter_map(|stmt| match &stmt.kind {
            StmtKind::Store { address, .. } => Some(address),
            _ => None,
        });
        let addresses = walk(body).flat_map(Stmt::expressions).flat_map(loads).chain(stores);
        addresses.filter(|address| self.offset(address).is_some()).count() == self.mentions(body)
    }

    pub fn trace(self, body: &[Stmt]) -> Vec<Trace> {
        let mut tracer = Tracer { array: self, known: Known::new(), accesses: Vec::new(), fuel: 0 };
        let trace = |stmt| {
            let alone = std::slice::from_ref(stmt);
            tracer.fuel = FUEL;
            let (ran, accesses) = (tracer.list(alone), std::mem::take(&mut tracer.accesses));
            if ran.is_none() {
                tracer.known.clear();
            }
            let accesses = ran.map(|()| accesses).or_else(|| (self.mentions(alone) == 0).then(|| vec![Access::Other]));
            Trace { accesses, known: tracer.known.clone() }
        };
        body.iter().map(trace).collect()
    }
}

fn loads(expr: &Expr) -> impl Iterator<Item = &Expr> {
    expr.walk().filter_map(|part| match &part.kind {
        ExprKind::Load(address) => Some(&**address),
        _ => None,
    })
}

struct Tracer {
    array: Array,
    known: Known,
    accesses: Vec<Access>,
    fuel: usize,
}

impl Tracer {
    fn list(&mut self, body: &[Stmt]) -> Option<()> {
        body.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        match &stmt.kind {
            StmtKind::Declare(variable) => set(&mut self.known, *variable, None),
            StmtKind::Assign { variable, value } => {
                let value = self.read(value)?;
                set(&mut self.known, *variable, value);
            }
            StmtKind::Store { address, value } => {
                self.read(address)?;
                let from = if let ExprKind::Load(source) = &value.kind { self.element(source)? } else { None };
                let access = match (self.element(address)?, from) {
                    (Some(to), Some(from)) => Access::Copy { to, from },
                    (to, _) => self.read(value).map(|_| to.map_or(Access::Other, Access::Write))?,
                };
                self.accesses.push(access);
            }
            StmtKind::If { condition, then, otherwise } => {
                let holds = self.read(condition)?? != 0;
                self.list(if holds { then } else { otherwise })?;
            }
            StmtKind::Loop(Loop { header, condition, body, runs_once: false }) => {
                while self.list(header).and_then(|()| self.read(condition))?? != 0 {
                    self.fuel = self.fuel.checked_sub(1)?;
                    self.list(body)?;
                }
            }
            StmtKind::Site(body) => self.list(body)?,
            _ => return None,
        }
        Some(())
    }

    /// Gives the value, if it is known.
    fn read(&mut self, expr: &Expr) -> Option<Option<i128>> {
        for address in loads(expr) {
            let element = self.element(address)?;
            self.accesses.extend(element.map(Access::Read));
        }
        Some(value(expr, &self.known))
    }

    /// Gives no element for an address in other memory.
    fn element(&self, address: &Expr) -> Option<Option<i128>> {
        let Some(offset) = self.array.offset(address) else { return Some(None) };
        Some(Some(value(&offset, &self.known)? / self.array.element_bytes))
    }
}
