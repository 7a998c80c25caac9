//! Places a request in its array's rows and columns.
//!
//! Only a shared array declares those. A pointer's rows are guessed from how far apart the accesses
//! to it are, and from the arguments that its addresses are computed with.

use std::collections::{BTreeSet, HashMap};

use super::rows::Names;
use crate::analysis::launch::{pointee, shown_name};
use crate::analysis::measure::buffer_of;
use crate::lir::address::{self, Buffer};
use crate::lir::{Kind, Op, Program, Site, lanes_of};
use crate::model::{ArrayMap, ArrayShape, IrFacts, Mask, Space};
use crate::sim::{Engine, Launch, Request};

const MOST_STEPS: u64 = 50_000;
const MOST_DISTANCES: usize = 256;

/// The lanes of a request, each with its distance in bytes from the start of their buffer.
pub struct Placed {
    site: usize,
    buffer: Buffer,
    offsets: Vec<(u8, i64)>,
}

/// Where nothing declares one, a vector is taken to be of words.
fn plain_element(site: &Site) -> u64 {
    let is_vector = site.attributes.is_vector || site.width() > 8;
    site.fusable.unwrap_or(if is_vector { site.width().min(4) } else { site.width() }).max(1).into()
}

impl Placed {
    pub fn of(program: &Program, request: &Request<'_>, lanes: Mask) -> Option<Placed> {
        let buffer = buffer_of(program, request).filter(|_| request.unknown & lanes == 0)?;
        let start = match buffer {
            _ if request.space == Space::Local => return None,
            Buffer::Variable(index) => program.variables[index].offset as i64,
            _ => 0,
        };
        let parts = program.sites[request.site].parts(request.addresses);
        let offset = |lane: usize, at: u64| {
            let is_inside = address::buffer(program, request.space, at) == Some(buffer);
            is_inside.then(|| (lane as u8, address::offset(at) - start))
        };
        let offsets = lanes_of(lanes)
            .flat_map(|lane| parts.iter().filter_map(move |own| offset(lane, own[lane])));
        Some(Placed { site: request.site, buffer, offsets: offsets.collect() })
            .filter(|own| !own.offsets.is_empty())
    }

    pub fn in_array(
        &self,
        names: &Names<'_>,
        facts: &IrFacts,
        launch: &Launch,
        warp: u64,
    ) -> ArrayMap {
        let (program, site) = (names.program, &names.program.sites[self.site]);
        let (lengths, declared) = match self.buffer {
            Buffer::Variable(index) => {
                let variable = &program.variables[index];
                let lengths = facts.dimensions.get(&variable.symbol);
                let count = lengths.filter(|own| !own.is_empty()).map(|own| own.iter().product());
                (lengths, variable.size.zip(count).and_then(|(size, own)| size.checked_div(own)))
            }
            Buffer::Argument(index) if program.arguments[index].offset.is_none() => {
                let declaration = names.kernel.types.get(program.arguments[index].parameter);
                (None, declaration.and_then(|own| pointee(own)).map(|own| own.bytes as u64))
            }
            _ => (None, None),
        };
        let declared = declared.filter(|&bytes| bytes > 0);
        let element = declared.unwrap_or_else(|| plain_element(site));
        let shape = match lengths.filter(|own| own.len() > 1 && declared.is_some()) {
            Some(lengths) => ArrayShape::Declared(lengths.clone()),
            None => self.guess(names, launch, warp, element),
        };
        let in_elements = |&(lane, at): &(u8, i64)| (lane, at.div_euclid(element as i64));
        let elements = Vec::from_iter(self.offsets.iter().map(in_elements));
        let run = u64::from(site.width()).div_ceil(element).clamp(1, 64) as u32;
        ArrayMap { shape, run, elements }
    }

    fn guess(&self, names: &Names<'_>, launch: &Launch, warp: u64, element: u64) -> ArrayShape {
        let (program, width) = (names.program, names.program.sites[self.site].width().into());
        let pairs = self.offsets.iter().zip(self.offsets.iter().skip(1));
        let of_lanes = pairs.map(|(a, b)| a.1.abs_diff(b.1)).filter(|&own| own > width);
        let of_lanes = BTreeSet::from_iter(of_lanes);
        let others = self.distances(program, launch, warp);
        let all = &of_lanes | &others;
        let lengths = self.arguments(program, launch).filter_map(|(index, length)| {
            let row = length.checked_mul(element)?;
            all.iter().any(|own| own % row == 0).then_some((all.contains(&row), length, index))
        });
        if let Some((_, length, index)) = lengths.max() {
            let name = shown_name(&program.arguments[index], names.kernel);
            let is_named = !name.starts_with(|c: char| c.is_ascii_digit());
            return ArrayShape::Guessed(length, is_named.then_some(name));
        }
        // Where runs of lanes are a row apart, the jump is from the end of one to the next's start.
        let (first, span) = (self.offsets[0].1, width * self.offsets.len() as u64);
        let jump =
            self.offsets.windows(2).find(|own| of_lanes.contains(&own[0].1.abs_diff(own[1].1)));
        let row = jump.map(|own| own[1].1.abs_diff(first));
        let row = row.or(others.into_iter().find(|&own| own > span));
        match row.filter(|own| own % element == 0 && own / element > 1) {
            Some(row) => ArrayShape::Guessed(row / element, None),
            None => ArrayShape::Flat,
        }
    }

    /// The integers that the address is computed with, by their indices.
    fn arguments(&self, program: &Program, launch: &Launch) -> impl Iterator<Item = (usize, u64)> {
        let base = program.steps().find_map(|step| match step.op {
            Op::Access { site, at, .. } if site == self.site => Some(at.base),
            _ => None,
        });
        let origins = base.map(|own| program.origins(own, |_| true)).unwrap_or_default();
        origins.into_iter().filter_map(|step| {
            let Op::Argument { index, .. } = step.op else { return None };
            let own = &program.arguments[index];
            let value = u64::try_from(own.ty.integer(launch.arguments[index])).ok()?;
            (!own.is_pointer && own.ty.kind != Kind::Float && value > 1).then_some((index, value))
        })
    }

    /// From one request of the buffer to the next, and from this warp's to those of the warps that
    /// may be a row further down.
    fn distances(&self, program: &Program, launch: &Launch, warp: u64) -> BTreeSet<u64> {
        let in_block = launch.warps_per_block();
        let next_row = u64::from(launch.block[0].div_ceil(launch.lanes));
        let below = [
            (warp % in_block + next_row < in_block).then_some(next_row),
            (warp % in_block + 1 < in_block).then_some(1),
            in_block.checked_mul(launch.grid[0].into()),
        ];
        let others = below.into_iter().flatten().filter_map(|by| warp.checked_add(by));
        let (mut distances, mut firsts) = (BTreeSet::new(), HashMap::new());
        let mut engine = Engine::new(program, launch);
        for warp in [warp].into_iter().chain(others.filter(|&own| own < launch.warps())) {
            let (mut last, mut seen) = (None, BTreeSet::new());
            let note = |request: &Request<'_>| {
                if request.unknown != 0
                    || distances.len() > MOST_DISTANCES
                    || buffer_of(program, request) != Some(self.buffer)
                {
                    return;
                }
                let at = request.addresses[request.lanes.may.trailing_zeros() as usize];
                distances.extend(last.replace(at).map(|last| at.abs_diff(last)));
                if seen.insert(request.site) {
                    distances.insert(at.abs_diff(*firsts.entry(request.site).or_insert(at)));
                }
            };
            engine.run_skipping(warp, MOST_STEPS, note, |_, _| {});
        }
        distances.remove(&0);
        distances
    }
}
