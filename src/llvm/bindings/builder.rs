//! Making instructions.

use std::ptr::null_mut;

use super::api::{EMPTY, Ref, c_string};
use super::{Block, Module, Opcode, Type, Value};

pub struct Builder<'m> {
    pub module: &'m Module,
    raw: Ref,
    location: Ref,
}

impl<'m> Builder<'m> {
    /// Builds before `instruction`, and gives all that it builds that instruction's source line.
    pub fn before(module: &'m Module, instruction: Value) -> Self {
        let raw = llvm!(LLVMCreateBuilderInContext(module.context));
        let location = llvm!(LLVMInstructionGetDebugLoc(instruction.0));
        let builder = Builder { module, raw, location };
        builder.move_before(instruction);
        builder
    }

    pub fn move_before(&self, instruction: Value) {
        llvm!(LLVMPositionBuilderBefore(self.raw, instruction.0));
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, self.location));
    }

    pub fn move_to_end(&self, block: Block) {
        llvm!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    /// Inserts a detached instruction, which keeps its name and its source line.
    pub fn insert(&self, instruction: Value) {
        let name = c_string(&instruction.name());
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, null_mut()));
        llvm!(LLVMInsertIntoBuilderWithName(self.raw, instruction.0, name.as_ptr()));
        llvm!(LLVMSetCurrentDebugLocation2(self.raw, self.location));
    }

    pub fn load(&self, ty: Type, pointer: Value, alignment: u64) -> Value {
        let load = llvm!(LLVMBuildLoad2(self.raw, ty.0, pointer.0, c"wide".as_ptr()));
        llvm!(LLVMSetAlignment(load, alignment as u32));
        Value(load)
    }

    pub fn store(&self, value: Value, pointer: Value, alignment: u64) -> Value {
        let store = llvm!(LLVMBuildStore(self.raw, value.0, pointer.0));
        llvm!(LLVMSetAlignment(store, alignment as u32));
        Value(store)
    }

    /// `pointer` advanced by `bytes`, within its object.
    pub fn advance(&self, pointer: Value, bytes: Value) -> Value {
        if bytes.is_zero() {
            return pointer;
        }
        let (byte, name) = (self.module.int_type(8), c"at".as_ptr());
        Value(llvm!(LLVMBuildInBoundsGEP2(
            self.raw,
            byte.0,
            pointer.0,
            &raw const bytes.0,
            1,
            name
        )))
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildBinOp(self.raw, opcode.0, left.0, right.0, EMPTY)))
    }

    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.raw, opcode.0, value.0, to.0, EMPTY)))
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildIntCast2(self.raw, value.0, to.0, 0, EMPTY)))
    }

    /// Calls the intrinsic of this name, in its overload for `types`.
    pub fn intrinsic(&self, name: &str, types: &[Type], arguments: &[Value]) -> Value {
        let types: Vec<Ref> = types.iter().map(|ty| ty.0).collect();

        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        let callee =
            llvm!(LLVMGetIntrinsicDeclaration(self.module.raw, id, types.as_ptr(), types.len()));
        self.call(Value(callee), arguments)
    }

    pub fn call(&self, callee: Value, arguments: &[Value]) -> Value {
        let arguments: Vec<Ref> = arguments.iter().map(|value| value.0).collect();
        let (ty, count) = (callee.value_type(), arguments.len() as u32);
        Value(llvm!(LLVMBuildCall2(self.raw, ty.0, callee.0, arguments.as_ptr(), count, EMPTY)))
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFreeze(self.raw, value.0, EMPTY)))
    }

    pub fn extract_element(&self, vector: Value, index: u64) -> Value {
        let index = self.module.int_type(64).constant(index);
        Value(llvm!(LLVMBuildExtractElement(self.raw, vector.0, index.0, EMPTY)))
    }

    pub fn insert_element(&self, vector: Value, element: Value, index: u64) -> Value {
        let index = self.module.int_type(64).constant(index);
        Value(llvm!(LLVMBuildInsertElement(self.raw, vector.0, element.0, index.0, EMPTY)))
    }

    pub fn extract_value(&self, aggregate: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.raw, aggregate.0, index, EMPTY)))
    }

    pub fn insert_value(&self, aggregate: Value, member: Value, index: u32) -> Value {
        Value(llvm!(LLVMBuildInsertValue(self.raw, aggregate.0, member.0, index, EMPTY)))
    }

    pub fn equal(&self, left: Value, right: Value) -> Value {
        const EQUAL: i32 = 32;
        Value(llvm!(LLVMBuildICmp(self.raw, EQUAL, left.0, right.0, EMPTY)))
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildPhi(self.raw, ty.0, c"copied".as_ptr())))
    }

    pub fn return_nothing(&self) {
        llvm!(LLVMBuildRetVoid(self.raw));
    }

    pub fn jump(&self, to: Block) {
        llvm!(LLVMBuildBr(self.raw, to.0));
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) {
        llvm!(LLVMBuildCondBr(self.raw, condition.0, then.0, otherwise.0));
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.raw));
    }
}
