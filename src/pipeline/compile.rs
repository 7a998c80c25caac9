//! A translated file into a [`Compiled`] build, through LLVM unless it is assembly already.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Compiled, Inspector, Translation, captured, kernels, listing, sources};
use crate::asm::{Assembly, SyntaxError};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::{Diagnostic, Failure, Level, Span};
use crate::base::shared_text::SharedText;
use crate::frontend::{Kind, Product, Translated};
use crate::llvm::{Job, Lowered};
use crate::model::{Build, BuildId, Headers, Listing, Pipeline, Request, Variant};
use crate::target::{Arch, Isa, Vendor};

impl Translation {
    /// The libLLVM, and what it is to do.
    pub(super) fn job(&self, variant: &Variant) -> Result<(PathBuf, Job), Failure> {
        let Translation { request, language, translated, .. } = self;
        let Product::Ir { input, passes, library } = &translated.product else {
            let cause = "this needs IR for ptxwatch's LLVM to lower, as clang and `.ll` files \
                give, and here the assembly comes ready made. `emit ir` prints a script's IR";
            return Err(Failure::of_file(&request.file, cause));
        };
        let job = Job {
            file: request.file.clone(),
            input: input.clone(),
            arch: translated.arch,
            passes: variant.versus.passes.clone().or(passes.clone()).filter(|own| own != "none"),
            vectorize: variant.pipeline == Pipeline::Vectorized,
            is_whole_program: language.kind == Kind::Cuda
                && translated.arch.is_some_and(|arch| arch.vendor() == Vendor::Amd),
            only: None,
        };
        Ok((variant.versus.llvm.clone().unwrap_or(library.clone()), job))
    }
}

impl Inspector {
    /// `variant` may differ from that of the translation in what LLVM does alone. With `only`, no
    /// other kernel than that with this symbol has its code.
    pub(super) fn compile(
        &mut self,
        translation: &Translation,
        id: BuildId,
        variant: Variant,
        only: Option<&String>,
        cancel: &Cancel,
    ) -> Result<Compiled, Failure> {
        let Translation { request, language, translated, .. } = translation;
        let (file, is_cuda) = (&request.file, language.kind == Kind::Cuda);
        let (isa, asm, lowered) = match &translated.product {
            Product::Assembly(isa, text) => (*isa, text.clone(), None),
            Product::Ir { .. } => {
                let (library, job) = translation.job(&variant)?;
                let job = Job { only: only.cloned(), ..job };
                let is_rival = variant.versus.llvm.is_some();
                let lowerer = if is_rival { &mut self.rival_lowerer } else { &mut self.lowerer };
                let mut lowered = lowerer.lower(&library, &job, cancel)?;
                let asm = std::mem::take(&mut lowered.asm).into();
                (Isa::emitted_for(lowered.arch.vendor()), asm, Some(lowered))
            }
        };
        let mut module = Assembly::parse(isa, &asm).map_err(|SyntaxError { line, message }| {
            match translated.text.as_ref() == Some(&asm) {
                true => Failure::at(Span::new(file, line, 1), message),
                false => Failure::of_file(file, format!("in line {line} of its {isa}: {message}")),
            }
        })?;
        let arch = match &lowered {
            Some(lowered) => lowered.arch,
            None => chip_of_assembly(isa, translated.arch, module.target())
                .map_err(|cause| Failure::of_file(file, cause))?,
        };
        let is_portable = language.kind == Kind::Script
            || lowered.as_ref().is_some_and(|lowered| is_cuda || lowered.is_portable);
        let can_be_built_for = |chip: &Arch| {
            !matches!(language.kind, Kind::Assembly | Kind::Machine)
                && (is_portable || chip.vendor() == isa.vendor())
        };
        let described =
            describe(request, translated, variant.pipeline, &asm, &mut module, lowered.as_ref());
        let chips = Arch::all().filter(can_be_built_for).chain(translated.chips.clone()).collect();
        let mut build = Build { id, variant, arch, isa, chips, only: only.cloned(), ..described };
        if let Some(capture) = &translated.capture {
            captured::lay_over(&mut build, capture);
        }
        build.warnings.extend(lowered.iter().flat_map(|lowered| lowered.warnings.clone()));
        if build.kernels.iter().all(|kernel| !kernel.is_entry) {
            build.warnings.extend(translated.uninstantiated().map(|message| Diagnostic {
                level: Level::Warning,
                span: Span::new(file, 0, 0),
                message,
            }));
        }
        let facts = lowered.map(|lowered| lowered.facts).unwrap_or_default();
        Compiled::new(translation, build, module, facts)
    }
}

/// PTX runs on any later chip, so one that we don't know is no matter. Machine code is for one
/// alone.
fn chip_of_assembly(isa: Isa, asked: Option<Arch>, stated: Option<&str>) -> Result<Arch, String> {
    let vendor = isa.vendor();
    match (asked, stated.map(str::parse::<Arch>)) {
        (Some(arch), _) if arch.vendor() != vendor => Err(format!("{isa} cannot run on {arch}")),
        (Some(arch), Some(Ok(own))) if isa.is_machine_code() && !arch.runs_code_of(own) => {
            Err(format!("this {isa} is for {own}, and cannot run on {arch}"))
        }
        (Some(arch), _) => Ok(arch),
        (None, Some(Ok(arch))) if arch.vendor() == vendor => Ok(arch),
        (None, Some(Err(cause))) if isa.is_machine_code() => {
            Err(format!("{cause}. --arch counts it as one of those"))
        }
        (None, _) => Ok(vendor.default_arch()),
    }
}

fn describe(
    request: &Request,
    translated: &Translated,
    pipeline: Pipeline,
    asm: &SharedText,
    module: &mut Assembly,
    lowered: Option<&Lowered>,
) -> Build {
    let file = request.file.clone();
    let ir = lowered.map(listing::of_ir);
    let asm = listing::of_asm(&file, asm, module, lowered);
    let spans = asm
        .lines()
        .chain(ir.iter().flat_map(Listing::lines))
        .filter_map(|(_, line)| line.source.as_ref());
    let (sources, notes) =
        sources::of_build(request, translated, module, spans.map(|span| &span.file));
    Build {
        compiler: translated
            .compiler
            .clone()
            .or(lowered.map(|l| format!("LLVM {}", l.llvm_version)))
            .unwrap_or_default(),
        // Ready assembly and AMD's code have been through none of our passes.
        pipeline: if lowered.is_some_and(|own| own.arch.vendor() == Vendor::Nvidia) {
            pipeline
        } else {
            Pipeline::Stock
        },
        built_with: built_with(translated, lowered),
        has_twin: lowered.is_some_and(|lowered| lowered.has_copies),
        newest: translated.newest.clone(),
        is_partial: translated.omission.is_some(),
        kernels: kernels::describe(module, &asm, lowered, &sources),
        warnings: [translated.warnings.clone(), notes].concat(),
        file,
        sources,
        ir,
        asm,
        ..Build::default()
    }
}

fn built_with(translated: &Translated, lowered: Option<&Lowered>) -> BTreeMap<String, String> {
    let headers = translated.header_set.map(Headers::name);
    let passes = match &translated.product {
        Product::Ir { passes, .. } => Some(passes.as_deref().unwrap_or("none")),
        Product::Assembly(..) => None,
    };
    [("headers", headers), ("llvm", lowered.map(|own| &*own.llvm_version)), ("passes", passes)]
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())))
        .collect()
}
