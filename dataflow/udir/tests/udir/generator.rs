//! Random C functions that have no undefined behaviour, and whose accesses often depend on each other.

use fastrand::Rng;
use itertools::Itertools;

pub const VARIABLES: [&str; 8] = ["a", "b", "grid", "bytes", "reals", "pairs", "scalar", "links"];
pub const DECLARATIONS: &str = "#include <string.h>
unsigned a[64] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4, 6, 2, 6, 4, [40] = 77, 78}, b[64] = {2, 7, 1, 8, 2, 8};
unsigned grid[8][8] = {{1, 2, 3}, {4, 5}, [5] = {6, 7, 8, 9}}, scalar = 5;
signed char bytes[64] = \"dataflow \\377 graphs\";
double reals[64] = {0.5, -1.25, 3};
struct pair { unsigned first; unsigned long second; } pairs[64] = {1, 2, 3, 4, 5};
unsigned char links[64] = {9, 8, 7, 1, 2, 3, 60, 33};
unsigned *table[2] = {a, b};
static unsigned clip(double x) { return x > -1e9 && x < 1e9 ? (unsigned)(long)x : 7; }
";

pub struct Generator {
    random: Rng,
    /// The counters in scope, all from 0 to 7.
    counters: Vec<String>,
    /// The labels that lie ahead in an enclosing block.
    labels: Vec<String>,
    helpers: Vec<String>,
    names: usize,
    may_break: bool,
    may_continue: bool,
    /// Whether it keeps to affine loops and subscripts.
    is_regular: bool,
}

/// A function `name`, after the helpers that it calls.
pub fn function(name: &str, seed: u64) -> String {
    let (counters, labels, helpers, names, may_break, may_continue) = Default::default();
    let (random, is_regular) = (Rng::with_seed(seed), seed.is_multiple_of(3));
    let mut it = Generator { random, counters, labels, helpers, names, may_break, may_continue, is_regular };
    let mut text = String::new();
    for number in 0..it.random.usize(..3) {
        let (helper, body) = (format!("{name}_{number}"), it.block(2));
        text += &format!(
            "static unsigned {helper}(unsigned *p, unsigned x, int n) {{\nunsigned y = 2, z = x + 1, local[64] = {{x}};\n{body}return {};\n}}\n",
            it.value(1)
        );
        it.helpers.push(helper);
    }
    let (n, body) = (it.pick(&["links[4] + 1", "links[4] + 4", "5", "links[3] - 1"]), it.block(3) + &it.block(3));
    text + &format!(
        "long {name}(void) {{\nunsigned x = scalar, y = 3, z = a[2], local[64] = {{1, 2}}, *p = b;\nint n = {n};\n{body}return x + 3 * y + 5 * z + local[1] + local[z & 7];\n}}\n"
    )
}

impl Generator {
    fn pick(&mut self, options: &[&str]) -> String {
        self.random.choice(options).unwrap().to_string()
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// From 0 to 7.
    fn small(&mut self) -> String {
        match self.random.u8(..8) {
            0..6 if !self.counters.is_empty() => self.random.choice(&self.counters).unwrap().clone(),
            6 if !self.is_regular => format!("({} & 7)", self.value(0)),
            _ => self.random.u8(..4).to_string(),
        }
    }

    /// From 0 to 63.
    fn index(&mut self) -> String {
        let (i, j, shift) = (self.small(), self.small(), self.random.u8(..3));
        match self.random.u8(..if self.is_regular { 9 } else { 12 }) {
            0 | 1 => i,
            2 => format!("{i} + {shift}"),
            3 => format!("2 * {i} + {shift}"),
            4 => format!("{i} * n + {j}"),
            5 => format!("8 * {i} + {j}"),
            6 => format!("{i} + {j} + {}", 8 * shift),
            7 => format!("{} - {i}", 7 + shift),
            8 => format!("n + {i}"),
            9 => format!("links[{i}] & 63"),
            10 => format!("(unsigned char)({i} * 100) / 4"),
            _ => format!("{} % 64", self.value(1)),
        }
    }

    /// It holds an integer.
    fn place(&mut self) -> String {
        match self.random.u8(..if self.is_regular { 11 } else { 18 }) {
            0..4 => format!("a[{}]", self.index()),
            4 => format!("p[{}]", self.index()),
            5 | 6 => format!("grid[{}][{}]", self.small(), self.small()),
            7 => format!("pairs[{}].{}", self.index(), self.pick(&["first", "second"])),
            8 => format!("local[{}]", self.index()),
            11 => format!("b[{}]", self.index()),
            12 => format!("table[{} & 1][{}]", self.value(0), self.index()),
            13 => "scalar".into(),
            14 => format!("((unsigned char *)a)[{}]", self.index()),
            _ => self.pick(&["x", "y", "z"]),
        }
    }

    /// It is `unsigned`, and has no effect.
    fn value(&mut self, depth: u8) -> String {
        if depth == 0 {
            return match self.random.u8(..5) {
                0 => format!("{}u", self.random.u32(..20)),
                1 if !self.counters.is_empty() => format!("(unsigned){}", self.random.choice(&self.counters).unwrap()),
                _ => self.pick(&["x", "y", "z"]),
            };
        }
        let (left, right) = (self.value(depth - 1), self.value(depth - 1));
        match self.random.u8(..14) {
            0..4 => format!("(unsigned){}", self.place()),
            4..8 => format!("({left} {} {right})", self.pick(&["+", "+", "-", "*", "^", "&", "|"])),
            8 => format!("({right} ? {left} {} {right} : 1u)", self.pick(&["/", "%"])),
            9 => format!("(unsigned)(({}){left} >> ({right} & 7))", self.pick(&["int", "short", "unsigned", "long"])),
            10 => format!("({} ? {left} : {right})", self.condition(depth - 1)),
            11 => format!("(unsigned)bytes[{}]", self.index()),
            12 => format!("clip(reals[{}] * (float){left} - (int){right})", self.index()),
            _ => format!("({}{left})", self.pick(&["~", "-", "1u + !"])),
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        match self.random.u8(..7) {
            0 | 1 => format!("{} {} {}", self.small(), self.pick(&["<", "==", "!=", ">="]), self.small()),
            2 if depth > 0 => {
                format!("({} {} {})", self.condition(depth), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            3 => format!("(int){} < (int){}", self.value(depth), self.value(0)),
            _ => format!("({} & {})", self.value(depth), self.pick(&["1", "2", "3"])),
        }
    }

    fn block(&mut self, depth: u8) -> String {
        let label = (!self.is_regular && self.random.u8(..6) == 0).then(|| self.fresh("ahead"));
        self.labels.extend(label.clone());
        let body = (0..self.random.usize(1..4)).map(|_| self.statement(depth) + "\n").join("");
        let Some(label) = label else { return body };
        self.labels.pop();
        format!("{body}{label}: {}\n", self.statement(0))
    }

    fn statement(&mut self, depth: u8) -> String {
        let irregular = !self.is_regular;
        match self.random.u8(..if depth == 0 { 10 } else { 22 }) {
            10..16 => self.repetition(depth),
            16 | 17 => format!("if ({}) {{\n{}}}", self.condition(1), self.block(depth - 1)),
            18 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            19 if irregular => self.switch(depth),
            21 if irregular => {
                let (label, test, first, second) =
                    (self.fresh("inside"), self.condition(1), self.condition(1), self.condition(1));
                let (before, after) = (self.statement(0), self.statement(0));
                format!(
                    "if ({test}) goto {label};\nif ({first}) {{ if ({second}) goto {label}; }} else {{ {before} {label}: {after} }}"
                )
            }
            20 if irregular => {
                let (label, count) = (self.fresh("again"), self.fresh("tries"));
                format!(
                    "{{ int {count} = 0; {label}:;\n{}if ({count}++ < 2 && {}) goto {label}; }}",
                    self.block(depth - 1),
                    self.condition(1)
                )
            }
            0 | 1 if irregular => format!("if ({}) {}", self.condition(1), self.jump()),
            2 if let Some(helper) = self.random.choice(&self.helpers).cloned() => {
                format!("z = {helper}({}, {}, n);", self.pick(&["a", "b", "p", "local"]), self.value(1))
            }
            3 if irregular => match self.random.u8(..7) {
                0 => format!("p = {} ? a : {};", self.condition(1), self.pick(&["b", "local", "table[y & 1]"])),
                1 => format!("pairs[{}] = pairs[{}];", self.index(), self.index()),
                2 => format!("memmove(a + {}, a + {}, {} * sizeof *a);", self.small(), self.small(), self.small()),
                3 => format!("memset(bytes + {}, {}, {});", self.small(), self.value(0), self.small()),
                4 => format!("table[{} & 1] = {};", self.value(0), self.pick(&["a", "b"])),
                _ => format!("reals[{}] = reals[{}] / 3 + (int){};", self.index(), self.index(), self.value(1)),
            },
            _ => format!("{} {} {};", self.place(), self.pick(&["=", "=", "+=", "^="]), self.value(2)),
        }
    }

    fn jump(&mut self) -> String {
        match self.random.u8(..8) {
            0..3 if self.may_break => "break;".into(),
            3..=6 if self.may_continue => "continue;".into(),
            7 => format!("return {};", self.value(1)),
            _ => self.random.choice(&self.labels).map_or("y++;".into(), |label| format!("goto {label};")),
        }
    }

    fn switch(&mut self, depth: u8) -> String {
        let (selector, outer) = (self.value(1), std::mem::replace(&mut self.may_break, true));
        let mut cases = ["case 0", "case 1", "case 3", "default"];
        self.random.shuffle(&mut cases);
        let count = self.random.usize(1..=4);
        let body = cases[..count]
            .iter()
            .map(|case| format!("{case}: {{\n{}}} {}\n", self.block(depth - 1), self.pick(&["break;", ""])))
            .join("");
        self.may_break = outer;
        format!("switch ({selector} % 5) {{\n{body}}}")
    }

    fn repetition(&mut self, depth: u8) -> String {
        let (i, outer) = (self.fresh("i"), self.small());
        let ty = self.pick(&["int", "int", "int", "long", "unsigned", "unsigned long", "unsigned char"]);
        let bound = self.pick(&["n", "n", "3", "4", "links[5]", &outer]);
        let (head, tail) = match self.random.u8(..if self.is_regular { 6 } else { 9 }) {
            0..3 => (format!("for ({ty} {i} = 0; {i} < {bound}; {i}++) {{"), "}".into()),
            3 => (format!("for (int {i} = {bound}; {i} >= 1; {i}--) {{"), "}".into()),
            4 => (format!("for ({ty} {i} = {outer}; {i} <= 5; {i} += 2) {{"), "}".into()),
            5 => (format!("{{ {ty} {i} = 0; do {{"), format!("}} while (++{i} < {bound}); }}")),
            6 => (format!("{{ int {i} = 0; while ({} && {i}++ < 3) {{", self.condition(1)), "} }".into()),
            7 => (format!("for (unsigned *q = a, {i} = 0; q != a + 3; q++, {i}++) {{ *q += y;"), "}".into()),
            _ => (format!("for (int {i} = 0;; {i}++) {{ if ({i} > 2) break;"), "}".into()),
        };
        let jumps = (self.may_break, self.may_continue);
        (self.may_break, self.may_continue) = (true, true);
        self.counters.push(i);
        let body = self.block(depth - 1);
        self.counters.pop();
        (self.may_break, self.may_continue) = jumps;
        format!("{head}\n{body}{tail}")
    }
}
