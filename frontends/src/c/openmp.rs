//! The syntax of OpenMP directives, and what each allows.

use super::pragma::Pragma;

pub struct Directive<'a> {
    name: &'a str,
    /// The words without arguments: the construct, and clauses such as `nowait`.
    words: Vec<&'a str>,
    clauses: Vec<(&'a str, &'a [String])>,
}

#[derive(Clone, Copy)]
pub enum Sharing<'a> {
    Private,
    FirstPrivate,
    /// With its operator.
    Reduction(&'a str),
}

/// The clauses whose arguments are expressions that choose how a loop runs.
const TUNING: [&str; 7] = ["schedule", "num_threads", "if", "safelen", "simdlen", "aligned", "proc_bind"];

impl<'a> Directive<'a> {
    pub fn parse(pragma: &'a Pragma) -> Self {
        let mut directive =
            Self { name: pragma.words.get(1).map_or("", String::as_str), words: Vec::new(), clauses: Vec::new() };
        let mut rest = &pragma.words[1..];
        while let [name, after @ ..] = rest {
            let mut depth = 0;
            let is_inside = |word: &&String| {
                depth += i32::from(*word == "(") - i32::from(*word == ")");
                depth > 0
            };
            rest = match after.iter().take_while(is_inside).count() {
                0 => {
                    directive.words.extend((name != ",").then_some(name.as_str()));
                    after
                }
                close => {
                    directive.clauses.push((name, &after[1..close]));
                    after.get(close + 1..).unwrap_or_default()
                }
            };
        }
        directive
    }

    fn clause(&self, name: &str) -> Option<&'a [String]> {
        self.clauses.iter().find(|(own, _)| *own == name).map(|&(_, arguments)| arguments)
    }

    fn mentions(&self, names: &[&str]) -> bool {
        self.words.iter().chain(self.clauses.iter().map(|(name, _)| name)).any(|word| names.contains(word))
    }

    pub fn is_simd(&self) -> bool {
        self.mentions(&["simd"])
    }

    /// Whether it applies to no statement.
    pub fn stands_alone(&self) -> bool {
        const ALONE: &str = "allocate barrier cancel cancellation declare depobj error flush nothing \
             scan taskwait taskyield threadprivate";
        ALONE.split(' ').any(|name| name == self.name)
            || self.name == "ordered" && self.mentions(&["depend", "doacross"])
    }

    fn binds_loop(&self) -> bool {
        self.mentions(&["for", "simd", "taskloop", "loop", "distribute", "tile", "unroll"])
    }

    /// How many nested loops it applies to, if that is plain to see.
    pub fn bound_loops(&self) -> Option<usize> {
        match self.clause("collapse") {
            None => Some(self.binds_loop().into()),
            Some([count]) => count.parse().ok(),
            Some(_) => None,
        }
    }

    /// Whether a kernel may be called from inside the construct, with any variable that is in scope.
    pub fn allows_calls_inside(&self) -> bool {
        const PLAIN: &str =
            "parallel for single master masked critical task taskloop taskgroup section sections nowait";
        self.words.iter().all(|word| PLAIN.split(' ').any(|plain| plain == *word))
            && !self.mentions(&["ordered", "metadirective", "when"])
            && self.clause("default").is_none_or(|sharing| sharing == ["shared"])
    }

    /// The words of the expressions that its clauses evaluate.
    pub fn operands(&self) -> Vec<String> {
        self.arguments_of(&TUNING)
    }

    /// The words of the clauses that give each thread a copy of a variable.
    pub fn privatised(&self) -> Vec<String> {
        self.arguments_of(&["private", "firstprivate", "lastprivate", "reduction", "linear"])
    }

    fn arguments_of(&self, names: &[&str]) -> Vec<String> {
        self.clauses
            .iter()
            .filter(|(name, _)| names.contains(name))
            .flat_map(|(_, arguments)| arguments.to_vec())
            .collect()
    }

    /// The variables that are not shared, if it is a loop that one thread may run in order.
    pub fn serial_sharing(&self) -> Option<Vec<(&'a str, Sharing<'a>)>> {
        if !matches!(self.words[..], ["parallel", "for"] | ["parallel", "for", "simd"] | ["simd"]) {
            return None;
        }
        let mut variables = Vec::new();
        for &(name, arguments) in &self.clauses {
            let (sharing, list) = match (name, arguments) {
                ("private", _) => (Sharing::Private, arguments),
                ("firstprivate", _) => (Sharing::FirstPrivate, arguments),
                ("reduction", [operator, colon, list @ ..]) if colon == ":" => (Sharing::Reduction(operator), list),
                ("shared" | "collapse" | "order", _) => continue,
                ("default", [sharing]) if sharing == "shared" || sharing == "none" => continue,
                _ if TUNING.contains(&name) && !may_have_effects(arguments) => continue,
                _ => return None,
            };
            if list.iter().skip(1).step_by(2).any(|separator| separator != ",") {
                return None;
            }
            variables.extend(list.iter().step_by(2).map(|name| (name.as_str(), sharing)));
        }
        Some(variables)
    }
}

/// Whether an expression may call or assign. Each character of an operator is a word.
fn may_have_effects(words: &[String]) -> bool {
    let is_name = |word: &str| word.ends_with(|last: char| last.is_alphanumeric() || "_)]".contains(last));
    let text = words.concat();
    let without_comparisons = ["==", "!=", "<=", ">="].iter().fold(text.clone(), |rest, sign| rest.replace(sign, " "));
    without_comparisons.contains('=')
        || ["<<=", ">>=", "++", "--"].iter().any(|operator| text.contains(operator))
        || words.windows(2).any(|pair| is_name(&pair[0]) && pair[1] == "(")
}
