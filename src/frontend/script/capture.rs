//! The kernels that a script launched, as one module with their names, their IR and their launches.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Deserialize;

use super::{Place, lines, merge};
use crate::base::diagnostic::{Failure, Span};
use crate::base::source_line::UserLines;
use crate::frontend::{Product, Translated};
use crate::model::{Assignment, Dialect, LaunchFlags, Layer, Line, Listing, Provenance, Shape};
use crate::target::{Isa, Vendor};

#[derive(Deserialize)]
pub struct Record {
    pub kernel: Code,
    pub launch: Launch,
    /// Of its different launches.
    pub count: usize,
}

#[derive(Deserialize)]
pub struct Code {
    pub name: String,
    pub symbol: String,
    pub dialect: Dialect,
    /// The names and values of its constants, its options and its parameters' types.
    pub settings: Vec<(String, String)>,
    pub place: Option<Place>,
    pub asm: String,
    pub llvm_ir: Option<String>,
    pub gpu_ir: Option<String>,
}

#[derive(Deserialize)]
pub struct Launch {
    pub grid: Option<[u64; 3]>,
    pub block: [u64; 3],
    pub shared: u32,
    pub parameters: Vec<Parameter>,
    pub place: Option<Place>,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub name: String,
    pub value: Option<String>,
    pub data: Option<String>,
}

/// Each line of some IR that has a place, with the calls that lead there.
type Places = Vec<(u32, Vec<Span>)>;

pub struct Capture {
    pub kernels: Vec<Captured>,
    /// For each kernel, Triton's own IR and then LLVM's.
    pub ir: Option<Listing>,
}

pub struct Captured {
    pub symbol: String,
    /// With the settings that tell it from others of its name.
    pub name: String,
    pub dialect: Dialect,
    pub source: Option<Span>,
    /// The compiler may have added more. Empty where they are known only by their positions.
    pub parameters: Vec<String>,
    pub ir_lines: Vec<RangeInclusive<u32>>,
    pub gpu_ir_lines: Vec<RangeInclusive<u32>>,
    pub launch: Layer,
}

impl Launch {
    fn flags(&self, symbol: &str) -> Result<LaunchFlags, String> {
        let written = |sides: [u64; 3]| sides.map(|own| own.to_string()).join(",");
        let refused = |cause: String| format!("`{symbol}` cannot be launched so: {cause}");
        let all = || self.parameters.iter();
        let argument = |own: &Parameter| {
            Some(Assignment { name: own.name.clone(), offset: None, value: own.value.clone()? })
        };
        let size = |own: &Parameter| format!("{}={}", own.name, own.data.as_ref()?).parse().ok();
        Ok(LaunchFlags {
            block: Some(Shape::block(&written(self.block)).map_err(refused)?),
            grid: self
                .grid
                .map(|own| Shape::grid(&written(own)))
                .transpose()
                .map_err(|own| refused(format!("the grid's {own}")))?,
            shared: Some(self.shared).filter(|&own| own > 0),
            arguments: all().filter_map(argument).collect(),
            data: all().filter_map(size).collect(),
            gpu: None,
        })
    }
}

/// `add<BLOCK=64, num_warps=4>`, with only the settings in which its namesakes differ.
fn name_of(code: &Code, namesakes: &[&Code]) -> String {
    let varies =
        |setting: &&(String, String)| namesakes.iter().any(|own| !own.settings.contains(setting));
    let settings =
        code.settings.iter().filter(varies).map(|(name, value)| format!("{name}={value}"));
    let mut settings = Vec::from_iter(settings);
    // Two may differ only in what Triton was told of their arguments.
    let alike = Vec::from_iter(namesakes.iter().filter(|own| own.settings == code.settings));
    let nth = alike.iter().position(|own| std::ptr::eq(**own, code)).filter(|_| alike.len() > 1);
    settings.extend(nth.map(|nth| format!("version={}", nth + 1)));
    match settings.is_empty() {
        true => code.name.clone(),
        false => format!("{}<{}>", code.name, settings.join(", ")),
    }
}

/// Returns the lines that are added to `listing`.
fn append(
    (text, code): &mut (String, Vec<(u32, Line)>),
    ir: &str,
    places: Vec<(u32, Vec<Span>)>,
    user_lines: &mut UserLines,
) -> RangeInclusive<u32> {
    let (before, all) = (text.lines().count() as u32, Vec::from_iter(ir.lines()));
    code.extend(places.into_iter().map(|(number, chain)| {
        let shown = lines::without_places(all[number as usize - 1]);
        (before + number, Line { source: user_lines.choose(chain), ..Line::new(&shown) })
    }));
    text.extend(all.iter().flat_map(|line| [line, "\n"]));
    before + 1..=before + all.len() as u32
}

pub fn translated(file: &Path, vendor: Vendor, records: &[Record]) -> Result<Translated, Failure> {
    let (mut user_lines, mut ir, mut symbols) =
        (UserLines::new(file), Default::default(), BTreeSet::new());
    let (mut kernels, mut modules) = (Vec::new(), Vec::new());
    for Record { kernel: code, launch, count } in records {
        let namesakes = records.iter().map(|own| &own.kernel).filter(|own| own.name == code.name);
        let numbered = (2..).map(|nth| format!("{}__{nth}", code.symbol));
        let symbol = [code.symbol.clone()]
            .into_iter()
            .chain(numbered)
            .find(|own| symbols.insert(own.clone()));
        let symbol = symbol.expect("the numbers never end");
        let [source, called] = [&code.place, &launch.place]
            .map(|own| user_lines.choose(own.as_ref().map(Place::span)));
        let mut add = |text: &Option<String>, places: fn(&str) -> Places| {
            Vec::from_iter(
                text.as_ref().map(|text| append(&mut ir, text, places(text), &mut user_lines)),
            )
        };
        let flags = launch
            .flags(&code.name)
            .map_err(|cause| Failure::at(called.clone().unwrap_or(Span::new(file, 0, 0)), cause))?;
        modules.push(merge::Module {
            text: &code.asm,
            entry: &code.symbol,
            renamed: symbol.clone(),
        });
        kernels.push(Captured {
            symbol,
            name: name_of(code, &Vec::from_iter(namesakes)),
            dialect: code.dialect,
            source,
            parameters: launch
                .parameters
                .iter()
                .map(|own| own.name.clone())
                .filter(|own| own.parse::<u32>().is_err())
                .collect(),
            gpu_ir_lines: add(&code.gpu_ir, lines::of_mlir),
            ir_lines: add(&code.llvm_ir, lines::of_llvm),
            launch: (
                called.map_or(Provenance::Required, |own| Provenance::Script(own, *count)),
                flags,
            ),
        });
    }
    let (isa, (text, code)) = (Isa::emitted_for(vendor), ir);
    let asm = merge::joined(isa, &modules);
    let target =
        asm.lines().find_map(|line| line.strip_prefix(".target ")?.split(',').next()?.parse().ok());
    let ir = (!code.is_empty()).then(|| Listing { text: text.into(), code });
    Ok(Translated {
        // Triton asks for a chip's own features, as with `sm_90a`.
        arch: target,
        capture: Some(Capture { kernels, ir }),
        ..Translated::of(Product::Assembly(isa, asm.into()))
    })
}
