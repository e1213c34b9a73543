//! From plans to MLIR, and from MLIR to LLVM IR.
