//! What a register holds in each of `N` lanes.
//!
//! A lane is *known*; or a known offset from a *uniform base*, which is one unknown number that the
//! lanes share; or plain *unknown*. An unknown lane still keeps the known part of a sum, so a
//! pointer plus a loaded index remembers its buffer.

use crate::lir::{address, lanes_of, mask_where};
use crate::model::{Mask, Space};

pub type Lanes<const N: usize> = [u64; N];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Origin {
    pub line: u32,
    pub is_from_global: bool,
}

/// Aligned, so that no vector of lanes straddles two cache lines.
#[derive(Clone)]
#[repr(C, align(32))]
pub struct Value<const N: usize> {
    pub lanes: Lanes<N>,
    /// A promise that all of `lanes` are equal.
    pub is_splat: bool,
    pub unknown: Mask,
    /// The unknown lanes that are offsets from the uniform base.
    pub uniform_base: Mask,
    /// Names the uniform base, which has this many trailing zeros.
    pub symbol: u64,
    pub zeros: u32,
    pub origin: Origin,
}

/// Hands out names for uniform bases.
#[derive(Default)]
pub struct Symbols {
    last: u64,
    /// Whether a number may be the upper half of a pointer, as in AMDGCN.
    pub has_halves: bool,
}

impl Symbols {
    pub fn fresh(&mut self) -> u64 {
        self.last += 1;
        self.last
    }
}

impl<const N: usize> Value<N> {
    pub fn known(lanes: Lanes<N>) -> Value<N> {
        Value {
            lanes,
            is_splat: false,
            unknown: 0,
            uniform_base: 0,
            symbol: 0,
            zeros: 0,
            origin: Origin::default(),
        }
    }

    pub fn splat(number: u64) -> Value<N> {
        Value { is_splat: true, ..Value::known([number; N]) }
    }

    pub fn varying(origin: Origin) -> Value<N> {
        Value { unknown: Mask::MAX, origin, ..Value::splat(0) }
    }

    pub fn unknown(origin: Origin, is_uniform: bool, symbols: &mut Symbols) -> Value<N> {
        let uniform_base = if is_uniform { Mask::MAX } else { 0 };
        Value { uniform_base, symbol: symbols.fresh(), ..Value::varying(origin) }
    }

    /// Makes the value known, and returns its lanes to be filled in.
    #[inline]
    pub fn overwrite(&mut self, is_splat: bool) -> &mut Lanes<N> {
        (self.is_splat, self.unknown, self.uniform_base) = (is_splat, 0, 0);
        &mut self.lanes
    }

    pub fn is_known(&self, lanes: Mask) -> bool {
        self.unknown & lanes == 0
    }

    pub fn has_uniform_base(&self, lanes: Mask) -> bool {
        lanes & !self.uniform_base == 0
    }

    /// Whether the distances between these lanes are known.
    pub fn has_shape(&self, lanes: Mask) -> bool {
        self.is_known(lanes) || self.has_uniform_base(lanes)
    }

    /// The known part of the first of `lanes`.
    pub fn first(&self, lanes: Mask) -> u64 {
        self.lanes[lanes.trailing_zeros() as usize % N]
    }

    /// Whether these lanes hold one number, known or not.
    pub fn is_same(&self, lanes: Mask) -> bool {
        let first = self.first(lanes);
        self.has_shape(lanes)
            && (self.is_splat || lanes_of(lanes).all(|lane| self.lanes[lane] == first))
    }

    /// The lanes in which a predicate is known to be true.
    #[inline]
    pub fn truth(&self) -> Mask {
        let set = match self.is_splat {
            true => Mask::from(self.lanes[0] & 1 != 0).wrapping_neg(),
            false => mask_where::<N>(|lane| self.lanes[lane] & 1 != 0),
        };
        set & !self.unknown
    }

    /// Takes these lanes from `other`. Lanes left that shared another number become plain unknown.
    pub fn blend(&mut self, other: &Value<N>, lanes: Mask) {
        for lane in lanes_of(lanes) {
            self.lanes[lane] = other.lanes[lane];
        }
        self.is_splat =
            self.is_splat && other.is_splat && self.lanes.iter().all(|&x| x == other.lanes[0]);
        self.unknown = self.unknown & !lanes | other.unknown & lanes;
        self.uniform_base &= !lanes;
        if other.uniform_base & lanes != 0 {
            let kept = if self.symbol == other.symbol { self.uniform_base } else { 0 };
            (self.uniform_base, self.symbol, self.zeros) =
                (kept | other.uniform_base & lanes, other.symbol, other.zeros);
        }
        if !other.is_known(lanes) {
            self.origin = other.origin;
        }
    }

    /// Makes these lanes stand for either value. `together` says that all of them make the same
    /// choice, which depends on `line`. Returns whether less is known than before.
    pub fn join(
        &mut self,
        other: &Value<N>,
        lanes: Mask,
        together: bool,
        line: u32,
        symbols: &mut Symbols,
    ) -> bool {
        let same_symbol =
            if self.symbol == other.symbol { self.uniform_base & other.uniform_base } else { 0 };
        let same_kind = !(self.unknown | other.unknown) | same_symbol;
        let differing =
            lanes & !(same_kind & mask_where::<N>(|lane| self.lanes[lane] == other.lanes[lane]));
        if differing == 0 {
            return false;
        }
        let mut joined = self.clone();
        joined.origin = match [&*self, other].into_iter().find(|value| !value.is_known(lanes)) {
            Some(unknown) => unknown.origin,
            None => Origin { line, is_from_global: false },
        };

        let distance = other.first(lanes).wrapping_sub(self.first(lanes));
        let is_shifted =
            lanes_of(lanes).all(|l| other.lanes[l].wrapping_sub(self.lanes[l]) == distance);
        let keeps_base = together && is_shifted && self.has_shape(lanes) && other.has_shape(lanes);
        let changed = if keeps_base { lanes } else { differing };
        let is_half = symbols.has_halves
            && self.is_same(lanes)
            && other.is_same(lanes)
            && are_halves_in_two_spaces(self.first(lanes), other.first(lanes));
        for lane in lanes_of(changed) {
            joined.lanes[lane] = match is_half {
                true => address::SOME_SPACE >> 32,
                false => either_region(self.lanes[lane], other.lanes[lane]),
            };
        }
        (joined.is_splat, joined.unknown, joined.uniform_base) = (false, changed, 0);
        let mut is_weaker = changed & (!self.unknown | self.uniform_base) != 0;
        if keeps_base {
            let zeros = |value: &Value<N>| if value.is_known(lanes) { 63 } else { value.zeros };
            joined.zeros = zeros(self).min(zeros(other)).min(distance.trailing_zeros());
            if is_half {
                joined.zeros = joined.zeros.min(8);
            }
            (joined.uniform_base, joined.symbol) = (lanes, symbols.fresh());
            is_weaker = self.is_known(lanes) || joined.zeros < self.zeros;
        }
        self.blend(&joined, changed);
        is_weaker
    }
}

/// `a`, moved to a region that doesn't claim more than `a` and `b` agree on.
fn either_region(a: u64, b: u64) -> u64 {
    let start = match (address::space(a), address::space(b)) {
        _ if address::region(a) == address::region(b) => return a,
        _ if [a, b].map(address::region).contains(&address::region(address::SOME_SPACE)) => {
            address::SOME_SPACE
        }
        (_, Space::Unknown) => return a,
        (Space::Unknown, _) => b.wrapping_sub(address::offset(b) as u64),
        (Space::Global, Space::Global) => address::SOME_GLOBAL,
        _ => address::SOME_SPACE,
    };
    start.wrapping_add(address::offset(a) as u64)
}

/// Plain numbers may pass too, and then only lose what was known of their alignment past 256.
fn are_halves_in_two_spaces(a: u64, b: u64) -> bool {
    let spaces = [a, b].map(|half| address::space(half << 32));
    (a | b) & !0x00ff_ff00 == 0 && spaces[0] != spaces[1] && !spaces.contains(&Space::Unknown)
}
