//! Lowers one function definition.

use std::collections::{HashMap, HashSet};

use raise_clang::{Cursor, Kind, UnaryOperator};
use raise_scop::program::{Function, Label, Loop, Stmt, StmtKind};
use raise_scop::{Cause, Expr, Remark, Span, Type, VarId};

use super::control::Targets;
use super::damage::Declaration;
use super::statement::Restrictions;
use super::syntax::{self, bare};
use super::{Lowerer, cxx};
use crate::c::lexer::TokenKind;
use crate::c::names::Entity;
use crate::c::{masking, pragma, source};

pub const EVERYWHERE: Span = Span { start: 0, end: usize::MAX };

#[derive(Default)]
pub struct FunctionState<'a> {
    pub depth: usize,
    pub label_count: usize,
    /// The C labels, by the offsets of their names.
    pub labels: HashMap<usize, Label>,
    /// What covers all the jumps to each of those labels.
    pub jumps_to: HashMap<usize, Span>,
    pub address_taken: HashSet<Entity>,
    /// What a site must cover if it holds the statements lowered so far.
    pub reach: Option<Span>,
    pub scope_end: usize,
    /// With its class.
    pub this: Option<(VarId, Cursor<'a>)>,
    pub returns_reference: bool,
    /// Whether this is no function, but what initialises a variable of static storage.
    pub is_static_initialiser: bool,
    /// If the function returns a struct: the last parameters, which say where each of its scalars goes.
    pub results: Vec<VarId>,
    /// The temporary that took the result of the latest call.
    pub last_result: Option<VarId>,
    pub targets: Targets,
    pub restrictions: Restrictions,
    /// Why every loop must be left, if it must.
    pub refusal: Option<Cause>,
    /// Why what was lowered cannot be trusted, if it cannot.
    pub abandoned: Option<Cause>,
    /// The expressions that proved opaque. Trying them again would take time exponential in their nesting.
    pub failures: HashMap<Cursor<'a>, Remark>,
    /// The run-time extents in the types that casts name.
    pub cast_extents: HashMap<Cursor<'a>, Vec<Expr>>,
}

pub fn hull(first: Span, second: Span) -> Span {
    Span { start: first.start.min(second.start), end: first.end.max(second.end) }
}

impl<'a> Lowerer<'a> {
    pub(super) fn function(
        &mut self,
        declaration: &Declaration<'a>,
        body: Cursor<'a>,
        refusal: Option<Cause>,
    ) -> Function {
        let (cursor, name) = (declaration.cursor, declaration.cursor.name());
        let span = Span { end: declaration.span.end, ..syntax::span(cursor) };
        let attributes = self.attributes.get(&name).map_or(&[][..], Vec::as_slice);
        let harmful = attributes.iter().find(|(name, arguments)| pragma::changes_meaning(name, arguments));
        let refusal =
            refusal.or(harmful.map(|(name, _)| Cause::Unsupported(format!("a function with this `{name}` attribute"))));
        // In C++, the definitions for several targets may be one function.
        let has_rivals = |attribute: &str| attribute == "weak" || attribute == "target" && self.settings.is_cxx;
        let is_weak = attributes.iter().any(|(name, _)| has_rivals(name)) || self.special_names.contains(&*name);
        let is_exported = cursor.has_external_linkage() && cursor.has_default_visibility() && !cursor.is_inline();
        let replaceable = is_weak || is_exported && self.settings.interposable;

        self.function = FunctionState { refusal, scope_end: span.end, ..FunctionState::default() };
        self.function.returns_reference = cxx::returns_reference(cursor);
        // A constant expression cannot hold the call of a kernel.
        let is_constant = |word: &[u8]| matches!(word, b"constexpr" | b"consteval");
        self.function.restrictions.no_sites =
            self.settings.is_cxx && self.source.words_in(declaration.head()).any(is_constant);
        let is_oversized = masking::is_oversized(self.source, self.source.tokens_in(syntax::span(body)));
        let oversized = is_oversized.then(|| "one of its statements is too long or too deep".to_owned());
        self.function.abandoned = oversized.or(declaration.error.clone()).map(Cause::Unparsed);
        let (mut statements, mut parameters) = (Vec::new(), Vec::new());
        if self.function.abandoned.is_none() {
            self.survey(cursor);
            (statements, parameters) = self.capture(|this| {
                let object = this.bind_this(cursor, span).into_iter();
                let mut parameters: Vec<_> =
                    object.chain(cursor.parameters().into_iter().flat_map(|it| this.parameter(it))).collect();
                let large = usize::from(this.is_large_record(cursor.result_type()));
                for _ in 0..this.leaves(cursor.result_type()).map_or(large, |all| all.len()) {
                    let result = this.new_variable("result", Some(Type::Pointer), false);
                    this.function.results.push(result);
                }
                parameters.extend(&this.function.results);
                this.block(body);
                parameters
            });
        }
        let is_plain = self.function.abandoned.is_none() && self.function.refusal.is_none();
        match self.function.abandoned.take() {
            Some(cause) => statements = vec![self.outline(span, cause)],
            None => self.separate_sites(&mut statements),
        }
        let (dead, ignored) = self.declared_dead(span);
        Function {
            name: self.function_name(cursor),
            span,
            parameters,
            body: statements,
            marked: pragma::ranges(self.source.pragmas_in(span), &["scop"], &["endscop"], |_| span.end),
            dead,
            ignored,
            statics: Vec::new(),
            inlinable: is_plain && !replaceable && !cursor.ty().is_variadic(),
        }
    }

    /// The variables that `#pragma raise dead` names within a span, and what is wrong with any such pragma.
    fn declared_dead(&self, span: Span) -> (Vec<VarId>, Vec<(Span, String)>) {
        let (mut dead, mut ignored) = (Vec::new(), Vec::new());
        for pragma in self.source.pragmas_in(span).iter().filter(|pragma| pragma.is("raise dead")) {
            let Some(names) = pragma.list(2) else {
                ignored.push((pragma.span, "it must be a list of plain names, as in `dead(E, F)`".into()));
                continue;
            };
            for name in names {
                let variables = self.variables_named(std::slice::from_ref(name), pragma.span.start);
                let is_unknown = variables.is_empty();
                ignored.extend(is_unknown.then(|| {
                    (pragma.span, format!("`{name}` is no variable that is declared here and that the function uses"))
                }));
                dead.extend(variables);
            }
        }
        (dead, ignored)
    }

    pub(super) fn function_name(&mut self, function: Cursor<'a>) -> String {
        if self.settings.is_cxx { self.scopes.function_name(function) } else { function.name() }
    }

    /// Reads a declaration's attributes from its tokens, because clang drops those that only gcc knows.
    pub(super) fn note_attributes(&mut self, declaration: &Declaration) {
        let (source, head) = (self.source, declaration.head());
        let mut found = Vec::new();
        for position in source.position(head.start) + 1..source.position(head.end).min(source.tokens.len() - 1) {
            let [before, word, after] = [position - 1, position, position + 1].map(|near| source.tokens[near]);
            if word.kind == TokenKind::Word && matches!(before.kind, TokenKind::Mark(b'(' | b',' | b':' | b'[')) {
                let end =
                    if after.kind == TokenKind::Mark(b'(') { source.group_end(position + 1) } else { position + 1 };
                let arguments: Vec<_> =
                    source.tokens[position + 1..end].iter().map(|part| source.spelling(part)).collect();
                let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
                found.push((text(bare(source.spelling(&word))), text(&arguments.concat())));
            }
        }
        self.attributes.entry(declaration.cursor.name()).or_default().extend(found);
    }

    /// Learns what lowering must know ahead of the code that shows it.
    fn survey(&mut self, function: Cursor<'a>) {
        if self.settings.is_cxx {
            self.expose_bound_variables(function);
        }
        for node in function.descendants() {
            match node.kind() {
                Kind::Unary if node.unary_operator() == UnaryOperator::AddressOf => self.expose(node),
                Kind::Asm => {
                    self.expose(node);
                    self.note_jumps(node, EVERYWHERE);
                }
                Kind::Goto => self.note_jumps(node, syntax::span(node)),
                Kind::LabelAddress => self.note_jumps(node, EVERYWHERE),
                Kind::Enumerator => {
                    let scope = Span { start: node.offset(), end: self.function.scope_end };
                    self.output.names.declare(&node.name(), node.offset(), scope);
                }
                _ => {}
            }
        }
    }

    /// Notes the variables that the operands of a node may designate.
    fn expose(&mut self, node: Cursor<'a>) {
        let mut pending = node.children();
        while let Some(part) = pending.pop() {
            match part.kind() {
                Kind::Name => self.function.address_taken.extend(part.referenced().map(|it| it.canonical().offset())),
                Kind::Unary if part.unary_operator() == UnaryOperator::Dereference => {}
                Kind::Member => {
                    pending.extend(part.children().into_iter().filter(|it| syntax::target(it.ty()).is_none()))
                }
                Kind::Parentheses | Kind::Unary | Kind::Generic | Kind::Unexposed => pending.extend(part.children()),
                _ => {}
            }
        }
    }

    fn note_jumps(&mut self, node: Cursor<'a>, from: Span) {
        let names = node.children().into_iter().filter(|child| child.kind() == Kind::LabelName);
        for label in names.filter_map(Cursor::referenced) {
            self.function.jumps_to.entry(label.offset()).and_modify(|all| *all = hull(*all, from)).or_insert(from);
        }
    }

    /// Stands for a body that has no trustworthy tree, with a loop for each outermost one that its tokens show.
    fn outline(&self, span: Span, cause: Cause) -> Stmt {
        let source = self.source;
        let opaque = |span, body| Stmt {
            span,
            kind: StmtKind::Opaque { cause: cause.clone(), variables: Vec::new(), body, jumps: true },
        };
        let heads_loop = |position: usize| {
            let token = source.tokens.get(position);
            token.is_some_and(|token| source::starts_loop(source.spelling(token), &source.text[token.span.end..]))
        };
        let (mut position, end, mut loops) = (source.position(span.start), source.position(span.end), Vec::new());
        while position < end {
            if !heads_loop(position) {
                position += 1;
                continue;
            }
            let start = source.tokens[position].span.start;
            let ends = |&at: &usize| matches!(source.tokens[at].kind, TokenKind::Mark(b';' | b'{' | b'}'));
            position = source.outer_positions(position).find(ends).map_or(end, |last| source.group_end(last).min(end));
            let span = Span { start, end: source.tokens[position - 1].span.end };
            let body = vec![opaque(span, Vec::new())];
            let repeated = Loop { header: Vec::new(), condition: Expr::truth(true), body, runs_once: false };
            loops.push(Stmt { span, kind: StmtKind::Site(vec![Stmt { span, kind: StmtKind::Loop(repeated) }]) });
        }
        opaque(span, loops)
    }
}
