//! What an instruction of IR does to memory.

use crate::llvm::bindings::{Module, Opcode, TypeKind, Value};
use crate::model::{AddressSpace, Form, Motion, Root};
use crate::target::Vendor;

/// `None` for an instruction of another kind, and for a load of a kernel's own argument on AMD.
pub fn of<'m>(module: &Module, instruction: Value<'m>, vendor: Vendor) -> Option<(Form, Root)> {
    let callee = instruction.callee().map(Value::name).unwrap_or_default();
    let is = |start: &str| callee.strip_prefix("llvm.").is_some_and(|own| own.starts_with(start));
    let operand = |index: u32| instruction.operand(index);
    let size = |value: Value| match value.ty().kind() {
        TypeKind::Other => 0,
        _ => module.bits_of(value.ty()).div_ceil(8),
    };
    let length = || operand(2).as_integer().unwrap_or(0);
    let stated = |index: u32| instruction.argument_alignment(index).unwrap_or(1);
    // Before LLVM 22, these intrinsics have their alignment as the next operand.
    let either = |index: u32| {
        let is_number = |own: &Value| own.ty().kind() == TypeKind::Integer;
        let next = Some(operand(index + 1)).filter(is_number).and_then(Value::as_integer);
        next.unwrap_or_else(|| stated(index))
    };
    let (motion, pointers, bytes, alignment) = match instruction.opcode() {
        Opcode::LOAD => (Motion::Load, [0; 2], size(instruction), instruction.alignment()),
        Opcode::STORE => (Motion::Store, [1; 2], size(operand(0)), instruction.alignment()),
        Opcode::ATOMIC_RMW | Opcode::CMPXCHG => {
            (Motion::Atomic, [0; 2], size(operand(1)), instruction.alignment())
        }
        _ if is("memcpy") || is("memmove") => {
            (Motion::Copy, [1, 0], length(), stated(0).min(stated(1)))
        }
        _ if is("memset") => (Motion::Fill, [0; 2], length(), stated(0)),
        _ if is("masked.load") || is("nvvm.ldg.global") || is("nvvm.ldu.global") => {
            (Motion::Load, [0; 2], size(instruction), either(0))
        }
        _ if is("masked.store") => (Motion::Store, [1; 2], size(operand(0)), either(1)),
        _ => return None,
    };
    let pointers = pointers.map(operand);
    // The back end casts a pointer to its own type, to keep it near its use.
    let uncast =
        |own: &Value<'m>| (own.opcode() == Opcode::BIT_CAST).then(|| own.operand(0).root());
    let start = std::iter::successors(Some(pointers[0].root()), uncast).take(8).last()?;
    let source = start.callee().map(Value::name).unwrap_or_default();
    if ["kernarg", "implicitarg", "dispatch.ptr"].iter().any(|own| source.contains(own))
        || instruction.block().function().has_parameter_with(start, "byref")
    {
        return None;
    }
    let spaces = pointers.map(|own| AddressSpace::numbered(own.ty().address_space(), vendor));
    let is_marked = is("nvvm.ld") || instruction.metadata("invariant.load").is_some();
    let form = Form {
        motion,
        bytes: bytes.try_into().unwrap_or(0),
        spaces,
        alignment: alignment.try_into().unwrap_or(u32::MAX),
        is_read_only: is_marked && spaces[0] <= AddressSpace::Global,
    };
    let [from, to] = pointers.map(|own| root(instruction, own));
    Some((form, if matches!(to, Root::LocalArray(_)) { to } else { from }))
}

fn root(access: Value, pointer: Value) -> Root {
    let root = pointer.root();
    // Passes put suffixes such as `.i` after a name.
    let name = || root.name().split('.').next().unwrap_or_default().to_owned();
    match root.allocated_type() {
        Some(ty) if ty.is_aggregate() => Root::LocalArray(name()),
        Some(_) => Root::LocalScalar,
        None if root.is_global_variable() => Root::Global(name()),
        None => {
            let position = access.block().function().parameters().position(|own| own == root);
            position.map_or(Root::Unknown, Root::Parameter)
        }
    }
}
