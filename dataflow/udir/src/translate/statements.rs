//! Statements and expressions.

use raise_scop::program::{Stmt, StmtKind};
use raise_scop::{Cause, Expr, ExprKind, Type, VarId};

use super::control::{RETURN, target_of};
use super::{Slot, Translator};
use crate::Result;
use crate::graph::{Input, Operator};
use crate::value::{Arithmetic, Constant};

impl<'a> Translator<'a> {
    pub(super) fn statement(&mut self, stmt: &'a Stmt) -> Result<()> {
        self.locate(stmt.span);
        self.check_size()?;
        match &stmt.kind {
            StmtKind::Declare(variable) => _ = self.state.values.remove(&Slot::Variable(*variable)),
            StmtKind::Assign { variable, value } => {
                let value = self.expression(value)?;
                self.assign(*variable, value)?;
            }
            StmtKind::Store { address, value } => {
                let (address, value) = (self.expression(address)?, self.expression(value)?);
                self.store(address, value)?;
            }
            StmtKind::If { condition, then, otherwise } => self.source_branch(condition, then, otherwise)?,
            StmtKind::Loop(repeated) => self.source_loop(stmt, repeated)?,
            StmtKind::Block { label, body } => {
                self.list(body)?;
                self.land(target_of(*label));
            }
            StmtKind::Site(body) => self.list(body)?,
            StmtKind::Exit(label) | StmtKind::Goto(label) => self.jump(target_of(*label)),
            StmtKind::Label(label) => self.land(target_of(*label)),
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|it| self.expression(it)).transpose()?;
                self.state.values.extend(value.map(|it| (Slot::Returned, it)));
                self.jump(RETURN);
            }
            StmtKind::Call { result, function, arguments } => self.call(function, arguments, *result)?,
            StmtKind::Opaque { cause: Cause::Unsupported(what), .. } => {
                return Err(self.refusal(format!("{what} is not supported")));
            }
            StmtKind::Opaque { cause: Cause::Call(function), .. } => return Err(self.unknown(function)),
            StmtKind::Opaque { cause, .. } => return Err(self.refusal(cause.to_string())),
        }
        Ok(())
    }

    pub(super) fn assign(&mut self, variable: VarId, value: Input) -> Result<()> {
        let value = self.draft.convert(value, self.type_of(variable)?);
        if self.source.program.variable(variable).shared {
            let address = self.address(variable)?;
            return self.store(address, value);
        }
        self.state.values.insert(Slot::Variable(variable), value);
        Ok(())
    }

    pub(super) fn store(&mut self, address: Input, value: Input) -> Result<()> {
        if self.initialised.is_some() {
            return self.preset(address, value);
        }
        let ty = self.draft.type_of(value);
        self.draft.add(Operator::Store(ty), None, [address, value]);
        self.remembered.clear();
        self.remembered.insert((address, ty), (value, self.draft.region));
        Ok(())
    }

    /// It is not loaded again if nothing has been stored since it was last seen.
    fn load(&mut self, address: Input, ty: Type) -> Input {
        if let Some(value) = self.preset_value(address, ty) {
            return value;
        }
        let known = self.remembered.get(&(address, ty));
        if let Some(&(value, _)) = known.filter(|(_, region)| self.draft.graph.is_inside(self.draft.region, *region)) {
            return value;
        }
        let value = self.draft.add(Operator::Load, Some(ty), [address]);
        self.remembered.insert((address, ty), (value, self.draft.region));
        value
    }

    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Input> {
        let ty = self.supported(expr.ty)?;
        let arithmetic = match &expr.kind {
            ExprKind::Int(value) => return Ok(Input::int(ty, *value)),
            ExprKind::Float(bits) => return Ok(Input::Constant(Constant::float(ty, f64::from_bits(*bits)))),
            ExprKind::Address(variable) => return self.address(*variable),
            ExprKind::Variable(variable) if self.source.program.variable(*variable).shared => {
                let address = self.address(*variable)?;
                return Ok(self.load(address, ty));
            }
            ExprKind::Variable(variable) => return Ok(self.value(Slot::Variable(*variable), ty)),
            ExprKind::Load(address) => {
                let address = self.expression(address)?;
                return Ok(self.load(address, ty));
            }
            ExprKind::Select(condition, then, otherwise) => {
                let condition = self.expression(condition)?;
                return self
                    .choose(condition, ty, &mut |this, holds| this.expression(if holds { then } else { otherwise }));
            }
            ExprKind::Element(_) => return Err(self.refusal("an element of a SCoP is not supported")),
            ExprKind::Unary(op, _) => Arithmetic::Unary(*op),
            ExprKind::Binary(op, ..) => Arithmetic::Binary(*op),
            ExprKind::Compare(comparison, left, _) => Arithmetic::Compare(*comparison, left.ty),
            ExprKind::Convert(operand) => Arithmetic::Convert(operand.ty),
            ExprKind::Math(function, _) if Arithmetic::Math(*function).apply(ty, [0; 3]).is_none() => {
                return Err(self.unknown(&function.symbol(ty)));
            }
            ExprKind::Math(function, _) => Arithmetic::Math(*function),
        };
        let operands = expr.operands().into_iter().map(|it| self.expression(it)).collect::<Result<Vec<_>>>()?;
        Ok(self.draft.compute(arithmetic, ty, &operands))
    }
}
