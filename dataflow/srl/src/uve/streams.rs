//! The 32 stream registers, the configuration of streams, and their elements in scalar code.

use raise_scop::{BinaryOp, Comparison, Expr, Polynomial, Type, VarId};

use super::Generator;
use super::assembly::Operand::{P, U, X};
use super::assembly::{Assembly, Register, ZERO};
use crate::Result;
use crate::kernel::{Level, Loop, Stream, at_start, coefficient, depends_on, step_along};

const REGISTERS: usize = 32;

/// A register keeps its width, and whether it is a vector, until it is configured again. So each has one role.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Stream,
    Vector(u32),
    Scalar(u32),
}

#[derive(Default)]
pub struct Registers {
    /// With whether it is in use.
    roles: Vec<(Role, bool)>,
}

pub fn width(bytes: u32) -> &'static str {
    ["b", "h", "w", "d"][bytes.ilog2() as usize]
}

impl Registers {
    pub fn release(&mut self, register: Option<u8>) {
        register.into_iter().for_each(|it| self.roles[usize::from(it)].1 = false);
    }

    /// Gives each register that is no stream its width, as an empty stream, which ends at once.
    pub fn claim(&self, code: &mut Assembly) {
        for (number, (role, _)) in (0..).zip(&self.roles) {
            if let Role::Vector(bytes) | Role::Scalar(bytes) = *role {
                code.uve("ss.st", width(bytes), &[U(number), X(ZERO), X(ZERO), X(ZERO)]);
            }
            if let Role::Vector(_) = role {
                code.uve("ss.cfg.vec", "", &[U(number)]);
            }
        }
    }
}

/// How many of its levels UVE can follow: a box, or a triangle whose rows grow or shrink by one. The rest are scalar loops.
fn reach(Stream { offset, levels, .. }: &Stream) -> usize {
    let is_box = |&count: &usize| {
        let parts = (0..count).flat_map(|level| [step_along(offset, levels, level), levels[level].count.clone()]);
        parts.into_iter().all(|part| levels[..count].iter().all(|it| !depends_on(&part, it.index)))
    };
    let is_triangle =
        levels.len() > 1 && growth(levels) != 0 && !depends_on(&step_along(offset, levels, 0), levels[1].index);
    if is_triangle { 2 } else { (0..=levels.len()).rfind(is_box).unwrap_or(0) }
}

fn growth(levels: &[Level]) -> i128 {
    levels
        .get(1)
        .and_then(|outer| coefficient(&levels[0].count, outer.index).as_constant())
        .filter(|it| it.abs() == 1)
        .unwrap_or(0)
}

impl Generator<'_> {
    pub(super) fn register(&mut self, role: Role) -> Result<u8> {
        let roles = &mut self.registers.roles;
        let number = roles.iter().position(|&it| it == (role, false)).unwrap_or(roles.len());
        if number == REGISTERS {
            return Err(self.error(
                "this needs more than the 32 stream registers of UVE: use fewer streams or values in one loop",
            ));
        }
        roles.resize(roles.len().max(number + 1), (role, true));
        roles[number].1 = true;
        Ok(number as u8)
    }

    /// Configures and gives the streams that start with a loop.
    pub(super) fn configure_streams(&mut self, repeated: &Loop) -> Result<Vec<usize>> {
        let mut started = Vec::new();
        for (number, stream) in self.kernel.streams.iter().enumerate() {
            let levels = &stream.levels[..reach(stream)];
            if levels.last().is_some_and(|it| it.index == repeated.index) {
                self.span = stream.span;
                let register = self.register(Role::Stream)?;
                self.configure(register, stream, levels)?;
                if self.vector_loop(repeated.inner(levels[0].index)).is_some() {
                    self.code.uve("ss.cfg.vec", "", &[U(register)]);
                }
                self.configured.insert(number, register);
                started.push(number);
            }
        }
        Ok(started)
    }

    fn configure(&mut self, register: u8, stream: &Stream, levels: &[Level]) -> Result<()> {
        let (growth, first) = (growth(levels), |polynomial: &Polynomial| at_start(polynomial, levels));
        let mut offset = first(&stream.offset);
        let mut dims: Vec<_> = (0..levels.len())
            .map(|it| [first(&levels[it].count), first(&step_along(&stream.offset, levels, it))])
            .collect();
        // UVE has no empty rows, so those at the start are left out. Those at the end are never reached.
        if growth > 0 {
            let lack = (&Polynomial::constant(1) - &dims[0][0]).to_expr();
            let is_short = Expr::compare(Comparison::Gt, lack.clone(), Expr::index(0));
            let skipped = Polynomial::of(
                &lack.as_int().map_or(Expr::select(is_short, lack, Expr::index(0)), |it| Expr::index(it.max(0))),
            );
            (offset, dims[0][0], dims[1][0]) =
                (&offset + &(&skipped * &dims[1][1]), &dims[0][0] + &skipped, &dims[1][0] - &skipped);
        }
        let direction = if stream.is_output { "st" } else { "ld" };
        for (position, [length, step]) in dims.iter().enumerate().rev() {
            let is_outermost = position + 1 == dims.len();
            let start = if is_outermost { self.address(stream, &offset)? } else { ZERO };
            let (length, step) = (self.value(&length.to_expr())?, self.value(&step.to_expr())?);
            let (name, suffix) = match (is_outermost, position) {
                (true, 0) => (format!("ss.{direction}"), width(stream.ty.size())),
                (true, _) => (format!("ss.sta.{direction}"), width(stream.ty.size())),
                (false, _) => (if position == 0 { "ss.end" } else { "ss.app" }.into(), ""),
            };
            self.code.uve(&name, suffix, &[U(register), X(start), X(length), X(step)]);
            if is_outermost && growth != 0 {
                let one = self.value(&Expr::index(1))?;
                self.code.uve(
                    if growth > 0 { "ss.app.mod.siz.inc" } else { "ss.app.mod.siz.dec" },
                    "",
                    &[U(register), X(length), X(one)],
                );
                self.free(one);
            }
            [step, length, start].into_iter().for_each(|it| self.free(it));
        }
        Ok(())
    }

    fn address(&mut self, stream: &Stream, offset: &Polynomial) -> Result<Register> {
        let (base, bytes) = (Expr::variable(Type::INDEX, stream.base), offset.scale(stream.ty.size().into()));
        self.value(&if bytes.is_zero() { base } else { Expr::binary(BinaryOp::Add, base, bytes.to_expr()) })
    }

    pub(super) fn read(&mut self, variable: VarId, number: usize) -> Result<()> {
        let stream = &self.kernel.streams[number];
        let Some(&register) = self.configured.get(&number) else {
            let (address, suffix) = (self.address(stream, &stream.offset)?, width(stream.ty.size()));
            let unsigned = if stream.ty.is_signed() || stream.ty.size() == 8 { "" } else { "u" };
            self.free(address);
            return self
                .set(variable, |this, target| this.code.scalar(format!("l{suffix}{unsigned} {target}, 0({address})")));
        };
        // Only an operation on vectors takes an element from a stream.
        let element = self.register(Role::Scalar(stream.ty.size()))?;
        self.code.uve("so.v.mv", "", &[U(element), U(register), P(0)]);
        self.registers.release(Some(element));
        self.take_first_lane(variable, element)
    }

    pub(super) fn take_first_lane(&mut self, variable: VarId, register: u8) -> Result<()> {
        self.set(variable, |this, target| {
            this.code.uve("so.v.mvvs", "", &[X(target), U(register)]);
            if this.kernel.ty(variable).is_signed() {
                this.extend(target, this.kernel.ty(variable));
            }
        })
    }

    pub(super) fn write(&mut self, number: usize, value: &Expr) -> Result<()> {
        let (stream, value) = (&self.kernel.streams[number], self.value(value)?);
        if let Some(&register) = self.configured.get(&number) {
            self.code.uve("so.v.mvsv", width(stream.ty.size()), &[U(register), X(value)]);
        } else {
            let address = self.address(stream, &stream.offset)?;
            self.code.scalar(format!("s{} {value}, 0({address})", width(stream.ty.size())));
            self.free(address);
        }
        self.free(value);
        Ok(())
    }
}
