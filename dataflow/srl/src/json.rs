//! The JSON form. It has no places in a text, so each statement and declaration gets a number, which stands for its path.

use raise_scop::Span;
use serde::Deserialize;

use crate::syntax::lexer::{Tokens, too_deep};
use crate::syntax::{Kind, MOST_DEPTH, Program, Statement, VERSION};
use crate::{Error, Result};

impl Program {
    /// The message of an error names the field, and its span means nothing.
    pub fn from_json(text: &str) -> Result<Self> {
        let (text, error) = (text.trim_start_matches('\u{feff}'), |message| Error::at(Span::default(), message));
        #[derive(Deserialize)]
        struct Versioned {
            srl: u32,
        }
        if let Some(Versioned { srl }) = serde_json::from_str(text).ok().filter(|it: &Versioned| it.srl != VERSION) {
            return Err(error(format!("srl: it is of version {srl}, and this release reads version {VERSION}")));
        }
        let mut reader = serde_json::Deserializer::from_str(text);
        reader.disable_recursion_limit();
        check_depth(text).map_err(error)?;
        let mut program: Self = serde_path_to_error::deserialize(&mut reader).map_err(|it| error(it.to_string()))?;
        reader.end().map_err(|it| error(it.to_string()))?;
        let mut number = 0;
        program.for_each_place(&mut |span, _| {
            number += 1;
            *span = Span { start: number, end: number };
        });
        Ok(program)
    }

    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a program is plain data") + "\n"
    }

    /// As in `body[2].while_present.body[0]`, for a span of a program that came from JSON.
    pub fn path_of(&self, wanted: Span) -> Option<String> {
        let mut found = None;
        self.clone().for_each_place(&mut |span, path| found = found.take().or((*span == wanted).then(|| path.into())));
        found
    }

    fn for_each_place(&mut self, visit: &mut dyn FnMut(&mut Span, &str)) {
        fn statements(body: &mut [Statement], path: &str, visit: &mut dyn FnMut(&mut Span, &str)) {
            for (position, Statement { kind, span }) in body.iter_mut().enumerate() {
                visit(span, &format!("{path}body[{position}]"));
                if let Kind::WhilePresent(repeated) = kind {
                    statements(&mut repeated.body, &format!("{path}body[{position}].while_present."), visit);
                }
            }
        }
        for (field, all) in [("inputs", &mut self.inputs), ("outputs", &mut self.outputs)] {
            all.iter_mut().enumerate().for_each(|(position, it)| visit(&mut it.span, &format!("{field}[{position}]")));
        }
        statements(&mut self.body, "", visit);
    }
}

/// serde's own limit is too low for a long sum. A level of a program takes three of JSON.
fn check_depth(text: &str) -> std::result::Result<(), String> {
    let (mut tokens, mut depth) = (Tokens::new(text), 0_usize);
    while depth <= 4 * MOST_DEPTH {
        match tokens.next() {
            "" => return Ok(()),
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Err(too_deep(Span::default()).message)
}
