//! Functions, blocks, instructions, constants and metadata.

use std::marker::PhantomData;
use std::ptr::null_mut;

use super::api::{Ref, c_string, chain, present, sized_text, take_message};
use super::{Module, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value<'m>(pub(super) Ref, PhantomData<&'m Module>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block<'m>(pub(super) Ref, PhantomData<&'m Module>);

/// A value of `LLVMOpcode`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode(pub(super) i32);

impl Opcode {
    pub const ADD: Opcode = Opcode(8);
    pub const MUL: Opcode = Opcode(12);
    pub const UDIV: Opcode = Opcode(14);
    pub const SHL: Opcode = Opcode(20);
    pub const LSHR: Opcode = Opcode(21);
    pub const OR: Opcode = Opcode(24);
    pub const ALLOCA: Opcode = Opcode(26);
    pub const LOAD: Opcode = Opcode(27);
    pub const STORE: Opcode = Opcode(28);
    pub const GET_ELEMENT_PTR: Opcode = Opcode(29);
    pub const PTR_TO_INT: Opcode = Opcode(39);
    pub const INT_TO_PTR: Opcode = Opcode(40);
    pub const BIT_CAST: Opcode = Opcode(41);
    pub const PHI: Opcode = Opcode(44);
    pub const CALL: Opcode = Opcode(45);
    pub const CMPXCHG: Opcode = Opcode(56);
    pub const ATOMIC_RMW: Opcode = Opcode(57);
    pub const ADDR_SPACE_CAST: Opcode = Opcode(60);
}

const ACCESSES: &[Opcode] = &[Opcode::LOAD, Opcode::STORE, Opcode::CMPXCHG, Opcode::ATOMIC_RMW];

/// The index of a function's own attributes.
const FUNCTION: u32 = u32::MAX;

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl<'m> Value<'m> {
    /// `raw` must be of a module that is borrowed for `'m`.
    pub(super) fn new(raw: Ref) -> Self {
        assert!(!raw.is_null());
        Value(raw, PhantomData)
    }

    pub fn ty(self) -> Type<'m> {
        Type::new(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetValueName2(self.0, &raw mut length));
        sized_text(start, length)
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// Of an instruction or a constant expression; 0 for any other value.
    pub fn opcode(self) -> Opcode {
        match present(llvm!(LLVMIsAConstantExpr(self.0))) {
            Some(expression) => Opcode(llvm!(LLVMGetConstOpcode(expression))),
            None => Opcode(llvm!(LLVMGetInstructionOpcode(self.0))),
        }
    }

    pub fn operand(self, index: u32) -> Value<'m> {
        assert!(index < self.operand_count());
        Value::new(llvm!(LLVMGetOperand(self.0, index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Value<'m>) {
        assert!(self.operand(index).ty() == value.ty());
        llvm!(LLVMSetOperand(self.as_instruction(), index, value.0));
    }

    /// As IR spells it.
    pub fn text(self) -> String {
        take_message(llvm!(LLVMPrintValueToString(self.0)))
    }

    pub fn operand_count(self) -> u32 {
        present(llvm!(LLVMIsAUser(self.0))).map_or(0, |user| llvm!(LLVMGetNumOperands(user)) as u32)
    }

    pub fn is_instruction(self) -> bool {
        !llvm!(LLVMIsAInstruction(self.0)).is_null()
    }

    pub fn as_integer(self) -> Option<u64> {
        present(llvm!(LLVMIsAConstantInt(self.0))).map(|c| llvm!(LLVMConstIntGetZExtValue(c)))
    }

    /// The text of a constant array of bytes.
    pub fn as_text(self) -> Option<String> {
        let array = present(llvm!(LLVMIsAConstantDataArray(self.0)))?;
        (llvm!(LLVMIsConstantString(array)) != 0).then(|| {
            let mut length = 0;
            let start = llvm!(LLVMGetAsString(array, &raw mut length));
            sized_text(start, length)
        })
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    pub fn is_global_variable(self) -> bool {
        !llvm!(LLVMIsAGlobalVariable(self.0)).is_null()
    }

    /// The variable or parameter that a pointer is an offset from.
    pub fn root(self) -> Value<'m> {
        // Code that cannot be reached may compute a pointer from itself.
        const LONGEST_CHAIN: usize = 4096;
        let base = |pointer: &Value<'m>| {
            let is_offset =
                matches!(pointer.opcode(), Opcode::GET_ELEMENT_PTR | Opcode::ADDR_SPACE_CAST);
            is_offset.then(|| pointer.operand(0))
        };
        std::iter::successors(Some(self), base).take(LONGEST_CHAIN).last().unwrap_or(self)
    }

    pub fn users(self) -> Vec<Value<'m>> {
        let uses = chain(llvm!(LLVMGetFirstUse(self.0)), |using| llvm!(LLVMGetNextUse(using)));
        uses.map(|using| Value::new(llvm!(LLVMGetUser(using)))).collect()
    }

    /// Makes the users of this instruction use `other`. The instruction itself stays.
    pub fn replace_with(self, other: Value<'m>) {
        assert!(self.ty() == other.ty());
        llvm!(LLVMReplaceAllUsesWith(self.as_instruction(), other.0));
    }
}

/// The C API casts a value without looking, so these look first.
impl Value<'_> {
    pub(super) fn as_instruction(self) -> Ref {
        present(llvm!(LLVMIsAInstruction(self.0))).expect("the value is an instruction")
    }

    pub(super) fn as_function(self) -> Ref {
        present(llvm!(LLVMIsAFunction(self.0))).expect("the value is a function")
    }

    fn as_global(self) -> Ref {
        present(llvm!(LLVMIsAGlobalValue(self.0))).expect("the value is global")
    }

    fn as_node(self) -> Ref {
        present(llvm!(LLVMIsAMDNode(self.0))).expect("the value is a metadata node")
    }

    fn with_opcode(self, opcodes: &[Opcode]) -> Ref {
        assert!(opcodes.contains(&self.opcode()));
        self.0
    }
}

/// Functions.
impl<'m> Value<'m> {
    pub fn is_kernel(self) -> bool {
        const PTX_KERNEL: u32 = 71;
        const AMDGPU_KERNEL: u32 = 91;
        matches!(llvm!(LLVMGetFunctionCallConv(self.as_function())), PTX_KERNEL | AMDGPU_KERNEL)
    }

    /// Lets the optimizer drop it once nothing uses it.
    pub fn internalize(self) {
        const INTERNAL: i32 = 8;
        llvm!(LLVMSetVisibility(self.as_global(), 0));
        llvm!(LLVMSetLinkage(self.as_global(), INTERNAL));
    }

    pub fn remove_attribute(self, name: &str) {
        llvm!(LLVMRemoveEnumAttributeAtIndex(self.as_function(), FUNCTION, attribute_kind(name)));
    }

    pub fn set_string_attribute(self, key: &str, value: &str) {
        let (key, value) = (c_string(key), c_string(value));
        llvm!(LLVMAddTargetDependentFunctionAttr(self.as_function(), key.as_ptr(), value.as_ptr()));
    }

    pub fn remove_string_attribute(self, key: &str) {
        llvm!(LLVMRemoveStringAttributeAtIndex(
            self.as_function(),
            FUNCTION,
            key.as_ptr().cast(),
            key.len() as u32
        ));
    }

    /// What a global variable holds, or a function's signature.
    pub fn value_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGlobalGetValueType(self.as_global())))
    }

    /// What an `alloca` of one element holds.
    pub fn allocated_type(self) -> Option<Type<'m>> {
        let is_one = self.opcode() == Opcode::ALLOCA && self.operand(0).as_integer() == Some(1);
        is_one.then(|| Type::new(llvm!(LLVMGetAllocatedType(self.0))))
    }

    pub fn parameters(self) -> impl Iterator<Item = Value<'m>> {
        chain(llvm!(LLVMGetFirstParam(self.as_function())), |p| llvm!(LLVMGetNextParam(p)))
            .map(Value::new)
    }

    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        chain(llvm!(LLVMGetFirstBasicBlock(self.as_function())), |b| {
            llvm!(LLVMGetNextBasicBlock(b))
        })
        .map(Block::new)
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Whether `value` is a parameter of this function, with the named attribute.
    pub fn has_parameter_with(self, value: Value<'m>, attribute: &str) -> bool {
        self.parameters().position(|parameter| parameter == value).is_some_and(|index| {
            let kind = attribute_kind(attribute);
            !llvm!(LLVMGetEnumAttributeAtIndex(self.as_function(), index as u32 + 1, kind))
                .is_null()
        })
    }

    /// What a function's `byref` or `byval` parameter stands for.
    pub fn type_by_reference(self, position: usize) -> Option<Type<'m>> {
        let found = ["byref", "byval"].map(attribute_kind).into_iter().find_map(|kind| {
            present(llvm!(LLVMGetEnumAttributeAtIndex(
                self.as_function(),
                position as u32 + 1,
                kind
            )))
        })?;
        Some(Type::new(llvm!(LLVMGetTypeAttributeValue(found))))
    }

    pub fn string_attribute(self, key: &str) -> Option<String> {
        let (key, key_length) = (key.as_ptr().cast(), key.len() as u32);
        let found = present(llvm!(LLVMGetStringAttributeAtIndex(
            self.as_function(),
            FUNCTION,
            key,
            key_length
        )))?;
        let mut length = 0;
        let start = llvm!(LLVMGetStringAttributeValue(found, &raw mut length));
        Some(sized_text(start, length as usize))
    }
}

/// Instructions.
impl<'m> Value<'m> {
    pub fn block(self) -> Block<'m> {
        Block::new(llvm!(LLVMGetInstructionParent(self.as_instruction())))
    }

    pub fn next(self) -> Option<Value<'m>> {
        present(llvm!(LLVMGetNextInstruction(self.as_instruction()))).map(Value::new)
    }

    pub fn alignment(self) -> u64 {
        llvm!(LLVMGetAlignment(self.with_opcode(ACCESSES))).into()
    }

    /// What a `getelementptr` steps through.
    pub fn indexed_type(self) -> Type<'m> {
        Type::new(llvm!(LLVMGetGEPSourceElementType(self.with_opcode(&[Opcode::GET_ELEMENT_PTR]))))
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.with_opcode(ACCESSES))) != 0
    }

    /// Of a load or a store.
    pub fn is_atomic(self) -> bool {
        llvm!(LLVMGetOrdering(self.with_opcode(ACCESSES))) != 0
    }

    pub fn callee(self) -> Option<Value<'m>> {
        (self.opcode() == Opcode::CALL).then(|| Value::new(llvm!(LLVMGetCalledValue(self.0))))
    }

    /// The text of a callee that is inline assembly.
    pub fn inline_assembly(self) -> Option<String> {
        let (assembly, mut length) = (present(llvm!(LLVMIsAInlineAsm(self.0)))?, 0);
        let start = llvm!(LLVMGetInlineAsmAsmString(assembly, &raw mut length));
        Some(sized_text(start, length))
    }

    /// The alignment that a call states for one of its arguments.
    pub fn argument_alignment(self, index: u32) -> Option<u64> {
        present(llvm!(LLVMGetCallSiteEnumAttribute(
            self.with_opcode(&[Opcode::CALL]),
            index + 1,
            attribute_kind("align")
        )))
        .map(|attribute| llvm!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub fn add_incoming(self, value: Value<'m>, from: Block<'m>) {
        assert!(self.ty() == value.ty() && self.block().function() == from.function());
        llvm!(LLVMAddIncoming(
            self.with_opcode(&[Opcode::PHI]),
            &raw const value.0,
            &raw const from.0,
            1
        ));
    }

    pub fn metadata(self, kind: &str) -> Option<Value<'m>> {
        present(llvm!(LLVMGetMetadata(self.as_instruction(), self.metadata_kind(kind))))
            .map(Value::new)
    }

    pub fn set_metadata(self, kind: &str, node: Value<'m>) {
        assert!(self.context() == node.context());
        llvm!(LLVMSetMetadata(self.as_instruction(), self.metadata_kind(kind), node.as_node()));
    }

    fn metadata_kind(self, name: &str) -> u32 {
        llvm!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32))
    }

    pub(super) fn context(self) -> Ref {
        llvm!(LLVMGetTypeContext(self.ty().0))
    }
}

/// Metadata.
impl<'m> Value<'m> {
    pub fn node_operands(self) -> Vec<Value<'m>> {
        let mut operands =
            vec![null_mut(); llvm!(LLVMGetMDNodeNumOperands(self.as_node())) as usize];
        llvm!(LLVMGetMDNodeOperands(self.as_node(), operands.as_mut_ptr()));
        operands.into_iter().filter_map(present).map(Value::new).collect()
    }

    /// Empty unless this is a metadata string.
    pub fn metadata_text(self) -> String {
        let mut length = 0;
        let start = llvm!(LLVMGetMDString(self.0, &raw mut length));
        sized_text(start, length as usize)
    }
}

impl<'m> Block<'m> {
    /// `raw` must be of a module that is borrowed for `'m`.
    pub(super) fn new(raw: Ref) -> Self {
        assert!(!raw.is_null());
        Block(raw, PhantomData)
    }

    pub fn function(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn instructions(self) -> impl Iterator<Item = Value<'m>> {
        chain(llvm!(LLVMGetFirstInstruction(self.0)), |i| llvm!(LLVMGetNextInstruction(i)))
            .map(Value::new)
    }

    pub fn terminator(self) -> Value<'m> {
        Value::new(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    /// Sends what jumps here to `other`. If this block has a terminator, the phis that it leads to
    /// then name `other` too.
    pub fn replace_with(self, other: Block<'m>) {
        assert!(self.function() == other.function());
        llvm!(LLVMReplaceAllUsesWith(self.as_value().0, other.as_value().0));
    }

    fn as_value(self) -> Value<'m> {
        Value::new(llvm!(LLVMBasicBlockAsValue(self.0)))
    }

    /// A new, empty block just before this one.
    pub fn new_before(self, name: &str) -> Block<'m> {
        let name = c_string(name);
        Block::new(llvm!(LLVMInsertBasicBlockInContext(
            self.as_value().context(),
            self.0,
            name.as_ptr()
        )))
    }
}
