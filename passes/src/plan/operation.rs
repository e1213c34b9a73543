//! What a tactic matched, as strided views and the arithmetic between them.

use raise_scop::{Element, Expr, Span, VarId};

use super::Call;

/// `output = body`, at every point of a box of indices that meets some constraints.
///
/// No input overlaps the output, and the output has one element for each point of the indices that it has axes for.
/// The other indices are reductions. Their points are taken in increasing order, with the last index moving fastest.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The tactic's name, such as `gemm`.
    pub tactic: String,
    /// What the tactic computes, such as "a matrix product".
    pub description: String,
    /// The source statement.
    pub span: Span,
    /// Index `n` runs from 0 up to `extents[n]`, which is positive.
    pub extents: Vec<Expr>,
    /// A point that fails one reads and writes nothing. Its elements may not exist, or may be part of another view.
    pub constraints: Vec<Constraint>,
    pub inputs: Vec<View>,
    pub output: View,
    /// The new output element, from each view's `value` and variables set outside. It reads no memory.
    pub body: Expr,
    /// What happens to each output element first, such as a scaling or a bias.
    pub start: Option<Pointwise>,
    /// What happens to it last, such as an activation.
    pub finish: Option<Pointwise>,
    /// A C function that may do the work instead.
    pub call: Option<Call>,
}

/// The offset, plus each index times its coefficient, is not negative. This cuts out a triangle, a band or padding.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// Of two or more indices, by their positions. No coefficient is zero.
    pub terms: Vec<(usize, Expr)>,
    pub offset: Expr,
}

/// A new value for each output element that meets the constraints on the output's own indices.
#[derive(Clone, Debug)]
pub struct Pointwise {
    /// They have axes only for indices of the output, which they do not overlap.
    pub inputs: Vec<View>,
    /// Like [`Operation::body`].
    pub body: Expr,
}

/// A strided window on an array, or on one row of it if it has row pointers.
#[derive(Clone, Debug)]
pub struct View {
    /// The element at which all indices are zero.
    pub origin: Element,
    /// In memory order as far as it is known, so an axis with a stride of one comes last.
    pub axes: Vec<Axis>,
    /// Stands for the current element in the operation's body.
    pub value: VarId,
}

#[derive(Clone, Debug)]
pub struct Axis {
    /// A position in [`Operation::extents`].
    pub index: usize,
    /// The outermost dimension of the array that it moves along. Two axes share one in a sliding window.
    pub dimension: usize,
    /// In elements, and of either sign.
    pub stride: Expr,
}

impl Operation {
    /// The constraints that hold for [`Self::start`] and [`Self::finish`] too.
    pub fn output_constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.constraints.iter().filter(|constraint| constraint.terms.iter().all(|(index, _)| self.output.has(*index)))
    }

    pub(super) fn views_mut(&mut self) -> impl Iterator<Item = &mut View> {
        let around = self.start.iter_mut().chain(&mut self.finish).flat_map(|step| &mut step.inputs);
        around.chain(&mut self.inputs).chain([&mut self.output])
    }

    pub(super) fn expressions(&self) -> Vec<&Expr> {
        let around = || self.start.iter().chain(&self.finish);
        let views = around().flat_map(|step| &step.inputs).chain(&self.inputs).chain([&self.output]);
        let layout = views.flat_map(|view| view.axes.iter().map(|axis| &axis.stride).chain(&view.origin.subscripts));
        let constraints = self.constraints.iter();
        let shape = constraints.flat_map(|it| it.terms.iter().map(|(_, coefficient)| coefficient).chain([&it.offset]));
        let bodies = around().map(|step| &step.body).chain([&self.body]);
        let call = self.call.iter().flat_map(Call::expressions);
        layout.chain(shape).chain(&self.extents).chain(bodies).chain(call).collect()
    }
}

impl View {
    /// Whether the view moves with an index.
    pub fn has(&self, index: usize) -> bool {
        self.axes.iter().any(|axis| axis.index == index)
    }

    /// In memory order.
    pub fn indices(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.index).collect()
    }
}
