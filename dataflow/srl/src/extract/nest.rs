//! The loops of a SCoP as those of SRL, with each stream declared as far out as its dependences and its shape allow.

use itertools::Itertools;
use raise_isl::{Flow, Set};
use raise_scop::{Access, Cause, Element, Expr, Origin, Polynomial, Remark, Role, Statement as Source, Type, VarId};

use super::function::Model;
use super::rewrites::{is_in_memory, union};
use crate::kernel::{Level, at_start, coefficient, is_foreseeable, step_along};
use crate::syntax::{self, Dim, Field, Kind, Loop, MOST_DIMENSIONS, Modifier, Statement, Stream, Ty};
use crate::{Error, Result};

pub struct Nest<'a> {
    model: &'a mut Model,
    /// Whether arrays may overlap, so that each stream has one element.
    is_careful: bool,
    /// There is one more block than there are loops. Both are from the outside.
    blocks: Vec<Vec<Statement>>,
    loops: Vec<Open>,
    warnings: Vec<Error>,
}

/// A loop of the SCoP, or a condition as a loop of one iteration or none.
struct Open {
    level: Level,
    /// How many of the SCoP's loops are around it.
    depth: usize,
    /// A stream that it steps, and which dimension.
    control: Option<(String, usize)>,
}

impl<'a> Nest<'a> {
    pub fn build(model: &'a mut Model, is_careful: bool) -> Result<(Vec<Statement>, Vec<Error>)> {
        let statements = model.scop.statements.clone();
        let mut nest = Self { model, is_careful, blocks: vec![Vec::new()], loops: Vec::new(), warnings: Vec::new() };
        nest.list(&statements, 0, &Set::universe())?;
        Ok((nest.blocks.remove(0), nest.warnings))
    }

    fn checked<T>(&self, result: raise_isl::Result<T>) -> Result<T> {
        Ok(result.map_err(|error| Remark { span: self.model.span, cause: Cause::from(error) })?)
    }

    fn emit(&mut self, block: usize, kind: Kind) {
        self.blocks[block].push(Statement { kind, span: self.model.span });
    }

    /// An index in terms of those of the open loops.
    fn polynomial(&self, index: &Expr) -> Polynomial {
        Polynomial::of(&index.substitute(|it| self.model.values.get(&it).cloned()))
    }

    /// `known` is where control gets here.
    fn list(&mut self, statements: &[Source], depth: usize, known: &Set) -> Result<()> {
        for part in statements.chunk_by(|a, b| a.shares_loop(b, depth)) {
            self.model.span = part[0].span;
            if part[0].loops.len() > depth {
                self.counted(part, depth, known)?;
                continue;
            }
            let test = self.checked(self.model.scop.variables.condition(&part[0].condition, known))?;
            if test == Expr::truth(true) {
                self.statement(&part[0])?;
            } else {
                let count = self.polynomial(&Expr::select(test, Expr::index(1), Expr::index(0)));
                self.repeat("once", count, depth, |this, _| this.statement(&part[0]))?;
            }
        }
        Ok(())
    }

    fn counted(&mut self, part: &[Source], depth: usize, known: &Set) -> Result<()> {
        let (scop, counter) = (&self.model.scop, part[0].loops[depth]);
        let reach =
            union(part.iter().map(|it| scop.variables.project_out(&it.condition, it.counters().skip(depth + 1))));
        let value = scop.variables.read(counter.variable);
        let [low, high] = self.checked(scop.bounds(&value, &reach.intersect(known), [counter.variable]))?;
        let [least, own, most] = [&low, &value, &high].map(|it| self.checked(scop.function(it)));
        let own = own?;
        let inside = known.intersect(&least?.le_set(&own)).intersect(&own.le_set(&most?)).coalesce();
        let (low, high, hint) =
            (self.polynomial(&low), self.polynomial(&high), scop.variables.name(counter.variable).to_owned());
        self.repeat(&hint, &(&high - &low) + &Polynomial::constant(1), depth, |this, index| {
            let index = Polynomial::atom(Expr::variable(Type::INDEX, index));
            let value = if counter.descending { &high - &index } else { &low + &index };
            this.model.values.insert(counter.variable, value.to_expr());
            this.list(part, depth + 1, &inside)
        })
    }

    fn repeat(
        &mut self,
        hint: &str,
        count: Polynomial,
        depth: usize,
        body: impl FnOnce(&mut Self, VarId) -> Result<()>,
    ) -> Result<()> {
        let (index, name) = (self.model.scop.variables.add(hint, Type::INDEX, Role::Value), self.model.fresh(hint));
        self.model.names.insert(index, name.clone());
        self.loops.push(Open { level: Level { index, count }, depth, control: None });
        self.blocks.push(Vec::new());
        body(self, index)?;
        let (Open { level, control, .. }, body) = self.loops.pop().zip(self.blocks.pop()).expect("they were pushed");
        let (over, dim) = match control {
            Some((stream, dim)) => (stream, Some(dim)),
            None => (
                self.dimension(
                    self.loops.len(),
                    [&Polynomial::default(), &Polynomial::default(), &level.count],
                    Vec::new(),
                )?,
                None,
            ),
        };
        let index = body.iter().any(|it| it.mentions(&name)).then_some(name);
        self.emit(self.loops.len(), Kind::WhilePresent(Loop { over, dim, index, body }));
        Ok(())
    }

    fn statement(&mut self, source: &Source) -> Result<()> {
        let mut streams = Vec::new();
        let reads = source.value.elements().filter(|it| is_in_memory(&self.model.scop, it)).unique().collect_vec();
        for element in reads {
            streams.push((element, self.stream(source, element, false)?));
        }
        let (mut value, array) = (source.value.clone(), source.target.array);
        let target = if is_in_memory(&self.model.scop, &source.target) {
            self.stream(source, &source.target, true)?
        } else {
            if self.model.scalar_type(array) == Type::Bool {
                value = value.operands()[0].clone();
            }
            self.model.scalar(&source.target)
        };
        // Each use of a stream takes an element, so one that the value repeats gets a name.
        let spelled = self.model.value_with(&value, false, &streams)?;
        for (_, name) in streams.iter_mut().filter(|(_, name)| uses(&spelled, name) > 1) {
            let binding =
                syntax::Binding { value: syntax::Expr::name(&*name), name: self.model.fresh("element"), ty: None };
            *name = binding.name.clone();
            self.emit(self.loops.len(), Kind::Let(binding));
        }
        let value = self.model.value_with(&value, false, &streams)?;
        self.emit(self.loops.len(), Kind::Assign { target, value });
        Ok(())
    }

    /// Declares the stream of an access, and gives its name.
    fn stream(&mut self, source: &Source, element: &Element, is_output: bool) -> Result<String> {
        let array = self.model.scop.array(element.array).clone();
        let base = match array.origin {
            Origin::Memory(base) if let Some(name) = self.model.names.get(&base) => name.clone(),
            Origin::Rows(_) => {
                return Err(self.model.refusal(format!("`{}` is a table of pointers to rows", array.name)));
            }
            _ => {
                return Err(self
                    .model
                    .refusal(format!("the array `{}` is local, and a kernel has only its parameters", array.name)));
            }
        };
        let steps = element
            .subscripts
            .iter()
            .zip(&array.strides)
            .map(|(at, stride)| &self.polynomial(at) * &self.polynomial(stride));
        let offset = steps.fold(Polynomial::default(), |sum, step| &sum + &step);
        let first = self.first_loop(source, element, is_output, &offset)?;
        let levels = self.loops[first..].iter().rev().map(|it| it.level.clone()).collect_vec();
        let mut dims = Vec::new();
        for number in 0..levels.len().max(1) {
            let init = if number == 0 { at_start(&offset, &levels) } else { Polynomial::default() };
            let shape = |dim: usize| [step_along(&offset, &levels, dim), levels[dim].count.clone()];
            let [step, length] = if levels.is_empty() {
                [1, 1].map(Polynomial::constant)
            } else {
                shape(number).map(|it| at_start(&it, &levels))
            };
            let mut modifiers = Vec::new();
            for dim in 0..number {
                for (field, by) in [Field::Step, Field::Length]
                    .into_iter()
                    .zip(shape(dim).map(|it| coefficient(&it, levels[number].index)))
                {
                    modifiers.extend(
                        (!by.is_zero())
                            .then(|| {
                                self.model.value_with(&by.to_expr(), true, &[]).map(|by| Modifier { dim, field, by })
                            })
                            .transpose()?,
                    );
                }
            }
            dims.push(self.dimension(first, [&init, &step, &length], modifiers)?);
        }
        let name = self.model.fresh(&format!("{base}_{}", if is_output { "out" } else { "in" }));
        for (dim, open) in self.loops[first..].iter_mut().rev().enumerate() {
            open.control.get_or_insert((name.clone(), dim));
        }
        let stream = Stream { name: name.clone(), ty: Ty::Scalar(array.element), base, dims };
        self.emit(first, if is_output { Kind::OutputStream(stream) } else { Kind::InputStream(stream) });
        Ok(name)
    }

    /// The position of the outermost loop that an access's stream can follow.
    fn first_loop(
        &mut self,
        source: &Source,
        element: &Element,
        is_output: bool,
        offset: &Polynomial,
    ) -> Result<usize> {
        if self.is_careful {
            return Ok(self.loops.len());
        }
        let depth = self.checked(self.safe_depth(source, element, is_output))?;
        let levels = self.loops.iter().map(|it| it.level.clone()).collect_vec();
        let fits = |&first: &usize| {
            let is_known = |variable| levels[first..].iter().all(|it| it.index != variable);
            self.loops[first].depth >= depth && is_foreseeable(&levels[first..], offset, &is_known)
        };
        if depth > 0 && depth == source.loops.len() {
            let array = &self.model.scop.array(element.array).name;
            let message = format!(
                "`{array}` cannot stream here, and is taken an element at a time: its loop may just have written this element"
            );
            self.warnings.extend(Some(Error::at(source.span, message)).filter(|it| !self.warnings.contains(it)));
        }
        Ok((levels.len().saturating_sub(MOST_DIMENSIONS)..levels.len()).find(fits).unwrap_or(levels.len()))
    }

    /// The fewest loops of the SCoP within which no other write of an access's element comes before it.
    fn safe_depth(&self, source: &Source, element: &Element, is_output: bool) -> raise_isl::Result<usize> {
        let (scop, mut depth) = (&self.model.scop, 0);
        let writers = scop
            .statements
            .iter()
            .filter(|it| it.target.array == element.array && !(is_output && it.number == source.number));
        let own = scop.relation(&Access { element, ..scop.write(source) })?.to_union();
        for writer in writers.filter(|it| it.shares_loop(source, 0)) {
            let pair = scop
                .statements
                .iter()
                .filter(|it| [writer.number, source.number].contains(&it.number))
                .cloned()
                .collect_vec();
            let earlier =
                Flow::earlier(&own, &scop.relation(&scop.write(writer))?.to_union(), &scop.schedule_of(&pair, 0));
            for pairs in earlier.dependences().maps()? {
                while writer.shares_loop(source, depth) && !pairs.equate_prefix(depth).is_empty()? {
                    depth += 1;
                }
            }
        }
        Ok(depth)
    }

    /// Gives the name of a dimension, which is declared in a block unless one like it is in sight.
    fn dimension(&mut self, block: usize, fields: [&Polynomial; 3], modifiers: Vec<Modifier>) -> Result<String> {
        let [init, step, length] = fields.map(|it| self.model.value_with(&it.to_expr(), true, &[]));
        let dim = Dim { name: String::new(), init: init?, step: step?, length: length?, modifiers };
        for statement in self.blocks[..=block].iter().flatten() {
            if let Kind::Dim(known) = &statement.kind
                && known.definition() == dim.definition()
            {
                return Ok(known.name.clone());
            }
        }
        let name = self.model.fresh("d");
        self.emit(block, Kind::Dim(Dim { name: name.clone(), ..dim }));
        Ok(name)
    }
}

fn uses(expr: &syntax::Expr, name: &str) -> usize {
    if expr.operands().is_empty() {
        expr.mentions(name).into()
    } else {
        expr.operands().iter().map(|it| uses(it, name)).sum()
    }
}
