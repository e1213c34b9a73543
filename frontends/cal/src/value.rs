//! Values that are known at compile time.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;

use crate::types::{Integer, Precision, Type};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Bool(bool),
    Int(i128),
    /// The bits of an `f64`.
    Float(u64),
    String(Rc<str>),
    List(Rc<List>),
}

/// A list that keeps the equal elements at its end only once, so that a huge list of zeros costs nothing.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct List {
    /// The last differs from the one before it, and repeats up to the length.
    leading: Vec<Value>,
    length: usize,
}

impl List {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn get(&self, index: usize) -> Option<&Value> {
        self.leading.get(index).or(self.leading.last()).filter(|_| index < self.length)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        (0..self.length).filter_map(|index| self.get(index))
    }
}

impl Value {
    pub fn float(value: f64) -> Self {
        Self::Float(value.to_bits())
    }

    pub fn list(elements: Vec<Self>) -> Self {
        let length = elements.len();
        Self::repeating(elements, length)
    }

    /// A list in which the last of these elements repeats up to the length.
    pub fn repeating(mut leading: Vec<Self>, length: usize) -> Self {
        leading.truncate(length);
        while matches!(&leading[..], [.., before, last] if before == last) {
            leading.pop();
        }
        Self::List(List { leading, length }.into())
    }

    pub fn zero(ty: &Type) -> Self {
        match ty {
            Type::Bool => Self::Bool(false),
            Type::Int(_) => Self::Int(0),
            Type::Float(_) => Self::float(0.0),
            Type::String => Self::String("".into()),
            Type::List(element, length) => Self::repeating(vec![Self::zero(element)], length.unwrap_or(0)),
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// Whether all of its bytes in memory are zero.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::List(list) => list.leading.iter().all(Self::is_zero),
            Self::String(text) => text.is_empty(),
            scalar => matches!(scalar, Self::Bool(false) | Self::Int(0) | Self::Float(0)),
        }
    }

    /// The one scalar that fills it, if there is only one.
    pub fn uniform(&self) -> Option<&Self> {
        match self {
            Self::List(list) => list.leading.iter().exactly_one().ok()?.uniform(),
            scalar => Some(scalar),
        }
    }

    /// The elements of a list, up to the last that is not zero.
    pub fn significant(&self) -> impl Iterator<Item = &Self> {
        let list = if let Self::List(list) = self { Some(list) } else { None };
        list.into_iter().flat_map(|list| {
            let ends_in_zeros = list.leading.last().is_some_and(Self::is_zero);
            list.iter().take(if ends_in_zeros { list.leading.len() - 1 } else { list.length })
        })
    }

    /// The narrowest type that holds it.
    pub fn ty(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Int(value) => Type::Int(Integer::of(*value)),
            Self::Float(_) => Type::Float(Precision::Literal),
            Self::String(_) => Type::String,
            Self::List(list) => {
                let element = list.leading.iter().map(Self::ty).reduce(|all, next| all.join(&next).unwrap_or(all));
                Type::list(element.unwrap_or(Type::Int(Integer::of(0))), Some(list.length))
            }
        }
    }

    /// Integers wrap, floats round or saturate, and lists are cut or end in zeros.
    pub fn convert(&self, ty: &Type) -> Self {
        match (self, ty) {
            (Self::Int(value), Type::Int(integer)) => Self::Int(integer.wrap(*value)),
            (Self::Int(value), Type::Float(Precision::Single)) => Self::float((*value as f32).into()),
            (Self::Int(value), Type::Float(_)) => Self::float(*value as f64),
            (Self::Int(value), Type::Bool) => Self::Bool(*value != 0),
            (Self::Bool(value), Type::Int(_)) => Self::Int((*value).into()).convert(ty),
            (Self::Float(bits), Type::Float(precision)) => Self::float(precision.round(f64::from_bits(*bits))),
            (Self::Float(bits), Type::Int(integer)) => {
                Self::Int((f64::from_bits(*bits) as i128).clamp(integer.low(), integer.high()))
            }
            (Self::List(list), Type::List(element, length)) => {
                let length = length.unwrap_or(list.length);
                let mut leading = list.leading.iter().map(|value| value.convert(element)).collect_vec();
                if length > list.length {
                    let zero = Self::zero(element);
                    if let Some(last) = leading.last().filter(|last| **last != zero).cloned() {
                        leading.resize(list.length, last);
                    }
                    leading.push(zero);
                }
                Self::repeating(leading, length)
            }
            _ => self.clone(),
        }
    }

    /// A scalar as a program prints it.
    pub fn text(&self) -> String {
        match self {
            Self::String(text) => text.to_string(),
            Self::Float(bits) => format!("{:.6}", f64::from_bits(*bits)).to_lowercase(),
            Self::List(list) => format!("[{}]", list.iter().map(Self::text).format(", ")),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 16;
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(bits) => match f64::from_bits(*bits) {
                value if Precision::Single.round(value) == value => write!(f, "{:?}", value as f32),
                value => write!(f, "{value:?}"),
            },
            Self::String(text) => write!(f, "{text:?}"),
            Self::List(list) => {
                let rest = if list.length > MOST_SHOWN { ", ..." } else { "" };
                write!(f, "[{}{rest}]", list.iter().take(MOST_SHOWN).format(", "))
            }
        }
    }
}
