//! Runs one warp again, to draw one of its requests.

use std::collections::{BTreeMap, BTreeSet};

use super::matrix;
use super::rows::Names;
use crate::analysis::cost::banks;
use crate::analysis::cost::sectors::{self, SECTOR};
use crate::analysis::cost::{self, Rule};
use crate::analysis::measure::{buffer_of, warp_steps};
use crate::lir::{Op, Site, address, lanes_of};
use crate::model::{BankGroup, CacheLine, Detail, IrFacts, Map, Mask, Query, Range, Space};
use crate::sim::{Engine, Launch, Request};

/// The request that is drawn.
struct Chosen {
    excess: u32,
    detail: Detail,
    placed: Option<matrix::Placed>,
}

pub fn of(names: &Names<'_>, facts: &IrFacts, launch: &Launch, query: Query) -> Option<Detail> {
    let program = names.program;
    let mut iterations = 0;
    let mut chosen: Option<Chosen> = None;
    let warp = query.warp.min(launch.warps() - 1);
    let mut look = |request: &Request<'_>| {
        let site = &program.sites[request.site];
        if (site.operand, request.space) != (query.operand, query.space) || request.is_extra {
            return;
        }
        let cost = cost::of(site, request);
        let excess = cost.low.saturating_sub(cost.ideal);
        let is_worst = || chosen.as_ref().is_none_or(|own| excess > own.excess);
        if query
            .iteration
            .map_or_else(is_worst, |iteration| iteration == iterations || chosen.is_none())
        {
            let mut lanes = request.lanes.may & cost::addressing_lanes(site);
            if request.space == Space::Scalar {
                lanes &= lanes.wrapping_neg();
            }
            let has_shape = request.unknown & lanes == 0 || request.uniform_base & lanes == lanes;
            let is_drawn = has_shape && site.has_lanes();
            let detail = Detail {
                block: launch.block_of(warp),
                warp_in_block: warp % launch.warps_per_block(),
                iteration: iterations,
                iterations: 0,
                feeds: BTreeSet::new(),
                buffer: buffer_of(program, request).map(|buffer| names.buffer(buffer)),
                lanes,
                stride: stride(request.addresses, lanes).filter(|_| is_drawn),
                cost: Range { low: cost.low.into(), high: cost.high.into() },
                ideal: Range { low: cost.ideal_low.into(), high: cost.ideal_high.into() },
                is_base_unknown: request.uniform_base & lanes != 0,
                map: if is_drawn { map(site, request, lanes) } else { Map::None },
                array: None,
            };
            let placed = matrix::Placed::of(program, request, lanes).filter(|_| is_drawn);
            chosen = Some(Chosen { excess, detail, placed });
        }
        iterations += 1;
    };
    let (mut engine, most_steps) = (Engine::new(program, launch), warp_steps(program));
    let mut is_reached = false;
    let outcome = engine.run(warp, most_steps, |request| {
        is_reached |= program.sites[request.site].operand == query.operand;
        look(request)
    });
    // It may come after a loop that is too long to run.
    if outcome.is_cut_short && !is_reached {
        engine.run_skipping(warp, most_steps, look, |_, _| {});
    }
    let bases = program.steps().filter_map(|step| match step.op {
        Op::Access { site, at, .. } if program.sites[site].operand == query.operand => {
            Some(at.base)
        }
        _ => None,
    });
    let feeds = bases
        .flat_map(|base| program.origins(base, |_| true))
        .map(|step| step.line)
        .filter(|line| names.is_assembled() || line != names.kernel.asm_lines[0].start())
        .collect();
    let Chosen { detail, placed, .. } = chosen?;
    let array = placed.map(|own| own.in_array(names, facts, launch, warp));
    Some(Detail { iterations, feeds, array, ..detail })
}

fn stride(addresses: &[u64], lanes: Mask) -> Option<i64> {
    let pairs = lanes_of(lanes).zip(lanes_of(lanes).skip(1));
    let mut strides =
        pairs.map(|(a, b)| addresses[b].wrapping_sub(addresses[a]) as i64 / (b - a) as i64);
    strides.next().filter(|&first| strides.all(|other| other == first))
}

fn map(site: &Site, request: &Request<'_>, lanes: Mask) -> Map {
    let rule = Rule::new(site, request.space, request.hardware);
    let parts = site.parts(request.addresses);
    match rule.space {
        Space::Shared => {
            Map::Banks(parts.iter().flat_map(|part| bank_groups(rule, part, lanes)).collect())
        }
        _ => Map::Sectors(cache_lines(rule, request.addresses, lanes), rule.granule()),
    }
}

fn cache_lines(rule: Rule, addresses: &[u64], lanes: Mask) -> Vec<CacheLine> {
    const LINE: i64 = 4 * SECTOR as i64;
    let mut lines: BTreeMap<i64, CacheLine> = BTreeMap::new();
    for (lane, byte) in
        lanes_of(lanes).flat_map(|lane| (0..rule.bytes).map(move |byte| (lane, byte)))
    {
        let at = addresses[lane].wrapping_add(byte.into());
        let at = address::offset(if rule.space == Space::Local {
            sectors::interleaved(at, lane, addresses.len())
        } else {
            at
        });
        let (offset, within) = (at - at.rem_euclid(LINE), at.rem_euclid(LINE) as u64);
        let line = lines.entry(offset).or_insert(CacheLine { offset, used: [0; 4], lanes: 0 });
        line.used[(within / SECTOR) as usize] |= 1 << (within % SECTOR);
        line.lanes |= 1 << lane;
    }
    lines.into_values().collect()
}

fn bank_groups(rule: Rule, addresses: &[u64], lanes: Mask) -> Vec<BankGroup> {
    let paired = rule.may_pair && banks::pairs_up(addresses, lanes, rule.bytes);
    let of_group = |lanes: Mask| {
        let mut words: BTreeMap<u64, Mask> = BTreeMap::new();
        for lane in lanes_of(lanes) {
            banks::words(addresses[lane], rule.bytes)
                .for_each(|word| *words.entry(word).or_default() |= 1 << lane);
        }
        let mut group = BankGroup { lanes, banks: vec![Vec::new(); banks::count(rule)] };
        for (word, served) in words {
            group.banks[banks::bank_of(word, banks::count(rule))].push(served);
        }
        group
    };
    banks::groups(rule, lanes, paired).map(of_group).collect()
}
