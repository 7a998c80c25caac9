//! The names of the members of structs that kernels take by value.
//!
//! There is no debug information on types. But before any pass has run, clang's address of a member
//! is named after it, with a number added if the function had that name already.

use std::collections::HashMap;

use super::bindings::{Module, Opcode, Type, TypeKind, Value};
use crate::model::Member;

/// Of a kernel with more, the later ones have no names.
const MOST_MEMBERS: usize = 1024;

/// By the struct and the member's position.
type Names = HashMap<(String, u64), String>;

fn names(module: &Module) -> Names {
    let mut names = Names::new();
    let addresses = module.definitions().flat_map(Value::instructions);
    for address in
        addresses.filter(|own| own.opcode() == Opcode::GET_ELEMENT_PTR && own.operand_count() == 3)
    {
        let (ty, name) = (address.indexed_type(), address.name());
        let is_member = ty.kind() == TypeKind::Struct && !name.is_empty() && !name.contains('.');
        if let Some(nth) = address.operand(2).as_integer().filter(|_| is_member) {
            let known = names.entry((ty.text(), nth)).or_insert_with(|| name.clone());
            if name.len() < known.len() {
                *known = name;
            }
        }
    }
    names
}

fn collect(module: &Module, names: &Names, ty: Type, place: Member, all: &mut Vec<Member>) {
    let inner = |offset: u64, step: String| Member {
        offset: place.offset + offset as u32,
        path: format!("{}{step}", place.path),
        ..place.clone()
    };
    match ty.kind() {
        _ if all.len() >= MOST_MEMBERS => {}
        TypeKind::Struct => {
            let text = ty.text();
            for (nth, member) in (0..).zip(ty.fields()) {
                let name = names.get(&(text.clone(), nth.into())).map(|name| format!(".{name}"));
                // A base class has no name, and its members are its heir's.
                if let Some(step) = name.or((member.kind() == TypeKind::Struct).then(String::new)) {
                    collect(module, names, member, inner(module.field_offset(ty, nth), step), all);
                }
            }
        }
        TypeKind::Array if module.stride_of(ty.element()) > 1 => {
            for nth in (0..ty.array_length()).take(MOST_MEMBERS) {
                let place = inner(nth * module.stride_of(ty.element()), format!("[{nth}]"));
                collect(module, names, ty.element(), place, all);
            }
        }
        _ => all.push(Member { ty: ty.text(), ..place }),
    }
}

/// By the kernel's symbol.
pub fn of_kernels(module: &Module) -> HashMap<String, Vec<Member>> {
    let known = std::cell::LazyCell::new(|| names(module));
    let of_kernel = |kernel: Value| {
        let mut all = Vec::new();
        for (parameter, value) in kernel.parameters().enumerate() {
            let ty = kernel.type_by_reference(parameter).unwrap_or(value.ty());
            if ty.kind() == TypeKind::Struct {
                collect(module, &known, ty, Member { parameter, ..Member::default() }, &mut all);
            }
        }
        (kernel.name(), all)
    };
    module.definitions().filter(|own| own.is_kernel()).map(of_kernel).collect()
}
