//! The made-up address space that kernels run in.
//!
//! Each buffer and each state space gets a region of its own, 2^40 bytes from the next. A pointer
//! then remembers where it points through any integer arithmetic, and every buffer is aligned to
//! far more than [`ALIGNMENT`].

use super::Program;
use crate::model::{Space, Variable};

const REGION_BITS: u32 = 40;
const FIRST_BUFFER: u64 = 16;
const FIRST_PARAMETER: u64 = 0x5a00_0000;
const PARAMETER_BITS: u32 = 16;

/// What `cudaMalloc` and `hipMalloc` promise of a buffer.
pub const ALIGNMENT: u64 = 256;

/// A global address in no buffer that we can name.
pub const SOME_GLOBAL: u64 = 4 << REGION_BITS;
pub const FUNCTIONS: u64 = 5 << REGION_BITS;
/// Where an AMD kernel finds its arguments, and the packet that launched it.
pub const SEGMENT: u64 = 6 << REGION_BITS;
pub const PACKET: u64 = 7 << REGION_BITS;

/// An address whose state space depends on data.
pub const SOME_SPACE: u64 = 8 << REGION_BITS;

/// From this bit up, a shared address says how many ranks away in the cluster its block is.
pub const RANK_SHIFT: u32 = 24;
pub const RANKS: u64 = 0x7f << RANK_SHIFT;

/// What turns an address within `space` into a generic one.
pub fn window(space: Space) -> u64 {
    match space {
        Space::Shared => 1 << REGION_BITS,
        Space::Local => 2 << REGION_BITS,
        Space::Const => 3 << REGION_BITS,
        Space::Global | Space::Scalar | Space::Unknown | Space::Tensor => 0,
    }
}

/// What an address points into. Each holds an index into the program's list of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Buffer {
    Argument(usize),
    Global(usize),
    Variable(usize),
}

pub fn of_argument(index: usize) -> u64 {
    (FIRST_BUFFER + 2 * index as u64) << REGION_BITS
}

pub fn of_global(index: usize) -> u64 {
    (FIRST_BUFFER + 2 * index as u64 + 1) << REGION_BITS
}

/// Where a PTX kernel's parameter lies in constant memory, far from every variable.
pub fn of_parameter(position: usize) -> u64 {
    FIRST_PARAMETER + ((position as u64) << PARAMETER_BITS)
}

/// The position of the parameter that an address in constant memory is in, and the offset there.
pub fn parameter(address: u64) -> Option<(usize, u32)> {
    let distance = (offset(address) as u64).checked_sub(FIRST_PARAMETER)?;
    let is_constant = region(address) == 0 || space(address) == Space::Const;
    is_constant.then_some(((distance >> PARAMETER_BITS) as usize, distance as u16 as u32))
}

/// The same, for an address in AMD's argument segment.
pub fn in_segment(program: &Program, address: u64) -> Option<(usize, u32)> {
    let at = u32::try_from(address.checked_sub(SEGMENT)?).ok()?;
    let position = program.parameter_offsets.iter().rposition(|&start| start <= at)?;
    Some((position, at - program.parameter_offsets[position]))
}

/// The nearest region, so that an address just before a buffer still belongs to it.
pub fn region(address: u64) -> u64 {
    address.wrapping_add(1 << (REGION_BITS - 1)) >> REGION_BITS
}

/// What an address within `space` points into.
#[inline]
pub fn buffer(program: &Program, space: Space, address: u64) -> Option<Buffer> {
    if window(space) != 0 {
        let at = offset(address).max(0) as u64 & if space == Space::Shared { !RANKS } else { !0 };
        let starts_before = |v: &Variable| v.space == space && v.offset <= at;
        return program.variables.iter().rposition(starts_before).map(Buffer::Variable);
    }
    let number = region(address).checked_sub(FIRST_BUFFER)? as usize;
    let index = number / 2;
    match number % 2 {
        0 => program.arguments.get(index).filter(|a| a.is_pointer).map(|_| Buffer::Argument(index)),
        _ => (index < program.globals.len()).then_some(Buffer::Global(index)),
    }
}

/// The distance from the start of the address's region.
pub fn offset(address: u64) -> i64 {
    address.wrapping_sub(region(address) << REGION_BITS) as i64
}

/// The space that a generic address points into.
pub fn space(address: u64) -> Space {
    match region(address) {
        1 => Space::Shared,
        2 => Space::Local,
        3 => Space::Const,
        4 | 6 | FIRST_BUFFER..0x1_0000 => Space::Global,
        _ => Space::Unknown,
    }
}
