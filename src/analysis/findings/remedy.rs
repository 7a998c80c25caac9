//! Advice on a compare-and-swap loop of AMD's, from builds that really were made another way.

use std::sync::Arc;

use super::Evidence;
use crate::model::{Access, Build, Kernel, Line};
use crate::target::Arch;

#[derive(Clone, Copy, PartialEq)]
pub enum Attempt {
    UnsafeAtomics,
    CoarseMemory,
    Chip(Arch),
}

pub struct Remedy {
    pub attempt: Attempt,
    pub build: Arc<Build>,
}

impl Attempt {
    pub fn flags(self) -> &'static str {
        match self {
            Attempt::UnsafeAtomics => "-munsafe-fp-atomics",
            Attempt::CoarseMemory => "-fno-atomic-remote-memory -fno-atomic-fine-grained-memory",
            Attempt::Chip(_) => "",
        }
    }
}

pub fn is_swap(opcode: &str) -> bool {
    ["cmpswap", "ds_cmpst", ".cas"].iter().any(|part| opcode.contains(part))
}

/// The compare-and-swap instructions of a kernel.
pub fn swaps<'b>(build: &'b Build, kernel: &'b Kernel) -> impl Iterator<Item = &'b Line> {
    let lines =
        kernel.asm_lines.iter().cloned().flatten().filter_map(|number| build.asm.line(number));
    lines.filter(|line| line.text.split_whitespace().next().is_some_and(is_swap))
}

pub fn advice(evidence: &Evidence<'_>, access: &Access) -> String {
    const OTHERWISE: &str = "Combine the lanes' values first and do one atomic, or use an integer atomic: in fixed point, or on the bits of floats of one sign.";
    let cures = |remedy: &&Remedy| {
        let kernel =
            remedy.build.kernels.iter().find(|kernel| kernel.symbol == evidence.kernel.symbol);
        kernel.is_some_and(|kernel| {
            swaps(&remedy.build, kernel).all(|line| {
                access.source.is_some() && line.source.is_some() && line.source != access.source
            })
        })
    };
    let (mut sentences, mut chips) = (Vec::new(), Vec::new());
    for Remedy { attempt, .. } in evidence.remedies.unwrap_or_default().iter().filter(cures) {
        let risk = match attempt {
            Attempt::Chip(chip) => {
                chips.push(chip.to_string());
                continue;
            }
            Attempt::UnsafeAtomics => {
                "it may flush subnormal numbers, and may silently do nothing on fine-grained memory, such as the host's"
            }
            Attempt::CoarseMemory => {
                "it may silently do nothing on fine-grained memory, or on another device's"
            }
        };
        sentences.push(format!(
            "`{}` makes it one instruction, but is unsafe: {risk}.",
            attempt.flags()
        ));
    }
    sentences.extend(
        (!chips.is_empty()).then(|| format!("It is one instruction on {}.", chips.join(" and "))),
    );
    if sentences.is_empty() { OTHERWISE.to_owned() } else { sentences.join(" ") }
}
