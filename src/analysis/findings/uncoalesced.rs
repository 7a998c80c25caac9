//! A global expression certainly costs at least twice its ideal sectors, over the launch.

use std::sync::LazyLock;

use regex::Regex;

use super::evidence::target;
use super::traces::{Sample, gap};
use super::{Basis, Evidence, LaunchEffect, Rule, Search, Term, tree, worth};
use crate::base::text::figure;
use crate::lir::lanes_of;
use crate::lir::work::Pipe;
use crate::model::{Access, AccessId, Costs, Direction, Finding, Lead, Resource, Space, Total};
use crate::sim::Request;
use crate::target::Vendor;

pub const RULE: Rule = Rule {
    id: "uncoalesced",
    is_note: false,
    launch: LaunchEffect::OnWaste,
    explains: &[],
    basis: Basis::Machine,
    search: Search::InBuild(find),
};

/// Up to this far apart, the lanes step through structs or through short runs of their own.
const LARGEST_STRUCT: u64 = 128;

/// Fewer lanes than this have next to nothing to coalesce.
const FEW_LANES: u32 = 5;
const FOR_COPIES: &str = "These accesses run along y, but the rest of the kernel needs its threads \
    in their present order, so don't swap x and y throughout. Give only these another order: \
    number the block's threads, and let neighbouring ones take neighbouring elements.";

/// That of the first request of a thread of the first block, if it takes part.
fn address_of(evidence: &Evidence<'_>, access: AccessId, thread: u32) -> Option<u64> {
    let (warp, lane) = (thread / evidence.launch.lanes, thread % evidence.launch.lanes);
    let sample = evidence.samples(access).find(|sample| sample.warp == u64::from(warp))?;
    (sample.lanes >> lane & 1 != 0).then_some(sample.addresses[lane as usize])
}

/// The bytes from thread (0, 0) to thread (0, 1) at an access.
fn step_along_y(evidence: &Evidence<'_>, access: AccessId) -> Option<u64> {
    let ([width, height, _], at) = (evidence.launch.block, |own| address_of(evidence, access, own));
    (height > 1).then(|| Some(at(width)?.abs_diff(at(0)?)))?
}

/// Whether, with x and y swapped, one row's work would be spread over all the warps, or a shared
/// access that has no conflict would get one.
fn needs_its_order(evidence: &Evidence<'_>) -> bool {
    let width = evidence.launch.block[0];
    evidence.expressions().any(|(total, access)| {
        let makes = |thread: u32| address_of(evidence, total.accesses[0], thread).is_some();
        let is_of_one_row = makes(0) && makes(width / 2) && !makes(width) && !makes(width * 3 / 2);
        let would_clash = step_along_y(evidence, total.accesses[0]).is_some_and(|step| {
            step > 0 && step.is_multiple_of(4 * u64::from(access.bytes.max(4)))
        });
        (is_of_one_row && total.requests > evidence.costs.warps_total)
            || (total.space == Space::Shared && total.waste() < 2.0 && would_clash)
    })
}

/// Whether all lanes would be side by side, or on one address, along y, and the kernel uses y.
fn is_dense_along_y(evidence: &Evidence<'_>) -> bool {
    let global = evidence.expressions().filter(|(total, _)| total.space == Space::Global);
    // An access that the next row of threads doesn't make has no say.
    let steps = Vec::from_iter(global.filter_map(|(total, access)| {
        Some((step_along_y(evidence, total.accesses[0])?, u64::from(access.bytes)))
    }));
    steps.iter().all(|(step, bytes)| step <= bytes) && steps.iter().any(|&(step, _)| step > 0)
}

/// The other half of a transpose: it goes the other way as often, and is dense along x where
/// `total` is dense along y.
fn crosswise<'e>(evidence: &Evidence<'e>, total: &Total) -> Option<&'e Access> {
    let access = &evidence.costs.accesses[total.accesses[0]];
    step_along_y(evidence, total.accesses[0]).filter(|&step| step == u64::from(access.bytes))?;
    let is_other_half = |(other, own): &(&Total, &Access)| {
        (other.space, other.requests) == (Space::Global, total.requests)
            && own.direction != access.direction
            && other.waste() < 2.0
            && step_along_y(evidence, other.accesses[0]) > Some(own.bytes.into())
    };
    evidence.expressions().find(is_other_half).map(|(_, own)| own)
}

/// The bytes of the longest run of neighbours, if most lanes are in runs.
fn short_runs(sample: &Sample, bytes: u32) -> Option<u64> {
    let addresses = Vec::from_iter(lanes_of(sample.lanes).map(|lane| sample.addresses[lane]));
    let runs = addresses.chunk_by(|a, b| b.wrapping_sub(*a) == u64::from(bytes));
    let longest = runs.clone().map(<[u64]>::len).max()? as u64;
    (2 * runs.count() <= addresses.len()).then_some(longest * u64::from(bytes))
}

/// Whether a kernel that uses tensor cores has its lanes four to a row, as `mma` leaves its sums.
fn is_in_mma_order(evidence: &Evidence<'_>, access: &Access, run: Option<u64>) -> bool {
    evidence.vendor() == Vendor::Nvidia
        && evidence.program.blocks.iter().any(|own| own.work[Pipe::Tensor as usize] > 0)
        && run == Some(4 * u64::from(access.bytes))
}

/// Whether, from one iteration to the next, a lane moves less far than its neighbour is away.
fn walks_a_row(evidence: &Evidence<'_>, access: AccessId, stride: u64) -> bool {
    let mut samples = evidence.samples(access);
    samples.next().zip(samples.next()).is_some_and(|(a, b)| {
        let step = a.first().abs_diff(b.first());
        (a.warp, a.lanes) == (b.warp, b.lanes)
            && (1..=LARGEST_STRUCT.min(stride / 2)).contains(&step)
    })
}

/// The share of a load's excess that nothing in the launch asks for.
fn unused_share(evidence: &Evidence<'_>, total: &Total) -> f64 {
    let Costs { time, hardware, .. } = evidence.costs;
    let unused = evidence.costs.waste_of(&total.accesses).on(Resource::Dram) * time.dram_rate;
    unused / (total.excess.low * hardware.granule as f64)
}

/// Whether nothing takes what lies between the lanes of this, the one load of its buffer.
fn skips_most(evidence: &Evidence<'_>, total: &Total, access: &Access) -> bool {
    let alike = evidence
        .reached()
        .filter(|(_, own)| (&own.buffers, own.direction) == (&access.buffers, access.direction));
    alike.count() == 1 && access.direction == Direction::Load && unused_share(evidence, total) > 0.9
}

/// Whether other loads use the rest of its sectors, and its lanes lie so close that no better order
/// would take fewer turns of the cache.
fn is_cached(evidence: &Evidence<'_>, total: &Total, stride: Option<u64>) -> bool {
    let mut rows = total.accesses.iter().map(|&id| &evidence.costs.accesses[id]);
    let is_free = evidence.costs.waste_of(&total.accesses).on(Resource::L1) == 0.0;
    rows.all(|own| own.direction == Direction::Load && own.requests_low == own.requests)
        && unused_share(evidence, total) < 0.1
        && (is_free || stride.is_some_and(|own| own <= 4))
}

/// Whether the source shows the buffer's elements to have members.
fn is_of_structs(evidence: &Evidence<'_>, access: AccessId) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"([\w.]+)\[[^;=\[\]]*\]\.\w",
            r"(\w+)(?:\s+const)?\s*\*[\w\s]*\b(\w+)\s*[,)]",
            r"\b(?:struct|class)\b[^;{]*\b(\w+)\s*\{|\}\s*(\w+)\s*;",
        ]
        .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
    });
    let [buffer] = &evidence.costs.accesses[access].buffers[..] else { return false };
    let all = |pattern: &'static Regex| {
        evidence.build.sources.iter().flat_map(|own| pattern.captures_iter(&own.text))
    };
    let [member, pointer, definition] = &*PATTERNS;
    let is_struct = |ty: &str| all(definition).any(|own| own.extract::<1>().1 == [ty]);
    let is_buffer = |name: &str| format!(".{name}").ends_with(&format!(".{buffer}"));
    all(member).any(|own| is_buffer(&own[1]))
        || all(pointer).find(|own| own[2] == *buffer).is_some_and(|own| is_struct(&own[1]))
}

fn find(evidence: &Evidence<'_>) -> Vec<Finding> {
    let global = || evidence.expressions().filter(|(total, _)| total.space == Space::Global);
    let swapping_helps_all = is_dense_along_y(evidence);
    let has_tile = evidence.expressions().any(|(total, _)| total.space == Space::Shared);
    let finding = |(total, access): (&Total, &Access)| {
        let worst = evidence.worst(&total.accesses);
        let run = worst.and_then(|sample| short_runs(sample, access.bytes));
        let stride = worst.and_then(|sample| sample.gap(access.bytes)).filter(|_| run.is_none());
        let has_holes = worst.is_some_and(|own| {
            let lanes = own.lanes >> own.lanes.trailing_zeros();
            lanes & lanes >> 1 == 0 && lanes > 1
        });
        let (first, shared) = (total.accesses[0], evidence.says(Term::Shared));
        let is_edge = evidence.is_edge(&total.accesses);
        let is_of_mma = is_in_mma_order(evidence, access, run);
        let is_tree = tree::is_spreading(evidence, total, access);
        let culprit = evidence.worst(&[first]).zip(stride).and_then(|(sample, stride)| {
            let has_moved = |request: &Request<'_>| {
                gap(request.addresses, request.lanes.may, access.bytes) > Some(stride)
            };
            // One more may leave nothing to the last iterations of an unrolled loop.
            [1, 16].into_iter().find_map(|more| {
                evidence.culprit((first, sample.warp), |own| own.wrapping_add(more), has_moved)
            })
        });
        let fix = match stride {
            _ if evidence.attributes(access).is_fragment => format!(
                "`wmma` chooses which lane takes which element. Move whole rows through a tile in \
                 {shared}, and use `wmma` on that."
            ),
            _ if is_of_mma => format!(
                "`mma` has four lanes to a row. Move whole rows through a tile in {shared}, or \
                 shuffle neighbouring fragments into wider pieces."
            ),
            _ if is_tree => tree::FIX.to_owned(),
            _ if is_edge => "Most of the buffer moves well. If this is the edge of a tile, only a \
                wider tile makes it rarer."
                .to_owned(),
            _ if run.is_some() => "Make the runs longer: with more threads along x, or with \
                several neighbouring elements for each thread."
                .to_owned(),
            _ if swapping_helps_all && needs_its_order(evidence) => FOR_COPIES.to_owned(),
            _ if swapping_helps_all => format!(
                "Swap x and y, so that {} runs along the innermost index. Swap the block's \
                 sides too. Swap the grid's only if the blocks count along the same two indices.",
                evidence.says(Term::FirstIndex)
            ),
            _ if has_holes => {
                "Only scattered lanes take part. Give the work to neighbouring lanes, \
                on neighbouring elements."
                    .to_owned()
            }
            Some(..=LARGEST_STRUCT) if access.bytes >= 16 => format!(
                "Give each thread one {}-byte piece, so that neighbouring lanes take neighbouring \
                 pieces.",
                access.bytes
            ),
            Some(..=LARGEST_STRUCT) if is_of_structs(evidence, first) => "Use a struct of arrays, \
                so that neighbouring lanes take neighbouring elements."
                .to_owned(),
            Some(stride) if walks_a_row(evidence, first, stride) => format!(
                "Each thread walks along a row of its own. Let neighbouring lanes walk one row \
                 together, or keep the array transposed, or move whole rows through a tile in \
                 {shared}."
            ),
            Some(stride @ ..=LARGEST_STRUCT) if skips_most(evidence, total, access) => format!(
                "Only {} of every {stride} bytes are used. Keep those in an array of their own.",
                access.bytes
            ),
            // A distance that an argument sets is a row's length, however short it is here.
            Some(stride @ ..=LARGEST_STRUCT) if culprit.is_none() => format!(
                "Let neighbouring lanes take neighbouring elements. Where a thread has {stride} \
                 bytes to itself, interleave them with those of the others, or move them in wider \
                 pieces."
            ),
            _ if let Some(other) = crosswise(evidence, total) => format!(
                "The {} of {} runs along the rows, so swapping x and y would only move the cost. \
                 {} in {shared}: fill it along the rows of the source, wait at {}, \
                 and empty it along the rows of the target. For a transpose, with a square \
                 block's corner at (top, left) and a thread at (y, x) in it, that is \
                 `tile[y][x] = in[top + y][left + x]`, and then \
                 `out[left + y][top + x] = tile[x][y]`. Give the tile's rows an odd length.",
                other.direction,
                target(other),
                if has_tile { "Change the indices around the tile" } else { "Go through a tile" },
                evidence.says(Term::Barrier)
            ),
            _ => format!(
                "Let neighbouring lanes take neighbouring elements. If another access needs this \
                 order, go through a tile in {shared}."
            ),
        };
        let apart = match (run, stride) {
            (Some(run), _) => format!(", since its lanes take runs of only {run} bytes"),
            (_, Some(stride)) => format!(", since neighbouring lanes are {stride} bytes apart"),
            _ => String::new(),
        };
        let mut message = format!(
            "This {} of {} takes {}{}× its ideal {}{apart}.",
            access.direction,
            target(access),
            if total.cost.low < total.cost.high { "at least " } else { "" },
            figure(total.waste()),
            access.unit
        );
        message.extend(culprit.map(|own| format!(" {own} sets that distance.")));
        let is_cheap = !worth::is_tuned(evidence.costs) && is_cached(evidence, total, stride);
        message.extend(is_cheap.then_some(" Other loads use the rest, which the cache holds."));
        let cause = match stride {
            _ if is_tree => target(access),
            _ if swapping_helps_all => String::new(),
            _ if run.is_some() => format!("{run:?} {fix}"),
            // Arrays of one struct come of one choice.
            Some(stride) if is_of_structs(evidence, first) => format!("{stride} {fix}"),
            // Rows of one length come of one order of the threads.
            Some(stride) if stride > LARGEST_STRUCT => format!("{stride} {fix}"),
            _ => format!("{} {stride:?}", target(access)),
        };
        let finding = evidence.finding(&RULE, &total.accesses, message, fix);
        // Two requests of a fragment share each sector, however its tile lies.
        let is_fragment = is_of_mma || evidence.attributes(access).is_fragment;
        let is_inherent = is_fragment && total.waste() <= 2.0;
        let is_of_few = worst.is_some_and(|own| own.lanes.count_ones() < FEW_LANES);
        let lead = if is_tree { Lead::Tree } else { Lead::None };
        let is_note = is_edge || is_inherent || is_of_few || is_cheap;
        Finding { cause: Some(cause), is_note, lead, ..finding }
    };
    // A dense run that only starts badly is `unaligned-run`.
    let is_dense = |total: &Total, bytes: u32| {
        evidence.worst(&total.accesses).is_some_and(|sample| sample.is_run(bytes))
    };
    global()
        .filter(|(total, access)| total.waste() >= 2.0 && !is_dense(total, access.bytes))
        .map(finding)
        .collect()
}
