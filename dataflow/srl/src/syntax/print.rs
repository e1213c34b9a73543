//! Writes the text form.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use raise_scop::Type;

use super::{Binding, Dim, Expr, Form, INFIX, Kind, Loop, Modifier, Operator, Program, Statement, Stream};

/// How tightly a name, a call or a sign binds.
const TIGHTEST: u8 = 10;

impl Display for Program {
    fn fmt(&self, text: &mut Formatter) -> fmt::Result {
        writeln!(text, "srl {};\nkernel {};", self.version, self.name)?;
        self.assumptions.iter().try_for_each(|it| writeln!(text, "assume {};", serde_json::Value::from(&it[..])))?;
        for (word, all) in [("input", &self.inputs), ("output", &self.outputs)].iter().filter(|it| !it.1.is_empty()) {
            writeln!(text, "{word} {};", all.iter().map(|it| format!("{}: {}", it.name, it.ty)).join(", "))?;
        }
        writeln!(text)?;
        self.body.iter().try_for_each(|statement| statement.write(text, 0))
    }
}

impl Statement {
    fn write(&self, text: &mut Formatter, indent: usize) -> fmt::Result {
        let stream = |word, Stream { name, ty, base, dims }: &Stream| {
            format!("{name} = {word}<{ty}>(base: {base}, dims: [{}])", dims.join(", "))
        };
        let binding = |word, Binding { name, ty, value }: &Binding| {
            format!("{word} {name}{} = {value}", ty.map(|ty| format!(": {ty}")).unwrap_or_default())
        };
        let line = match &self.kind {
            Kind::Dim(dim) => format!("{} = {}", dim.name, dim.definition()),
            Kind::InputStream(it) => stream("InputStream", it),
            Kind::OutputStream(it) => stream("OutputStream", it),
            Kind::Require(condition) => format!("require({condition})"),
            Kind::Let(it) => binding("let", it),
            Kind::Var(it) => binding("var", it),
            Kind::Assign { target, value } => match (&value.form, value.operands()) {
                (
                    Form::Apply { operator: operator @ (Operator::Add | Operator::Sub), .. },
                    [Expr { form: Form::Name(old), .. }, term],
                ) if old == target => {
                    format!("{target} {}= {term}", if *operator == Operator::Add { '+' } else { '-' })
                }
                _ => format!("{target} = {value}"),
            },
            Kind::WhilePresent(Loop { over, dim, index, body }) => {
                let (dim, index) = (dim.map(|it| format!(".dim[{it}]")), index.as_ref().map(|it| format!(" as {it}")));
                writeln!(
                    text,
                    "{:indent$}whilePresent({over}{}){} {{",
                    "",
                    dim.unwrap_or_default(),
                    index.unwrap_or_default()
                )?;
                body.iter().try_for_each(|inner| inner.write(text, indent + 4))?;
                return writeln!(text, "{:indent$}}}", "");
            }
        };
        writeln!(text, "{:indent$}{line};", "")
    }
}

impl Dim {
    pub fn definition(&self) -> String {
        let modifiers =
            self.modifiers.iter().map(|Modifier { dim, field, by }| format!("dim[{dim}].{} += {by}", field.name()));
        let modifiers = if self.modifiers.is_empty() {
            String::new()
        } else {
            format!(", modifiers: [{}]", modifiers.format(", "))
        };
        format!("Dim(init: {}, step: {}, length: {}{modifiers})", self.init, self.step, self.length)
    }
}

impl Expr {
    /// In brackets, unless it binds at least so tightly.
    fn within(&self, least: u8) -> String {
        let (operator, operands) = match &self.form {
            Form::Name(text) | Form::Number(text) => return text.clone(),
            Form::Apply { operator, operands } => (*operator, &operands[..]),
        };
        let (text, strength) = match (operator, operands, INFIX.iter().find(|it| it.0 == operator)) {
            (_, [left, right], Some(&(_, sign, strength))) => {
                (format!("{} {sign} {}", left.within(strength), right.within(strength + 1)), strength)
            }
            (Operator::Select, [condition, then, otherwise], _) => {
                (format!("{} ? {then} : {otherwise}", condition.within(1)), 0)
            }
            (Operator::Neg, [operand], _) if !matches!(operand.form, Form::Number(_)) => {
                (format!("-{}", operand.within(TIGHTEST)), TIGHTEST)
            }
            (Operator::Not, [operand], _) => (
                format!("{}{}", if self.ty == Some(Type::Bool) { '!' } else { '~' }, operand.within(TIGHTEST)),
                TIGHTEST,
            ),
            _ => (format!("{}({})", String::from(operator), operands.iter().format(", ")), TIGHTEST),
        };
        if strength < least { format!("({text})") } else { text }
    }
}

impl Display for Expr {
    fn fmt(&self, text: &mut Formatter) -> fmt::Result {
        text.write_str(&self.within(0))
    }
}
