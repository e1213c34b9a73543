//! Turns libclang's tree into the program form.
//!
//! Lowering an expression emits its side effects as statements and returns a pure value. Where that fails, what was
//! emitted is taken back and the smallest enclosing expression that has a scalar value, or none, becomes opaque.

mod arithmetic;
mod assignment;
mod bits;
mod bulk;
mod call;
mod complex;
mod control;
mod cxx;
mod damage;
mod declaration;
mod expression;
mod extents;
mod function;
mod initialiser;
mod opaque;
mod openmp;
mod place;
mod record;
mod statement;
mod statics;
mod syntax;
mod variable;
mod whole;

use std::collections::{HashMap, HashSet};

use raise_clang::{Cursor, Kind, TranslationUnit};
use raise_scop::layout::Layout;
use raise_scop::program::{Label, Program, Stmt, StmtKind, Variable};
use raise_scop::{Cause, Expr, ExprKind, Remark, Span, Type, VarId};

use super::dialect::Settings;
use super::names::{Entity, Names};
use super::sites::Sites;
use super::source::Source;
use super::{Error, masking, pragma};
use damage::Declaration;
use function::FunctionState;
use variable::Binding;

/// How deep statements and expressions may nest, together. It bounds the recursion of every later stage too.
const DEPTH_LIMIT: usize = 256;

type Lowered<T> = Result<T, Remark>;

#[derive(Default)]
pub struct Output {
    pub program: Program,
    pub layout: Layout,
    pub names: Names,
    pub sites: Sites,
    pub symbols: HashSet<String>,
}

struct Lowerer<'a> {
    source: &'a Source,
    settings: &'a Settings,
    output: Output,
    bindings: HashMap<Entity, Binding>,
    statics: Vec<statics::Static>,
    /// In a whole program, the variables of static storage that have no layout yet.
    unplaced: Vec<(VarId, Cursor<'a>)>,
    function_objects: HashMap<Entity, VarId>,
    typedef_extents: HashMap<Entity, Vec<Expr>>,
    /// Variables that the linker or an attribute may make other than they seem.
    special: HashSet<Entity>,
    /// The names in pragmas such as `weak` and `threadprivate`.
    special_names: HashSet<&'a str>,
    /// The attributes of each function, from all of its declarations, with the text of their arguments.
    attributes: HashMap<String, Vec<(String, String)>>,
    /// The code that the author keeps from being optimised, in order.
    switched_off: Vec<Span>,
    /// Whether some structure is stored in another byte order, which clang ignores.
    has_reversed_fields: bool,
    scopes: cxx::Scopes<'a>,
    function: FunctionState<'a>,
    /// The list that statements are added to.
    emitted: Vec<Stmt>,
}

pub fn unit(source: &Source, settings: &Settings) -> Result<Output, Error> {
    let (text, macros) = masking::text_for_clang(source, settings.is_cxx);
    let tree = TranslationUnit::parse(&text, &[clang_arguments(source, settings), macros].concat())?;
    let declarations = damage::declarations(source, &tree, settings.is_cxx);
    let mut lowerer = Lowerer::new(source, settings, &declarations);
    let flag = settings.unsupported_flag.as_ref().map(|flag| Cause::Unsupported(format!("code built with `{flag}`")));
    // System headers change the target for their own functions, and then change it back.
    let own_pragmas =
        || source.pragmas.iter().filter(|pragma| !source.lines.is_system(pragma.span.start) || !pragma.is("GCC"));
    let pragma = own_pragmas().find(|pragma| pragma.rules_out_unit(settings));
    let refusal = flag.or(pragma.map(|pragma| Cause::Pragma(pragma.title())));
    for declaration in &declarations {
        if let Some(body) = declaration.body.filter(|body| !source.lines.is_system(body.extent().start)) {
            let function = lowerer.function(declaration, body, refusal.clone());
            lowerer.output.program.functions.push(function);
        }
    }
    lowerer.place_statics(&declarations);
    statics::assign(&lowerer.statics, source, &mut lowerer.output.program.functions);
    lowerer.output.symbols = declarations.iter().filter_map(|it| it.defined_symbol(source, settings.is_cxx)).collect();
    Ok(lowerer.output)
}

fn clang_arguments(source: &Source, settings: &Settings) -> Vec<String> {
    // Without warnings, clang accepts the old code that gcc does. Without macros, it leaves the text as it is.
    const ALWAYS: &str = "-undef -nostdinc -Wno-everything -ferror-limit=0 -fno-spell-checking --no-default-config";
    // Keywords to gcc, and to clang either typedefs in the text or unknown.
    const FLOATS: [(&str, &str); 5] = [
        ("_Float32", "float"),
        ("_Float64", "double"),
        ("_Float32x", "double"),
        ("_Float64x", "long double"),
        ("_Float128", "__float128"),
    ];
    let has_typedefs = source.tokens.windows(3).any(|three| {
        source.spelling(&three[1]) == b"_Float32"
            && source.spelling(&three[0]) == b"float"
            && source.spelling(&three[2]) == b";"
    });
    let floats = FLOATS.iter().filter(|_| !has_typedefs).map(|(name, meaning)| format!("-D{name}={meaning}"));
    let language = if settings.is_cxx { "-xc++" } else { "-xc" };
    ALWAYS
        .split(' ')
        .chain([language, "-D__float80=long double"])
        .map(String::from)
        .chain(floats)
        .chain(settings.clang_arguments.iter().cloned())
        .collect()
}

impl<'a> Lowerer<'a> {
    fn new(source: &'a Source, settings: &'a Settings, declarations: &[Declaration<'a>]) -> Self {
        let bodies: Vec<Span> = declarations.iter().filter_map(|each| each.body).map(syntax::span).collect();
        let scope_end = |offset| {
            let body = bodies.get(bodies.partition_point(|body| body.end <= offset));
            body.filter(|body| body.start < offset).map_or(usize::MAX, |body| body.end)
        };
        let (off, on) = (["raise off", "clang optimize off"], ["raise on", "clang optimize on"]);
        let naming =
            source.pragmas.iter().filter(|each| each.is_any(&["weak", "redefine_extname", "omp threadprivate"]));
        let everything = Span { start: 0, end: source.text.len() };
        let mut lowerer = Self {
            source,
            settings,
            output: Output::default(),
            bindings: HashMap::new(),
            statics: Vec::new(),
            unplaced: Vec::new(),
            function_objects: HashMap::new(),
            typedef_extents: HashMap::new(),
            special: HashSet::new(),
            special_names: naming.flat_map(|pragma| &pragma.words[1..]).map(String::as_str).collect(),
            attributes: HashMap::new(),
            switched_off: pragma::ranges(&source.pragmas, &off, &on, scope_end),
            has_reversed_fields: source.words_in(everything).any(|word| syntax::bare(word) == b"scalar_storage_order"),
            scopes: cxx::Scopes::default(),
            function: FunctionState::default(),
            emitted: Vec::new(),
        };
        lowerer.switched_off.retain(|_| !settings.is_whole);
        lowerer.output.program.signed_overflow_wraps = settings.wraps;
        for declaration in declarations {
            if settings.is_cxx && declaration.class.is_none() {
                lowerer.scopes.add(declaration.cursor);
            }
            match declaration.cursor.kind() {
                Kind::Variable => lowerer.announce(declaration.cursor, usize::MAX),
                Kind::Function | Kind::Method if !source.lines.is_system(declaration.span.end) => {
                    lowerer.note_attributes(declaration)
                }
                _ => {}
            }
        }
        lowerer
    }

    fn emit(&mut self, span: Span, kind: StmtKind) {
        self.emitted.push(Stmt { span, kind });
    }

    /// The statements that `lower` emits, which stay out of the current list, and its result.
    fn capture<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outer = std::mem::take(&mut self.emitted);
        let result = lower(self);
        (std::mem::replace(&mut self.emitted, outer), result)
    }

    fn statements(&mut self, lower: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        self.capture(lower).0
    }

    fn new_variable(&mut self, name: &str, ty: Option<Type>, shared: bool) -> VarId {
        self.output.program.variables.push(Variable { name: name.into(), ty, shared, fields: Default::default() });
        VarId(self.output.program.variables.len() - 1)
    }

    fn new_label(&mut self) -> Label {
        self.function.label_count += 1;
        Label(self.function.label_count - 1)
    }

    fn temporary(&mut self, span: Span, ty: Type) -> VarId {
        let variable = self.new_variable("tmp", Some(ty), false);
        self.emit(span, StmtKind::Declare(variable));
        variable
    }

    /// The value as it is now, whatever later statements do.
    fn pin(&mut self, span: Span, value: Expr) -> Expr {
        if matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Address(_)) {
            return value;
        }
        let (ty, variable) = (value.ty, self.temporary(span, value.ty));
        self.emit(span, StmtKind::Assign { variable, value });
        Expr::variable(ty, variable)
    }

    /// The value in a form that may be repeated without letting nested repeats grow exponentially.
    fn repeatable(&mut self, span: Span, value: Expr) -> Expr {
        const LARGEST: usize = 64;
        if value.walk().nth(LARGEST).is_some() { self.pin(span, value) } else { value }
    }

    /// Runs `lower` one level deeper, if the limit allows.
    fn nested<T>(&mut self, node: Cursor<'a>, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.function.depth >= DEPTH_LIMIT {
            return Err(unsupported(node, format!("code that nests more than {DEPTH_LIMIT} levels deep")));
        }
        self.function.depth += 1;
        let result = lower(self);
        self.function.depth -= 1;
        result
    }
}

fn unsupported(node: Cursor, construct: impl Into<String>) -> Remark {
    Remark { span: syntax::span(node), cause: Cause::Unsupported(construct.into()) }
}
