//! The types of a kernel's parameters and of their fields, which assembly loads as plain words.

use super::bindings::{Module, Type, TypeKind, Value};
use crate::model::{Field, FieldKind};

/// Of a kernel with more, the later bytes have no known type.
const MOST_FIELDS: usize = 4096;
const SHARED_AND_PRIVATE: [u32; 2] = [3, 5];

pub fn of(module: &Module, kernel: Value) -> Vec<Field> {
    let mut fields = Vec::new();
    for (position, parameter) in kernel.parameters().enumerate() {
        let ty = kernel.type_by_reference(position).unwrap_or(parameter.ty());
        collect(module, ty, (position, 0), &mut fields);
    }
    fields
}

fn collect(module: &Module, ty: Type, (parameter, offset): (usize, u64), fields: &mut Vec<Field>) {
    let field = |offset: u64, bytes: u64, kind: FieldKind| Field {
        parameter,
        offset: offset as u32,
        bytes: bytes as u32,
        kind,
    };
    if fields.len() >= MOST_FIELDS || ty.kind() == TypeKind::Other {
        return;
    }
    match (ty.kind(), module.stride_of(ty)) {
        (TypeKind::Struct, size) => {
            let count = ty.fields().count() as u32;
            let start = |nth: u32| if nth < count { module.field_offset(ty, nth) } else { size };
            for (nth, member) in (0..).zip(ty.fields()) {
                collect(module, member, (parameter, offset + start(nth)), fields);
                let end = start(nth) + module.stride_of(member);
                if end < start(nth + 1) {
                    fields.push(field(offset + end, start(nth + 1) - end, FieldKind::Padding));
                }
            }
        }
        // An array of bytes may be the rest of a union, or a whole value of another language.
        (TypeKind::Array, _) if module.stride_of(ty.element()) == 1 => {}
        (TypeKind::Array | TypeKind::Vector, _) => {
            let stride = module.stride_of(ty.element()).max(1);
            for at in (0..module.bits_of(ty) / 8).step_by(stride as usize).take(MOST_FIELDS) {
                collect(module, ty.element(), (parameter, offset + at), fields);
            }
        }
        (TypeKind::Float, bytes @ (4 | 8)) => fields.push(field(offset, bytes, FieldKind::Float)),
        (TypeKind::Pointer, 8) if !SHARED_AND_PRIVATE.contains(&ty.address_space()) => {
            fields.push(field(offset, 8, FieldKind::Pointer));
        }
        (_, bytes @ (1 | 2 | 4 | 8)) => fields.push(field(offset, bytes, FieldKind::Integer)),
        _ => {}
    }
}
