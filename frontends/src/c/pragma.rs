//! What each `#pragma` means for the code around it.

use raise_scop::Span;

use super::dialect::Settings;
use super::lexer::Lexer;

#[derive(Clone, Debug)]
pub struct Pragma {
    pub span: Span,
    /// The tokens after `pragma`.
    pub words: Vec<String>,
}

/// How a pragma bears on the statement after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    None,
    /// It changes no result, but must stay in front of its statement.
    Hint,
    /// It is an OpenMP directive that the compiler obeys.
    OpenMp,
}

impl Pragma {
    pub fn parse(text: &[u8], span: Span) -> Option<Self> {
        let body = &text[span.start + 1..span.end];
        let mut words = Lexer::new(body).map(|token| String::from_utf8_lossy(&body[token.span.start..token.span.end]));
        (words.next()? == "pragma").then(|| Self { span, words: words.map(Into::into).collect() })
    }

    /// Whether it starts with these words, which spaces separate.
    pub fn is(&self, start: &str) -> bool {
        let mut words = self.words.iter();
        start.split(' ').all(|expected| words.next().is_some_and(|word| word == expected))
    }

    pub fn is_any(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.is(start))
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own.eq_ignore_ascii_case(word))
    }

    /// The words before any clause with arguments.
    pub fn title(&self) -> String {
        let clause = self.words.iter().position(|word| word == "(");
        self.words[..clause.map_or(self.words.len(), |open| (open - open.min(1)).max(open.min(2)))].join(" ")
    }

    /// The names in `(E, F)`, if that is all that follows so many words.
    pub fn list(&self, skipped: usize) -> Option<Vec<&String>> {
        let (close, rest) = self.words.get(skipped..)?.split_last()?;
        let pairs = rest.chunks(2).enumerate();
        let names = pairs.map(|(at, pair)| pair.get(1).filter(|_| pair[0] == if at == 0 { "(" } else { "," }));
        names.collect::<Option<_>>().filter(|_| close == ")")
    }

    /// Whether it changes the layout or the linkage of what follows.
    pub fn shapes_declarations(&self) -> bool {
        self.is_any(&["pack", "ms_struct", "options align", "align", "GCC visibility"])
    }

    pub fn bearing(&self, settings: &Settings) -> Bearing {
        const HINTS: [&str; 10] = [
            "GCC ivdep",
            "GCC unroll",
            "GCC nounroll",
            "GCC novector",
            "clang loop",
            "unroll",
            "nounroll",
            "unroll_and_jam",
            "nounroll_and_jam",
            "omp",
        ];
        let is_obeyed = settings.openmp || settings.openmp_simd && (self.has("simd") || self.has("loop"));
        if self.is("omp") && is_obeyed {
            Bearing::OpenMp
        } else if self.is_any(&HINTS) {
            Bearing::Hint
        } else {
            Bearing::None
        }
    }

    pub fn reads_float_flags(&self) -> bool {
        self.is_any(&["STDC FENV_ACCESS", "fenv_access"]) && self.has("on")
            || self.is("clang fp") && (self.has("strict") || self.has("maytrap"))
    }

    pub fn asks_for_strict_floats(&self) -> bool {
        self.reads_float_flags()
            || self.is_any(&["STDC FP_CONTRACT", "fp_contract", "clang fp"]) && self.has("off")
            || self.is("float_control") && self.has("on")
            || self.is("STDC FENV_ROUND")
    }

    /// Whether it may change any function of the file in a way that a kernel would not follow.
    pub fn rules_out_unit(&self, settings: &Settings) -> bool {
        let offloads = self.is("omp") && self.has("target") && settings.openmp || self.is("acc") && settings.openacc;
        offloads
            || self.is("scalar_storage_order")
            || self.is("clang fp") && self.has("eval_method")
            || self.is("GCC") && self.words.len() > 1 && changes_meaning(&self.words[1], &self.words[2..].concat())
    }
}

/// Whether a function attribute, or the `GCC` pragma of that name, asks for something that a kernel would not follow.
pub fn changes_meaning(attribute: &str, arguments: &str) -> bool {
    const ONLY_SPEED: &str = "1 2 3 O O1 O2 O3 Os Ofast fast fast-math inline inline-functions omit-frame-pointer \
                              no-stack-protector tree-vectorize unroll-loops unroll-all-loops";
    let mut options = arguments.split([',', '"', '(', ')', ' ']).filter(|option| !option.is_empty());
    match attribute {
        "optimize" => !options.all(|option| {
            let option = option.strip_prefix("-f").or(option.strip_prefix('-')).unwrap_or(option);
            ONLY_SPEED.split(' ').any(|known| known == option)
        }),
        "target" => {
            options.any(|option| ["no-sse", "fpmath", "general-regs"].iter().any(|bad| option.starts_with(bad)))
        }
        _ => matches!(attribute, "optnone" | "naked" | "interrupt" | "no_caller_saved_registers"),
    }
}

/// The ranges from each pragma in `opening` to the next in `closing`, or to where `limit` says for that opening.
pub fn ranges(pragmas: &[Pragma], opening: &[&str], closing: &[&str], limit: impl Fn(usize) -> usize) -> Vec<Span> {
    let mut ranges: Vec<Span> = Vec::new();
    for pragma in pragmas {
        let start = pragma.span.start;
        match ranges.last_mut().filter(|open| start < open.end) {
            Some(open) if pragma.is_any(closing) => open.end = start,
            None if pragma.is_any(opening) => ranges.push(Span { start: pragma.span.end, end: limit(start) }),
            _ => {}
        }
    }
    ranges
}
