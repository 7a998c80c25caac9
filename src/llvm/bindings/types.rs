//! IR types, and the constants made from them.

use super::Value;
use super::api::{Ref, take_message};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub(super) Ref);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TypeKind {
    Integer,
    Float,
    Struct,
    Array,
    Pointer,
    Vector,
    Other,
}

impl Type {
    pub fn kind(self) -> TypeKind {
        match llvm!(LLVMGetTypeKind(self.0)) {
            1..=3 | 5 | 18 => TypeKind::Float,
            8 => TypeKind::Integer,
            10 => TypeKind::Struct,
            11 => TypeKind::Array,
            12 => TypeKind::Pointer,
            13 => TypeKind::Vector,
            _ => TypeKind::Other,
        }
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Struct | TypeKind::Array)
    }

    pub fn vector_of(self, count: u64) -> Type {
        Type(llvm!(LLVMVectorType(self.0, count as u32)))
    }

    /// Of an array or a vector.
    pub fn element(self) -> Type {
        Type(llvm!(LLVMGetElementType(self.0)))
    }

    pub fn array_length(self) -> u64 {
        llvm!(LLVMGetArrayLength2(self.0))
    }

    pub fn fields(self) -> impl Iterator<Item = Type> {
        (0..llvm!(LLVMCountStructElementTypes(self.0)))
            .map(move |index| Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index))))
    }

    pub fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.0))
    }

    pub fn constant(self, value: u64) -> Value {
        Value(llvm!(LLVMConstInt(self.0, value, 0)))
    }

    /// As IR spells it.
    pub fn text(self) -> String {
        take_message(llvm!(LLVMPrintTypeToString(self.0)))
    }

    /// Of a function's type.
    pub fn result(self) -> Type {
        Type(llvm!(LLVMGetReturnType(self.0)))
    }

    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    pub fn poison(self) -> Value {
        Value(llvm!(LLVMGetPoison(self.0)))
    }
}
