//! Bytes to instructions, through rspirv's parser. Its loader refuses DPC++'s modules.

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader};

use rspirv::spirv::{MAGIC_NUMBER, Op};

const HEADER_WORDS: usize = 5;

struct Collector(Vec<Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}

/// rspirv panics on an instruction that runs past the end, and misreads `OpSpecConstantOp`. So each
/// of those becomes the instruction inside it.
fn prepared(words: &[u32]) -> Result<Vec<u32>, String> {
    let (mut at, mut plain) = (HEADER_WORDS, words[..HEADER_WORDS].to_vec());
    let is_computed = |word: u32| word & 0xffff == Op::SpecConstantOp as u32;
    while let Some(&first) = words.get(at) {
        let (count, byte) = (first >> 16, 4 * at);
        let own = words
            .get(at..at + count as usize)
            .ok_or(format!("the SPIR-V is cut short in the instruction at byte {byte}"))?;
        match *own {
            [_, ty, id, inner @ ..=0xffff, ref rest @ ..]
                if is_computed(first) && !is_computed(inner) =>
            {
                plain.extend([(count - 1) << 16 | inner, ty, id].iter().chain(rest));
            }
            [_, ..] if !is_computed(first) => plain.extend(own),
            _ => {
                return Err(format!("invalid SPIR-V: the instruction at byte {byte} is malformed"));
            }
        }
        at += own.len();
    }
    Ok(plain)
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Instruction>, String> {
    let (words, rest) = bytes.as_chunks::<4>();
    let orders: [fn([u8; 4]) -> u32; 2] = [u32::from_le_bytes, u32::from_be_bytes];
    let order = orders
        .into_iter()
        .find(|order| words.first().is_some_and(|&first| order(first) == MAGIC_NUMBER));
    let order =
        order.ok_or("it is not SPIR-V: it does not start with the magic number 0x07230203")?;
    if words.len() < HEADER_WORDS || !rest.is_empty() {
        return Err("the SPIR-V is cut short".to_owned());
    }
    let words = prepared(&Vec::from_iter(words.iter().copied().map(order)))?;
    let mut collector = Collector(Vec::new());
    parse_words(&words, &mut collector).map_err(|cause| format!("invalid SPIR-V: {cause}"))?;
    Ok(collector.0)
}
