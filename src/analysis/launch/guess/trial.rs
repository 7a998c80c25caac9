//! Running a few warps of a launch, to see how good a guess it is.

use std::ops::Range;

use crate::analysis::cost;
use crate::lir::address::{self, Buffer};
use crate::lir::{Program, Shape, Site, lanes_of};
use crate::model::Space;
use crate::sim::{Engine, Launch, Request};

/// A good guess lets a warp end in the first of these. The second is for loops that no guess
/// shortens.
const WARP_STEPS: [u64; 2] = [30_000, 200_000];
/// What all the trials of one guess may take, since the screen waits for them.
const ALL_STEPS: u64 = 3_000_000;
/// A warp's later requests at a site are not costed.
const COSTED_REQUESTS: u32 = 4;
/// A kernel can have more, but seldom does.
const USUAL_DYNAMIC_SHARED_BYTES: u64 = 64 << 10;
/// One that works in whole tiles takes all that Hopper has.
const TILED_DYNAMIC_SHARED_BYTES: u64 = 228 << 10;

#[derive(Clone, Copy, Default)]
pub struct Visit {
    /// The lanes that came here, summed over the warps.
    pub lanes: u32,
    pub cost: u32,
    pub ideal: u32,
}

#[derive(Clone)]
pub struct Trial {
    pub launch: Launch,
    /// For each site.
    pub visits: Vec<Visit>,
    pub is_cut_short: bool,
    /// A site that went outside its array, or off its alignment.
    pub overrun: Option<usize>,
    pub misaligned: Option<usize>,
}

pub struct Trials<'p> {
    program: &'p Program,
    engine: Engine<'p>,
    steps_left: u64,
    warp_steps: u64,
}

impl Visit {
    pub fn is_reached(self) -> bool {
        self.lanes > 0
    }

    pub fn waste(self) -> f64 {
        f64::from(self.cost) / f64::from(self.ideal.max(1))
    }
}

impl Trial {
    pub fn reached(&self) -> usize {
        self.visits.iter().filter(|visit| visit.is_reached()).count()
    }

    pub fn lanes(&self) -> u64 {
        self.visits.iter().map(|visit| u64::from(visit.lanes)).sum()
    }

    /// Whether nothing goes wrong in it that does not in `other`.
    pub fn is_as_sound_as(&self, other: &Trial) -> bool {
        (!self.is_cut_short || other.is_cut_short) && self.stays_in_bounds_as(other)
    }

    pub fn stays_in_bounds_as(&self, other: &Trial) -> bool {
        (self.overrun.is_none() || other.overrun.is_some())
            && (self.misaligned.is_none() || other.misaligned.is_some())
    }

    /// How much more than in `other` the sites waste that both reach.
    pub fn added_waste(&self, other: &Trial) -> f64 {
        let pairs = self.visits.iter().zip(&other.visits);
        let both = pairs.filter(|(own, other)| own.is_reached() && other.is_reached());
        both.map(|(own, other)| own.waste() - other.waste()).sum()
    }
}

impl<'p> Trials<'p> {
    pub fn new(program: &'p Program, launch: &Launch) -> Self {
        let warp_steps = WARP_STEPS[0] + 2 * program.steps().count() as u64;
        Trials { program, engine: Engine::new(program, launch), steps_left: ALL_STEPS, warp_steps }
    }

    /// Lets later warps run longer. Returns whether that is a change.
    pub fn be_patient(&mut self) -> bool {
        let before = self.warp_steps;
        self.warp_steps = before.max(WARP_STEPS[1]);
        self.warp_steps > before
    }

    pub fn are_spent(&self) -> bool {
        self.steps_left == 0
    }

    pub fn run(&mut self, launch: Launch) -> Trial {
        let program = self.program;
        let (per_block, last) = (launch.warps_per_block(), launch.warps() - 1);
        let [x, y, z] = launch.grid.map(u64::from);
        let middle = ((z / 2 * y + y / 2) * x + x / 2) * per_block + per_block / 2;
        self.engine.relaunch(program, &launch);
        let given = launch.contents.0.iter().filter_map(|own| {
            let (_, start) = own.target.find(program, &launch)?;
            Some(start..start.checked_add(own.bytes()?)?)
        });
        let given = Vec::from_iter(given);
        let visits = vec![Visit::default(); program.sites.len()];
        let mut trial =
            Trial { launch, visits, is_cut_short: false, overrun: None, misaligned: None };
        // Some work falls to a block's first warp alone, or to its last.
        let mut warps = vec![0, per_block - 1, middle, last + 1 - per_block, last];
        warps.sort_unstable();
        warps.dedup();
        for warp in warps {
            let mut requests = vec![0; program.sites.len()];
            let outcome = self.engine.run(warp, self.warp_steps, |request| {
                if trial.overrun.is_none()
                    && (overruns(program, request) || leaves(&given, request))
                {
                    trial.overrun = Some(request.site);
                }
                let earlier = &mut requests[request.site];
                if *earlier < COSTED_REQUESTS {
                    note(&mut trial, program, request, *earlier == 0);
                    *earlier += 1;
                }
            });
            // Starting a warp takes a step for each register.
            self.steps_left =
                self.steps_left.saturating_sub(outcome.steps + program.registers as u64 + 200);
            trial.is_cut_short |= outcome.is_cut_short;
            if trial.is_cut_short {
                break;
            }
        }
        trial
    }
}

fn note(trial: &mut Trial, program: &Program, request: &Request<'_>, is_first: bool) {
    let (site, visit) = (&program.sites[request.site], &mut trial.visits[request.site]);
    let cost = cost::of(site, request);
    visit.lanes += if is_first { request.lanes.may.count_ones() } else { 0 };
    visit.cost = visit.cost.saturating_add(cost.low.max(cost.ideal));
    visit.ideal = visit.ideal.saturating_add(cost.ideal);
    let mut known = lanes_of(request.lanes.sure & !request.unknown & cost::addressing_lanes(site));
    let width = u64::from(site.width());
    let is_off = |lane: usize| !request.addresses[lane].is_multiple_of(width);
    if site.has_lanes() && width.is_power_of_two() && known.any(is_off) {
        trial.misaligned = Some(request.site);
    }
}

/// Whether a request goes outside a buffer whose size was given.
fn leaves(buffers: &[Range<u64>], request: &Request<'_>) -> bool {
    buffers.iter().any(|buffer| {
        let mut addresses =
            lanes_of(request.lanes.sure & !request.unknown).map(|lane| request.addresses[lane]);
        addresses
            .any(|at| address::region(at) == address::region(buffer.start) && !buffer.contains(&at))
    })
}

fn overruns(program: &Program, request: &Request<'_>) -> bool {
    if address::window(request.space) == 0 || request.unknown != 0 {
        return false;
    }
    let offsets = lanes_of(request.lanes.may).map(|lane| address::offset(request.addresses[lane]));
    // The compiler may have merged the accesses of two branches, each to an array of its own.
    if program.reach().homes(request.site).len() > 1 {
        return offsets.into_iter().any(|own| leaves_array(program, request.space, (own, own)));
    }
    let ends = offsets.fold((i64::MAX, 0), |(a, b), own| (a.min(own), b.max(own)));
    leaves_array(program, request.space, ends)
}

fn leaves_array(program: &Program, space: Space, (first, last): (i64, i64)) -> bool {
    let Some(Buffer::Variable(index)) = address::buffer(program, space, first as u64) else {
        return false;
    };
    let variable = &program.variables[index];
    let is_past = |size: u64| last >= (variable.offset + size) as i64;
    let is_tiled = |own: &Site| {
        matches!(own.shape, Shape::Streamed | Shape::Described { .. } | Shape::Boxed { .. })
    };
    let is_past_usual = || {
        is_past(USUAL_DYNAMIC_SHARED_BYTES)
            && (is_past(TILED_DYNAMIC_SHARED_BYTES) || !program.sites.iter().any(is_tiled))
    };
    first < 0 || variable.size.map_or_else(|| space == Space::Shared && is_past_usual(), is_past)
}
