//! What a request costs on NVIDIA chips from sm_70 on, as Nsight Compute's Source page counts it.
//!
//! `docs/accuracy.md` gives each rule with its evidence.

pub mod banks;
mod bounds;
pub mod sectors;
mod shapes;

use serde::{Deserialize, Serialize};

use crate::isa::{Direction, Mask, Shape, Site, Space, lanes_of};
use crate::warp::{Lanes, Request};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Unit {
    Sectors,
    Wavefronts,
    Passes,
}

impl Unit {
    pub fn of(space: Space) -> Unit {
        match space {
            Space::Shared => Unit::Wavefronts,
            Space::Const => Unit::Passes,
            Space::Global | Space::Local | Space::Unknown => Unit::Sectors,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    pub low: u32,
    pub high: u32,
    /// Goes with `high`.
    pub ideal: u32,
    /// Why `low` and `high` differ, where the addresses are not the reason.
    pub caveat: Option<&'static str>,
}

impl Cost {
    fn between(low: u32, high: u32, ideal: u32) -> Cost {
        Cost { low, high: high.max(low), ideal: ideal.min(high.max(low)), caveat: None }
    }

    fn at_least(self, high: u32, caveat: &'static str) -> Cost {
        if high > self.high { Cost { high, caveat: Some(caveat), ..self } } else { self }
    }
}

/// How the lanes' addresses of one instruction are counted.
#[derive(Clone, Copy)]
pub struct Rule {
    pub space: Space,
    pub bytes: u32,
    /// Whether this is a load from shared memory that can pair its lanes.
    pub may_pair: bool,
}

impl Rule {
    pub fn new(site: &Site, space: Space) -> Rule {
        let may_pair = site.direction == Direction::Load && site.shape == Shape::Lanes;
        Rule { space, bytes: site.bytes, may_pair }
    }

    /// The cost of known addresses, and the ideal for as many lanes.
    #[inline]
    pub fn count(self, addresses: &Lanes, lanes: Mask) -> (u32, u32) {
        let dense = dense(lanes, self.bytes);
        match self.space {
            Space::Shared => banks::wavefronts(addresses, lanes, self.bytes, self.may_pair),
            Space::Const => {
                (sectors::distinct(lanes_of(lanes).map(|lane| addresses[lane]).collect()), 1)
            }
            Space::Local => {
                (sectors::distinct(sectors::local(addresses, lanes, self.bytes).collect()), dense)
            }
            Space::Global | Space::Unknown => (sectors::count(addresses, lanes, self.bytes), dense),
        }
    }
}

/// The sectors of as many lanes side by side.
fn dense(lanes: Mask, bytes: u32) -> u32 {
    (lanes.count_ones() * bytes).div_ceil(sectors::SECTOR as u32)
}

/// The lanes whose addresses an instruction uses.
pub fn addressing_lanes(site: &Site) -> Mask {
    match site.shape {
        Shape::Matrices(count) => Mask::MAX >> (32 - 8 * count),
        _ => Mask::MAX,
    }
}

#[inline]
pub fn of(site: &Site, request: &Request<'_>) -> Cost {
    // The usual request, by the shortest way.
    let is_plain = site.shape == Shape::Lanes && request.unknown | request.lanes.unsure() == 0;
    if is_plain && request.space == Space::Global {
        let cost = match request.is_flat {
            true => sectors::spanned(request.addresses[0], site.bytes.into()).count() as u32,
            false => sectors::count(request.addresses, request.lanes.may, site.bytes),
        };
        return Cost::between(cost, cost, dense(request.lanes.may, site.bytes));
    }
    of_any(site, request)
}

fn of_any(site: &Site, request: &Request<'_>) -> Cost {
    let used = addressing_lanes(site);
    let request =
        &Request { lanes: request.lanes.only(used), unknown: request.unknown & used, ..*request };
    let by_lanes = || bounds::of(Rule::new(site, request.space), request);
    match site.shape {
        Shape::Lanes if (site.direction, request.space) == (Direction::Atomic, Space::Shared) => {
            let serial =
                banks::deepest_without_broadcast(request.addresses, request.lanes.may, site.bytes);
            let serial = if request.unknown == request.common { serial } else { 0 };
            by_lanes().at_least(serial, "lanes on one shared word may take a wavefront each")
        }
        Shape::Lanes | Shape::Matrices(_) => by_lanes(),
        Shape::AsyncLanes => {
            let caveat =
                "cp.async writes as its data arrives, so the banks give only a lower bound";
            by_lanes().at_least(request.lanes.may.count_ones(), caveat)
        }
        Shape::Tile { rows, row_elements, element_bits, as_matrices } => {
            shapes::tile(request, rows, row_elements, element_bits, as_matrices)
        }
        Shape::Bulk => shapes::bulk(request),
        Shape::Hidden { most, why } => Cost { low: 0, high: most, ideal: most, caveat: Some(why) },
    }
}

/// The most lanes that are known to be on one address.
pub fn crowd(request: &Request<'_>) -> u32 {
    let groups = [request.lanes.may & !request.unknown, request.common];
    let on_one_address = |group: Mask| {
        let mut addresses: Vec<u64> = lanes_of(group).map(|lane| request.addresses[lane]).collect();
        addresses.sort_unstable();
        addresses.chunk_by(u64::eq).map(<[u64]>::len).max().unwrap_or(0) as u32
    };
    groups.map(on_one_address).into_iter().fold(1, u32::max)
}
