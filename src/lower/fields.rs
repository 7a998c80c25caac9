//! The fields of a kernel's struct and vector parameters, which AMDGCN loads as plain words.

use super::llvm::{Module, Type, TypeKind, Value};
use crate::isa::Field;

/// Of a larger parameter, the later bytes are read as words.
const MOST_FIELDS: usize = 1024;

pub fn of(module: &Module, kernel: Value) -> Vec<Field> {
    let mut fields = Vec::new();
    for (position, parameter) in kernel.parameters().enumerate() {
        let ty = kernel.type_by_reference(position).unwrap_or(parameter.ty());
        if ty.is_aggregate() || ty.kind() == TypeKind::Vector {
            collect(module, ty, (position, 0), &mut fields);
        }
    }
    fields
}

fn collect(module: &Module, ty: Type, (parameter, offset): (usize, u64), fields: &mut Vec<Field>) {
    match (ty.kind(), module.bits_of(ty)) {
        _ if fields.len() >= MOST_FIELDS => {}
        (TypeKind::Struct, _) => {
            for (nth, member) in (0..).zip(ty.fields()) {
                collect(module, member, (parameter, offset + module.field_offset(ty, nth)), fields);
            }
        }
        (TypeKind::Array | TypeKind::Vector, bits) => {
            let stride = module.stride_of(ty.element()).max(1);
            for at in (0..bits / 8).step_by(stride as usize).take(MOST_FIELDS) {
                collect(module, ty.element(), (parameter, offset + at), fields);
            }
        }
        (kind, bits @ (8 | 16 | 32 | 64)) => fields.push(Field {
            parameter,
            offset: offset as u32,
            bytes: bits as u32 / 8,
            is_float: kind == TypeKind::Float && bits >= 32,
            is_pointer: kind == TypeKind::Pointer && bits == 64,
        }),
        _ => {}
    }
}
