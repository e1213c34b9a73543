//! Finds the arrays whose contents nothing needs after a region.

use std::collections::BTreeSet;

use raise_isl::{Flow, Result};

use crate::program::{Function, Program, Stmt, StmtKind, walk};
use crate::{ArrayId, BinaryOp, Expr, ExprKind, Origin, Scop, Slot, Source, VarId};

/// An array in the program's memory that the rest of its function does not read.
#[derive(Clone, Debug)]
pub struct Scratch {
    pub array: ArrayId,
    /// Whether it is all zeros when the region starts.
    pub is_zero: bool,
    /// If other functions can reach it, the name by which its author could promise that they do not read it.
    pub undeclared: Option<String>,
}

impl Scop {
    /// Fills [`Self::scratch`] with the arrays that pass values between statements. `sites` are the SCoP's own.
    pub fn find_scratch(&mut self, program: &Program, function: &Function, sites: &[Stmt]) -> Result<()> {
        for array in (0..self.arrays.len()).map(ArrayId) {
            let mut others = self.statements.iter().filter(|statement| statement.target.array != array);
            let is_passed_on = others.any(|it| it.value.elements().any(|element| element.array == array));
            let Some(source) = self.source_of(array).filter(|_| is_passed_on && self.is_written(array)) else {
                continue;
            };
            let surroundings = Surroundings { program, function, sites };
            let holder = surroundings.holder(source);
            let Some(uses) = surroundings.uses(&holder) else { continue };
            if uses.repeats && !self.is_only_way_in(array, &uses.pointers)
                || !uses.is_fresh && self.reads_old_values(array)?
            {
                continue;
            }
            let name = &program.variable(holder.variable).name;
            let is_dead = holder.birth.is_some() || holder.is_declared || function.statics.contains(&holder.variable);
            let is_cleared = holder
                .birth
                .is_some_and(|it| matches!(&it.kind, StmtKind::Call { function, .. } if function == "calloc"));
            let is_zero = is_cleared && uses.is_fresh && !uses.is_written_elsewhere;
            self.scratch.push(Scratch { array, is_zero, undeclared: (!is_dead).then(|| name.clone()) });
        }
        Ok(())
    }

    /// The value of the caller's from which an array's address is an offset.
    fn source_of(&self, array: ArrayId) -> Option<Source> {
        let Origin::Memory(mut base) = self.array(array).origin else { return None };
        while let Some(definition) = self.definitions.iter().find(|definition| definition.variable == base) {
            let Source::Value(pointer) = root(&definition.value)? else { return None };
            base = pointer;
        }
        self.slots.iter().find(|slot| slot.variable == base).map(|slot| slot.source)
    }

    /// Whether the SCoP reaches what the pointers lead to through one array alone. The guard tells two parts of a
    /// buffer apart only within one run, and they may change places for the next.
    fn is_only_way_in(&self, array: ArrayId, pointers: &BTreeSet<VarId>) -> bool {
        let Origin::Memory(base) = self.array(array).origin else { return false };
        let leads_there =
            |slot: &&Slot| matches!(slot.source, Source::Value(it) | Source::Address(it) if pointers.contains(&it));
        self.slots.iter().filter(leads_there).map(|slot| slot.variable).eq([base])
            && self
                .arrays
                .iter()
                .filter(|other| [Origin::Memory(base), Origin::Rows(base)].contains(&other.origin))
                .count()
                == 1
            && self.definitions.iter().flat_map(|definition| definition.value.variables()).all(|used| used != base)
    }

    /// Whether some read of an array comes before any write of its element.
    fn reads_old_values(&self, array: ArrayId) -> Result<bool> {
        let writes = self.relations(self.statements.iter().map(|it| self.write(it)), |other| other == array)?;
        let (schedule, reads) = (self.schedule(), self.statements.iter().flat_map(|statement| self.reads(statement)));
        for read in reads.filter(|read| read.element.array == array) {
            let read = self.relation(&read)?.to_union();
            if !read.domain().subtract(&Flow::latest(&read, &writes, &schedule).dependences().range()).is_empty()? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The variable from which an address is an offset.
fn root(address: &Expr) -> Option<Source> {
    match &address.kind {
        ExprKind::Variable(variable) => Some(Source::Value(*variable)),
        ExprKind::Address(variable) => Some(Source::Address(*variable)),
        ExprKind::Binary(BinaryOp::Add, pointer, _) => root(pointer),
        _ => None,
    }
}

/// Whether a value may be an address that is derived from one of the variables.
fn carries(value: &Expr, pointers: &BTreeSet<VarId>) -> bool {
    match &value.kind {
        ExprKind::Variable(variable) | ExprKind::Address(variable) => pointers.contains(variable),
        ExprKind::Load(_) | ExprKind::Compare(..) => false,
        _ => value.operands().into_iter().any(|operand| carries(operand, pointers)),
    }
}

/// The first variable of a function to hold the address of some memory.
struct Holder<'a> {
    variable: VarId,
    /// What creates the memory, if the function does.
    birth: Option<&'a Stmt>,
    /// Whether a pragma names it, or a variable on the way from it to the region.
    is_declared: bool,
}

struct Uses {
    /// The variables that may hold its address.
    pointers: BTreeSet<VarId>,
    /// Whether the code before the region may run again while the memory lives.
    repeats: bool,
    /// Whether the region runs only once on it.
    is_fresh: bool,
    is_written_elsewhere: bool,
}

struct Surroundings<'a> {
    program: &'a Program,
    function: &'a Function,
    sites: &'a [Stmt],
}

impl<'a> Surroundings<'a> {
    fn statements(&self) -> impl Iterator<Item = &'a Stmt> + use<'a> {
        walk(&self.function.body)
    }

    /// Follows a pointer back through the variables that are set only once.
    fn holder(&self, mut source: Source) -> Holder<'a> {
        let mut seen = BTreeSet::new();
        let (variable, birth) = loop {
            let (Source::Value(variable) | Source::Address(variable)) = source;
            let assignment = seen.insert(variable).then(|| self.only_assignment(variable)).flatten();
            match (source, assignment.map(|stmt| &stmt.kind)) {
                (Source::Address(_), _) => {
                    break (
                        variable,
                        self.statements().find(|stmt| matches!(stmt.kind, StmtKind::Declare(it) if it == variable)),
                    );
                }
                (_, Some(StmtKind::Assign { value, .. })) if let Some(earlier) = root(value) => source = earlier,
                (_, Some(StmtKind::Call { function, .. })) if self.allocates(function) => break (variable, assignment),
                _ => break (variable, None),
            }
        };
        Holder { variable, birth, is_declared: self.function.dead.iter().any(|declared| seen.contains(declared)) }
    }

    /// Besides those of a null pointer.
    fn only_assignment(&self, pointer: VarId) -> Option<&'a Stmt> {
        let mut assignments = self.statements().filter(|stmt| match &stmt.kind {
            StmtKind::Assign { variable, value } => *variable == pointer && value.as_int() != Some(0),
            StmtKind::Call { result, .. } => *result == Some(pointer),
            StmtKind::Opaque { variables, .. } => variables.contains(&pointer),
            _ => false,
        });
        let is_local = !self.program.variable(pointer).shared && !self.function.parameters.contains(&pointer);
        assignments.next().filter(|_| is_local && assignments.next().is_none())
    }

    fn allocates(&self, function: &str) -> bool {
        ["malloc", "calloc", "aligned_alloc"].contains(&function) && self.program.is_library(function)
    }

    /// The variables that may hold the address, unless one of them can be reached from elsewhere.
    fn pointers(&self, holder: VarId) -> Option<BTreeSet<VarId>> {
        let mut pointers = BTreeSet::from([holder]);
        loop {
            let copies = self.statements().filter_map(|stmt| match &stmt.kind {
                StmtKind::Assign { variable, value } if carries(value, &pointers) => Some(*variable),
                _ => None,
            });
            let new: Vec<_> = copies.filter(|copy| !pointers.contains(copy)).collect();
            if new.is_empty() || new.iter().any(|copy| self.program.variable(*copy).shared) {
                return new.is_empty().then_some(pointers);
            }
            pointers.extend(new);
        }
    }

    /// How the function uses the memory, unless it lets the address out or may read what the region leaves.
    fn uses(&self, holder: &Holder) -> Option<Uses> {
        let (pointers, inside) =
            (self.pointers(holder.variable)?, walk(self.sites).map(std::ptr::from_ref).collect::<BTreeSet<_>>());
        let jumps =
            self.statements().any(|stmt| matches!(stmt.kind, StmtKind::Goto(_) | StmtKind::Opaque { jumps: true, .. }));
        let around = self.loop_around();
        let is_fresh = !jumps && holder.birth.is_some_and(|birth| around.is_none_or(|body| always_runs(body, birth)));
        let repeats = !is_fresh || around.is_some();
        let (mut is_after, mut is_written_elsewhere) = (repeats, false);
        for stmt in self.statements() {
            let is_inside = inside.contains(&std::ptr::from_ref(stmt));
            is_after |= is_inside;
            let mut parts = stmt.expressions().into_iter().flat_map(Expr::walk);
            let reads = parts.any(|part| matches!(&part.kind, ExprKind::Load(address) if carries(address, &pointers)));
            let (writes, escapes) = match &stmt.kind {
                StmtKind::Store { address, value } => (carries(address, &pointers), carries(value, &pointers)),
                StmtKind::Call { function, arguments, result } => {
                    let is_passed = arguments.iter().any(|argument| carries(argument, &pointers));
                    let keeps_nothing = result.is_none()
                        && ["free", "memset"].contains(&&**function)
                        && self.program.is_library(function);
                    (is_passed && function != "free", is_passed && !keeps_nothing)
                }
                StmtKind::Return(value) => (false, value.iter().any(|value| carries(value, &pointers))),
                StmtKind::Opaque { variables, .. } => (false, variables.iter().any(|it| pointers.contains(it))),
                _ => (false, false),
            };
            if escapes || reads && is_after && !is_inside {
                return None;
            }
            is_written_elsewhere |= writes && !is_inside;
        }
        Some(Uses { pointers, repeats, is_fresh, is_written_elsewhere })
    }

    /// The body of the innermost statement that may run the region several times.
    fn loop_around(&self) -> Option<&'a [Stmt]> {
        let repeats = self.statements().filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::Opaque { .. }));
        repeats.flat_map(Stmt::bodies).filter(|body| walk(body).any(|stmt| std::ptr::eq(stmt, &self.sites[0]))).last()
    }
}

/// Whether control cannot get to what follows a statement in a list without running it.
fn always_runs(body: &[Stmt], wanted: &Stmt) -> bool {
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::Site(inner) => always_runs(inner, wanted),
        StmtKind::Declare(_) | StmtKind::Call { .. } => std::ptr::eq(stmt, wanted),
        StmtKind::Block { body, .. } => matches!(wanted.kind, StmtKind::Declare(_)) && always_runs(body, wanted),
        _ => false,
    })
}
