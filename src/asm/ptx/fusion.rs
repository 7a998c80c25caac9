//! Fuses neighbouring shared accesses as ptxas does.
//!
//! The rules were seen in the machine code of ptxas 13, and `tests/suite/fusion.rs` holds them to
//! it:
//!
//! - The accesses are in one block, have no guard, and their elements have one width.
//! - Their alignment is proved from the code, whatever the addresses turn out to be.
//! - No access becomes more than four times as wide.
//! - Three loaded words of an aligned four become one load. Stores must fill what they become.
//! - Loads stop at any store that may be to shared memory. Stores stop at any other such access.

use std::collections::BTreeMap;

use crate::lir::linear::{Form, Forms, LowBits};
use crate::lir::{Op, Program, Site, Step};
use crate::model::{Direction, Space};

struct Member {
    step: usize,
    site: usize,
    constant: i32,
}

/// Accesses that are a known distance apart, with nothing between them that keeps them apart.
struct Run {
    direction: Direction,
    element: u32,
    terms: Vec<(usize, i32)>,
    members: Vec<Member>,
}

pub fn fuse(program: &mut Program) {
    if !program.sites.iter().any(|site| site.fusable.is_some()) {
        return;
    }
    let mut forms = Forms::new(program);
    for block in &mut program.blocks {
        for run in runs(&block.steps, &program.sites, &mut forms) {
            let low_bits = forms.low_bits(&run.terms);
            fuse_run(run, low_bits, &mut block.steps, &mut program.sites);
        }
        let sites = &program.sites;
        block.steps.retain(
            |step| !matches!(step.op, Op::Access { site, .. } if sites[site].fused_into.is_some()),
        );
    }
}

fn runs(steps: &[Step], sites: &[Site], forms: &mut Forms) -> Vec<Run> {
    let (mut open, mut closed): (Vec<Run>, Vec<Run>) = (Vec::new(), Vec::new());
    forms.enter_block();
    for (index, step) in steps.iter().enumerate() {
        match step.op {
            Op::Barrier | Op::ForgetLocals => closed.append(&mut open),
            Op::Access { site, at, .. } if matches!(at.space, None | Some(Space::Shared)) => {
                let Site { direction, fusable, .. } = sites[site];
                let Form { terms, constant } = forms.of(at.base);
                let element = fusable.filter(|_| step.guard.is_none());
                let is_own = |run: &Run| {
                    (run.direction, Some(run.element), &run.terms) == (direction, element, &terms)
                };
                let may_pass = |run: &Run| {
                    is_own(run) || (run.direction, direction) == (Direction::Load, Direction::Load)
                };
                closed.extend(open.extract_if(.., |run| !may_pass(run)));

                let member =
                    Member { step: index, site, constant: constant.wrapping_add(at.offset as i32) };
                match (open.iter().position(is_own), element) {
                    (Some(own), _) => open[own].members.push(member),
                    (None, Some(element)) => {
                        open.push(Run { direction, element, terms, members: vec![member] })
                    }
                    (None, None) => {}
                }
            }
            _ => forms.follow(step),
        }
    }
    closed.append(&mut open);
    closed
}

fn fuse_run(run: Run, mut low_bits: LowBits, steps: &mut [Step], sites: &mut [Site]) {
    // A wide access is itself proof of its alignment.
    for member in &run.members {
        let bits = sites[member.site].bytes.trailing_zeros();
        if bits > low_bits.bits {
            low_bits = LowBits { bits, value: member.constant.wrapping_neg() as u32 };
        }
    }
    let position = |member: &Member| i64::from(member.constant.wrapping_add(low_bits.value as i32));

    let mut left = run.members;
    for width in [16, 8, 4]
        .into_iter()
        .filter(|&width| width > run.element && width.ilog2() <= low_bits.bits)
    {
        let mut windows: BTreeMap<i64, Vec<Member>> = BTreeMap::new();
        for member in left.drain(..) {
            windows.entry(position(&member).div_euclid(width.into())).or_default().push(member);
        }
        for (window, mut members) in windows {
            let start = window * i64::from(width);
            let bytes_of =
                |m: &Member| ((1u64 << sites[m.site].bytes.min(16)) - 1) << (position(m) - start);
            let covered = members.iter().map(bytes_of).fold(0, |all, bytes| all | bytes);
            let needed = if (run.direction, width) == (Direction::Load, 16) { 12 } else { width };
            let is_enough = covered >> width == 0 && covered.count_ones() >= needed;
            let may_grow = |own: &Member| (width / 4..width).contains(&sites[own.site].bytes);
            if !is_enough || !members.iter().all(may_grow) {
                left.append(&mut members);
                continue;
            }
            members.sort_by_key(|member| member.step);
            let first = &members[0];
            if let Op::Access { at, .. } = &mut steps[first.step].op {
                at.offset = at.offset.wrapping_sub(position(first) - start);
            }
            let own = &mut sites[first.site];
            own.attributes.unfused_bytes = Some(std::mem::replace(&mut own.bytes, width));
            members[1..].iter().for_each(|member| sites[member.site].fused_into = Some(first.site));
        }
    }
}
