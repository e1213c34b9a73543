//! The `srl` dialect of MLIR. An operation that IRDL defines has only the generic form, which is read and written here.

mod read;
mod write;

use raise_scop::Type;

/// Its definition, in IRDL.
pub const DIALECT: &str = include_str!("../../srl.irdl.mlir");

fn type_name(ty: Type) -> String {
    match ty {
        Type::Bool => "i1".into(),
        Type::Int { bits, signed } => format!("{}i{bits}", if signed { 's' } else { 'u' }),
        Type::Pointer => "!llvm.ptr".into(),
        _ => ty.to_string(),
    }
}

fn type_named(name: &str) -> Option<Type> {
    Type::ALL.into_iter().find(|&ty| type_name(ty) == name)
}
