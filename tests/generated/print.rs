//! Writes a nest as C.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use crate::tree::{Expr, Form, Function, Home, Nest, Notation, Op, Shape, Stmt, Storage, Type, Var, Variable};

const UNARY: u8 = 10;
const POSTFIX: u8 = 11;

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = ["schar", "uchar", "short", "ushort", "int", "unsigned", "long", "ulong", "float", "double"];
        f.write_str(names[*self as usize])
    }
}

impl Op {
    fn spelling(self) -> (&'static str, u8) {
        match self {
            Self::Mul => ("*", 9),
            Self::Div => ("/", 9),
            Self::Rem => ("%", 9),
            Self::Add => ("+", 8),
            Self::Sub => ("-", 8),
            Self::Shift => (">>", 7),
            Self::Lt => ("<", 6),
            Self::Le => ("<=", 6),
            Self::Gt => (">", 6),
            Self::Ge => (">=", 6),
            Self::Eq => ("==", 5),
            Self::Ne => ("!=", 5),
            Self::Mask => ("&", 4),
            Self::And => ("&&", 3),
            Self::Or => ("||", 2),
        }
    }
}

impl Expr {
    /// The text, in parentheses if it binds less tightly than `least`.
    fn text(&self, least: u8) -> String {
        let suffix = |ty: &Type| if *ty == Type::F32 { "f" } else { "" };
        let (text, precedence) = match self {
            Self::Int(value) => (value.to_string(), UNARY),
            Self::Float(value, ty) => (format!("{value:?}{}", suffix(ty)), UNARY),
            Self::Variable(variable) if variable.home == Home::Field => (format!("self->{}", variable.name), POSTFIX),
            Self::Variable(variable) => (variable.name.clone(), POSTFIX),
            Self::Decrement(variable) => (format!("{}--", Self::from(variable).text(POSTFIX)), POSTFIX),
            Self::Negate(operand) => (format!("-{}", operand.text(POSTFIX)), UNARY),
            Self::Cast(ty, operand) => (format!("({ty}){}", operand.text(UNARY)), UNARY),
            Self::Binary(op, operands) => {
                let (symbol, precedence) = op.spelling();
                (format!("{} {symbol} {}", operands[0].text(precedence), operands[1].text(precedence + 1)), precedence)
            }
            Self::Select(operands) => {
                let [test, then, otherwise] = operands.each_ref().map(|operand| operand.text(2));
                (format!("{test} ? {then} : {otherwise}"), 1)
            }
            Self::Math(name, ty, operand) => (format!("{name}{}({operand})", suffix(ty)), POSTFIX),
            Self::Row(array, row) => (format!("{}[{row}]", Self::from(array).text(POSTFIX)), POSTFIX),
            Self::Element(_, notation, operands) => {
                let [base, index] = &**operands;
                match notation {
                    Notation::Brackets => (format!("{}[{index}]", base.text(POSTFIX)), POSTFIX),
                    Notation::Member(name) => (format!("{}[{index}].{name}", base.text(POSTFIX)), POSTFIX),
                    Notation::Star => (format!("*{}", (base + index).text(UNARY)), UNARY),
                }
            }
            Self::Helper(name, arguments, _) => (format!("{name}({})", arguments.iter().join(", ")), POSTFIX),
        };
        if precedence < least { format!("({text})") } else { text }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.text(0))
    }
}

impl Variable {
    fn declaration(&self) -> String {
        let Self { name, ty, .. } = self;
        match &self.shape {
            Shape::Scalar => format!("{ty} {name}"),
            Shape::Pointer => format!("{ty} *{name}"),
            Shape::Pairs => format!("{ty}_pair *{name}"),
            Shape::Grid(length) => format!("{ty} (*{name})[{length}]"),
            Shape::Rows => format!("{ty} **{name}"),
        }
    }
}

fn block(body: &[Stmt]) -> String {
    let text = body.iter().map(statement).join("\n");
    format!("{{\n{}}}", text.lines().map(|line| format!("    {line}\n")).join(""))
}

fn statement(stmt: &Stmt) -> String {
    let clause = |stmt: &Stmt| statement(stmt).trim_end_matches(';').to_owned();
    match stmt {
        Stmt::Declare(variable, value) => format!("{} = {value};", variable.declaration()),
        Stmt::Assign(target, Some(op @ (Op::Add | Op::Sub)), Expr::Int(1)) => {
            format!("{}{};", target.text(POSTFIX), op.spelling().0.repeat(2))
        }
        Stmt::Assign(target, op, value) => format!("{target} {}= {value};", op.map_or("", |op| op.spelling().0)),
        Stmt::If(test, then, otherwise) if otherwise.is_empty() => format!("if ({test}) {}", block(then)),
        Stmt::If(test, then, otherwise) => format!("if ({test}) {} else {}", block(then), block(otherwise)),
        Stmt::Loop { form, start, test, advance, body } => {
            let start = start.as_deref().map(clause).unwrap_or_default();
            let whole = || block(&[&body[..], advance].concat());
            match form {
                Form::For => {
                    format!("for ({start}; {test}; {}) {}", advance.iter().map(clause).join(", "), block(body))
                }
                Form::While => format!("while ({test}) {}", whole()),
                Form::Do => format!("do {} while ({test});", whole()),
            }
        }
        Stmt::Continue => "continue;".into(),
        Stmt::Break => "break;".into(),
        Stmt::Allocate(array, storage, count) => {
            let row = if let Shape::Grid(length) = &array.shape { format!("[{length}]") } else { String::new() };
            let Variable { name, ty, .. } = &**array;
            match storage {
                Storage::Stack => format!("{ty} {name}[{count}]{row};"),
                Storage::Malloc => format!("{} = malloc(sizeof({ty}{row}) * ({count}));", array.declaration()),
                Storage::Calloc => format!("{} = calloc({count}, sizeof *{name});", array.declaration()),
            }
        }
        Stmt::Call(function) => {
            let result = function.result.iter().map(|result| format!("{} = ", result.name)).join("");
            format!("{result}{}({});", function.name, list(&function.inputs, "self".into(), |input| input.name.clone()))
        }
        Stmt::Free(array) => format!("free({});", array.name),
        Stmt::Keep(value) => format!("keep({value});"),
        Stmt::Pragma(text) => format!("#pragma {text}"),
    }
}

/// Parameters or arguments. The fields among them are passed as one `structure`.
pub fn list<'a>(inputs: impl IntoIterator<Item = &'a Var>, structure: String, text: impl Fn(&Var) -> String) -> String {
    let (fields, own): (Vec<_>, Vec<_>) =
        inputs.into_iter().filter(|input| input.home != Home::Global).partition(|input| input.home == Home::Field);
    (!fields.is_empty()).then_some(structure).into_iter().chain(own.into_iter().map(text)).join(", ")
}

fn parameters<'a>(inputs: impl IntoIterator<Item = &'a Var>, nest: &str) -> String {
    list(inputs, format!("struct {nest} *self"), |input| input.declaration())
}

impl Function {
    fn definition(&self) -> String {
        let (ty, exit) = match &self.result {
            Some(result) => (result.ty.to_string(), format!("    return {};\n", result.name)),
            None => ("void".into(), String::new()),
        };
        let (parameters, body) = (parameters(&self.inputs, &self.owner), block(&self.body));
        format!("static {ty} {}({parameters})\n{}{exit}}}\n", self.name, body.trim_end_matches('}'))
    }
}

impl Nest {
    pub fn inputs(&self) -> impl Iterator<Item = &Var> {
        self.inputs.iter().map(|(variable, _)| variable)
    }

    pub fn inputs_at(&self, home: Home) -> Vec<&Var> {
        self.inputs().filter(|variable| variable.home == home).collect()
    }

    fn signature(&self) -> String {
        format!("void {}({})", self.name, parameters(self.inputs(), &self.name))
    }

    /// What the function and its caller both need.
    pub fn declarations(&self) -> String {
        let fields = self.inputs_at(Home::Field).iter().map(|field| format!("{}; ", field.declaration())).join("");
        let structure = (!fields.is_empty()).then(|| format!("struct {} {{ {fields}}};\n", self.name));
        let globals = self.inputs_at(Home::Global).into_iter().map(|one| format!("extern {};\n", one.declaration()));
        format!("{}__attribute__((noipa)) {};\n", structure.into_iter().chain(globals).join(""), self.signature())
    }

    pub fn definitions(&self) -> String {
        let globals = self.inputs_at(Home::Global).iter().map(|one| format!("{};\n", one.declaration())).join("");
        let parts = self.parts.iter().map(|part| part.definition()).join("");
        format!("{globals}{parts}{}\n{}\n", self.signature(), block(&self.body))
    }
}
