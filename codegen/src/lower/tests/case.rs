//! One `linalg.generic`, written both as MLIR and as a description for `harness.h`.

use itertools::Itertools;

pub struct Case {
    /// As in `f64 ik, f64 kj -> f64 ij`. An operand that ends with `?` has no stride that is known to be one.
    pub signature: &'static str,
    /// The extents that the types give, or zero.
    pub fixed: [usize; 3],
    /// MLIR that yields the next value of `%z` from `%a`, `%b` and so on, and from the scalar `%s`.
    pub region: String,
    /// The same in C.
    pub expression: &'static str,
}

struct Operand {
    element: &'static str,
    axes: &'static str,
    is_contiguous: bool,
    name: char,
}

impl Operand {
    fn indices(&self) -> Vec<usize> {
        self.axes.bytes().map(|letter| usize::from(letter - b'i')).collect()
    }

    fn c_type(&self) -> String {
        match self.element {
            "f64" => "double".into(),
            "f32" => "float".into(),
            integer => format!("int{}_t", &integer[1..]),
        }
    }
}

impl Case {
    /// `z + a * b`, in the type of the output.
    pub fn product(signature: &'static str) -> Self {
        let kind = if signature.starts_with('f') { 'f' } else { 'i' };
        let region = format!("%p = arith.mul{kind} %a, %b : T\n%r = arith.add{kind} %z, %p : T");
        Self::new(signature, &region, "z + a * b")
    }

    /// In `region`, `T` is the type of the output, and `%r` is the result.
    pub fn new(signature: &'static str, region: &str, expression: &'static str) -> Self {
        Self { signature, fixed: [0; 3], region: format!("{region}\nlinalg.yield %r : T"), expression }
    }

    fn operands(&self) -> Vec<Operand> {
        let (inputs, output) = self.signature.split_once(" -> ").unwrap();
        let operand = |(text, name): (&'static str, char)| {
            let (element, axes) = text.split_once(' ').unwrap_or((text, ""));
            Operand { element, axes: axes.trim_end_matches('?'), is_contiguous: !axes.ends_with('?'), name }
        };
        inputs.split(", ").zip('a'..).chain([(output, 'z')]).map(operand).collect()
    }

    fn index_count(&self) -> usize {
        self.operands().iter().flat_map(Operand::indices).max().unwrap() + 1
    }

    fn memref(&self, operand: &Operand) -> String {
        let size = |index: usize| if self.fixed[index] == 0 { "?x".into() } else { format!("{}x", self.fixed[index]) };
        let stride = |axis| if axis == operand.axes.len() && operand.is_contiguous { "1" } else { "?" };
        let (sizes, strides) =
            (operand.indices().into_iter().map(size).join(""), (1..=operand.axes.len()).map(stride).join(", "));
        format!("memref<{sizes}{}, strided<[{strides}], offset: ?>>", operand.element)
    }

    pub fn mlir(&self, symbol: &str) -> String {
        let operands = self.operands();
        let (output, inputs) = operands.split_last().unwrap();
        let letters = "ijk".chars().take(self.index_count());
        let list = |operands: &[Operand], item: &dyn Fn(&Operand) -> String| operands.iter().map(item).join(", ");
        let names = |operands| list(operands, &|operand| format!("%m{}", operand.name));
        let types = |operands| list(operands, &|operand| self.memref(operand));
        let parameters = list(&operands, &|operand| format!("%m{}: {}", operand.name, self.memref(operand)));
        let elements = list(&operands, &|operand| format!("%{}: {}", operand.name, operand.element));
        let maps = list(&operands, &|operand| {
            format!("affine_map<({}) -> ({})>", letters.clone().join(", "), operand.axes.chars().join(", "))
        });
        let kind = |letter| if output.axes.contains(letter) { "\"parallel\"" } else { "\"reduction\"" };
        let text = format!(
            "func.func @{symbol}({parameters}, %s: T) attributes {{raise.body}} {{
               linalg.generic {{indexing_maps = [{maps}], iterator_types = [{}]}} ins({} : {}) outs(%mz : {}) {{
               ^bb0({elements}):
                 {}
               }}
               return
             }}\n",
            letters.clone().map(kind).join(", "),
            names(inputs),
            types(inputs),
            self.memref(output),
            self.region,
        );
        text.replace('T', output.element)
    }

    /// Defines `struct operation SYMBOL_operation`.
    pub fn c(&self, symbol: &str) -> String {
        let operands = self.operands();
        let (last, scalar) = (operands.len() - 1, operands[operands.len() - 1].c_type());
        let each =
            |item: &dyn Fn(usize, &Operand) -> String| operands.iter().enumerate().map(|(n, o)| item(n, o)).join("");
        let parameters =
            each(&|_, operand| format!("void *, void *, long, {}", "long, long, ".repeat(operand.axes.len())));
        let arguments = each(&|n, operand| {
            let sizes = operand.indices().iter().map(|index| format!("extent[{index}], ")).join("");
            let strides = operand.indices().iter().map(|index| format!("o[{n}].stride[{index}], ")).join("");
            format!("0, o[{n}].origin + 5 * o[{n}].size, -5, {sizes}{strides}")
        });
        let loads = each(&|n, operand| format!("{0} {1} = *({0} *)element[{n}]; ", operand.c_type(), operand.name));
        let descriptions = each(&|_, operand| {
            let is_float = operand.element.starts_with('f');
            format!("{{sizeof({}), {is_float}, {}, \"{}\"}}, ", operand.c_type(), operand.is_contiguous, operand.axes)
        });
        format!(
            "void {symbol}({parameters}{scalar});
             static void {symbol}_run(struct operand *o, const long *extent) {{ {symbol}({arguments}3); }}
             static void {symbol}_step(char **element) {{ {scalar} s = 3; {loads}*({scalar} *)element[{last}] = {}; }}
             static struct operation {symbol}_operation =
               {{\"{}\", {}, {}, {{{}}}, {symbol}_run, {symbol}_step, {{{descriptions}}}}};\n",
            self.expression,
            self.signature,
            self.index_count(),
            operands.len(),
            self.fixed.iter().join(", "),
        )
    }
}
