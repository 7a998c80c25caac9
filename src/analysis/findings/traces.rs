//! The addresses of a few requests at each site, for the rules that look at patterns or try a fix.

use std::collections::HashMap;

use crate::analysis::cost;
use crate::analysis::measure::{self, Effort, buffer_of};
use crate::lir::address::Buffer;
use crate::lir::{Program, lanes_of};
use crate::model::{Mask, Space};
use crate::sim::{Engine, Launch, Request};

const MOST_ITERATIONS: usize = 16;
const MOST_AT_A_SITE: usize = 64;
const MOST_WARPS: usize = 8;

/// A request in which the distances between the lanes are known.
pub struct Sample {
    pub warp: u64,
    pub space: Space,
    pub buffer: Option<Buffer>,
    pub lanes: Mask,
    /// If not, data decides which of those lanes run.
    pub is_sure: bool,
    pub addresses: Vec<u64>,
    /// If not, the addresses lack an unknown base.
    pub is_known: bool,
    pub excess: u32,
}

pub struct Traces {
    /// For each site: a warp's first iterations, then the next warp's.
    pub samples: Vec<Vec<Sample>>,
    /// For a site, the first warp, lane and address that is no multiple of its width.
    pub misaligned: HashMap<usize, (u64, usize, u64)>,
    /// What each site first pointed into.
    pub buffers: HashMap<usize, Buffer>,
}

impl Traces {
    pub fn record(
        program: &Program,
        launch: &Launch,
        worst: impl Iterator<Item = u64>,
        effort: Effort,
    ) -> Traces {
        let mut traces = Traces {
            samples: program.sites.iter().map(|_| Vec::new()).collect(),
            misaligned: HashMap::new(),
            buffers: HashMap::new(),
        };
        let second_row = (u64::from(launch.block[0] / launch.lanes)).min(launch.warps() - 1);
        let mut warps = vec![0];
        let spread = measure::choose_warps(launch, 27).into_iter().map(|(warp, _)| warp);
        for warp in [second_row].into_iter().chain(worst.take(MOST_WARPS)).chain(spread) {
            if !warps.contains(&warp) {
                warps.push(warp);
            }
        }
        let mut steps_left: u64 = if effort <= Effort::Quick { 50_000 } else { 1_000_000 };
        let (mut engine, most_steps) = (Engine::new(program, launch), steps_left / 4);
        for warp in warps {
            let outcome = engine.run(warp, most_steps, |own| traces.add(program, warp, own));
            // What comes after a long loop is reached by skipping that, which would leave gaps
            // among the first iterations of the rest.
            if outcome.is_cut_short && effort > Effort::Quick {
                let is_seen = Vec::from_iter(
                    traces.samples.iter().map(|own| own.last().is_some_and(|own| own.warp == warp)),
                );
                let add = |own: &Request<'_>| {
                    if !is_seen[own.site] {
                        traces.add(program, warp, own);
                    }
                };
                engine.run_skipping(warp, most_steps / 4, add, |_, _| {});
            }
            steps_left = steps_left.saturating_sub(outcome.steps);
            if steps_left == 0 {
                break;
            }
        }
        traces
    }

    fn add(&mut self, program: &Program, warp: u64, request: &Request<'_>) {
        let site = &program.sites[request.site];
        let lanes = request.lanes.may & cost::addressing_lanes(site);
        let buffer = buffer_of(program, request);
        if let Some(buffer) = buffer {
            self.buffers.entry(request.site).or_insert(buffer);
        }
        let is_known = request.unknown & lanes == 0;

        if !site.has_lanes()
            || lanes == 0
            || request.is_extra
            || !(is_known || request.uniform_base & lanes == lanes)
        {
            return;
        }
        let is_off =
            |&lane: &usize| is_known && !request.addresses[lane].is_multiple_of(site.bytes.into());
        if let Some(lane) = lanes_of(lanes & request.lanes.sure).find(is_off) {
            self.misaligned.entry(request.site).or_insert((warp, lane, request.addresses[lane]));
        }
        let samples = &mut self.samples[request.site];
        if samples.len() < MOST_AT_A_SITE
            && samples.iter().rev().take_while(|sample| sample.warp == warp).count()
                < MOST_ITERATIONS
        {
            let cost = cost::of(site, request);
            let excess = cost.low.saturating_sub(cost.ideal);
            let sample = |addresses: Vec<u64>| Sample {
                warp,
                space: request.space,
                buffer,
                lanes,
                is_sure: request.lanes.sure & lanes == lanes,
                addresses,
                is_known,
                excess,
            };
            samples.extend(site.parts(request.addresses).into_iter().map(sample));
        }
    }
}

/// The most frequent distance in bytes from one lane to the next, of those larger than `bytes`.
pub fn gap(addresses: &[u64], lanes: Mask, bytes: u32) -> Option<u64> {
    let pairs = lanes_of(lanes).zip(lanes_of(lanes).skip(1));
    let steps = pairs.map(|(a, b)| addresses[b].abs_diff(addresses[a]));
    let gaps: Vec<u64> = steps.filter(|&step| step > bytes.into()).collect();
    gaps.iter().copied().rev().max_by_key(|gap| gaps.iter().filter(|other| *other == gap).count())
}

impl Sample {
    pub fn first(&self) -> u64 {
        self.addresses[self.lanes.trailing_zeros() as usize]
    }

    pub fn gap(&self, bytes: u32) -> Option<u64> {
        gap(&self.addresses, self.lanes, bytes)
    }

    /// Whether the lanes take consecutive elements of `bytes` bytes.
    pub fn is_run(&self, bytes: u32) -> bool {
        let is_next = |(nth, lane): (u64, usize)| {
            self.addresses[lane] == self.first().wrapping_add(nth * u64::from(bytes))
        };
        (0..).zip(lanes_of(self.lanes)).all(is_next)
    }
}
