//! Asynchronous copies, matrix loads and stores, textures and surfaces.

use super::memory::spaces;
use super::{Decoded, Decoder};
use crate::isa::ptx::operand::Operand;
use crate::isa::ptx::syntax::{Instruction, type_named, vector_named};
use crate::isa::{Address, Direction, Func, Op, Relation, Shape, Space, Ty, ZERO};

/// No copy to or from shared memory is larger than the 228 KiB that the largest chip has.
const MOST_SHARED_BYTES: u32 = 228 * 1024;

/// The numbers in a modifier such as `m16n8k16`.
fn matrix_shape(instruction: &Instruction) -> Option<Vec<u32>> {
    instruction.modifiers().find_map(|modifier| {
        let size = |digits: &str| digits.parse().ok().filter(|size| (1..=256).contains(size));
        modifier.strip_prefix('m')?.split(['n', 'k']).map(size).collect()
    })
}

impl<'m> Decoder<'m> {
    /// Returns `None` even for what it knows, wherever the results are loaded data.
    pub(super) fn copy_or_tile(&mut self, instruction: &'m Instruction) -> Decoded {
        match instruction.name() {
            "cp" if spaces(instruction).count() < 2 => self.push(Op::Barrier),
            "cp" if instruction.has("bulk") => self.bulk_copy(instruction)?,
            "cp" => self.async_copy(instruction)?,
            "ldmatrix" => self.matrices(instruction, Direction::Load, 1)?,
            "stmatrix" => self.matrices(instruction, Direction::Store, 0)?,
            "wmma" => self.tile(instruction)?,
            "wgmma" => {
                let (&[m, n, _], true) =
                    (&matrix_shape(instruction)?[..], instruction.has("mma_async"))
                else {
                    return None;
                };
                // Each row of either operand is two 16-byte pieces.
                self.hidden(
                    Direction::Load,
                    Space::Shared,
                    16,
                    2 * (m + n),
                    "a matrix descriptor holds the layout",
                );
            }
            name => {
                let direction = match name {
                    "sust" => Direction::Store,
                    "sured" => Direction::Atomic,
                    _ => Direction::Load,
                };
                let bytes =
                    instruction.modifiers().find_map(type_named).map_or(4, |(ty, _)| ty.bits / 8);
                let bytes = bytes * instruction.modifiers().find_map(vector_named).unwrap_or(1);
                // A filtered fetch reads up to eight texels for each lane.
                let most = if name.starts_with("su") { 32 } else { 32 * 8 };
                self.hidden(
                    direction,
                    Space::Global,
                    bytes,
                    most,
                    "the driver chooses the layout of textures and surfaces",
                );
            }
        }
        (instruction.name() == "cp").then_some(())
    }

    fn hidden(
        &mut self,
        direction: Direction,
        space: Space,
        bytes: u32,
        most: u32,
        why: &'static str,
    ) {
        let at = Address { space: Some(space), base: ZERO, offset: 0 };
        self.access(direction, at, bytes, Shape::Hidden { most, why }, ZERO);
    }

    fn async_copy(&mut self, instruction: &'m Instruction) -> Decoded {
        let &Operand::Integer(bytes @ (4 | 8 | 16)) = instruction.operand(2) else { return None };
        let to = self.address(instruction.operand(0), Some(Space::Shared))?;
        let from = self.address(instruction.operand(1), Some(Space::Global))?;
        // A lane that is to read no bytes reads nothing, and writes zeros.
        let guard = self.code.guard;
        if instruction.operands.len() > 3 + usize::from(instruction.has("L2::cache_hint")) {
            let (operand, function) = (instruction.operand(3), self.frame().function);
            let is_tested =
                |other: &Instruction| other.name() == "setp" && other.operand(0) == operand;
            let is_ignore_flag = function.instructions.iter().any(is_tested);
            let relation = if is_ignore_flag { Relation::EQUAL } else { Relation::DIFFERENT };
            let value = self.value(operand, Ty::U32);
            let reads = self.compute(Func::Compare(relation), Ty::U32, &[value]);
            self.code.guard =
                Some(guard.map_or(reads, |guard| {
                    self.compute(Func::And, Ty::PREDICATE, &[guard, reads])
                }));
        }
        self.access(Direction::Load, from, bytes as u32, Shape::Lanes, ZERO);
        self.code.guard = guard;
        self.access(Direction::Store, to, bytes as u32, Shape::AsyncLanes, ZERO);
        Some(())
    }

    fn bulk_copy(&mut self, instruction: &'m Instruction) -> Decoded {
        let spaces: Vec<Space> = spaces(instruction).collect();
        let write = if instruction.has("reduce") { Direction::Atomic } else { Direction::Store };
        for (index, direction) in [(1, Direction::Load), (0, write)] {
            let space = spaces[index];
            if instruction.has("tensor") {
                let most = MOST_SHARED_BYTES / if space == Space::Shared { 16 } else { 1 };
                self.hidden(
                    direction,
                    space,
                    0,
                    most,
                    "a tensor map holds the size and the layout",
                );
                continue;
            }
            let at = self.address(instruction.operand(index), Some(space))?;
            let bytes = if let &Operand::Integer(bytes) = instruction.operand(2) {
                bytes as u32
            } else {
                0
            };
            let size = self.value(instruction.operand(2), Ty::U32);
            self.access(direction, at, bytes.min(MOST_SHARED_BYTES), Shape::Bulk, size);
        }
        Some(())
    }

    fn matrices(
        &mut self,
        instruction: &'m Instruction,
        direction: Direction,
        place: usize,
    ) -> Decoded {
        let count = [("x4", 4), ("x2", 2)]
            .iter()
            .find(|(name, _)| instruction.has(name))
            .map_or(1, |found| found.1);
        let count = if instruction.has("m16n16") { (2 * count).min(4) } else { count };
        let at = self.address(instruction.operand(place), spaces(instruction).next())?;
        self.access(direction, at, 16, Shape::Matrices(count), ZERO);
        Some(())
    }

    fn tile(&mut self, instruction: &'m Instruction) -> Decoded {
        let &[m, n, k] = &matrix_shape(instruction)?[..] else { return None };
        let (direction, place) = match instruction.modifiers().next()? {
            "load" => (Direction::Load, 1),
            "store" => (Direction::Store, 0),
            _ => return None,
        };
        let (rows, columns) = match (instruction.has("a"), instruction.has("b")) {
            (true, _) => (m, k),
            (_, true) => (k, n),
            _ => (m, n),
        };
        let (rows, row_elements) =
            if instruction.has("col") { (columns, rows) } else { (rows, columns) };
        let element_bits = instruction.modifiers().find_map(|modifier| match modifier {
            "b1" => Some(1),
            "s4" | "u4" => Some(4),
            _ => type_named(modifier).map(|(ty, _)| ty.bits),
        })?;
        let as_matrices = element_bits == 16 && (instruction.has("a") || instruction.has("b"));
        let at = self.address(instruction.operand(place), spaces(instruction).next())?;
        let stride = match instruction.operands.get(2) {
            Some(stride) => self.value(stride, Ty::U32),
            None => self.constant(row_elements.into()),
        };
        let bytes = (rows * row_elements * element_bits).div_ceil(8 * 32);
        self.access(
            direction,
            at,
            bytes,
            Shape::Tile { rows, row_elements, element_bits, as_matrices },
            stride,
        );
        Some(())
    }
}
