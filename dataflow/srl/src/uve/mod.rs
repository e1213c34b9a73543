//! A kernel as RISC-V assembly with UVE, the Unlimited Vector Extension, in the version of the SRL paper.
//!
//! Every access in a loop is a stream. An innermost loop whose operations UVE has runs in vectors, and all else in scalar code.

mod assembly;
mod scalar;
mod streams;
mod vector;

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use raise_scop::{BinaryOp, Expr, Span, Type, VarId};

pub use self::assembly::Encoding;
use self::assembly::{Assembly, Register, SAVED, ZERO};
use self::streams::Registers;
use crate::kernel::{Action, Kernel, Loop, Step, index_atom};
use crate::{Error, Result};

const ARGUMENTS: u8 = 8;
const FIRST_ARGUMENT: u8 = 10;
/// With the saved registers, an instruction's offset still reaches all of it.
const MOST_FRAME: usize = 1900;

/// Where a scalar is. A float is held as its bits.
#[derive(Clone, Copy)]
enum Home {
    Register(Register),
    /// In the frame, at so many bytes.
    Slot(usize),
}

struct Generator<'a> {
    kernel: &'a Kernel,
    code: Assembly,
    homes: BTreeMap<VarId, Home>,
    /// The registers that may still become homes, the last first, and those for parts of expressions.
    spare: Vec<Register>,
    temporaries: Vec<Register>,
    /// The bytes of the frame so far, and the registers that the caller expects back.
    frame: usize,
    saved: Vec<Register>,
    registers: Registers,
    /// The stream register of each stream that is configured.
    configured: BTreeMap<usize, u8>,
    labels: usize,
    span: Span,
}

impl Kernel {
    pub fn uve(&self, encoding: Encoding) -> Result<String> {
        let (homes, saved, registers, configured, span) = Default::default();
        let (spare, temporaries) =
            (SAVED.iter().rev().copied().collect(), assembly::TEMPORARIES.iter().rev().copied().collect());
        let code = Assembly::new(encoding);
        let mut generator = Generator {
            kernel: self,
            code,
            homes,
            spare,
            temporaries,
            frame: 0,
            saved,
            registers,
            configured,
            labels: 0,
            span,
        };
        let on_stack = generator.receive_inputs();
        generator.steps(&self.body)?;
        generator.give_result()?;
        if generator.frame + 8 * on_stack.len() > MOST_FRAME {
            return Err(
                generator.error("this kernel has more scalars than RISC-V's registers and a small frame can hold")
            );
        }
        Ok(generator.function(&on_stack))
    }
}

impl Generator<'_> {
    fn error(&self, message: &str) -> Error {
        Error::at(self.span, message)
    }

    fn new_home(&mut self) -> Home {
        let Some(register) = self.spare.pop() else {
            self.frame += 8;
            return Home::Slot(self.frame - 8);
        };
        if SAVED.contains(&register) && !self.saved.contains(&register) {
            self.saved.push(register);
        }
        Home::Register(register)
    }

    fn release(&mut self, home: Home) {
        if let Home::Register(register) = home {
            self.spare.push(register);
        }
    }

    fn home(&mut self, variable: VarId) -> Home {
        let home = self.homes.get(&variable).copied().unwrap_or_else(|| self.new_home());
        self.homes.insert(variable, home);
        home
    }

    /// Gives the homes of those that the caller has put on the stack, in order.
    fn receive_inputs(&mut self) -> Vec<(Home, Type)> {
        let (mut integers, mut floats, mut in_floats, mut on_stack) = (0, 0, Vec::new(), Vec::new());
        for input in (0..self.kernel.inputs).map(VarId) {
            let ty = self.kernel.ty(input);
            if ty.is_float() && floats < ARGUMENTS {
                in_floats.push((input, floats));
                floats += 1;
            } else if integers < ARGUMENTS {
                self.homes.insert(input, Home::Register(Register(FIRST_ARGUMENT + integers)));
                self.receive(Register(FIRST_ARGUMENT + integers), ty);
                integers += 1;
            } else {
                on_stack.push(input);
            }
        }
        self.spare.extend((integers..ARGUMENTS).rev().map(|it| Register(FIRST_ARGUMENT + it)));
        for (input, number) in in_floats {
            let (home, scratch) = (self.home(input), self.temporaries[0]);
            let target = if let Home::Register(register) = home { register } else { scratch };
            self.code.scalar(format!("fmv.x.{} {target}, fa{number}", scalar::bits_suffix(self.kernel.ty(input))));
            self.put(home, target);
        }
        on_stack.into_iter().map(|input| (self.home(input), self.kernel.ty(input))).collect()
    }

    /// The calling convention extends the sign of every integer of 32 bits.
    fn receive(&mut self, register: Register, ty: Type) {
        if ty == (Type::Int { bits: 32, signed: false }) {
            self.extend(register, ty);
        }
    }

    fn give_result(&mut self) -> Result<()> {
        let Some(result) = self.kernel.result else { return Ok(()) };
        let (ty, value) = (self.kernel.ty(result), self.variable(result)?);
        self.code.scalar(match ty {
            Type::F32 | Type::F64 => format!("fmv.{}.x fa0, {value}", scalar::bits_suffix(ty)),
            Type::Int { bits: 32, .. } => format!("sext.w a0, {value}"),
            _ => format!("mv a0, {value}"),
        });
        Ok(())
    }

    /// Puts the body between what only its end makes known.
    fn function(mut self, on_stack: &[(Home, Type)]) -> String {
        let (name, frame) = (&self.kernel.name, (self.frame + 8 * self.saved.len()).next_multiple_of(16));
        let (body, saved) = (self.code.take(), self.saved.iter().copied().zip((self.frame..).step_by(8)).collect_vec());
        (frame > 0).then(|| self.code.scalar(format!("addi sp, sp, -{frame}")));
        saved.iter().for_each(|&(register, offset)| self.code.scalar(format!("sd {register}, {offset}(sp)")));
        for (position, &(home, ty)) in on_stack.iter().enumerate() {
            self.code.scalar(format!("ld {}, {}(sp)", assembly::TEMPORARIES[0], frame + 8 * position));
            self.extend(assembly::TEMPORARIES[0], ty);
            self.put(home, assembly::TEMPORARIES[0]);
        }
        self.registers.claim(&mut self.code);
        let prologue = self.code.take();
        saved.iter().for_each(|&(register, offset)| self.code.scalar(format!("ld {register}, {offset}(sp)")));
        (frame > 0).then(|| self.code.scalar(format!("addi sp, sp, {frame}")));
        let mut text =
            self.kernel.assumptions.iter().map(|it| format!("# Assumes that {}.\n", it.escape_debug())).join("");
        write!(
            text,
            "\t.text\n\t.globl {name}\n\t.type {name}, @function\n\t.p2align 2\n{name}:\n{prologue}{body}{}",
            self.code.take()
        )
        .ok();
        text + &format!("\tret\n\t.size {name}, . - {name}\n\t.section .note.GNU-stack, \"\", @progbits\n")
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(".L{}_{}", self.kernel.name, self.labels)
    }

    fn steps(&mut self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|Step { span, action }| {
            self.span = *span;
            match action {
                Action::Open(_) => Ok(()),
                Action::Assign(variable, value) => self.assign(*variable, value),
                Action::Read(variable, stream) => self.read(*variable, *stream),
                Action::Write(stream, value) => self.write(*stream, value),
                Action::Require(holds) => self.variable(*holds).map(|holds| {
                    self.code.scalar(format!("bnez {holds}, 1f\n\tunimp\n1:"));
                    self.free(holds);
                }),
                Action::Loop(repeated) => self.counted(repeated),
            }
        })
    }

    fn counted(&mut self, repeated: &Loop) -> Result<()> {
        let (span, end, streams) = (self.span, self.label(), self.configure_streams(repeated)?);
        self.span = span;
        if let Some(count) =
            repeated.count.as_int().is_none_or(|it| it <= 0).then(|| self.value(&repeated.count)).transpose()?
        {
            self.code.scalar(format!("blez {count}, {end}"));
            self.free(count);
        }
        match self.vector_loop(repeated) {
            Some(plan) => self.in_vectors(repeated, &plan)?,
            None => self.in_scalars(repeated)?,
        }
        self.code.label(&end);
        for stream in streams {
            self.registers.release(self.configured.remove(&stream));
        }
        self.homes.split_off(&repeated.index).into_values().rev().for_each(|home| self.release(home));
        Ok(())
    }

    fn in_scalars(&mut self, repeated: &Loop) -> Result<()> {
        let (span, start, home, index) =
            (self.span, self.label(), self.home(repeated.index), index_atom(repeated.index));
        self.put(home, ZERO);
        self.code.label(&start);
        self.steps(&repeated.body)?;
        self.span = span;
        self.assign(repeated.index, &Expr::binary(BinaryOp::Add, index, Expr::index(1)))?;
        let (index, count) = (self.variable(repeated.index)?, self.value(&repeated.count)?);
        self.code.scalar(format!("blt {index}, {count}, {start}"));
        [count, index].into_iter().for_each(|it| self.free(it));
        Ok(())
    }
}
