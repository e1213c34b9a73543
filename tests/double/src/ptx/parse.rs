//! The text of a module: its directives, variables and kernels.

use std::collections::HashMap;

use super::decode::{Decoder, Symbol};
use super::{Kernel, LOCAL, MOST_SHARED_BYTES, PARAMETERS, Type};
use crate::memory::Memory;

pub struct Module {
    /// The least compute capability, as in `sm_60`.
    pub target: i32,
    pub kernels: Vec<Kernel>,
}

/// Decodes a module, and puts its variables in `memory`.
pub fn parse(text: &str, memory: &mut Memory) -> Module {
    let mut parser = Parser { tokens: tokens(text), next: 0, symbols: HashMap::new() };
    parser.expect(".version");
    parser.take();
    parser.expect(".target");
    let target = parser.take().strip_prefix("sm_").and_then(|number| number.parse().ok());
    let target = target.unwrap_or_else(|| parser.reject());
    parser.expect(".address_size");
    parser.expect("64");
    let mut kernels = Vec::new();
    while parser.next < parser.tokens.len() {
        match parser.take() {
            ".visible" | ".weak" => {}
            ".entry" => kernels.push(parser.kernel()),
            ".func" => parser.skip_function(),
            ".global" | ".const" => parser.global(memory),
            ".shared" => {
                let variable = parser.variable();
                parser.symbols.insert(variable.name, Symbol::Shared { bytes: variable.bytes });
                parser.expect(";");
            }
            ".extern" => broken!("line {} of the PTX needs a symbol that nothing defines", parser.line()),
            _ => parser.reject(),
        }
    }
    Module { target, kernels }
}

/// Words and marks, with their line numbers.
fn tokens(text: &str) -> Vec<(&str, usize)> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_$%.-\"".contains(c);
    let mut tokens = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut rest = line.split_once("//").map_or(line, |(code, _)| code).trim();
        while !rest.is_empty() {
            let (token, after) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()).max(1));
            tokens.push((token, number));
            rest = after.trim_start();
        }
    }
    tokens
}

/// The bits of a constant.
pub fn literal(word: &str) -> Option<u64> {
    if let Some(magnitude) = word.strip_prefix('-') {
        return literal(magnitude).map(u64::wrapping_neg);
    }
    match word.trim_end_matches('U').split_at_checked(2) {
        Some(("0x" | "0f" | "0d" | "0F" | "0D", digits)) => u64::from_str_radix(digits, 16).ok(),
        _ => word.trim_end_matches('U').parse().ok(),
    }
}

struct Variable<'a> {
    name: &'a str,
    element: Type,
    bytes: usize,
    alignment: usize,
}

struct Parser<'a> {
    tokens: Vec<(&'a str, usize)>,
    next: usize,
    symbols: HashMap<&'a str, Symbol>,
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> &'a str {
        self.next += 1;
        self.tokens.get(self.next - 1).unwrap_or_else(|| broken!("the PTX ends too soon")).0
    }

    fn line(&self) -> usize {
        self.tokens[self.next - 1].1
    }

    fn reject(&self) -> ! {
        broken!("line {} of the PTX has an unexpected `{}`", self.line(), self.tokens[self.next - 1].0)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found = self.tokens.get(self.next).is_some_and(|&(token, _)| token == wanted);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, wanted: &str) {
        if self.take() != wanted {
            self.reject()
        }
    }

    fn number(&mut self) -> u64 {
        literal(self.take()).unwrap_or_else(|| self.reject())
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        while self.eat(",") {
            items.push(item(self));
        }
        items
    }

    /// The rest of a statement, cut at the commas outside braces, and without its brackets.
    fn operands(&mut self) -> Vec<Vec<&'a str>> {
        let (mut operands, mut in_braces) = (vec![Vec::new()], false);
        loop {
            match self.take() {
                ";" => return operands,
                "," if !in_braces => operands.push(Vec::new()),
                brace @ ("{" | "}") => in_braces = brace == "{",
                "," | "[" | "]" => {}
                word => operands.last_mut().into_iter().for_each(|operand| operand.push(word)),
            }
        }
    }

    fn variable(&mut self) -> Variable<'a> {
        let alignment = self.eat(".align").then(|| self.number() as usize);
        let element = Type::parse(self.take().trim_start_matches('.')).unwrap_or_else(|| self.reject());
        if self.eat(".ptr") {
            self.eat(".global");
            self.expect(".align");
            self.number();
        }
        let (name, mut bytes) = (self.take(), element.bytes());
        while self.eat("[") {
            bytes *= self.number() as usize;
            self.expect("]");
        }
        Variable { name, element, bytes, alignment: alignment.unwrap_or(element.bytes()) }
    }

    fn global(&mut self, memory: &mut Memory) {
        let Variable { name, element, bytes, .. } = self.variable();
        let address = memory.allocate(bytes).unwrap_or_else(|| broken!("there is no room for `{name}`"));
        let contents = memory.range(address, bytes);
        contents.fill(0);
        if self.eat("=") {
            self.eat("{");
            for (place, value) in contents.chunks_mut(element.bytes()).zip(self.list(Self::number)) {
                place.copy_from_slice(&value.to_le_bytes()[..element.bytes()]);
            }
            self.eat("}");
        }
        self.expect(";");
        self.symbols.insert(name, Symbol::Address(address));
    }

    /// No kernel can reach it, since `call` is unknown.
    fn skip_function(&mut self) {
        let mut depth = 0;
        loop {
            match (self.take(), depth) {
                (";", 0) | ("}", 1) => return,
                ("{", _) => depth += 1,
                ("}", _) => depth -= 1,
                _ => {}
            }
        }
    }

    fn kernel(&mut self) -> Kernel {
        let name = self.take();
        let mut decoder = Decoder::new(name, self.symbols.clone());
        let mut end = 0usize;
        self.expect("(");
        while self.eat(".param") {
            let parameter = self.variable();
            let start = end.next_multiple_of(parameter.alignment);
            end = start + parameter.bytes;
            decoder.kernel.parameters.push(start..end);
            decoder.symbols.insert(parameter.name, Symbol::Address(PARAMETERS + start as u64));
            self.eat(",");
        }
        self.expect(")");
        while !self.eat("{") {
            let (directive, sizes) = (self.take(), self.list(Self::number));
            match directive {
                ".maxntid" => decoder.kernel.most_threads = sizes.iter().product::<u64>().min(1024),
                ".reqntid" => {
                    decoder.kernel.required_block = Some([0, 1, 2].map(|axis| *sizes.get(axis).unwrap_or(&1) as u32));
                }
                ".minnctapersm" | ".maxnreg" => {}
                _ => self.reject(),
            }
        }
        self.block(&mut decoder);
        let kernel = decoder.finish();
        require!(end <= 4096, "`{name}` has more than 4 KB of parameters");
        require!(kernel.local_bytes <= 512 << 10, "`{name}` has more than 512 KB of local memory");
        require!(
            kernel.shared.iter().sum::<usize>() <= MOST_SHARED_BYTES,
            "`{name}` has more than 48 KB of shared memory"
        );
        kernel
    }

    fn block(&mut self, decoder: &mut Decoder<'a>) {
        loop {
            let word = self.take();
            decoder.line = self.line();
            match word {
                "}" => return,
                "{" => self.block(decoder),
                ".pragma" => drop(self.operands()),
                ".reg" => {
                    self.take();
                    self.operands().iter().filter_map(|words| words.first()).for_each(|name| decoder.declare(name));
                }
                ".shared" => {
                    let variable = self.variable();
                    decoder.symbols.insert(variable.name, Symbol::Shared { bytes: variable.bytes });
                    self.expect(";");
                }
                ".local" => {
                    let variable = self.variable();
                    let start = decoder.kernel.local_bytes.next_multiple_of(variable.alignment);
                    decoder.kernel.local_bytes = start + variable.bytes;
                    decoder.symbols.insert(variable.name, Symbol::Address(LOCAL + start as u64));
                    self.expect(";");
                }
                _ if self.eat(":") => match self.eat(".branchtargets") {
                    true => drop(decoder.tables.insert(word, self.operands().concat())),
                    false => decoder.label(word),
                },
                _ => {
                    let guard = (word == "@").then(|| (!self.eat("!"), self.take()));
                    let opcode = if guard.is_some() { self.take() } else { word };
                    decoder.statement(guard, opcode, &self.operands());
                }
            }
        }
    }
}
