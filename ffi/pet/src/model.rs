//! pet's model, as plain data.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Extraction {
    pub scops: Vec<Scop>,
    /// Whether pet reached the end of the file. It stops at an error, and at marked code that it cannot model.
    pub complete: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scop {
    /// Bytes of the file, with the pragmas.
    pub range: Range<usize>,
    /// The values of the parameters for which the model holds. A parameter is a variable's value on entry.
    pub context: String,
    /// A schedule tree.
    pub schedule: String,
    /// The relation from instances to the elements that they may read.
    pub reads: String,
    /// The relation from instances to the elements that they may write.
    pub writes: String,
    pub arrays: Vec<Array>,
    pub statements: Vec<Statement>,
}

/// An array, or a scalar as an array without dimensions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Array {
    pub name: String,
    /// As C spells it.
    pub element_type: String,
    pub rank: usize,
    /// The set of its elements.
    pub extent: String,
    /// Whether its declaration is inside the SCoP.
    pub declared: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Statement {
    pub name: String,
    /// Bytes of the file, with some of the white space around them. Empty for a statement that pet made up.
    pub range: Range<usize>,
    /// The set of its instances.
    pub domain: String,
    /// The name of each dimension of the domain, or an empty one.
    pub iterators: Vec<String>,
    pub body: Tree,
}

/// What one instance does. Control that depends on data is inside a statement, never around one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Tree {
    Expr(Expr),
    /// Ends the life of the values in the named array, as its declaration does.
    Kill(String),
    Block(Vec<Tree>),
    If {
        condition: Expr,
        then: Box<Tree>,
        otherwise: Option<Box<Tree>>,
    },
    /// A loop, a jump or a declaration that pet could not make static.
    Dynamic,
}

/// An expression without its implicit conversions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Expr {
    /// In decimal. Its type is lost.
    Integer(String),
    /// As the source spells it.
    Float(String),
    /// An integer of a lost type, as a function like those of [`Part::subscripts`].
    Affine {
        function: String,
        arguments: Vec<Expr>,
    },
    Access(Access),
    /// An operator as C spells it, with one to three operands. The conditional one is `?:`.
    Operation {
        operator: String,
        operands: Vec<Expr>,
    },
    /// `++` or `--` after its operand.
    Postfix {
        operator: String,
        operand: Box<Expr>,
    },
    Cast {
        ty: String,
        operand: Box<Expr>,
    },
    Call {
        function: String,
        arguments: Vec<Expr>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    /// A variable, and then each field on the way to the element. `p->x` is `p[0].x`.
    pub path: Vec<Part>,
    /// What the subscripts use that is not affine.
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    /// Piecewise quasi-affine functions of the parameters and of each [`input`], defined where they are not negative.
    pub subscripts: Vec<String>,
}

/// The parameter that stands for one of a statement's iterators or, after those, for one of an access's arguments.
pub fn input(position: usize) -> String {
    format!("__pet_input{position}")
}
