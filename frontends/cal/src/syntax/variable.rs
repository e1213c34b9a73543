//! Types, and the variables that have them.

use itertools::{Either, Itertools};

use super::ast::{Expr, ExprKind, Name, Type, TypeKind, Unsupported, Variable};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;

/// What a type has between its brackets.
#[derive(Default)]
pub struct TypeArguments {
    pub element: Option<Box<Type>>,
    pub size: Option<Box<Expr>>,
}

/// The type that a name stands for, or why it cannot have these arguments.
pub fn named_type(name: Name, arguments: TypeArguments) -> Result<TypeKind, Diagnostic> {
    Ok(match (name.text.as_str(), arguments.element, arguments.size) {
        ("int" | "uint", None, size) => TypeKind::Int { is_signed: name.text == "int", size },
        ("List" | "list", Some(element), size) => TypeKind::List { element, size },
        ("List", None, _) => return Err(Diagnostic::error(name.span, "a list needs a `type` for its elements")),
        ("float" | "real", None, Some(size)) => match size.kind {
            ExprKind::Int(bits @ (16 | 32 | 64)) => TypeKind::Float(bits as u32),
            _ => return Err(Diagnostic::error(size.span, "the size of a float is 16, 32 or 64")),
        },
        ("half", None, None) => TypeKind::Float(16),
        ("float", None, None) => TypeKind::Float(32),
        ("double", None, None) => TypeKind::Float(64),
        ("bool", None, None) => TypeKind::Bool,
        ("String", None, None) => TypeKind::String,
        ("char", None, None) => TypeKind::Char,
        (_, None, None) => TypeKind::Named(name),
        _ => return Err(Diagnostic::error(name.span, format!("the type `{name}` does not take these arguments"))),
    })
}

impl Parser<'_> {
    /// Reads a type if a name follows it.
    pub fn optional_type(&mut self) -> Parsed<Option<Type>> {
        let mut ahead = usize::from(self.is_name(0));
        for _ in 0..3 {
            if matches!(self.peek(ahead).text, "(" | "[") {
                ahead = self.past_brackets(ahead);
            }
        }
        let is_built_in = matches!(self.peek(0).text, "int" | "uint" | "float" | "bool" | "List");
        let is_called = self.is_name(0) && self.peek(1).text == "(";
        if is_built_in || is_called || (ahead > 0 && (self.is_name(ahead) || self.peek(ahead).text == "|")) {
            return self.ty().map(Some);
        }
        self.is_beyond_orcc = true;
        Ok(None)
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        self.nested(|p| {
            let start = p.here();
            let mut kind = p.simple_type()?;
            while p.is_tycho() && p.eat("|") {
                p.simple_type()?;
                kind = TypeKind::Unsupported(p.unsupported("unions", start));
            }
            let ty = Type { kind, span: p.since(start) };
            p.is_beyond_orcc |= p.at("[");
            p.dimensions(ty)
        })
    }

    fn simple_type(&mut self) -> Parsed<TypeKind> {
        let start = self.here();
        if self.is_tycho() && self.at_any(&["(", "["]) {
            let what = if self.at("(") { "tuples" } else { "functions as values" };
            self.skip_brackets();
            return Ok(TypeKind::Unsupported(self.unsupported(what, start)));
        }
        if !self.is_name(0) {
            return Err(self.expected("a type"));
        }
        let name = self.name()?;
        let mut arguments = TypeArguments::default();
        if self.at("(") {
            let what = match name.text.as_str() {
                "int" | "uint" | "float" | "real" | "List" | "list" => None,
                "Set" => Some("sets"),
                "Map" => Some("maps"),
                _ => self.is_tycho().then_some("generic types"),
            };
            if let Some(what) = what {
                self.skip_brackets();
                return Ok(TypeKind::Unsupported(self.unsupported(what, start)));
            }
            self.bracketed("(", ")", |p| p.type_argument(&mut arguments))?;
        }
        named_type(name, arguments).map_err(|error| self.fail(error))
    }

    fn type_argument(&mut self, arguments: &mut TypeArguments) -> Parsed<()> {
        match self.peek(0).text {
            "type" | "element" if arguments.element.is_none() => {
                self.advance();
                self.expect(":")?;
                arguments.element = Some(Box::new(self.ty()?));
            }
            "size" if arguments.size.is_none() => {
                self.advance();
                self.expect("=")?;
                arguments.size = Some(Box::new(self.expression()?));
            }
            _ => return Err(self.expected("`size` or `type`")),
        }
        Ok(())
    }

    fn dimensions(&mut self, element: Type) -> Parsed<Type> {
        if !self.eat("[") {
            return Ok(element);
        }
        let size = Some(Box::new(self.expression()?));
        self.expect("]")?;
        let span = self.since(element.span);
        let element = Box::new(self.nested(|p| p.dimensions(element))?);
        Ok(Type { kind: TypeKind::List { element, size }, span })
    }

    pub fn variable(&mut self) -> Parsed<Variable> {
        self.annotations()?;
        let ty = self.optional_type()?;
        let name = self.name()?;
        let ty = ty.map(|ty| self.dimensions(ty)).transpose()?;
        let is_constant = self.at("=");
        let value = if self.eat("=") || self.eat(":=") { Some(self.expression()?) } else { None };
        Ok(Variable { name, ty, value, is_constant })
    }

    /// The variables of a `var` or a `let`.
    pub fn locals(&mut self) -> Parsed<Vec<Variable>> {
        if self.at_any(&["do", "begin", ":"]) || self.at_end() {
            return Ok(Vec::new());
        }
        self.commas(|p| {
            p.annotations()?;
            if !p.at_any(&["function", "procedure"]) {
                return p.variable();
            }
            let name = p.nested(|p| p.routine(None))?.name().clone();
            let kind = ExprKind::Unsupported(Unsupported { what: "local functions", span: name.span });
            Ok(Variable { value: Some(Expr { kind, span: name.span }), name, ty: None, is_constant: true })
        })
    }

    /// A `var` and its variables, if there is one.
    pub fn var_clause(&mut self) -> Parsed<Vec<Variable>> {
        Ok(self.after("var", Self::locals)?.unwrap_or_default())
    }

    /// Those of an entity, in brackets: the types, and the values.
    pub fn entity_parameters(&mut self) -> Parsed<(Vec<Name>, Vec<Variable>)> {
        let parameter =
            |p: &mut Self| if p.eat("type") { p.name().map(Either::Left) } else { p.variable().map(Either::Right) };
        Ok(self.bracketed("(", ")", parameter)?.into_iter().partition_map(|parameter| parameter))
    }
}
