//! Reads the text form. No word is reserved: what follows a word says whether it is a keyword.

use raise_scop::Span;

use super::lexer::Tokens;
use super::{
    Binding, Declaration, Dim, Expr, Field, Form, INFIX, Kind, Loop, Modifier, Operator, Program, Statement, Stream,
    Ty, VERSION, WORDS_FOR_NUMBERS, is_name, scalar_named,
};
use crate::{Error, Result};

impl Program {
    /// The kernel has this name unless the text gives another.
    pub fn from_text(text: &str, name: &str) -> Result<Self> {
        let (mut tokens, mut program) =
            (Tokens::new(text), Self { version: VERSION, name: name.into(), ..Self::default() });
        while ["srl", "kernel", "assume", "input", "output"].contains(&tokens.peek()) && tokens.second() != "=" {
            match tokens.next() {
                "srl" => {
                    _ = tokens.read(&format!("version {VERSION}, which this release reads"), |it| {
                        it.parse().ok().filter(|&it: &u32| it == VERSION)
                    })?
                }
                "kernel" => program.name = tokens.name()?,
                "assume" => program.assumptions.push(tokens.read("a string", |it| serde_json::from_str(it).ok())?),
                word => {
                    let declarations = tokens.list(";", Tokens::declaration)?;
                    if word == "input" { &mut program.inputs } else { &mut program.outputs }.extend(declarations);
                    continue;
                }
            }
            tokens.expect(";")?;
        }
        while !tokens.peek().is_empty() {
            program.body.push(tokens.statement()?);
        }
        Ok(program)
    }
}

impl Tokens<'_> {
    fn name(&mut self) -> Result<String> {
        self.read("a name", |it| is_name(it).then(|| it.into()))
    }

    fn ty(&mut self) -> Result<Ty> {
        let ty = self.read("a type, such as `i32` or `f32*`", scalar_named)?;
        Ok(if self.take("*") { Ty::PointerTo(ty) } else { Ty::Scalar(ty) })
    }

    fn declaration(&mut self) -> Result<Declaration> {
        let (span, name) = (self.span, self.name()?);
        self.expect(":")?;
        Ok(Declaration { name, ty: self.ty()?, span })
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.span;
        let kind = match (self.peek(), self.second()) {
            ("whilePresent", "(") => return self.nested(Self::repetition),
            ("require", "(") => {
                self.next();
                Kind::Require(self.prefix()?)
            }
            (word @ ("if" | "for" | "while"), "(") => {
                return Err(Error::at(start, format!("SRL has no `{word}`: `?:` chooses, and `whilePresent` repeats")));
            }
            ("let" | "var", second) if is_name(second) => {
                let (is_constant, name) = (self.next() == "let", self.name()?);
                let ty = self.take(":").then(|| self.ty()).transpose()?;
                let binding = Binding { name, ty, value: self.expect("=").and_then(|()| self.expression())? };
                if is_constant { Kind::Let(binding) } else { Kind::Var(binding) }
            }
            (word @ ("input" | "output"), second) if is_name(second) => {
                return Err(Error::at(start, format!("each `{word}` must come before the first statement")));
            }
            _ => self.assignment()?,
        };
        let span = self.since(start);
        self.expect(";").map(|()| Statement { kind, span })
    }

    fn assignment(&mut self) -> Result<Kind> {
        let (span, name) = (self.span, self.read("a statement", |it| is_name(it).then(|| it.to_owned()))?);
        if let Some(&(operator, ..)) = INFIX[..5].iter().find(|it| self.peek().strip_suffix('=') == Some(it.1)) {
            self.next();
            let operands = [Expr { span, ..Expr::name(&name) }, self.expression()?];
            return Ok(Kind::Assign {
                target: name,
                value: Expr { span: self.since(span), ..Expr::apply(operator, operands) },
            });
        }
        self.expect("=")?;
        Ok(match (self.peek(), self.second()) {
            ("Dim", "(") => Kind::Dim(self.dim(name)?),
            ("InputStream", "<") => Kind::InputStream(self.stream(name)?),
            ("OutputStream", "<") => Kind::OutputStream(self.stream(name)?),
            _ => Kind::Assign { target: name, value: self.expression()? },
        })
    }

    /// `(key: value, ...)`, where `value` says whether it knows the key, and has not had it yet.
    fn arguments(&mut self, keys: &str, mut value: impl FnMut(&mut Self, &str) -> Result<bool>) -> Result<Span> {
        let start = self.span;
        self.expect("(")?;
        self.list(")", |this| {
            let (error, key) = (this.unexpected(&format!("one each of {keys}")), this.next());
            if this.take(":") && value(this, key)? { Ok(()) } else { Err(error) }
        })?;
        Ok(self.since(start))
    }

    fn dim(&mut self, name: String) -> Result<Dim> {
        let (mut fields, mut modifiers) = ([None, None, None], None);
        self.next();
        let span =
            self.arguments("`init:`, `step:`, `length:` and `modifiers:`", |this, key| match Field::named(key) {
                Some(field) => Ok(fields[field as usize].replace(this.expression()?).is_none()),
                None if key == "modifiers" => {
                    this.expect("[")?;
                    Ok(modifiers.replace(this.list("]", Self::modifier)?).is_none())
                }
                None => Ok(false),
            })?;
        let [init, step, length] = fields;
        let (init, step) = (init.unwrap_or(Expr::number(0)), step.unwrap_or(Expr::number(1)));
        let length = length.ok_or_else(|| Error::at(span, "a dimension needs a `length`"))?;
        Ok(Dim { name, init, step, length, modifiers: modifiers.unwrap_or_default() })
    }

    /// `dim[0]`.
    fn dim_number(&mut self) -> Result<usize> {
        self.expect("dim").and_then(|()| self.expect("["))?;
        let number = self.read("the number of a dimension", |it| it.parse().ok())?;
        self.expect("]").map(|()| number)
    }

    fn modifier(&mut self) -> Result<Modifier> {
        let dim = self.dim_number()?;
        self.expect(".")?;
        let field = self.read("`init`, `step` or `length`", Field::named)?;
        let subtracts = self.read("`+=` or `-=`", |it| ["+=", "-="].iter().position(|&sign| sign == it))? == 1;
        let by = self.expression()?;
        Ok(Modifier { dim, field, by: if subtracts { negated(by) } else { by } })
    }

    fn stream(&mut self, name: String) -> Result<Stream> {
        let (mut base, mut dims, _) = (None, None, [self.next(), self.next()]);
        let ty = self.ty()?;
        self.expect(">")?;
        let span = self.arguments("`base:` and `dims:`", |this, key| match key {
            "base" => Ok(base.replace(this.name()?).is_none()),
            "dims" | "dim" => {
                this.expect("[")?;
                Ok(dims.replace(this.list("]", Self::name)?).is_none())
            }
            _ => Ok(false),
        })?;
        let (base, dims) = base.zip(dims).ok_or_else(|| Error::at(span, "a stream needs a `base` and `dims`"))?;
        Ok(Stream { name, ty, base, dims })
    }

    fn repetition(&mut self) -> Result<Statement> {
        let (start, _) = (self.span, [self.next(), self.next()]);
        let (over, dim) = (self.name()?, self.take(".").then(|| self.dim_number()).transpose()?);
        self.expect(")")?;
        let (index, span, mut body) =
            (self.take("as").then(|| self.name()).transpose()?, self.since(start), Vec::new());
        self.expect("{")?;
        while !self.take("}") {
            body.push(self.statement()?);
        }
        Ok(Statement { kind: Kind::WhilePresent(Loop { over, dim, index, body }), span })
    }

    fn expression(&mut self) -> Result<Expr> {
        self.nested(|this| {
            let (start, condition) = (this.span, this.infix(0)?);
            if !this.take("?") {
                return Ok(condition);
            }
            let operands = [condition, this.expression()?, this.expect(":").and_then(|()| this.expression())?];
            Ok(Expr { span: this.since(start), ..Expr::apply(Operator::Select, operands) })
        })
    }

    /// Operators that bind at least so tightly. Nothing has an effect but a read, which always happens, so `&&` is `&`.
    fn infix(&mut self, least: u8) -> Result<Expr> {
        let (start, mut left) = (self.span, self.prefix()?);
        let all = || INFIX.iter().chain(&[(Operator::And, "&&", 1), (Operator::Or, "||", 0)]);
        while let Some(&(operator, _, strength)) = all().find(|it| it.1 == self.peek() && it.2 >= least) {
            self.deepen()?;
            self.next();
            let operands = [left, self.infix(strength + 1)?];
            left = Expr { span: self.since(start), ..Expr::apply(operator, operands) };
        }
        Ok(left)
    }

    fn prefix(&mut self) -> Result<Expr> {
        let (start, is_call) = (self.span, is_name(self.peek()) && self.second() == "(");
        let expr = match self.peek() {
            "(" => {
                return self.expect("(").and_then(|()| self.expression()).and_then(|it| self.expect(")").map(|()| it));
            }
            sign @ ("-" | "!" | "~") => {
                self.next();
                let operand = self.nested(Self::prefix)?;
                if sign == "-" { negated(operand) } else { Expr::apply(Operator::Not, [operand]) }
            }
            _ if is_call => {
                let operator =
                    Operator::try_from(self.next().to_owned()).map_err(|message| Error::at(start, message))?;
                self.next();
                Expr::apply(operator, self.list(")", Self::expression)?)
            }
            word if word.starts_with(|it: char| it.is_ascii_digit()) || WORDS_FOR_NUMBERS.contains(&word) => {
                Expr::number(self.next())
            }
            _ => self.read("an expression", |it| is_name(it).then(|| Expr::name(it)))?,
        };
        Ok(Expr { span: self.since(start), ..expr })
    }
}

/// The sign is part of a number, so that the least integer can be written.
fn negated(expr: Expr) -> Expr {
    match &expr.form {
        Form::Number(text) if !text.starts_with('-') => Expr { span: expr.span, ..Expr::number(format!("-{text}")) },
        _ => Expr { span: expr.span, ..Expr::apply(Operator::Neg, [expr]) },
    }
}
