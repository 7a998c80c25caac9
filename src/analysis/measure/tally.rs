//! The sum of one site's requests to one buffer.

use crate::analysis::cost;
use crate::lir::address::{self, Buffer};
use crate::lir::{Program, Shape, lanes_of};
use crate::model::{Direction, Space};
use crate::sim::Request;

/// Why a cost is a range. Each line is that of the instruction whose result is unknown.
#[derive(Clone, Copy, PartialEq)]
pub enum Uncertainty {
    Address(u32),
    /// The distances between the lanes are known, but not where they start.
    Base(u32),
    Caveat(&'static str),
}

#[derive(Clone)]
pub struct Tally {
    pub space: Space,
    pub buffer: Option<Buffer>,
    /// Another that some lanes reach, or the second half of a `ds_read2` or its kin.
    pub second_buffer: Option<Buffer>,
    pub requests: f64,
    /// Sums over all of those requests.
    pub high: f64,
    pub ideal: f64,
    pub ideal_low: f64,
    pub ideal_high: f64,
    /// The requests that certainly happen, and sums over them.
    pub sure_requests: f64,
    pub sure_low: f64,
    pub sure_high: f64,
    pub sure_excess: f64,
    pub sure_ideal: f64,
    /// For global memory: the 128-byte lines of those requests, which L1 serves one at a time, and
    /// the lowest and the highest address seen in them.
    pub sure_lines: f64,
    pub hull: [u64; 2],
    /// The least and the most that any of the other requests costs.
    pub unsure_range: Option<(u32, u32)>,
    pub uncertainty: Option<Uncertainty>,
    /// The lines that leave it open which lanes take part, and how often a loop around it runs.
    pub open_branch: Option<u32>,
    pub open_loop: Option<u32>,
    /// For atomics: the most lanes on one address, or 0 where that is not known.
    pub crowd: u32,
    /// The most excess of any request, and the first warp that has it.
    pub worst: (u32, u64),
    pub margin: Margin,
    /// The requests of the warp that is running, and their cost.
    pub(super) in_warp: [u64; 2],
}

/// How far a sample's sums may be off, either way. Nothing, where that is too little to show.
#[derive(Clone, Copy, Default)]
pub struct Margin {
    pub requests: f64,
    pub cost: f64,
}

#[inline]
fn find(tallies: &mut Vec<Tally>, space: Space, buffer: Option<Buffer>, warp: u64) -> &mut Tally {
    let at = tallies.iter().position(|tally| (tally.space, tally.buffer) == (space, buffer));
    let at = at.unwrap_or_else(|| {
        tallies.push(Tally {
            space,
            buffer,
            second_buffer: None,
            requests: 0.0,
            high: 0.0,
            ideal: 0.0,
            ideal_low: 0.0,
            ideal_high: 0.0,
            sure_requests: 0.0,
            sure_low: 0.0,
            sure_high: 0.0,
            sure_excess: 0.0,
            sure_ideal: 0.0,
            sure_lines: 0.0,
            hull: [u64::MAX, 0],
            unsure_range: None,
            uncertainty: None,
            open_branch: None,
            open_loop: None,
            crowd: 0,
            worst: (0, warp),
            margin: Margin::default(),
            in_warp: [0; 2],
        });
        tallies.len() - 1
    });
    &mut tallies[at]
}

/// What the first lane of a request points into.
#[inline]
pub fn buffer_of(program: &Program, request: &Request<'_>) -> Option<Buffer> {
    let site = &program.sites[request.site];
    // An unknown descriptor keeps nothing of where it points.
    let is_described = matches!(site.shape, Shape::Streamed | Shape::Described { .. });
    let is_hidden = site.why_hidden().is_some() || (is_described && request.unknown != 0);
    let first = request.addresses[lanes_of(request.lanes.may).next()?];
    address::buffer(program, request.space, first).filter(|_| !is_hidden)
}

/// Of a warp that stands for `weight` warps, and makes the request so many `times`.
#[inline]
pub fn record(
    tallies: &mut Vec<Tally>,
    program: &Program,
    request: &Request<'_>,
    (warp, weight): (u64, f64),
    times: u64,
) {
    let weight = weight * times as f64;
    let site = &program.sites[request.site];
    let cost = cost::of(site, request);
    let tally = find(tallies, request.space, buffer_of(program, request), warp);
    if let (Shape::Pair(gap), Some(lane)) = (site.shape, lanes_of(request.lanes.may).next()) {
        let second = request.addresses[lane].wrapping_add_signed(gap.into());
        tally.second_buffer = address::buffer(program, request.space, second);
    }
    if let (Shape::Streamed, Some(first)) = (site.shape, request.extent) {
        tally.second_buffer =
            address::buffer(program, request.space, first).filter(|_| tally.buffer.is_some());
    }
    if tally.in_warp[0] == 0
        && tally.buffer.is_some()
        && site.shape == Shape::Lanes
        && request.space == Space::Global
    {
        let of_lane =
            |lane: usize| address::buffer(program, request.space, request.addresses[lane]);
        let mut buffers = lanes_of(request.lanes.may).filter_map(of_lane);
        tally.second_buffer =
            buffers.find(|&own| Some(own) != tally.buffer).or(tally.second_buffer);
    }
    let excess = cost.low.saturating_sub(cost.ideal);
    let add = |sum: &mut f64, amount: u32| *sum += weight * f64::from(amount);

    // What only a late iteration of a loop reaches still counts once in each warp.
    if !request.is_extra || tally.in_warp[0] == 0 {
        tally.in_warp = [tally.in_warp[0] + times, tally.in_warp[1] + times * u64::from(cost.high)];
        tally.requests += weight;
        add(&mut tally.high, cost.high);
        add(&mut tally.ideal, cost.ideal);
        add(&mut tally.ideal_low, cost.ideal_low);
        add(&mut tally.ideal_high, cost.ideal_high);
        if (excess, tally.worst.1) > (tally.worst.0, warp) {
            tally.worst = (excess, warp);
        }
    }
    if request.lanes.sure != 0 && !request.is_extra {
        tally.sure_requests += weight;
        add(&mut tally.sure_low, cost.low);
        add(&mut tally.sure_high, cost.high);
        add(&mut tally.sure_excess, excess);
        add(&mut tally.sure_ideal, cost.ideal_low);
        if site.shape == Shape::Lanes && request.space == Space::Global && request.unknown == 0 {
            let (lanes, addresses) = (request.lanes.sure, request.addresses);
            let ends = [lanes.trailing_zeros(), lanes.ilog2()].map(|lane| addresses[lane as usize]);
            let (low, high) =
                (ends[0].min(ends[1]), ends[0].max(ends[1]).saturating_add(site.bytes.into()));
            tally.hull = [tally.hull[0].min(low), tally.hull[1].max(high)];
            add(&mut tally.sure_lines, cost::lines(site, request, cost.low));
        }
    } else {
        tally.widen(Some((cost.low, cost.high)));
    }
    if request.lanes.unsure() != 0 {
        tally.open_branch.get_or_insert(request.lanes.origin);
    }
    if tally.uncertainty.is_none() && (cost.low < cost.high || cost.caveat.is_some()) {
        tally.uncertainty = match request.unknown {
            _ if site.why_hidden().is_some() => cost.caveat.map(Uncertainty::Caveat),
            _ if matches!(
                site.shape,
                Shape::AsyncLines | Shape::Boxed { .. } | Shape::Described { .. }
            ) =>
            {
                cost.caveat.map(Uncertainty::Caveat)
            }
            _ if request.extent.is_none() => Some(Uncertainty::Address(request.origin)),
            unknown if unknown != request.uniform_base => {
                Some(Uncertainty::Address(request.origin))
            }
            _ if cost.caveat.is_some() => cost.caveat.map(Uncertainty::Caveat),
            0 => None,
            _ => Some(Uncertainty::Base(request.origin)),
        };
    }
    if site.direction == Direction::Atomic
        && site.shape == Shape::Lanes
        && request.unknown == request.uniform_base
    {
        tally.crowd = tally.crowd.max(cost::crowd(request));
    }
}

pub fn merge_into(tallies: &mut Vec<Tally>, other: Tally) {
    match tallies.iter_mut().find(|own| (own.space, own.buffer) == (other.space, other.buffer)) {
        Some(own) => own.add(&other),
        None => tallies.push(other),
    }
}

impl Tally {
    fn widen(&mut self, range: Option<(u32, u32)>) {
        let ranges = [self.unsure_range, range].into_iter().flatten();
        self.unsure_range = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }

    pub fn add(&mut self, other: &Tally) {
        self.requests += other.requests;
        self.high += other.high;
        self.ideal += other.ideal;
        self.ideal_low += other.ideal_low;
        self.ideal_high += other.ideal_high;
        self.sure_requests += other.sure_requests;
        self.sure_low += other.sure_low;
        self.sure_high += other.sure_high;
        self.sure_excess += other.sure_excess;
        self.sure_ideal += other.sure_ideal;
        self.sure_lines += other.sure_lines;
        self.hull = [self.hull[0].min(other.hull[0]), self.hull[1].max(other.hull[1])];
        self.margin.requests += other.margin.requests;
        self.margin.cost += other.margin.cost;
        self.widen(other.unsure_range);
        self.uncertainty = self.uncertainty.or(other.uncertainty);
        self.open_branch = self.open_branch.or(other.open_branch);
        self.open_loop = self.open_loop.or(other.open_loop);
        self.crowd = self.crowd.max(other.crowd);
        if other.worst.0 > self.worst.0 {
            self.worst = other.worst;
        }
    }

    /// The least and the most requests.
    pub fn request_range(&self) -> (u64, u64) {
        let margin = self.margin.requests;
        ((self.sure_requests - margin) as u64, (self.requests + margin).ceil() as u64)
    }

    /// The least and the most that all of them cost.
    pub fn cost_range(&self) -> (f64, f64) {
        let margin = self.margin.cost.ceil();
        ((self.sure_low - margin).max(0.0), self.high + margin)
    }

    /// The least and the most that the mean cost of a request can be, whichever requests happen.
    pub fn mean(&self) -> (f64, f64) {
        // What the margin on the requests doesn't explain of that on their cost is in the mean.
        let slack =
            (self.margin.cost - self.margin.requests * self.high / self.requests) / self.requests;
        let slack = if slack > 1e-6 { slack } else { 0.0 };
        let sure = (self.sure_requests > 0.0).then(|| {
            (
                (self.sure_low / self.sure_requests - slack).max(0.0),
                self.sure_high / self.sure_requests + slack,
            )
        });
        let unsure = self.unsure_range.map(|(low, high)| (f64::from(low), f64::from(high)));
        [sure, unsure]
            .into_iter()
            .flatten()
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 0.0))
    }
}
