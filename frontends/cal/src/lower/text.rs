//! Strings and printing, through the runtime. The empty string may be null.

use raise_scop::{self as scop, BinaryOp, Comparison};

use super::Lowering;
use super::place::Place;
use crate::check::tree::{Expr, ExprKind};
use crate::types::{Integer, Type};

type Put<'p, 't> = dyn Fn(&mut Lowering<'t>, scop::Expr, &Type) + 'p;

impl<'t> Lowering<'t> {
    pub(super) fn print(&mut self, pieces: &[Expr]) {
        pieces.iter().for_each(|piece| self.print_piece(piece));
        self.invoke("__raise1_print_end", Vec::new(), None);
    }

    /// The strings that would only be printed are never made.
    fn print_piece(&mut self, piece: &Expr) {
        match &piece.kind {
            ExprKind::Binary(_, left, right) if piece.ty == Type::String => {
                self.print_piece(left);
                self.print_piece(right);
            }
            ExprKind::Text(value) => self.print_piece(value),
            _ => self.spell(piece, &|this, value, ty| {
                let (kind, value) = this.printable(value, ty);
                this.invoke(&format!("__raise1_print_{kind}"), vec![value], None);
            }),
        }
    }

    /// Gives `put` a scalar, or each scalar and each mark of a list.
    fn spell(&mut self, value: &Expr, put: &Put<'_, 't>) {
        if value.ty.is_list() {
            let place = self.place(value);
            self.spell_place(place, value.ty.scalar(), put);
        } else {
            let scalar = self.scalar(value);
            put(self, scalar, &value.ty);
        }
    }

    fn spell_place(&mut self, place: Place, scalar: &Type, put: &Put<'_, 't>) {
        let Some(length) = place.length() else {
            let value = self.load(place);
            return put(self, value, scalar);
        };
        let mark = |this: &mut Self, text| {
            let text = this.string(text);
            put(this, text, &Type::String);
        };
        mark(self, "[");
        self.times(length, |this, at| {
            let is_first = scop::Expr::compare(Comparison::Eq, at.clone(), scop::Expr::index(0));
            this.branch(is_first, |_| {}, |this| mark(this, ", "));
            this.spell_place(place.element(at), scalar, put);
        });
        mark(self, "]");
    }

    /// A scalar as the runtime takes it, with the runtime's word for its type.
    fn printable(&mut self, value: scop::Expr, ty: &Type) -> (&'static str, scop::Expr) {
        match *ty {
            Type::Bool => ("text", scop::Expr::select(value, self.string("true"), self.string("false"))),
            Type::Int(Integer::UNSIGNED_LONG) => ("uint", value),
            Type::Int(_) => ("int", value.convert(scop::Type::INDEX)),
            Type::Float(_) => ("float", value.convert(scop::Type::F64)),
            _ => ("text", value),
        }
    }

    pub(super) fn text(&mut self, value: &Expr) -> scop::Expr {
        if !value.ty.is_list() {
            let scalar = self.scalar(value);
            return self.text_of(scalar, &value.ty);
        }
        let text = self.define("text", scop::Expr::zero(scop::Type::Pointer));
        self.spell(value, &|this, piece, ty| {
            let piece = this.text_of(piece, ty);
            let longer = this.join([text.clone(), piece]);
            this.set(&text, longer);
        });
        text
    }

    fn text_of(&mut self, value: scop::Expr, ty: &Type) -> scop::Expr {
        match self.printable(value, ty) {
            ("text", text) => text,
            (kind, value) => self.invoke_for(scop::Type::Pointer, &format!("__raise1_text_of_{kind}"), vec![value]),
        }
    }

    pub(super) fn join(&mut self, strings: [scop::Expr; 2]) -> scop::Expr {
        self.invoke_for(scop::Type::Pointer, "__raise1_text_join", strings.into())
    }

    pub(super) fn compare_strings(&mut self, comparison: Comparison, strings: [scop::Expr; 2]) -> scop::Expr {
        let ty = Integer::INT.machine();
        let order = self.invoke_for(ty, "__raise1_text_compare", strings.into());
        scop::Expr::compare(comparison, order, scop::Expr::zero(ty))
    }

    pub(super) fn string_length(&mut self, string: &Expr) -> scop::Expr {
        let string = self.scalar(string);
        self.invoke_for(scop::Type::INDEX, "__raise1_text_length", vec![string])
    }

    pub(super) fn character(&mut self, string: &Expr, index: &Expr) -> scop::Expr {
        let address = scop::Expr::binary(BinaryOp::Add, self.c_string(string), self.index(index));
        scop::Expr::load(Integer::CHAR.machine(), address)
    }

    /// One that is never null.
    pub(super) fn c_string(&mut self, string: &Expr) -> scop::Expr {
        let value = self.scalar(string);
        if string.constant().is_some() {
            return value;
        }
        let value = self.share(value);
        let is_null = scop::Expr::compare(Comparison::Eq, value.clone(), scop::Expr::zero(scop::Type::Pointer));
        scop::Expr::select(is_null, self.string(""), value)
    }
}
