//! A C function that stands in for an operation.

use raise_scop::{Element, Expr};

/// Where the call is not made, the generated kernel runs. The operation's finish follows either way.
#[derive(Clone, Debug)]
pub struct Call {
    /// Its symbol. Any result is ignored.
    pub function: String,
    pub arguments: Vec<Argument>,
    /// Whether to call. The arguments are evaluated only if it holds.
    pub condition: Expr,
    /// A function that is asked next, with the same arguments. It returns an `int`, and zero rules the call out.
    pub consent: Option<String>,
    /// Whether the function does the operation's start too. Otherwise that runs before it.
    pub includes_start: bool,
    /// Whether it does the operation in the next node too, such as the other part of a complex product. Both starts
    /// then come before it, and both finishes after.
    pub includes_next: bool,
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// Passed as the C type of the same size and kind.
    Value(Expr),
    /// A pointer to an element, which need not exist.
    Address(Element),
    /// A pointer to a constant C string.
    Text(String),
}

impl Call {
    pub(super) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let arguments = self.arguments.iter().flat_map(|argument| match argument {
            Argument::Value(value) => std::slice::from_ref(value),
            Argument::Address(element) => &element.subscripts,
            Argument::Text(_) => &[],
        });
        arguments.chain([&self.condition])
    }
}
