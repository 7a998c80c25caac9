//! Facts that are read from the text of the IR, where a build has any.

use super::Evidence;
use crate::model::Access;

impl<'a> Evidence<'a> {
    /// The IR instructions that an access came from.
    pub(super) fn ir_of(&self, access: &Access) -> impl Iterator<Item = &'a str> {
        let origins =
            self.build.asm.line(access.asm_line).into_iter().flat_map(|line| &line.origins);
        origins.filter_map(|&number| Some(self.build.ir.as_ref()?.line(number)?.text.trim()))
    }

    /// The name of the local variable or by-value parameter that an access's pointer is an offset from.
    pub(super) fn ir_root(&self, access: &Access) -> Option<&'a str> {
        const LONGEST_CHAIN: usize = 32;
        let (ir, own) = (self.build.ir.as_ref()?, access.ir_line?);
        let function = self.kernel.ir_lines.iter().find(|lines| lines.contains(&own))?;
        let operand = |text: &'a str| {
            text.split("ptr ")
                .skip(1)
                .filter_map(|rest| {
                    rest.split([',', ')']).next()?.split(' ').find(|word| word.starts_with('%'))
                })
                .next()
        };
        let defined_from = |name: &&'a str| {
            let mut lines = function.clone().filter_map(|number| ir.line(number));
            let definition =
                lines.find_map(|line| line.text.trim().strip_prefix(*name)?.strip_prefix(" = "))?;
            operand(definition).filter(|_| definition.starts_with("getelementptr"))
        };
        let root = std::iter::successors(operand(&ir.line(own)?.text), defined_from)
            .take(LONGEST_CHAIN)
            .last()?;
        // A function's pointer parameter only stands for a variable of its caller.
        let is_declared = |line: &str| {
            line.trim().starts_with(&format!("{root} = alloca"))
                || (line.starts_with("define") && line.contains("byval"))
        };
        function
            .clone()
            .filter_map(|number| ir.line(number))
            .find(|line| is_declared(&line.text))?;
        root[1..].split('.').next().filter(|name| name.starts_with(|c: char| !c.is_ascii_digit()))
    }

    /// The lengths of a global array, outermost first.
    pub(super) fn ir_dimensions(&self, symbol: &str) -> Vec<u64> {
        // PTX has no dots in its names.
        let start = format!("@{} = ", symbol.replace("_$_", "."));
        let declaration = self
            .build
            .ir
            .iter()
            .flat_map(|ir| ir.lines())
            .find_map(|(_, line)| line.text.strip_prefix(&start));
        declaration
            .unwrap_or_default()
            .split('[')
            .skip(1)
            .map_while(|rest| rest.split_once(" x ")?.0.parse().ok())
            .collect()
    }
}

pub fn alignment(instruction: &str) -> Option<u32> {
    instruction.split_once("align ")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The bytes of a load of a scalar or a vector.
pub fn loaded_bytes(instruction: &str) -> Option<u32> {
    let ty = instruction.split_once("= load ")?.1.split(',').next()?;
    let (count, element) = ty.trim_matches(['<', '>']).split_once(" x ").unwrap_or(("1", ty));
    let bits: u32 = match element {
        "half" | "bfloat" => 16,
        "float" => 32,
        "double" | "ptr" => 64,
        _ => element.strip_prefix('i')?.parse().ok()?,
    };
    Some(count.parse::<u32>().ok()?.checked_mul(bits)?.div_ceil(8))
}
