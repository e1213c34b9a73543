//! Reads a tactics file.

use itertools::Itertools;
use raise_scop::{Expr, Type};

use super::{Passed, Rule};
use crate::notation::{Clause, Condition, Parser};
use crate::{NotationError, Tactic};

const VERSION: &str = "1";
/// Each pair of rules is compared under every renaming of their indices.
const MAX_RULES: usize = 256;
const MAX_INDICES: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RulesError {
    /// In bytes.
    pub offset: usize,
    pub message: String,
    /// Where the earlier rule is, if two conflict.
    pub earlier: Option<usize>,
}

impl From<NotationError> for RulesError {
    fn from(error: NotationError) -> Self {
        Self::at(error.offset, format!("expected {}", error.expected))
    }
}

impl RulesError {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), earlier: None }
    }
}

type Result<T> = std::result::Result<T, RulesError>;

impl Rule {
    /// The rules of a tactics file, none of which is malformed, ambiguous, or overlaps another.
    pub fn parse_file(text: &str) -> Result<Vec<Self>> {
        let parser = &mut Parser::new(text);
        let header = parser.error("`raise tactics 1`, which starts a tactics file");
        if !(parser.accept("raise") && parser.accept("tactics")) {
            return Err(header.into());
        }
        let offset = parser.offset();
        if !parser.accept(VERSION) {
            return Err(RulesError::at(offset, format!("this release reads version {VERSION} of the format")));
        }
        let mut rules: Vec<(usize, Self)> = Vec::new();
        while !parser.is_done() {
            parser.expect("tactic", "`tactic`")?;
            let (offset, rule) = (parser.offset(), rule(parser)?);
            if rules.len() == MAX_RULES {
                return Err(RulesError::at(offset, format!("a file holds {MAX_RULES} tactics at most")));
            }
            if let Some((earlier, message)) = rules.iter().find_map(|(at, other)| Some((*at, rule.conflict(other)?))) {
                return Err(RulesError { offset, message, earlier: Some(earlier) });
            }
            rules.push((offset, rule));
        }
        Ok(rules.into_iter().map(|(_, rule)| rule).collect())
    }

    fn conflict(&self, earlier: &Self) -> Option<String> {
        let signature = |rule: &Self| {
            rule.parameters.iter().map(|(ty, passed)| (*ty, matches!(passed, Passed::Address(_)))).collect_vec()
        };
        let [name, other] = [self, earlier].map(|rule| rule.tactic.name());
        if name == other {
            Some(format!("`{name}` is declared twice"))
        } else if self.function == earlier.function && signature(self) != signature(earlier) {
            Some(format!("`{name}` and `{other}` give `{}` different parameters", self.function))
        } else {
            self.overlaps(earlier).then(|| format!("`{name}` overlaps `{other}`: some loops would match both"))
        }
    }
}

fn rule(parser: &mut Parser) -> Result<Rule> {
    let (name, description) = (parser.name()?, parser.quoted('"')?);
    parser.expect(":", "`:`")?;
    let (start, clause) = (parser.offset(), parser.clause()?);
    if let Some(reason) = obstacle_to_calling(&clause) {
        return Err(RulesError::at(start, reason));
    }
    parser.expect("=>", "an operator, `where`, or `=>` and a function")?;
    let (offset, function, mut parameters) = (parser.offset(), parser.name()?, Vec::new());
    parser.expect("(", "`(`")?;
    while parameters.is_empty() || parser.accept(",") {
        parameters.push(parameter(parser, &clause)?);
    }
    parser.expect(")", "`,` or `)`")?;

    let description = description.map_or_else(|| format!("a call of `{function}`"), str::to_owned);
    let rule =
        Rule { tactic: Tactic::new(name, &description, vec![clause.clone()]), function: function.into(), parameters };
    let extents = clause.indices.iter().map(|index| (&index.name, Passed::Extent(index.name.clone())));
    let operands = clause.operands().into_iter().map(|operand| (&operand.name, whole(&clause, &operand.name)));
    let is_missing = |(name, wanted): &(&String, Passed)| {
        rule.parameters.iter().all(|(_, passed)| passed != wanted)
            && rule.squares().flatten().all(|index| index != *name)
    };
    for operand in clause.operands().into_iter().filter(|operand| !operand.windows.is_empty()) {
        let last = operand.windows.iter().find(|window| window.last() == operand.indices.last());
        let outer = operand.indices.iter().rev().skip(last.map_or(1, |window| window.len()));
        if let Some(index) =
            outer.map(|index| &clause.indices[*index].name).find(|index| !rule.passes_stride(operand, index))
        {
            let name = &operand.name;
            return Err(RulesError::at(
                offset,
                format!("a window leaves the rows of `{name}` ambiguous; pass `{name}.{index}`"),
            ));
        }
    }
    match extents.chain(operands).find(is_missing) {
        Some((missing, _)) => Err(RulesError::at(
            offset,
            format!("`{function}` is not given `{missing}`, so it cannot compute the pattern"),
        )),
        None => Ok(rule),
    }
}

/// Why a function could not be told all that matters about a match of the pattern.
fn obstacle_to_calling(clause: &Clause) -> Option<&'static str> {
    let operands = clause.operands();
    let is_recurrence = operands.iter().any(|it| it.name == clause.output.name && it.indices != clause.output.indices);
    if clause.indices.iter().any(|index| index.is_group) {
        Some("`..` is ambiguous here, since a function takes a fixed number of sizes")
    } else if clause.conditions.iter().any(|condition| !matches!(condition, Condition::AtMost(_))) {
        Some("the domain is ambiguous; give the triangle exactly, as in `where j <= i`")
    } else if clause.indices.len() > MAX_INDICES {
        Some("a function's pattern has six indices at most")
    } else {
        is_recurrence.then_some("a recurrence cannot be mapped to a function")
    }
}

/// How an operand is passed.
fn whole(clause: &Clause, name: &str) -> Passed {
    let is_scalar =
        name != clause.output.name && clause.operands().iter().any(|it| it.name == name && it.indices.is_empty());
    if is_scalar { Passed::Scalar(name.into()) } else { Passed::Address(name.into()) }
}

fn parameter(parser: &mut Parser, clause: &Clause) -> Result<(Type, Passed)> {
    parser.accept("const");
    let (ty, is_pointer) = (c_type(parser)?, parser.accept("*"));
    let offset = parser.offset();
    if !is_pointer && let Some(constant) = constant(parser, ty)? {
        return Ok((ty, Passed::Constant(constant)));
    }
    let (name, fail) = (parser.name()?, |message: String| Err(RulesError::at(offset, message)));
    let operand = clause.operands().into_iter().find(|operand| operand.name == name);
    let passed = match operand {
        Some(operand) if parser.accept(".") => {
            let index = parser.name()?;
            if operand.indices.iter().all(|own| clause.indices[*own].name != index) {
                return fail(format!("`{name}` has no index `{index}` where it first appears"));
            }
            Passed::Stride { operand: name.into(), index: index.into() }
        }
        Some(_) => whole(clause, name),
        None if clause.indices.iter().any(|index| index.name == name) => Passed::Extent(name.into()),
        None => return fail(format!("the pattern has no `{name}`")),
    };
    match passed {
        Passed::Address(_) if !is_pointer => fail(format!("`{name}` is passed as a pointer; write `*{name}`")),
        Passed::Scalar(_) if is_pointer => fail(format!("`{name}` is passed by value; leave out the `*`")),
        Passed::Extent(_) | Passed::Stride { .. } if is_pointer || !ty.is_integer() => {
            fail("a size or a stride is passed as an integer".into())
        }
        _ => Ok((ty, passed)),
    }
}

fn c_type(parser: &mut Parser) -> Result<Type> {
    let error = parser.error("a C type, such as `int`, `size_t`, `int8_t` or `double`");
    let sized = [8, 16, 32, 64]
        .into_iter()
        .flat_map(|bits| [(format!("int{bits}_t"), bits, true), (format!("uint{bits}_t"), bits, false)]);
    let integers = sized.chain([("size_t".into(), 64, false), ("ptrdiff_t".into(), 64, true)]);
    let mut named = integers
        .map(|(name, bits, signed)| (name, Type::Int { bits, signed }))
        .chain([("float".into(), Type::F32), ("double".into(), Type::F64)]);
    if let Some((_, ty)) = named.find(|(name, _)| parser.accept(name)) {
        return Ok(ty);
    }
    let word = || ["signed", "unsigned", "char", "short", "int", "long"].into_iter().find(|word| parser.accept(word));
    let words = std::iter::from_fn(word).collect_vec();
    let bits = [("char", 8), ("short", 16), ("long", 64)].into_iter().find(|(word, _)| words.contains(word));
    if words.is_empty() {
        return Err(error.into());
    }
    Ok(Type::Int { bits: bits.map_or(32, |(_, bits)| bits), signed: !words.contains(&"unsigned") })
}

/// A number or a character, if one is next.
fn constant(parser: &mut Parser, ty: Type) -> Result<Option<Expr>> {
    let offset = parser.offset();
    let text = match parser.quoted('\'')? {
        Some(character) => character.bytes().exactly_one().map_or_else(|_| "?".into(), |byte| byte.to_string()),
        None => parser.run(|c| c.is_ascii_digit() || "-.".contains(c)).into(),
    };
    let constant = match ty.range() {
        _ if text.is_empty() => return Ok(None),
        Some((low, high)) => {
            text.parse().ok().filter(|value| (low..=high).contains(value)).map(|value| Expr::int(ty, value))
        }
        None if ty == Type::F32 => text.parse::<f32>().ok().map(|value| Expr::float(ty, value.into())),
        None => text.parse().ok().map(|value| Expr::float(ty, value)),
    };
    constant.map(Some).ok_or_else(|| RulesError::at(offset, "this is no constant of the parameter's type"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRODUCT: &str =
        "tactic nn: C[i, j] += A[i, k] * B[k, j] => nn(int i, int j, int k, float *A, float *B, float *C)";

    /// The message, and the text from where it points on.
    fn error(rules: &str) -> (String, String) {
        let text = format!("raise tactics 1\n{rules}");
        let error = Rule::parse_file(&text).unwrap_err();
        (error.message, text[error.offset..].into())
    }

    #[test]
    fn faults_are_located() {
        for (from, to, message, place) in [
            ("float *A", "float A", "`A` is passed as a pointer", "A, float *B"),
            ("int k, ", "", "`nn` is not given `k`", "nn(int i"),
            ("int k", "int K", "the pattern has no `K`", "K,"),
            ("int k", "float k", "passed as an integer", "k, float"),
            ("int k", "int k, int A.j", "`A` has no index `j`", "A.j"),
            ("int k", "int k, char 300", "no constant", "300"),
            ("int k", "real k", "expected a C type", "real"),
            ("B[k, j]", "B[k, j] where convex", "ambiguous", "C[i, j]"),
            ("+= A", "+= a * b * A", "cannot be told apart", "b * A"),
            ("nn:", "nn \"open:", "closing quote", "\"open"),
            (" =>", ";", "`=>`", "; nn"),
        ] {
            let (said, rest) = error(&PRODUCT.replace(from, to));
            assert!(said.contains(message) && rest.starts_with(place), "{to}: {said} at {rest}");
        }
        assert_eq!(Rule::parse_file("raise tactics 2").unwrap_err().offset, 14);
        assert_eq!(Rule::parse_file(PRODUCT).unwrap_err().offset, 0);
    }

    #[test]
    fn rules_overlap_unless_types_or_layouts_tell_them_apart() {
        let second = |from: &str, to: &str| format!("{PRODUCT}\n{}", PRODUCT.replace("nn", "other").replace(from, to));
        for (from, to) in [("A[i, k] * B[k, j]", "B[k, j] * A[i, k]"), ("k", "p"), ("int k", "int k, long B.j")] {
            assert!(error(&second(from, to)).0.contains("`other` overlaps `nn`"), "{to}");
        }
        for (from, to) in [
            ("float", "double"),
            ("B[k, j]", "B[j, k]"),
            (" =>", " where j <= i =>"),
            ("+= A[i, k] *", "min= A[i, k] +"),
        ] {
            assert_eq!(Rule::parse_file(&format!("raise tactics 1 {}", second(from, to))).unwrap().len(), 2, "{to}");
        }
    }

    #[test]
    fn no_prefix_panics() {
        let text = format!("\u{feff}raise tactics 1\r\n# caf\u{e9}\r\n{PRODUCT}");
        let whole = (0..=text.len())
            .filter_map(|end| Rule::parse_file(text.get(..end)?).ok())
            .filter(|rules| !rules.is_empty());
        assert_eq!(whole.count(), 1);
    }
}
