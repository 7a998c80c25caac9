//! IR types, and the constants made from them.

use std::marker::PhantomData;

use super::api::{Ref, take_message};
use super::{Module, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type<'m>(pub(super) Ref, PhantomData<&'m Module>);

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

impl<'m> Type<'m> {
    /// `raw` must be of a module that is borrowed for `'m`.
    pub(super) fn new(raw: Ref) -> Self {
        assert!(!raw.is_null());
        Type(raw, PhantomData)
    }

    /// The C API casts a type without looking, so this looks first.
    pub(super) fn of_kind(self, kinds: &[TypeKind]) -> Ref {
        assert!(kinds.contains(&self.kind()));
        self.0
    }

    fn as_signature(self) -> Ref {
        const FUNCTION: i32 = 9;
        assert!(llvm!(LLVMGetTypeKind(self.0)) == FUNCTION);
        self.0
    }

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

    pub fn vector_of(self, count: u64) -> Type<'m> {
        Type::new(llvm!(LLVMVectorType(self.0, count as u32)))
    }

    /// Of an array or a vector.
    pub fn element(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetElementType(self.of_kind(&[TypeKind::Array, TypeKind::Vector]))))
    }

    pub fn array_length(self) -> u64 {
        llvm!(LLVMGetArrayLength2(self.of_kind(&[TypeKind::Array])))
    }

    pub fn fields(self) -> impl Iterator<Item = Type<'m>> {
        (0..llvm!(LLVMCountStructElementTypes(self.of_kind(&[TypeKind::Struct])))).map(
            move |index| {
                Type::new(llvm!(LLVMStructGetTypeAtIndex(self.of_kind(&[TypeKind::Struct]), index)))
            },
        )
    }

    pub fn address_space(self) -> u32 {
        llvm!(LLVMGetPointerAddressSpace(self.of_kind(&[TypeKind::Pointer])))
    }

    pub fn constant(self, value: u64) -> Value<'m> {
        Value::new(llvm!(LLVMConstInt(self.of_kind(&[TypeKind::Integer]), value, 0)))
    }

    /// As IR spells it.
    pub fn text(self) -> String {
        take_message(llvm!(LLVMPrintTypeToString(self.0)))
    }

    /// Of a function's type.
    pub fn result(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetReturnType(self.as_signature())))
    }

    pub fn is_variadic(self) -> bool {
        llvm!(LLVMIsFunctionVarArg(self.as_signature())) != 0
    }

    /// Of a number or a vector.
    pub fn zero(self) -> Value<'m> {
        let kinds = [TypeKind::Integer, TypeKind::Float, TypeKind::Vector];
        Value::new(llvm!(LLVMConstNull(self.of_kind(&kinds))))
    }

    pub fn poison(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetPoison(self.0)))
    }
}
