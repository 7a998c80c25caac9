//! `ptxwatch emit`.

use clap::ValueEnum;

use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::text::printable_code;
use crate::model::Request;
use crate::pipeline::{self, Inspector, Order};
use crate::target::Isa;
use crate::toolchain::toolkit::INSTALL_HINT;

#[derive(Clone, Copy, ValueEnum)]
pub enum Stage {
    Ir,
    #[value(alias = "ptx")]
    Asm,
    /// Machine code, through ptxas and nvdisasm
    Sass,
}

pub fn run(request: &Request, stage: Stage, after: Option<usize>) -> anyhow::Result<()> {
    anyhow::ensure!(after.is_none() || matches!(stage, Stage::Ir), "--after goes with `emit ir`");
    super::clear_up_on_signal()?;
    let cancel = Cancel::default();
    let order = Order { last: pipeline::Stage::Compile, ..Order::new(request) };
    let products = Inspector::default().run(&order, &cancel)?;
    let compiled = products.main();
    let build = &compiled.build;
    super::warn(&build.warnings);
    if let Some(number) = after {
        return super::print(&printable_code(&products.code_after(number, &cancel)?));
    }
    let text = match stage {
        Stage::Asm => build.asm.text.to_string(),
        Stage::Sass if build.isa == Isa::Sass => build.asm.text.to_string(),
        Stage::Sass if build.isa.is_machine_code() => {
            return Err(Failure::of_file(
                &request.file,
                format!("{} is the machine code already: use `emit asm`", build.isa),
            )
            .into());
        }
        Stage::Sass => {
            let of_kernel = |&kernel: &usize| {
                let machine = compiled.machine(kernel, &cancel)?;
                let sass = machine.sass.as_ref().ok_or_else(|| {
                    Failure::of_file(&request.file, format!("found no nvdisasm: {INSTALL_HINT}"))
                })?;
                // The first line is the kernel's own heading.
                let lines = sass.within(&machine.sass_lines).skip(1);
                let code = String::from_iter(lines.flat_map(|(_, line)| [&line.text, "\n"]));
                Ok(format!("// {}: {machine}\n{code}", build.kernels[kernel].display_name))
            };
            compiled.assemble(&compiled.selected, &cancel);
            compiled.selected.iter().map(of_kernel).collect::<Result<Vec<_>, Failure>>()?.join("\n")
        }
        Stage::Ir => build
            .ir
            .as_ref()
            .ok_or_else(|| Failure::of_file(&request.file, build.why_no_ir()))?
            .text
            .to_string(),
    };
    // A pipe may well end at a terminal.
    super::print(&printable_code(&text))
}
