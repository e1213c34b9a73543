//! Types and attributes.

use melior::{
    dialect::llvm,
    ir::{
        Attribute, Type,
        attribute::{
            ArrayAttribute, DenseI32ArrayAttribute, DenseI64ArrayAttribute, FlatSymbolRefAttribute, IntegerAttribute,
            StringAttribute, TypeAttribute,
        },
        r#type::IntegerType,
    },
};

use super::Builder;

impl<'c> Builder<'c> {
    pub fn index_type(self) -> Type<'c> {
        Type::index(self.context)
    }

    pub fn integer_type(self, bits: u32) -> Type<'c> {
        IntegerType::new(self.context, bits).into()
    }

    pub fn pointer_type(self) -> Type<'c> {
        llvm::r#type::pointer(self.context, 0)
    }

    /// A type that melior has no constructor for. The text is the compiler's own, never the user's.
    pub fn parse_type(self, text: &str) -> Type<'c> {
        Type::parse(self.context, text).unwrap_or_else(|| panic!("`{text}` is not a type"))
    }

    /// An attribute that melior has no constructor for. The text is the compiler's own, never the user's.
    pub fn parse_attribute(self, text: &str) -> Attribute<'c> {
        Attribute::parse(self.context, text).unwrap_or_else(|| panic!("`{text}` is not an attribute"))
    }

    pub fn unit(self) -> Attribute<'c> {
        Attribute::unit(self.context)
    }

    pub fn string(self, text: &str) -> Attribute<'c> {
        StringAttribute::new(self.context, text).into()
    }

    pub fn symbol(self, name: &str) -> Attribute<'c> {
        FlatSymbolRefAttribute::new(self.context, name).into()
    }

    pub fn type_attribute(self, ty: impl Into<Type<'c>>) -> Attribute<'c> {
        TypeAttribute::new(ty.into()).into()
    }

    pub fn i64_attribute(self, value: i64) -> Attribute<'c> {
        IntegerAttribute::new(self.integer_type(64), value).into()
    }

    pub fn array(self, elements: &[Attribute<'c>]) -> Attribute<'c> {
        ArrayAttribute::new(self.context, elements).into()
    }

    pub fn i32_array(self, elements: &[i32]) -> Attribute<'c> {
        DenseI32ArrayAttribute::new(self.context, elements).into()
    }

    pub fn i64_array(self, elements: &[i64]) -> Attribute<'c> {
        DenseI64ArrayAttribute::new(self.context, elements).into()
    }
}
