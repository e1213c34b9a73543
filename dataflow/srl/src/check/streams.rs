//! Dimensions and streams, and how they fit the loops in which they are used.

use itertools::Itertools;
use raise_scop::{BinaryOp, Expr, ExprKind, Polynomial, Span, Type, VarId};

use super::{Checker, Meaning};
use crate::Result;
use crate::kernel::{Action, Level, Step, Stream, depends_on, index_atom, is_foreseeable};
use crate::syntax::{self, Field, MOST_DIMENSIONS};

/// Multiplying out a product of sums takes time that is exponential in its length.
const MOST_TERMS: usize = 256;

#[derive(Clone)]
pub struct Dimension {
    /// By [`Field`].
    fields: [Polynomial; 3],
    modifiers: Vec<(usize, Field, Polynomial)>,
}

pub struct Declared {
    name: String,
    span: Span,
    pub ty: Type,
    pub is_output: bool,
    base: VarId,
    dims: Vec<Dimension>,
    /// How many loops are around its declaration.
    depth: usize,
    is_used: bool,
}

impl Declared {
    /// A field of a dimension, with what the modifiers have added in some of the outermost loops.
    fn field(&self, dim: usize, field: Field, loops: &[Level]) -> Polynomial {
        let modifiers = self
            .dims
            .iter()
            .rev()
            .zip(loops)
            .flat_map(|(outer, level)| outer.modifiers.iter().map(move |it| (it, level)));
        let own = modifiers.filter(|((target, own, _), _)| *target == dim && *own as usize == field as usize);
        own.fold(self.dims[dim].fields[field as usize].clone(), |sum, ((.., by), level)| &sum + &(by * &index(level)))
    }
}

fn index(level: &Level) -> Polynomial {
    Polynomial::atom(index_atom(level.index))
}

fn terms_bound(expr: &Expr) -> usize {
    match (&expr.kind, expr.operands().into_iter().map(terms_bound)) {
        _ if expr.variables().next().is_none() => 1,
        (ExprKind::Binary(BinaryOp::Mul, ..), operands) => operands.fold(1, usize::saturating_mul),
        (_, operands) => operands.fold(0, usize::saturating_add).max(1),
    }
}

impl Checker {
    fn polynomial(&mut self, expr: &mut syntax::Expr) -> Result<Polynomial> {
        let value = self.exactly(expr, Type::INDEX, true)?;
        let is_small = terms_bound(&value) <= MOST_TERMS;
        Ok(if is_small { Polynomial::of(&value) } else { Polynomial::atom(value) })
    }

    pub(super) fn dimension(
        &mut self,
        syntax::Dim { name, init, step, length, modifiers }: &mut syntax::Dim,
    ) -> Result<()> {
        let fields = [self.polynomial(init)?, self.polynomial(step)?, self.polynomial(length)?];
        let modifiers = modifiers
            .iter_mut()
            .map(|it| Ok((it.dim, it.field, self.polynomial(&mut it.by)?)))
            .collect::<Result<_>>()?;
        self.declare(name, Meaning::Dimension(Dimension { fields, modifiers }))
    }

    pub(super) fn stream(
        &mut self,
        syntax::Stream { name, ty, base, dims }: &syntax::Stream,
        is_output: bool,
    ) -> Result<()> {
        let ty = Some(self.number_type(*ty)?)
            .filter(|&it| it != Type::Bool)
            .ok_or_else(|| self.error("a stream cannot be of bool"))?;
        let base = match self.meaning(base)? {
            Meaning::Constant(_, Some(other)) if other != ty => {
                return Err(self.error(format!("`{base}` points at {other}, but the stream is of {ty}")));
            }
            Meaning::Constant(variable, _) if self.kernel.ty(variable) == Type::Pointer => variable,
            _ => return Err(self.error(format!("`{base}` is no pointer"))),
        };
        if !(1..=MOST_DIMENSIONS).contains(&dims.len()) {
            return Err(self.error(format!(
                "a stream has from 1 to {MOST_DIMENSIONS} dimensions, but `{name}` has {}",
                dims.len()
            )));
        }
        let dimension = |(position, name): (usize, &String)| match self.meaning(name)? {
            Meaning::Dimension(dim) if dim.modifiers.iter().all(|it| it.0 < position) => Ok(dim),
            Meaning::Dimension(_) => {
                Err(self.error(format!("`{name}` is dimension {position} here, and can modify only those before it")))
            }
            _ => Err(self.error(format!("`{name}` is no dimension"))),
        };
        let (dims, depth) = (dims.iter().enumerate().map(dimension).collect::<Result<_>>()?, self.loops.len());
        self.streams.push(Declared {
            name: name.clone(),
            span: self.span,
            ty,
            is_output,
            base,
            dims,
            depth,
            is_used: false,
        });
        self.declare(name, Meaning::Stream(self.streams.len() - 1))
    }

    /// That of a loop over a dimension, which may be a stream's.
    pub(super) fn count(&self, over: &str, dim: Option<usize>) -> Result<Polynomial> {
        match (self.meaning(over)?, dim) {
            (Meaning::Dimension(dimension), None) => Ok(dimension.fields[Field::Length as usize].clone()),
            (Meaning::Stream(stream), Some(dim)) => {
                let (stream, loops) = (&self.streams[stream], &self.loops[self.streams[stream].depth..]);
                match stream.dims.len().checked_sub(loops.len() + 1) {
                    Some(next) if next == dim => Ok(stream.field(dim, Field::Length, loops)),
                    Some(next) => Err(self.error(format!(
                        "loops take the dimensions of `{over}` from the outermost, and the next is `dim[{next}]`"
                    ))),
                    None => {
                        Err(self.error(format!("the loops since `{over}` was declared have taken all its dimensions")))
                    }
                }
            }
            _ => Err(self.error("a loop is over a dimension, as in `whilePresent(rows)` or `whilePresent(x.dim[0])`")),
        }
    }

    /// Notes a use of a stream in the current loops, and gives its number in the kernel.
    pub(super) fn take_element(&mut self, declared: usize) -> Result<usize> {
        if std::mem::replace(&mut self.streams[declared].is_used, true) {
            let name = &self.streams[declared].name;
            return Err(
                self.error(format!("`{name}` is used twice, but each use takes an element; a `let` can keep one"))
            );
        }
        let stream = &self.streams[declared];
        let (offset, loops) = (self.offset(stream)?, &self.loops[stream.depth..]);
        // It starts further in if it cannot know some lengths in time.
        let first = (0..loops.len())
            .find(|&first| is_foreseeable(&loops[first..], &offset, &|it| it < loops[first].index))
            .unwrap_or(loops.len());
        let Declared { ref name, span, ty, is_output, base, depth, .. } = *stream;
        let (levels, number) = (loops[first..].iter().rev().cloned().collect(), self.kernel.streams.len());
        self.kernel.streams.push(Stream { name: name.clone(), span, ty, is_output, base, offset, levels });
        self.blocks[depth + first].steps.push(Step { span, action: Action::Open(number) });
        Ok(number)
    }

    /// Of the element that a use takes.
    fn offset(&self, stream: &Declared) -> Result<Polynomial> {
        let (name, loops, dims) = (&stream.name, &self.loops[stream.depth..], stream.dims.len());
        let is_rectangle = loops.iter().all(|it| loops.iter().all(|outer| !depends_on(&it.count, outer.index)));
        // A stream of one dimension may also be taken in no loop, or throughout a nest.
        let positions = if dims == loops.len() {
            loops.iter().rev().map(|level| (index(level), level.count.clone())).collect_vec()
        } else if dims == 1
            && is_rectangle
            && loops.iter().map(|it| it.count.terms().count()).fold(1, usize::saturating_mul) <= MOST_TERMS
        {
            let within = |(position, count): (Polynomial, Polynomial), it: &Level| {
                (&(&position * &it.count) + &index(it), &count * &it.count)
            };
            vec![loops.iter().fold((Polynomial::default(), Polynomial::constant(1)), within)]
        } else {
            let message = format!(
                "`{name}` has {dims} dimensions, so it needs as many loops between its declaration and its use, not {}",
                loops.len()
            );
            return Err(self.error(message));
        };
        let mut offset = Polynomial::default();
        for (dim, (position, count)) in positions.iter().enumerate() {
            let [init, step, length] = Field::ALL.map(|(field, _)| stream.field(dim, field, loops));
            let difference = &length - count;
            if !difference.is_zero()
                && difference.atoms().all(|atom| loops.iter().any(|it| *atom == index_atom(it.index)))
            {
                let [length, count] = [&length, count].map(|it| self.show(it));
                return Err(self.error(format!(
                    "the lengths disagree: `{name}.dim[{dim}]` has {length} elements, but its loop takes {count}"
                )));
            }
            offset = &(&offset + &init) + &(&step * position);
        }
        Ok(offset)
    }

    fn show(&self, polynomial: &Polynomial) -> String {
        crate::extract::show(&polynomial.to_expr(), &|variable| self.kernel.variables[variable.0].name.clone())
    }
}
