//! `.param` space: the kernel's arguments, and what calls pass and return.
//!
//! What a call passes stays in registers, one for each store to it. Stores are decoded before the
//! loads that read them, so each load can look its bytes up.

use super::{Decoded, Decoder};
use crate::isa::ptx::operand::Operand;
use crate::isa::ptx::syntax::{Instruction, Meaning, Storage};
use crate::isa::{Address, Argument, Func, Op, Reg, Rounding, Space, Ty, ZERO};

#[derive(Clone, Copy)]
pub enum Parameter {
    /// By its position.
    OfKernel(usize),
    /// An index into the decoder's `passed`.
    OfCall(usize),
}

/// One operand of a call.
#[derive(Clone, Copy)]
pub enum Actual {
    Parameter(Parameter),
    Value(Reg),
}

#[derive(Default)]
pub struct Passed {
    fields: Vec<Field>,
    /// What every byte holds when a function that we cannot see has returned it.
    unseen: Option<Reg>,
}

#[derive(Clone, Copy)]
struct Field {
    offset: i64,
    bits: u32,
    register: Reg,
}

/// Where OpenCL's `__local` parameter is put, apart from every variable and from the others.
fn shared_start(position: usize) -> u64 {
    (4 + position as u64) << 18
}

impl<'m> Decoder<'m> {
    pub(super) fn bind_arguments(&mut self) {
        let function = self.frame().function;
        for (position, declared) in function.parameters.iter().enumerate() {
            self.frame().parameters.insert((0, &declared.name), Parameter::OfKernel(position));
            if declared.points_to_shared {
                let (symbol, offset) = (declared.name.clone(), shared_start(position));
                self.code.program.variables.push(crate::isa::Variable {
                    symbol,
                    space: Space::Shared,
                    offset,
                    size: None,
                });
            }
            if declared.storage == Storage::Register {
                let index = self.argument(position, None, declared.element);
                let to = self.named_register(0, &declared.name);
                self.push(Op::Argument { to, index });
            }
        }
    }

    pub(super) fn actual(&mut self, operand: &'m Operand) -> Actual {
        match self.parameter(operand) {
            Some((parameter, _)) => Actual::Parameter(parameter),
            None => Actual::Value(self.value(operand, Ty::U64)),
        }
    }

    /// Gives the new frame its parameters, then its results. Returns the results that are registers.
    pub(super) fn bind_parameters(&mut self, actual: Vec<Actual>) -> Vec<Option<Reg>> {
        let function = self.frame().function;
        let mut registers = Vec::new();
        for (declared, actual) in function.parameters.iter().chain(&function.results).zip(actual) {
            registers.push(match actual {
                Actual::Parameter(parameter) => {
                    self.frame().parameters.insert((0, &declared.name), parameter);
                    None
                }
                Actual::Value(value) => {
                    let to = self.named_register(0, &declared.name);
                    self.copy(to, value);
                    Some(to)
                }
            });
        }
        registers.into_iter().skip(function.parameters.len()).collect()
    }

    /// The registers that an operand of a call passes, with their widths.
    pub(super) fn passed_values(&mut self, operand: &'m Operand) -> Vec<(Reg, u32)> {
        match self.actual(operand) {
            Actual::Parameter(Parameter::OfCall(index)) => {
                self.passed[index].fields.iter().map(|field| (field.register, field.bits)).collect()
            }
            Actual::Parameter(Parameter::OfKernel(_)) => Vec::new(),
            Actual::Value(value) => vec![(value, 64)],
        }
    }

    pub(super) fn fill_result(&mut self, operand: &'m Operand, value: Reg) {
        let Some((Parameter::OfCall(index), _)) = self.parameter(operand) else {
            self.assign(operand, value);
            return;
        };
        self.passed[index].unseen = Some(value);
        for Field { register: to, .. } in self.passed[index].fields.clone() {
            self.copy(to, value);
        }
    }

    /// The parameter that an operand names or points into, and the offset in it.
    fn parameter(&mut self, operand: &'m Operand) -> Option<(Parameter, i64)> {
        let Operand::Name(name, offset) = operand else { return None };
        if let Some(register) = self.register(operand) {
            let &(parameter, start) = self.frame().parameter_places.get(&register)?;
            return Some((parameter, start.wrapping_add(*offset)));
        }
        let function = self.frame().function;
        let scope = match function.resolve(self.scope, name) {
            Some((scope, &Meaning::Variable(i)))
                if function.variables[i].storage == Storage::Parameter =>
            {
                scope
            }
            None if function
                .parameters
                .iter()
                .chain(&function.results)
                .any(|p| p.name == *name) =>
            {
                0
            }
            _ => return None,
        };
        let parameter =
            self.frames.last_mut()?.parameters.entry((scope, name)).or_insert_with(|| {
                self.passed.push(Passed::default());
                Parameter::OfCall(self.passed.len() - 1)
            });
        Some((*parameter, *offset))
    }

    /// Follows a parameter's address through `mov`, `add` and `cvta`, and returns its value there.
    pub(super) fn parameter_address(
        &mut self,
        instruction: &'m Instruction,
        added: i64,
    ) -> Option<Reg> {
        let (result, source) = (instruction.operand(0), instruction.operand(1));
        let (parameter, offset) = self.parameter(source)?;
        let function = self.frame().function;
        if function.instructions.iter().filter(|other| other.operand(0) == result).count() == 1 {
            let register = self.register(result)?;
            self.frame().parameter_places.insert(register, (parameter, offset.wrapping_add(added)));
        }
        if self.register(source).is_some() {
            return None;
        }
        // A function that takes its parameter's address gets a copy in local memory.
        let Parameter::OfCall(index) = parameter else { return Some(ZERO) };
        let declared =
            function.parameters.iter().find(|p| Some(p.name.as_str()) == source.as_name())?;
        let start = self.layout.allocate(declared, Space::Local, &mut self.code.program);
        let base = self.constant(start);
        for Field { offset, bits, register } in self.passed[index].fields.clone() {
            let at = Address { space: Some(Space::Local), base, offset };
            self.push(Op::Write { value: register, at, ty: Ty::unsigned(bits) });
        }
        Some(base)
    }

    /// `ld.param` or `st.param` of `values`, each a `ty`.
    pub(super) fn move_parameter(
        &mut self,
        place: &'m Operand,
        values: &'m Operand,
        ty: Ty,
        is_load: bool,
    ) -> Decoded {
        let Operand::Memory(inside) = place else { return None };
        let (parameter, start) =
            self.parameter(inside.first()?).filter(|_| (8..=64).contains(&ty.bits))?;
        for (index, operand) in (0..).zip(values.members()) {
            let offset = i64::from(start as i32) + index * i64::from(ty.bits / 8);
            if is_load {
                let value = self.load_parameter(parameter, offset, ty);
                self.finish(operand, value);
            } else if let Parameter::OfCall(index) = parameter {
                let same = self.passed[index]
                    .fields
                    .iter()
                    .find(|f| (f.offset, f.bits) == (offset, ty.bits));
                let to = same.map(|field| field.register).unwrap_or_else(|| {
                    let register = self.new_register();
                    self.passed[index].fields.push(Field { offset, bits: ty.bits, register });
                    register
                });
                let from = [self.value(operand, ty), ZERO, ZERO];
                self.push(Op::Compute { func: Func::Copy, ty: Ty::U64, to, from });
            }
        }
        Some(())
    }

    fn load_parameter(&mut self, parameter: Parameter, offset: i64, ty: Ty) -> Reg {
        let fields = match parameter {
            Parameter::OfCall(index) => self.passed[index].fields.clone(),
            Parameter::OfKernel(position) => {
                let declared = &self.frames[0].function.parameters[position];
                let (field, own) = match declared.is_array || declared.element.bits > 64 {
                    true => (Some(offset as u32), ty),
                    false => (None, declared.element),
                };
                let index = self.argument(position, field, own);
                let mut register = self.temporary(|to| Op::Argument { to, index });
                if declared.points_to_shared {
                    register = self.with(Func::Add, Ty::U64, register, shared_start(position));
                }
                vec![Field { offset: field.map_or(0, i64::from), bits: own.bits, register }]
            }
        };
        let end = offset + i64::from(ty.bits / 8);
        let mut value = None;
        for field in
            fields.iter().filter(|f| f.offset < end && offset < f.offset + i64::from(f.bits / 8))
        {
            let mut part = field.register;
            if (field.offset, field.bits) != (offset, ty.bits) {
                part = self.with(
                    Func::Shr,
                    Ty::unsigned(field.bits),
                    part,
                    8 * (offset - field.offset).max(0) as u64,
                );
                part =
                    self.with(Func::Shl, Ty::U64, part, 8 * (field.offset - offset).max(0) as u64);
            }
            value = Some(value.map_or(part, |rest| self.compute(Func::Or, Ty::U64, &[rest, part])));
        }
        let unseen =
            if let Parameter::OfCall(index) = parameter { self.passed[index].unseen } else { None };
        let value = value.or(unseen).unwrap_or_else(|| self.unknown(false));
        let func = if ty.bits == 64 { Func::Copy } else { Func::Convert(ty, Rounding::Nearest) };
        self.compute(func, ty, &[value])
    }

    fn argument(&mut self, parameter: usize, offset: Option<u32>, ty: Ty) -> usize {
        let is_pointer = self.frames[0].function.parameters[parameter].is_pointer;
        let arguments = &mut self.code.program.arguments;
        let is_same =
            |a: &Argument| (a.parameter, a.offset, a.ty.bits) == (parameter, offset, ty.bits);
        arguments.iter().position(is_same).unwrap_or_else(|| {
            arguments.push(Argument {
                parameter,
                offset,
                ty,
                is_pointer,
                is_register: false,
                matters: false,
            });
            arguments.len() - 1
        })
    }
}
