//! One request of one warp, which is too much to keep for all and so is asked for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{BuildId, OperandId, Range, Space};
use crate::model::Mask;
use crate::target::Isa;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub build: BuildId,
    pub kernel: usize,
    /// The code that `operand` is of.
    pub isa: Isa,
    pub operand: OperandId,
    pub space: Space,
    pub warp: u64,
    /// Which of the warp's requests there, from 0. Without one, that with the most excess.
    pub iteration: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Detail {
    pub block: [u64; 3],
    pub warp_in_block: u64,
    pub iteration: u64,
    pub iterations: u64,
    pub buffer: Option<String>,
    pub lanes: Mask,
    /// In bytes, where the lanes are evenly spaced.
    pub stride: Option<i64>,
    pub cost: Range,
    pub ideal: Range,
    /// The map is drawn as if an unknown base were aligned.
    pub is_base_unknown: bool,
    pub map: Map,
    pub array: Option<ArrayMap>,
    /// The lines of the counted code that its address is computed by.
    pub feeds: BTreeSet<u32>,
}

#[derive(Serialize, Deserialize)]
pub enum Map {
    /// With the bytes that are fetched together.
    Sectors(Vec<CacheLine>, u64),
    Banks(Vec<BankGroup>),
    /// There are no addresses to draw.
    None,
}

/// 128 aligned bytes, which are four sectors.
#[derive(Serialize, Deserialize)]
pub struct CacheLine {
    /// From the start of the buffer.
    pub offset: i64,
    /// For each sector, a bit for each byte that a lane uses.
    pub used: [u32; 4],
    pub lanes: Mask,
}

/// Lanes that are served together. They take as many wavefronts as their fullest bank has words.
#[derive(Serialize, Deserialize)]
pub struct BankGroup {
    pub lanes: Mask,
    /// For each bank, the lanes on each of its distinct words.
    pub banks: Vec<Vec<Mask>>,
}

/// A request in the rows and columns of the array that it is in.
#[derive(Serialize, Deserialize)]
pub struct ArrayMap {
    pub shape: ArrayShape,
    /// The elements that a lane moves.
    pub run: u32,
    /// Each lane, with the first of those, counted from the array's start.
    pub elements: Vec<(u8, i64)>,
}

#[derive(Serialize, Deserialize)]
pub enum ArrayShape {
    /// With its lengths, outermost first.
    Declared(Vec<u64>),
    /// The elements in a row, and the argument that has that value, if one does.
    Guessed(u64, Option<String>),
    /// Nothing shows that it has rows.
    Flat,
}

impl BankGroup {
    pub fn depth(&self) -> usize {
        self.banks.iter().map(Vec::len).max().unwrap_or(0)
    }
}

impl ArrayShape {
    pub fn row_length(&self) -> Option<u64> {
        match self {
            ArrayShape::Declared(lengths) => lengths.last().copied(),
            ArrayShape::Guessed(length, _) => Some(*length),
            ArrayShape::Flat => None,
        }
    }
}
