//! Refuses the code for which pet's model may differ from C.
//!
//! pet computes affine values with unbounded integers, and keeps neither their types nor any implicit conversion. That
//! agrees with C while they are all `int` or `long`, whose overflow is undefined, and none is narrowed. It also carries
//! values forward from earlier statements of a SCoP, so those are checked too.

use std::collections::BTreeSet;
use std::slice;

use raise_pet::Scop;
use raise_scop::program::{Function, Program, Stmt, StmtKind, Variable, walk};
use raise_scop::{BinaryOp, Cause, Expr, ExprKind, Remark, Span, Type, VarId};

use super::{unsupported, usage};

pub const INT: Type = Type::Int { bits: 32, signed: true };
pub const LONG: Type = Type::INDEX;

/// A site at the top of a SCoP.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub text: &'a [u8],
    pub scop: &'a Scop,
    pub stmt: &'a Stmt,
    pub has_openmp: bool,
}

impl<'a> Site<'a> {
    /// The type that stands for that of each affine value.
    pub fn admit(self) -> Result<Type, Remark> {
        if self.program.signed_overflow_wraps {
            return Err(self.refuse("code built with `-fwrapv`"));
        }
        let is_directive = |line: &[u8]| line.trim_ascii().starts_with(b"#pragma omp");
        if self.has_openmp && self.lines(self.function.span).any(is_directive) {
            return Err(self.refuse("a function with OpenMP directives"));
        }
        self.check_control()?;
        let integer = self.widest_integer()?;
        self.so_far().try_for_each(|stmt| self.check_assignment(stmt))?;
        let depends_on_width = |expr: &Expr| {
            expr.ty == Type::Int { bits: 32, signed: false } || matches!(expr.kind, ExprKind::Binary(BinaryOp::Shl, ..))
        };
        if integer == LONG && usage::expressions(self.code()).any(depends_on_width) {
            return Err(self.refuse("a shift or an `unsigned` value beside a `long` variable"));
        }
        Ok(integer)
    }

    pub fn code(self) -> &'a [Stmt] {
        slice::from_ref(self.stmt)
    }

    pub fn refuse(self, construct: impl std::fmt::Display) -> Remark {
        Remark { span: self.stmt.span, cause: unsupported(construct) }
    }

    /// From the start of the SCoP to the end of the site.
    fn reach(self) -> Span {
        Span { start: self.scop.range.start, end: self.stmt.span.end }
    }

    /// The statements of the SCoP, up to the end of the site.
    pub fn so_far(self) -> impl Iterator<Item = &'a Stmt> {
        walk(&self.function.body).filter(move |stmt| self.reach().contains(stmt.span))
    }

    /// Whether anything may read what the site leaves in a variable.
    pub fn is_live(self, variable: VarId) -> bool {
        self.program.variable(variable).shared || usage::is_read(&self.function.body, variable, Some(self.stmt))
    }

    /// Every variable that a name may mean in this function. Constants are among them, though lowering folds them.
    pub fn variables(self) -> impl Iterator<Item = &'a Variable> {
        let mut own = usage::declared(&self.function.body);
        own.extend(&self.function.parameters);
        let all = self.program.variables.iter().enumerate();
        all.filter(move |(at, variable)| variable.shared || own.contains(&VarId(*at))).map(|(_, variable)| variable)
    }

    fn lines(self, span: Span) -> impl Iterator<Item = &'a [u8]> {
        self.text.get(span.start..span.end).unwrap_or_default().split(|&byte| byte == b'\n')
    }

    /// The names and numbers in some code.
    fn words(self, span: Span) -> BTreeSet<&'a [u8]> {
        let code = self.lines(span).filter(|line| !line.trim_ascii().starts_with(b"#"));
        let ends_word = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$.".contains(byte);
        code.flat_map(|line| line.split(ends_word)).collect()
    }

    fn check_control(self) -> Result<(), Remark> {
        let mut blocks = BTreeSet::new();
        for stmt in walk(self.code()) {
            let cause = match &stmt.kind {
                StmtKind::Opaque { cause, .. } => cause.clone(),
                // pet gives some names, such as `min`, a meaning whatever their definitions say.
                StmtKind::Call { function, .. } => Cause::Call(function.clone()),
                StmtKind::Return(_) | StmtKind::Goto(_) => Cause::EarlyExit,
                StmtKind::Exit(label) if !blocks.contains(label) => Cause::EarlyExit,
                StmtKind::Block { label, .. } => {
                    blocks.insert(*label);
                    continue;
                }
                _ => continue,
            };
            return Err(Remark { span: stmt.span, cause });
        }
        Ok(())
    }

    fn widest_integer(self) -> Result<Type, Remark> {
        let words = self.words(self.reach());
        if let Some(literal) = words.iter().map(|word| String::from_utf8_lossy(word)).find(|word| is_not_int(word)) {
            return Err(self.refuse(format!("the type of `{literal}`")));
        }
        let mut widest = INT;
        for variable in self.variables().filter(|variable| words.contains(variable.name.as_bytes())) {
            match variable.ty {
                Some(LONG) => widest = LONG,
                Some(ty) if ty.is_integer() && ty != INT => {
                    return Err(self.refuse(format!("`{}`, a variable of type {ty},", variable.name)));
                }
                _ => {}
            }
        }
        Ok(widest)
    }

    /// Checks what pet may carry forward from a statement.
    fn check_assignment(self, stmt: &Stmt) -> Result<(), Remark> {
        let Some(target) = usage::target(stmt).map(|variable| self.program.variable(variable)) else { return Ok(()) };
        let is_data = |part: &Expr| part.ty.is_float() || matches!(part.kind, ExprKind::Load(_));
        let is_long = |words: BTreeSet<_>| {
            self.variables().any(|variable| variable.ty == Some(LONG) && words.contains(variable.name.as_bytes()))
        };
        let is_earlier = !self.stmt.span.contains(stmt.span);
        let construct = match &stmt.kind {
            _ if !target.ty.is_some_and(Type::is_integer) => return Ok(()),
            StmtKind::Call { function, .. } => format!("the integer that `{function}` returns"),
            StmtKind::Assign { value, .. } if value.walk().any(is_data) => return Ok(()),
            StmtKind::Assign { value, .. }
                if target.shared || is_earlier && value.variables().any(|it| self.program.variable(it).shared) =>
            {
                format!("`{}`, whose value a pointer may change,", target.name)
            }
            _ if target.ty == Some(INT) && is_long(self.words(stmt.span)) => {
                format!("the narrowing of a `long` to `{}`", target.name)
            }
            _ => return Ok(()),
        };
        Err(Remark { span: stmt.span, cause: unsupported(construct) })
    }
}

/// Whether a word is an integer literal of a type other than `int`.
fn is_not_int(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x', ..] => (&word[2..], 16),
        [b'0', b'b', ..] => (&word[2..], 2),
        [b'0', ..] => (&*word, 8),
        [b'1'..=b'9', ..] => (&*word, 10),
        _ => return false,
    };
    let is_float = digits.contains(['.', 'p']) || radix != 16 && digits.contains(['e', 'f']);
    !is_float && i32::from_str_radix(digits, radix).is_err()
}
