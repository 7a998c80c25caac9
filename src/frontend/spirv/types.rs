//! SPIR-V's types, with OpenCL's layout.

use std::rc::Rc;

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass};

use super::reader::{Outcome, Reader};

/// Far above real types. Nesting doubles the text at each level, so there has to be a bound.
const LONGEST_TEXT: usize = 1 << 16;

pub struct Type {
    /// As IR spells it. Structs are literal, so that two with one layout are one type.
    pub text: String,
    pub size: u64,
    pub alignment: u64,
    pub kind: Kind,
}

pub enum Kind {
    Integer(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct(Vec<Rc<Type>>),
    /// By the id of what it points at, which may come later.
    Pointer(u32),
    Other,
}

impl Type {
    /// Of an integer or a float, or of a vector's elements.
    pub fn bits(&self) -> u32 {
        match &self.kind {
            Kind::Integer(bits) | Kind::Float(bits) => *bits,
            Kind::Vector(element, _) => element.bits(),
            _ => 64,
        }
    }

    pub fn member(&self, index: u64) -> Option<&Rc<Type>> {
        match &self.kind {
            Kind::Struct(members) => members.get(index as usize),
            Kind::Array(element, _) | Kind::Vector(element, _) => Some(element),
            _ => None,
        }
    }

    pub fn members(&self) -> u64 {
        match &self.kind {
            Kind::Struct(members) => members.len() as u64,
            Kind::Array(_, length) => *length,
            Kind::Vector(_, length) => (*length).into(),
            _ => 0,
        }
    }
}

/// The ` addrspace(N)` of a storage class in spir64.
pub fn address_space(class: StorageClass) -> Outcome<&'static str> {
    Ok(match class {
        StorageClass::Function => "",
        StorageClass::CrossWorkgroup
        | StorageClass::Input
        | StorageClass::DeviceOnlyINTEL
        | StorageClass::HostOnlyINTEL => " addrspace(1)",
        StorageClass::UniformConstant => " addrspace(2)",
        StorageClass::Workgroup => " addrspace(3)",
        StorageClass::Generic => " addrspace(4)",
        _ => return Err(format!("the storage class {class:?} is not supported")),
    })
}

impl Reader<'_> {
    pub(super) fn declare_type(
        &mut self,
        opcode: Op,
        operands: &[Operand],
        id: u32,
    ) -> Outcome<()> {
        let plain =
            |text: String, size: u64, kind: Kind| Type { text, size, alignment: size.max(1), kind };
        let ty = match (opcode, operands) {
            (Op::TypeVoid | Op::TypeFunction, _) => plain("void".to_owned(), 0, Kind::Other),
            (Op::TypeBool, _) => plain("i1".to_owned(), 1, Kind::Integer(1)),
            (Op::TypeInt, &[Operand::LiteralBit32(bits @ 1..=64), _]) => plain(
                format!("i{bits}"),
                bits.div_ceil(8).next_power_of_two().into(),
                Kind::Integer(bits),
            ),
            (Op::TypeFloat, &[Operand::LiteralBit32(bits @ (16 | 32 | 64))]) => plain(
                ["half", "float", "double"][bits as usize / 32].to_owned(),
                u64::from(bits / 8),
                Kind::Float(bits),
            ),
            (
                Op::TypeVector,
                &[Operand::IdRef(element), Operand::LiteralBit32(length @ 1..=16)],
            ) => {
                let element = self.ty(element)?;
                if !matches!(element.kind, Kind::Integer(_) | Kind::Float(_)) {
                    return Err("invalid SPIR-V: a vector's elements are not scalars".to_owned());
                }
                plain(
                    format!("<{length} x {}>", element.text),
                    element.size * u64::from(length.next_power_of_two()),
                    Kind::Vector(element, length),
                )
            }
            (Op::TypeArray, &[Operand::IdRef(element), Operand::IdRef(length)]) => {
                let (element, length) = (self.ty(element)?, self.number(length)?);
                let (text, size) =
                    (format!("[{length} x {}]", element.text), element.size.saturating_mul(length));
                Type {
                    text,
                    size,
                    alignment: element.alignment,
                    kind: Kind::Array(element, length),
                }
            }
            (Op::TypeStruct, _) => {
                let members = operands
                    .iter()
                    .filter_map(Operand::id_ref_any)
                    .map(|member| self.ty(member))
                    .collect::<Outcome<Vec<_>>>()?;
                let is_packed = self.decoration(id, Decoration::CPacked).is_some();
                let aligned = |member: &Type| if is_packed { 1 } else { member.alignment };
                let alignment = members.iter().map(|member| aligned(member)).max().unwrap_or(1);
                let end = members
                    .iter()
                    .fold(0u64, |at, member| at.next_multiple_of(aligned(member)) + member.size);
                let list =
                    Vec::from_iter(members.iter().map(|member| member.text.as_str())).join(", ");
                let text =
                    if is_packed { format!("<{{ {list} }}>") } else { format!("{{ {list} }}") };
                Type {
                    text,
                    size: end.next_multiple_of(alignment),
                    alignment,
                    kind: Kind::Struct(members),
                }
            }
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(target)]) => {
                plain(format!("ptr{}", address_space(class)?), 8, Kind::Pointer(target))
            }
            (Op::TypeForwardPointer, &[_, Operand::StorageClass(class)]) => {
                plain(format!("ptr{}", address_space(class)?), 8, Kind::Other)
            }
            (Op::TypeOpaque, _) => plain("i8".to_owned(), 1, Kind::Other),
            _ => return Err(format!("this Op{opcode:?} is not supported")),
        };
        if ty.text.len() > LONGEST_TEXT || ty.size >> 40 != 0 {
            return Err("this type is too large".to_owned());
        }
        self.types.insert(id, Rc::new(ty));
        Ok(())
    }
}
