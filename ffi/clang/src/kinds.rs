//! The kinds of node and operator that C has, and the commonest of C++.

use clang_sys::*;

macro_rules! kinds {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $raw:pat,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$note])* $variant,)*
            Other,
        }

        impl $name {
            pub(crate) fn from_raw(raw: std::ffi::c_int) -> Self {
                match raw {
                    $($raw => Self::$variant,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

kinds! {
    /// What a [`Cursor`](crate::Cursor) points at.
    Kind {
        Record = CXCursor_StructDecl | CXCursor_UnionDecl | CXCursor_ClassDecl,
        Field = CXCursor_FieldDecl,
        /// A member function other than a constructor, a destructor or a conversion.
        Method = CXCursor_CXXMethod,
        Namespace = CXCursor_Namespace,
        /// `extern "C"`.
        Linkage = CXCursor_LinkageSpec,
        /// A declaration that makes nothing new.
        Notice = CXCursor_StaticAssert | CXCursor_UsingDirective | CXCursor_UsingDeclaration | CXCursor_NamespaceAlias,
        Enum = CXCursor_EnumDecl,
        Enumerator = CXCursor_EnumConstantDecl,
        Function = CXCursor_FunctionDecl,
        Variable = CXCursor_VarDecl,
        Parameter = CXCursor_ParmDecl,
        Typedef = CXCursor_TypedefDecl | CXCursor_TypeAliasDecl,
        TypeName = CXCursor_TypeRef,
        LabelName = CXCursor_LabelRef,
        AsmLabel = CXCursor_AsmLabelAttr,
        /// An implicit conversion, or one of the rarer expressions for which libclang has no kind.
        Unexposed = CXCursor_UnexposedExpr,
        Name = CXCursor_DeclRefExpr,
        Member = CXCursor_MemberRefExpr,
        Call = CXCursor_CallExpr,
        Literal = CXCursor_IntegerLiteral | CXCursor_FloatingLiteral | CXCursor_CharacterLiteral
            | CXCursor_CXXBoolLiteralExpr,
        ImaginaryLiteral = CXCursor_ImaginaryLiteral,
        StringLiteral = CXCursor_StringLiteral,
        CompoundLiteral = CXCursor_CompoundLiteralExpr,
        Parentheses = CXCursor_ParenExpr,
        Unary = CXCursor_UnaryOperator,
        Subscript = CXCursor_ArraySubscriptExpr,
        Binary = CXCursor_BinaryOperator,
        CompoundAssignment = CXCursor_CompoundAssignOperator,
        Conditional = CXCursor_ConditionalOperator,
        Cast = CXCursor_CStyleCastExpr | CXCursor_CXXStaticCastExpr | CXCursor_CXXReinterpretCastExpr
            | CXCursor_CXXConstCastExpr | CXCursor_CXXFunctionalCastExpr,
        NullPointer = CXCursor_CXXNullPtrLiteralExpr | CXCursor_GNUNullExpr,
        This = CXCursor_CXXThisExpr,
        Lambda = CXCursor_LambdaExpr,
        InitialiserList = CXCursor_InitListExpr,
        LabelAddress = CXCursor_AddrLabelExpr,
        StatementExpression = CXCursor_StmtExpr,
        Generic = CXCursor_GenericSelectionExpr,
        /// `sizeof` or `_Alignof`.
        Measure = CXCursor_UnaryExpr,
        /// A statement with attributes.
        Attributed = CXCursor_UnexposedStmt,
        Label = CXCursor_LabelStmt,
        Compound = CXCursor_CompoundStmt,
        Case = CXCursor_CaseStmt,
        Default = CXCursor_DefaultStmt,
        If = CXCursor_IfStmt,
        Switch = CXCursor_SwitchStmt,
        While = CXCursor_WhileStmt,
        Do = CXCursor_DoStmt,
        For = CXCursor_ForStmt,
        RangeFor = CXCursor_CXXForRangeStmt,
        Try = CXCursor_CXXTryStmt,
        Goto = CXCursor_GotoStmt,
        ComputedGoto = CXCursor_IndirectGotoStmt,
        Continue = CXCursor_ContinueStmt,
        Break = CXCursor_BreakStmt,
        Return = CXCursor_ReturnStmt,
        Asm = CXCursor_AsmStmt | CXCursor_MSAsmStmt,
        Empty = CXCursor_NullStmt,
        Declarations = CXCursor_DeclStmt,
    }
}

kinds! {
    UnaryOperator {
        PostIncrement = CXUnaryOperator_PostInc,
        PostDecrement = CXUnaryOperator_PostDec,
        PreIncrement = CXUnaryOperator_PreInc,
        PreDecrement = CXUnaryOperator_PreDec,
        AddressOf = CXUnaryOperator_AddrOf,
        Dereference = CXUnaryOperator_Deref,
        Plus = CXUnaryOperator_Plus,
        Minus = CXUnaryOperator_Minus,
        Complement = CXUnaryOperator_Not,
        Not = CXUnaryOperator_LNot,
        Real = CXUnaryOperator_Real,
        Imaginary = CXUnaryOperator_Imag,
        Extension = CXUnaryOperator_Extension,
    }
}

kinds! {
    /// A compound assignment has the operator that it applies.
    BinaryOperator {
        Mul = CXBinaryOperator_Mul | CXBinaryOperator_MulAssign,
        Div = CXBinaryOperator_Div | CXBinaryOperator_DivAssign,
        Rem = CXBinaryOperator_Rem | CXBinaryOperator_RemAssign,
        Add = CXBinaryOperator_Add | CXBinaryOperator_AddAssign,
        Sub = CXBinaryOperator_Sub | CXBinaryOperator_SubAssign,
        Shl = CXBinaryOperator_Shl | CXBinaryOperator_ShlAssign,
        Shr = CXBinaryOperator_Shr | CXBinaryOperator_ShrAssign,
        And = CXBinaryOperator_And | CXBinaryOperator_AndAssign,
        Xor = CXBinaryOperator_Xor | CXBinaryOperator_XorAssign,
        Or = CXBinaryOperator_Or | CXBinaryOperator_OrAssign,
        Lt = CXBinaryOperator_LT,
        Gt = CXBinaryOperator_GT,
        Le = CXBinaryOperator_LE,
        Ge = CXBinaryOperator_GE,
        Eq = CXBinaryOperator_EQ,
        Ne = CXBinaryOperator_NE,
        LogicalAnd = CXBinaryOperator_LAnd,
        LogicalOr = CXBinaryOperator_LOr,
        Assign = CXBinaryOperator_Assign,
        Comma = CXBinaryOperator_Comma,
    }
}
