//! Clusters of blocks: their special registers, and addresses in each other's shared memory.
//!
//! A kernel that doesn't state its cluster's size gets it from the launch, where we can't see it.

use super::{Decoded, Decoder};
use crate::asm::ptx::syntax::Instruction;
use crate::lir::address::{RANK_SHIFT, RANKS};
use crate::lir::{Func, Reg, Special, Ty, ZERO};

impl<'m> Decoder<'m> {
    /// The special register `name`, if it is of the cluster and the kernel fixes it.
    pub(super) fn of_cluster(&mut self, name: &str, axis: Option<usize>) -> Option<Reg> {
        let kernel = self.frames[0].function;
        if name == "%is_explicit_cluster" {
            let is_explicit = kernel.is_explicit_cluster || kernel.required_cluster.is_some();
            return is_explicit.then(|| self.constant(1));
        }
        let shape = kernel.required_cluster.filter(|shape| !shape.contains(&0))?.map(u64::from);
        Some(match (name, axis) {
            ("%cluster_nctaid", Some(axis)) => self.constant(shape[axis]),
            ("%cluster_nctarank", None) => {
                self.constant(shape.into_iter().fold(1, u64::wrapping_mul))
            }
            ("%cluster_ctaid", Some(axis)) if shape[axis] == 1 => ZERO,
            ("%cluster_ctaid" | "%clusterid", Some(axis)) => {
                let block = self.special(["%ctaid.x", "%ctaid.y", "%ctaid.z"][axis]);
                let func = if name == "%clusterid" { Func::Div } else { Func::Rem };
                self.with(func, Ty::U32, block, shape[axis])
            }
            ("%nclusterid", Some(axis)) => {
                let blocks = self.read_special(Special::GridSize(axis));
                let rounded = self.with(Func::Add, Ty::U32, blocks, shape[axis] - 1);
                self.with(Func::Div, Ty::U32, rounded, shape[axis])
            }
            ("%cluster_ctarank", None) => (0..3).rev().try_fold(ZERO, |rank, axis| {
                let outer = self.with(Func::Mul, Ty::U32, rank, shape[axis]);
                let inner = self.of_cluster("%cluster_ctaid", Some(axis))?;
                Some(self.compute(Func::Add, Ty::U32, &[outer, inner]))
            })?,
            _ => return None,
        })
    }

    /// `mapa` and `getctarank`. An address holds its block's rank less this block's.
    pub(super) fn across_blocks(&mut self, instruction: &'m Instruction) -> Decoded {
        let ([address, rank], own) =
            (self.sources(instruction, Ty::U64), self.special("%cluster_ctarank"));
        let value = if instruction.name() == "mapa" {
            let distance = self.compute(Func::Sub, Ty::U32, &[rank, own]);
            let distance = self.with(Func::Shl, Ty::U32, distance, RANK_SHIFT.into());
            let parts = [
                self.with(Func::And, Ty::U64, address, !RANKS),
                self.with(Func::And, Ty::U32, distance, RANKS),
            ];
            self.compute(Func::Add, Ty::U64, &parts)
        } else {
            let distance = self.with(Func::Shr, Ty::U32, address, RANK_SHIFT.into());
            let rank = self.compute(Func::Add, Ty::U32, &[distance, own]);
            self.with(Func::And, Ty::U32, rank, RANKS >> RANK_SHIFT)
        };
        self.finish(instruction.operand(0), value)
    }
}
