//! Reads the machine IR that the back end prints.

use std::sync::LazyLock;

use regex::Regex;

use crate::llvm::tags::TAG;
use crate::model::{AddressSpace, Form, Motion};
use crate::target::Vendor;

pub struct Line {
    /// Without its debug location.
    pub text: String,
    /// The line of the tagged IR that it came from, or 0.
    pub tag: u32,
    pub form: Option<Form>,
}

struct Patterns {
    location: Regex,
    /// As in `(invariant load (<4 x s32>) from %ir.p, addrspace 1)`.
    operand: Regex,
    space: Regex,
    /// NVPTX drops the operand of a load through the read-only cache.
    read_only: Regex,
    /// An instruction that was merged from two keeps the operands of both.
    amd_width: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern: &str| Regex::new(pattern).expect("the pattern is valid");
    Patterns {
        location: compile(r",? debug-location ![0-9]+|, ![\w.]+ ![0-9]+"),
        operand: compile(
            r"\b(load store|load|store) [^,]*?\((?:<([0-9]+) x )?([a-z]+)([0-9]+)>?\)",
        ),
        space: compile(r"addrspace ([0-9]+)"),
        read_only: compile(concat!(
            r"= (?:LD_GLOBAL_NC|LDU_GLOBAL|INT_PTX_LD[GU]_G[A-Z]*)_",
            r"(?:v([0-9]))?[a-z]([0-9]+)(?: [0-9], ([0-9]+),)?"
        )),
        amd_width: compile(r"_DWORDX([0-9]+)|\bDS_(?:READ|WRITE)2(?:ST64)?_B([0-9]+)"),
    }
});

/// The function that a dump is of.
pub fn function(body: &str) -> Option<&str> {
    Some(body.lines().next()?.strip_prefix("# Machine code for function ")?.rsplit_once(':')?.0)
}

/// Only the blocks, since the rest changes with every analysis.
pub fn lines(body: &str, vendor: Vendor) -> impl Iterator<Item = Line> {
    let line = move |line: &str| {
        // Some passes print each instruction's slot before it.
        let line = line.split_once('\t').map_or(line, |(_, rest)| rest);
        let (code, location) = line.split_once(&format!("; {TAG}:")).unwrap_or((line, ""));
        let is_noise =
            ["successors:", "; predecessors:", "liveins:"].map(|own| code.trim().starts_with(own));
        let is_code = code.starts_with("bb.") || code.starts_with("  ");
        (is_code && !is_noise.contains(&true)).then(|| Line {
            text: PATTERNS
                .location
                .replace_all(code, "")
                .replace("killed ", "")
                .replace("renamable ", ""),
            tag: location.split(':').next().and_then(|own| own.trim().parse().ok()).unwrap_or(0),
            form: form(code, vendor),
        })
    };
    body.lines().skip_while(|own| !own.contains("bb.0")).filter_map(line)
}

fn form(code: &str, vendor: Vendor) -> Option<Form> {
    let Patterns { operand, space, read_only, amd_width, .. } = &*PATTERNS;
    let number = |found: Option<regex::Match<'_>>| found?.as_str().parse::<u32>().ok();
    let with = |motion: Motion, bits: u32, space: AddressSpace, is_read_only: bool| Form {
        motion,
        bytes: bits.div_ceil(8),
        spaces: [space; 2],
        alignment: 0,
        is_read_only: is_read_only && space <= AddressSpace::Global,
    };
    if let Some(found) = read_only.captures(code) {
        let bits = number(found.get(1)).unwrap_or(1) * number(found.get(3).or(found.get(2)))?;
        return Some(with(Motion::Load, bits, AddressSpace::Global, true));
    }
    let (instruction, operands) = code.split_once(" :: ")?;
    // A bundle repeats its members' operands, and a scalar register is spilled to a vector one.
    if instruction.contains("BUNDLE") || instruction.contains("SI_SPILL_S") {
        return None;
    }
    // What a call passes and returns is in no memory.
    if instruction.contains("&func_retval") || instruction.contains("&param") {
        return None;
    }
    let found = operand.captures(operands)?;
    let number_of_space = space.captures(operands).and_then(|own| number(own.get(1))).unwrap_or(0);
    let space = AddressSpace::numbered(number_of_space, vendor);
    let is_argument =
        ["kernarg", "implicitarg", "from got"].iter().any(|own| operands.contains(own))
            || (vendor == Vendor::Amd
                && space == AddressSpace::Constant
                && !operands.contains(" from "));
    let element = match (&found[3], number(found.get(4))?) {
        ("p", 3 | 5) if vendor == Vendor::Amd => 32,
        ("p", _) => 64,
        (_, bits) => bits,
    };
    let by_opcode = amd_width.captures(instruction).and_then(|own| {
        number(own.get(1)).map(|words| 32 * words).or(number(own.get(2)).map(|half| 2 * half))
    });
    let motion = match &found[1] {
        "load" => Motion::Load,
        "store" => Motion::Store,
        _ => Motion::Atomic,
    };
    let bits = by_opcode.unwrap_or(number(found.get(2)).unwrap_or(1) * element);
    // NVPTX takes the read-only path by another instruction, whatever the operand says.
    let is_read_only = vendor == Vendor::Amd && operands.contains("invariant");
    (!is_argument).then(|| with(motion, bits, space, is_read_only))
}
