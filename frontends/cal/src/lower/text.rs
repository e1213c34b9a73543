//! Strings and printing, through the runtime. The empty string may be null.

use raise_scop::{self as scop, BinaryOp, Comparison};

use super::Lowering;
use super::place::Place;
use crate::check::tree::{Expr, ExprKind};
use crate::types::{Integer, Type};

impl Lowering<'_> {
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
            ExprKind::Text(scalar) => self.print_piece(scalar),
            _ if piece.ty.is_list() => {
                let place = self.place(piece);
                self.print_place(place, piece.ty.scalar());
            }
            _ => {
                let value = self.scalar(piece);
                self.print_scalar(value, &piece.ty);
            }
        }
    }

    fn print_place(&mut self, place: Place, scalar: &Type) {
        let Some(length) = place.length() else {
            let value = self.load(place);
            return self.print_scalar(value, scalar);
        };
        self.print_text("[");
        self.times(length, |this, at| {
            let is_first = scop::Expr::compare(Comparison::Eq, at.clone(), scop::Expr::index(0));
            this.branch(is_first, |_| {}, |this| this.print_text(", "));
            this.print_place(place.element(at), scalar);
        });
        self.print_text("]");
    }

    fn print_text(&mut self, text: &str) {
        let text = self.string(text);
        self.print_scalar(text, &Type::String);
    }

    fn print_scalar(&mut self, value: scop::Expr, ty: &Type) {
        let (kind, value) = self.printable(value, ty);
        self.invoke(&format!("__raise1_print_{kind}"), vec![value], None);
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

    pub(super) fn text(&mut self, scalar: &Expr) -> scop::Expr {
        let value = self.scalar(scalar);
        match self.printable(value, &scalar.ty) {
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
