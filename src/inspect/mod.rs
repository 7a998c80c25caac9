//! The pipeline, step by step: [`translate`](Inspector::translate) a file once, then
//! [`compile`](Inspector::compile) it for a pipeline, then ask the result for each kernel's costs.

mod compiled;
mod detail;
mod kernels;
mod listing;
mod rows;
mod totals;

use std::collections::BTreeSet;
use std::path::PathBuf;

pub use compiled::{Compiled, Late};

use crate::cancel::Cancel;
use crate::diagnostic::{Diagnostic, Failure, Level, Place};
use crate::front::{self, Product, Translated};
use crate::inspection::{Build, Pipeline, SourceFile};
use crate::isa::ptx;
use crate::lower::{Job, Lowered, Lowerer};
use crate::request::Request;
use crate::text;

#[derive(Default)]
pub struct Inspector {
    lowerer: Lowerer,
    memory: front::Memory,
}

impl Inspector {
    pub fn translate(&mut self, request: &Request, cancel: &Cancel) -> Result<Translated, Failure> {
        // A worker that fails to start here fails again, with a message, when it is needed.
        front::translate(request, &mut self.memory, cancel, &mut |library| {
            drop(self.lowerer.warm(library))
        })
    }

    pub fn compile(
        &mut self,
        request: &Request,
        translated: &Translated,
        pipeline: Pipeline,
        cancel: &Cancel,
    ) -> Result<Compiled, Failure> {
        let file = &request.file;
        let (asm, lowered) = match &translated.product {
            Product::Assembly(text) => (text.clone(), None),
            Product::Ir { input, passes, library } => {
                let (input, passes, vectorize) =
                    (input.clone(), passes.clone(), pipeline == Pipeline::Vectorized);
                let job =
                    Job { file: file.clone(), input, arch: translated.arch, passes, vectorize };
                let mut lowered = self.lowerer.lower(library, &job, cancel)?;
                (std::mem::take(&mut lowered.asm), Some(lowered))
            }
        };
        let module =
            ptx::parse(&asm).map_err(|error| match translated.text.as_ref() == Some(&asm) {
                true => Failure::at(Place::new(file, error.line, 1), error.message),
                false => Failure::of_file(
                    file,
                    format!("in line {} of its PTX: {}", error.line, error.message),
                ),
            })?;
        let mut build = describe(request, translated, pipeline, &asm, &module, lowered.as_ref());
        if !module.functions.iter().any(|function| function.is_kernel)
            && let Some(message) = translated.uninstantiated()
        {
            build.warnings.push(Diagnostic {
                level: Level::Warning,
                place: Place::new(file, 0, 0),
                message,
            });
        }
        Compiled::new(request, build, module, translated.comments.clone())
    }
}

fn describe(
    request: &Request,
    translated: &Translated,
    pipeline: Pipeline,
    asm: &str,
    module: &ptx::Module,
    lowered: Option<&Lowered>,
) -> Build {
    let file = request.file.clone();
    let ir = lowered.map(listing::of_ir);
    let asm = listing::of_asm(&file, asm, module, lowered);
    let places =
        asm.0.iter().chain(ir.iter().flat_map(|ir| &ir.0)).filter_map(|line| line.source.as_ref());
    let paths = places
        .chain(translated.warnings.iter().map(|warning| &warning.place))
        .map(|place| &place.file);
    let sources = read_sources(paths, translated.text.as_ref().map(|text| (&file, text)));
    let stated = module.target.as_ref().and_then(|target| target.parse().ok());
    Build {
        arch: lowered
            .map(|lowered| lowered.arch)
            .or(translated.arch)
            .or(stated)
            .unwrap_or_default(),
        compiler: translated
            .compiler
            .clone()
            .or(lowered.map(|l| format!("LLVM {}", l.llvm_version)))
            .unwrap_or_default(),
        // Ready assembly has been through none of our passes.
        pipeline: if lowered.is_some() { pipeline } else { Pipeline::Stock },
        has_twin: lowered.is_some_and(|lowered| lowered.has_copies),
        kernels: kernels::describe(module, &asm, lowered, &sources),
        warnings: translated.warnings.clone(),
        file,
        sources,
        ir,
        asm,
    }
}

/// The files that can be read. `compiled` is one whose text must be the one that was compiled.
pub fn read_sources<'p>(
    paths: impl Iterator<Item = &'p PathBuf>,
    compiled: Option<(&PathBuf, &String)>,
) -> Vec<SourceFile> {
    let read = |path: &PathBuf| {
        let known = compiled.filter(|(file, _)| *file == path).map(|(_, text)| text.clone());
        Some(SourceFile { path: path.clone(), text: known.or_else(|| text::read(path).ok())? })
    };
    paths.collect::<BTreeSet<_>>().into_iter().filter_map(read).collect()
}
