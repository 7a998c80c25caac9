//! The distinct sectors that a warp touches, beside the sectors that it asks for.
//!
//! Keeping every sector of a launch would take memory without bound, so this is a mean over a few
//! warps, each counted by itself. Past a limit on what is kept, it is a range.

use std::collections::HashMap;

use super::{Effort, buffer_of, sample, warp_steps};
use crate::analysis::cost::{self, sectors};
use crate::lir::address::Buffer;
use crate::lir::{Program, Shape};
use crate::model::{Space, Unit};
use crate::sim::{Engine, Launch};
use crate::target::Hardware;

/// A site, and where its requests went.
pub type Stream = (usize, Space, Option<Buffer>);

const MOST_KEPT_SECTORS: usize = 1 << 21;

#[derive(Default)]
struct Touched {
    known: Vec<u64>,
    /// How many of those were left when repeats were last dropped.
    distinct: usize,
    /// Of the requests with unknown parts: the largest lower bound, and the sum of the upper ones.
    least: u32,
    most: u64,
}

pub struct Footprints {
    warps: Vec<(f64, HashMap<Stream, Touched>)>,
    /// Every iteration is run here, so a warp that was counted whole may be cut short.
    pub is_cut_short: bool,
}

impl Touched {
    /// Returns how many more distinct sectors it has than it had.
    fn drop_repeats(&mut self) -> usize {
        self.known.sort_unstable();
        self.known.dedup();
        self.known.len() - std::mem::replace(&mut self.distinct, self.known.len())
    }
}

impl Footprints {
    pub fn measure(program: &Program, launch: &Launch, effort: Effort) -> Footprints {
        let (budget, most_steps) = if effort <= Effort::Quick {
            (20_000, 200_000)
        } else {
            (100_000, warp_steps(program))
        };
        let Hardware { vendor, granule, .. } = program.hardware;
        let mut engine = Engine::new(program, launch);
        let steps_each = engine.run(0, most_steps, |_| {}).steps;
        let (mut kept, mut is_cut_short) = (0, false);
        let touched_by = |(warp, weight): (u64, f64)| {
            let mut streams: HashMap<Stream, Touched> = HashMap::new();
            let outcome = engine.run(warp, most_steps, |request| {
                let site = &program.sites[request.site];
                if !Unit::of(request.space, vendor).has_footprint() || request.is_extra {
                    return;
                }
                let touched = streams
                    .entry((request.site, request.space, buffer_of(program, request)))
                    .or_default();
                let (addresses, lanes) = (request.addresses, request.lanes);
                let is_known =
                    request.unknown == 0 && lanes.unsure() == 0 && site.shape == Shape::Lanes;
                if !is_known || kept > MOST_KEPT_SECTORS {
                    let cost = cost::of(site, request);
                    touched.least = touched.least.max(if lanes.sure != 0 { cost.low } else { 0 });
                    touched.most += u64::from(cost.high);
                    return;
                }
                let mut add = |sector: u64| {
                    if touched.known.last() != Some(&sector) {
                        touched.known.push(sector);
                    }
                };
                match request.space {
                    Space::Local => {
                        sectors::local(addresses, lanes.may, site.bytes, granule).for_each(&mut add)
                    }
                    _ => sectors::global(addresses, lanes.may, site.bytes, granule)
                        .for_each(&mut add),
                }
                if touched.known.len() > 2 * touched.distinct + 256 {
                    kept += touched.drop_repeats();
                }
            });
            is_cut_short |= outcome.is_cut_short;
            for touched in streams.values_mut() {
                kept += touched.drop_repeats();
                touched.known.shrink_to_fit();
            }
            (weight / launch.warps() as f64, streams)
        };
        let warps = sample::choose(launch, (budget / steps_each).clamp(1, 64));
        let warps = warps.into_iter().map(touched_by).collect();
        Footprints { warps, is_cut_short }
    }

    /// The least and the most distinct sectors of these streams, in the mean warp.
    pub fn of(&self, streams: &[Stream]) -> (f64, f64) {
        self.warps.iter().fold((0.0, 0.0), |(low, high), (share, all)| {
            let touched: Vec<&Touched> =
                streams.iter().filter_map(|stream| all.get(stream)).collect();
            let known = sectors::distinct(touched.iter().flat_map(|t| &t.known).copied().collect());
            let least = touched.iter().map(|t| t.least).fold(known, u32::max);
            let most = u64::from(known) + touched.iter().map(|t| t.most).sum::<u64>();
            (low + share * f64::from(least), high + share * most as f64)
        })
    }
}
