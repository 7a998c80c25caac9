//! `ptxwatch emit`.

use clap::ValueEnum;

use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::text::printable_code;
use crate::frontend::Product;
use crate::model::Request;
use crate::pipeline::Inspector;
use crate::target::Vendor;
use crate::toolchain::toolkit::INSTALL_HINT;

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    Ir,
    #[value(alias = "ptx")]
    Asm,
    /// Machine code, through ptxas and nvdisasm
    Sass,
}

pub fn run(request: &Request, stage: Stage) -> anyhow::Result<()> {
    super::clear_up_on_signal()?;
    let (mut inspector, cancel) = (Inspector::default(), Cancel::default());
    let translated = inspector.translate(request, &cancel)?;
    let compiled = inspector.compile(request, &translated, request.pipeline(), &cancel)?;
    let build = &compiled.build;
    super::warn(&build.warnings);
    let text = match (stage, translated.product) {
        (Stage::Asm, Product::Assembly(_, text)) => text.to_string(),
        (Stage::Asm, Product::Ir { .. }) => build.asm.text.to_string(),
        (Stage::Sass, _) if build.arch.vendor() == Vendor::Amd => {
            return Err(Failure::of_file(
                &request.file,
                "AMDGCN is the machine code already: use `emit asm`",
            )
            .into());
        }
        (Stage::Sass, _) => {
            let of_kernel = |&kernel: &usize| {
                let machine = compiled.machine(kernel, &cancel)?;
                let sass = machine.sass.as_ref().ok_or_else(|| {
                    Failure::of_file(&request.file, format!("found no nvdisasm: {INSTALL_HINT}"))
                })?;
                Ok(format!("// {}: {machine}\n{}", build.kernels[kernel].display_name, &*sass.text))
            };
            compiled.selected.iter().map(of_kernel).collect::<Result<Vec<_>, Failure>>()?.join("\n")
        }
        (Stage::Ir, _) => build
            .ir
            .as_ref()
            .ok_or_else(|| Failure::of_file(&request.file, build.why_no_ir()))?
            .text
            .to_string(),
    };
    // A pipe may well end at a terminal.
    super::print(&printable_code(&text))
}
