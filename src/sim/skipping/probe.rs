//! Follows some iterations of a loop with a slope beside every register, to prove that the next
//! ones do the same at other addresses.

use super::Repeats;
use crate::lir::slope::{Horizon, Moving};
use crate::lir::{Address, Op, Reg, Shape, Step, Ty, address, lanes_of};
use crate::model::{Mask, Space};
use crate::sim::engine::Engine;
use crate::sim::host::Observer;
use crate::sim::value::Lanes;
use crate::sim::{Presence, Request};

const MOST_REQUESTS: usize = 4096;

/// A request that owns its addresses.
struct Recorded<const N: usize> {
    request: Request<'static>,
    addresses: Lanes<N>,
    extents: Option<Lanes<N>>,
    /// Of the addresses, and of the extents.
    slopes: [u64; 2],
}

pub struct Probe<const N: usize> {
    slopes: Vec<Lanes<N>>,
    /// For each register, whether any of its slopes may be other than 0.
    is_moving: Vec<bool>,
    requests: Vec<Recorded<N>>,
    pub horizon: Horizon,
}

/// Each method that returns an `Option` gives `None` where the proof fails.
impl<const N: usize> Probe<N> {
    pub fn new() -> Self {
        let horizon = Horizon(0);
        Probe { slopes: Vec::new(), is_moving: Vec::new(), requests: Vec::new(), horizon }
    }

    pub fn start(&mut self, registers: usize) {
        self.slopes.resize(registers, [0; N]);
        self.is_moving.resize(registers, false);
        self.requests.clear();
        self.horizon = Horizon(u64::MAX);
    }

    pub fn slopes(&self, register: Reg) -> &Lanes<N> {
        &self.slopes[register as usize]
    }

    pub fn set(&mut self, register: Reg, lanes: Mask, slope: impl Fn(usize) -> u64) {
        let own = &mut self.slopes[register as usize];
        lanes_of(lanes).for_each(|lane| own[lane] = slope(lane));
        self.is_moving[register as usize] = own.iter().fold(0, |all, own| all | own) != 0;
    }

    /// The slope that all these lanes have.
    fn common(&self, register: Reg, lanes: Mask) -> Option<u64> {
        let own = self.slopes(register);
        let first = own[lanes.trailing_zeros() as usize % N];
        let is_common = || lanes_of(lanes).all(|lane| own[lane] == first);
        (!self.is_moving[register as usize] || is_common()).then_some(first)
    }

    fn is_still(&self, register: Reg, lanes: Mask) -> bool {
        self.common(register, lanes) == Some(0)
    }

    /// A guard or a branch must go the same way in every iteration.
    pub fn condition(&self, register: Reg, lanes: Mask, engine: &Engine<'_, N>) -> Option<()> {
        (engine.register(register).is_known(lanes) && self.is_still(register, lanes)).then_some(())
    }

    /// Before the engine executes `step`.
    pub fn follow(
        &mut self,
        step: &Step,
        in_block: Presence,
        engine: &Engine<'_, N>,
    ) -> Option<()> {
        step.guard.map_or(Some(()), |guard| self.condition(guard, in_block.may, engine))?;
        let presence = engine.taking(step, in_block).0;
        let lanes = presence.may;
        match step.op {
            _ if lanes == 0 => return Some(()),
            Op::Compute { func, ty, to, from }
                if !from.iter().all(|&own| self.is_still(own, lanes)) =>
            {
                let values = from.map(|own| engine.register(own));
                values.iter().all(|own| own.is_known(lanes)).then_some(())?;
                let is_uniform = values.iter().all(|own| own.is_splat)
                    && from.iter().all(|&own| self.common(own, lanes).is_some());
                let first = lanes.trailing_zeros() as usize;
                let mut slopes = [0; N];
                for lane in lanes_of(if is_uniform { 1 << first } else { lanes }) {
                    let operands = std::array::from_fn(|nth| Moving {
                        bits: values[nth].lanes[lane],
                        slope: self.slopes[from[nth] as usize][lane],
                    });
                    slopes[lane] = self.horizon.slope(func, ty, operands)?;
                }
                self.set(to, lanes, |lane| slopes[if is_uniform { first } else { lane }]);
                return (self.horizon.0 > 0).then_some(());
            }
            Op::CrossLane { value, among, .. } => {
                // A lane may read one that takes no part.
                (!self.is_moving[value as usize] && self.is_still(among, lanes)).then_some(())?
            }
            Op::Access { site, at, extent } => {
                return self.record(site, at, extent, presence, engine);
            }
            Op::Read { at, .. } => {
                let is_opaque = matches!(at.space, Some(Space::Global | Space::Shared))
                    && engine.memory.is_empty()
                    && engine.program.parameter_offsets.is_empty();
                (!at.may_be_local() && (is_opaque || self.is_still(at.base, lanes))).then_some(())?
            }
            Op::Write { at, .. } if at.may_be_local() => return None,
            Op::ForgetLocals => return None,
            _ => {}
        }
        if let Some(to) = step.written().filter(|&to| self.is_moving[to as usize]) {
            self.set(to, lanes, |_| 0);
        }
        Some(())
    }

    fn record(
        &mut self,
        site: usize,
        at: Address,
        extent: Reg,
        lanes: Presence,
        engine: &Engine<'_, N>,
    ) -> Option<()> {
        let mut slopes = [self.common(at.base, lanes.may)?, self.common(extent, lanes.may)?];
        let own = &engine.program.sites[site];
        // The others have a descriptor for an address.
        let may_move = !own.may_be_remote
            && (own.has_lanes() || matches!(own.shape, Shape::Tile { .. } | Shape::Bulk { .. }));
        let is_allowed =
            (slopes[0] == 0 || may_move) && (slopes[1] == 0 || own.shape == Shape::AsyncLines);
        (is_allowed && self.requests.len() < MOST_REQUESTS).then_some(())?;
        if slopes[0] != 0 && at.space.is_some_and(|space| address::window(space) != 0) {
            let (base, slope) = (engine.register(at.base), slopes[0]);
            for lane in lanes_of(lanes.may) {
                let bits = base.lanes[lane].wrapping_add_signed(at.offset);
                slopes[0] = self.horizon.extended(Moving { bits, slope }, Ty::S32);
            }
        }
        let keep = |request: &Request<'_>| {
            let owned = |lanes: &[u64]| std::array::from_fn(|lane| lanes[lane]);
            self.requests.push(Recorded {
                request: Request { addresses: &[], extents: None, ..*request },
                addresses: owned(request.addresses),
                extents: request.extents.map(owned),
                slopes,
            })
        };
        engine.access(site, at, extent, lanes, &mut Observer(keep));
        Some(())
    }

    /// Lowers the horizon until no request leaves its buffer before it.
    pub fn stay_in_buffers(&mut self, engine: &Engine<'_, N>) {
        for Recorded { request, addresses, slopes: [slope, _], .. } in &self.requests {
            let stays = |times: u64| {
                let Some(by) = (*slope as i64).checked_mul(times as i64) else { return false };
                let buffer = |at: u64| address::buffer(engine.program, request.space, at);
                let first = addresses[request.lanes.may.trailing_zeros() as usize];
                let last = first.wrapping_add_signed(by);
                let is_in_region = |lane: usize| {
                    address::region(addresses[lane].wrapping_add_signed(by))
                        == address::region(addresses[lane])
                };
                buffer(first) == buffer(last)
                    && (request.space != Space::Shared || (first ^ last) & address::RANKS == 0)
                    && lanes_of(request.lanes.may).all(is_in_region)
            };
            while *slope != 0 && !stays(self.horizon.0) {
                self.horizon.0 /= 2;
            }
        }
    }

    /// Shows `repeated` each request, as it is made in every iteration up to the horizon. Returns
    /// how many it has shown.
    pub fn tell(&self, repeated: &mut dyn FnMut(&Request<'_>, Repeats)) -> u64 {
        for Recorded { request, addresses, extents, slopes } in &self.requests {
            let extents = extents.as_ref().map(|own| &own[..]);
            let repeats = Repeats { times: self.horizon.0, slopes: *slopes };
            repeated(&Request { addresses, extents, ..*request }, repeats);
        }
        self.requests.len() as u64
    }
}
