//! `ptxwatch emit`.

use std::io::IsTerminal;

use clap::ValueEnum;

use crate::cancel::Cancel;
use crate::diagnostic::Failure;
use crate::front::Product;
use crate::inspect::Inspector;
use crate::inspection::Listing;
use crate::request::Request;
use crate::text::printable;

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    Ir,
    #[value(alias = "ptx")]
    Asm,
}

pub fn run(request: &Request, stage: Stage) -> anyhow::Result<()> {
    let (mut inspector, cancel) = (Inspector::default(), Cancel::default());
    let translated = inspector.translate(request, &cancel)?;
    let build = inspector.compile(request, &translated, request.pipeline(), &cancel)?.build;
    super::warn(&build.warnings);
    let joined = |listing: &Listing| {
        listing.0.iter().flat_map(|line| [&line.text, "\n"]).collect::<String>()
    };
    let text = match (stage, translated.product) {
        (Stage::Asm, Product::Assembly(text)) => text,
        (Stage::Asm, Product::Ir { .. }) => joined(&build.asm),
        (Stage::Ir, _) => joined(
            build.ir.as_ref().ok_or_else(|| Failure::of_file(&request.file, build.why_no_ir()))?,
        ),
    };
    super::print(&if std::io::stdout().is_terminal() { printable(&text) } else { text })
}
