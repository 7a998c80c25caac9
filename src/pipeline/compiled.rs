//! A build that can be asked what its kernels cost.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::comments::{self, Comment};
use super::machine::Assembled;
use super::{Translation, arrays};
use crate::analysis::findings::Remedy;
use crate::analysis::launch::{self, Plan};
use crate::asm::sass::Assembler;
use crate::asm::{Assembly, Outline};
use crate::base::diagnostic::{Diagnostic, Failure, Level, Span};
use crate::frontend::{Language, Product};
use crate::lir::Program;
use crate::model::{
    Build, Data, Dialect, FunctionFacts, HostLaunch, IrFacts, LaunchFlags, Layer, Profiled,
    Provenance, Shape, Source,
};
use crate::target::{Isa, Vendor};

pub struct Compiled {
    pub build: Arc<Build>,
    /// The kernels that `--kernel` names, or all.
    pub selected: Vec<usize>,
    pub(super) module: Assembly,
    pub(super) outlines: Vec<Outline>,
    /// Whether it is PTX whose SASS is to be counted, where that can be had.
    pub counts_sass: bool,
    pub(super) assembler: Assembler,
    pub(super) assembled: Vec<OnceLock<Result<Assembled, Failure>>>,
    pub(super) profile: Vec<Profiled>,
    pub(super) facts: IrFacts,
    pub(super) language: &'static Language,
    /// For each kernel, that which a script's run has shown it to be in.
    dialects: Vec<Option<Dialect>>,
    pub(super) is_slow_to_build: bool,
    /// The file and its own headers.
    pub(super) files: Vec<PathBuf>,
    /// The libLLVM that made it, and whether that ran any passes.
    pub(super) lowering: Option<(PathBuf, bool)>,
    /// What other builds have shown to remove a compare-and-swap loop.
    pub(super) remedies: OnceLock<Vec<Remedy>>,
    /// The flags of the command line, then of the comments, each with the kernels that it is for.
    layers: Vec<(Layer, Vec<usize>)>,
    programs: Vec<OnceLock<Program>>,
    /// For each kernel, the rules that are silenced.
    pub(super) allowed: Vec<Vec<String>>,
}

/// What is learnt of a launch after the build: what the user types, and what the host code says.
#[derive(Clone, PartialEq)]
pub struct Late {
    pub(super) edits: LaunchFlags,
    host: Option<Layer>,
    has_remedies: bool,
    /// Whether there is SASS to count by now.
    pub(super) is_assembled: bool,
    pub(super) has_registers: bool,
}

impl Late {
    /// Whether costs of two builds can be compared. Only the main build has remedies.
    pub(super) fn is_same_launch(&self, other: &Late) -> bool {
        *self == Late { has_remedies: self.has_remedies, ..other.clone() }
    }
}

impl Compiled {
    pub(super) fn new(
        Translation { request, language, translated, comments, .. }: &Translation,
        mut build: Build,
        module: Assembly,
        facts: IrFacts,
    ) -> Result<Compiled, Failure> {
        let all: Vec<usize> = (0..build.kernels.len()).collect();
        let selected =
            request.options.kernel.as_ref().map_or(all.clone(), |name| build.kernels_named(name));
        if let Some(name) = request.options.kernel.as_ref().filter(|_| selected.is_empty()) {
            return Err(Failure::of_file(&build.file, no_such_kernel(&build, name)));
        }
        let mut layers =
            vec![((Provenance::CommandLine, request.options.launch.clone()), all.clone())];
        let mut allowed = vec![request.options.allow.clone(); all.len()];
        let in_headers = language.has_includes().then(|| comments_in_headers(&mut build));
        let mut comments = [in_headers.transpose()?.unwrap_or_default(), comments.clone()].concat();
        // A comment for one kernel wins over one for all, and a later one over an earlier.
        comments.sort_by_key(|comment| comment.kernel.is_some());
        for Comment { span, kernel, flags } in comments.into_iter().rev() {
            let is_beside = |&own: &usize| {
                span.file == build.file
                    || build.kernels[own].source.as_ref().is_some_and(|home| home.file == span.file)
            };
            let kernels = match &kernel {
                Some(name) => build.kernels_named(name),
                None => all.iter().copied().filter(is_beside).collect(),
            };
            // A header may be for templates that this file does not instantiate.
            if let Some(name) = kernel.filter(|_| kernels.is_empty() && span.file == build.file) {
                let message = no_such_kernel(&build, &name);
                build.warnings.push(Diagnostic {
                    level: Level::Warning,
                    span: span.clone(),
                    message,
                });
            }
            kernels.iter().for_each(|&kernel| allowed[kernel].extend_from_slice(&flags.allow));
            layers.push(((Provenance::Comment(span), flags.launch.into()), kernels));
        }
        for Profiled { symbol, launch, launches, .. } in &translated.profile {
            let kernels = all.iter().copied().filter(|&own| build.kernels[own].symbol == *symbol);
            layers.push(((Provenance::Profile(*launches), launch.clone()), kernels.collect()));
        }
        let mut dialects = vec![None; all.len()];
        for captured in translated.capture.iter().flat_map(|own| &own.kernels) {
            let kernel = build.kernels.iter().position(|own| own.symbol == captured.symbol);
            kernel.inspect(|&own| dialects[own] = Some(captured.dialect));
            layers.push((captured.launch.clone(), Vec::from_iter(kernel)));
        }
        // Nothing is known of the parameters of a kernel that is only listed.
        for (_, kernels) in &mut layers {
            kernels.retain(|&own| !build.kernels[own].is_only_listed);
        }
        let programs = all.iter().map(|_| OnceLock::new()).collect();
        let compiled = Compiled {
            counts_sass: build.isa == Isa::Ptx && request.options.costs != Some(Isa::Ptx),
            assembler: Assembler {
                flags: translated.ptxas.clone(),
                compiler: request.options.compiler.clone(),
                own: translated.assembler.clone(),
            },
            assembled: all.iter().map(|_| OnceLock::new()).collect(),
            profile: translated.profile.clone(),
            language,
            dialects,
            is_slow_to_build: translated.is_slow_to_build,
            files: [&build.file].into_iter().chain(&translated.headers).cloned().collect(),
            lowering: match &translated.product {
                Product::Ir { library, passes, .. } => Some((library.clone(), passes.is_some())),
                Product::Assembly(..) => None,
            },
            build: Arc::new(build),
            selected,
            outlines: module.outlines(),
            module,
            facts,
            remedies: OnceLock::new(),
            layers,
            programs,
            allowed,
        };
        for ((provenance, flags), kernels) in &compiled.layers {
            compiled
                .build
                .check_arguments(flags, kernels)
                .and_then(|()| compiled.check_offsets(flags, kernels))
                .and_then(|()| compiled.check_data(flags, kernels))
                .map_err(|cause| compiled.failure(provenance, cause))?;
        }
        Ok(compiled)
    }

    /// Refuses an `--arg` whose offset is a field in none of the chosen kernels that have its
    /// parameter.
    fn check_offsets(&self, flags: &LaunchFlags, kernels: &[usize]) -> Result<(), String> {
        let is_chosen = |kernel: &&usize| self.selected.contains(kernel);
        for assignment in
            flags.arguments.iter().filter(|own| own.offset.is_some() && own.tensor_box().is_none())
        {
            let misfits = kernels.iter().filter(is_chosen).filter_map(|&kernel| {
                let parameter = assignment.parameter(&self.build.kernels[kernel].parameters)?;
                Some(assignment.misfit(self.program(kernel), parameter))
            });
            if let Some(cause) =
                misfits.collect::<Option<Vec<String>>>().and_then(|all| all.into_iter().next())
            {
                return Err(cause);
            }
        }
        Ok(())
    }

    /// Refuses a `--data` that names a buffer of none of these kernels.
    fn check_data(&self, flags: &LaunchFlags, kernels: &[usize]) -> Result<(), String> {
        let is_stray = |data: &&Data| {
            let parameter = |&own: &usize| {
                let own = &self.build.kernels[own];
                own.by_offset(&data.target).parameter(&own.parameters)
            };
            let variable =
                |&own: &usize| launch::variable_named(self.program(own), &data.target.name);
            kernels.iter().find_map(parameter).is_none()
                && kernels.iter().find_map(variable).is_none()
        };
        let Some(stray) = flags.data.iter().find(is_stray).filter(|_| !kernels.is_empty()) else {
            return Ok(());
        };
        Err(format!(
            "--data: no parameter or variable is named `{}`; the parameters are: {}",
            stray.target.name,
            self.build.parameter_names(kernels)
        ))
    }

    /// The files that `--data` names, on the command line or in a comment.
    pub fn data_files(&self) -> impl Iterator<Item = PathBuf> {
        let all = self.layers.iter().flat_map(|((_, flags), _)| &flags.data);
        all.filter_map(|data| {
            if let Source::File(path) = &data.source { Some(path.clone()) } else { None }
        })
    }

    fn failure(&self, provenance: &Provenance, cause: String) -> Failure {
        let span = if let Provenance::Comment(span) = provenance {
            span.clone()
        } else {
            Span::new(&self.build.file, 0, 0)
        };
        Failure::at(span, cause)
    }

    pub(super) fn dialect(&self, kernel: usize) -> Dialect {
        let source = self.build.kernels[kernel].source.as_ref().map(|span| &*span.file);
        match self.dialects[kernel].unwrap_or(self.language.dialect_for(source)) {
            Dialect::Cuda if self.build.arch.vendor() == Vendor::Amd => Dialect::Hip,
            dialect => dialect,
        }
    }

    pub fn program(&self, kernel: usize) -> &Program {
        let none = FunctionFacts::default();
        let facts = self.facts.functions.get(&self.outlines[kernel].symbol).unwrap_or(&none);
        self.programs[kernel].get_or_init(|| {
            let mut program = self.module.program(kernel, self.build.arch, facts);
            if self.build.isa == Isa::Amdgcn {
                self.mark_amd_spills(kernel, &mut program);
            }
            arrays::of_ir(&mut program, &self.build, &self.facts);
            program
        })
    }

    /// Of several launches of one kernel, that with the most constants is taken.
    pub fn late(&self, kernel: usize, edits: LaunchFlags, launches: &[HostLaunch]) -> Late {
        let is_assembled = self.counted_sass(kernel).is_some();
        let has_registers = self.assembled_machine(kernel).is_some();
        let kernel = &self.build.kernels[kernel];
        let constants = |launch: &&HostLaunch| {
            (
                launch.flags.block.is_some(),
                launch.flags.grid.is_some(),
                launch.flags.arguments.len(),
            )
        };
        let own =
            Vec::from_iter(launches.iter().filter(|own| own.display_name == kernel.display_name));
        let is_new =
            |&nth: &usize| own[..nth].iter().all(|earlier| earlier.flags != own[nth].flags);
        let count = (0..own.len()).filter(is_new).count();
        let host = own.into_iter().rev().max_by_key(constants).map(|launch| {
            let mut flags = launch.flags.clone();
            flags.arguments.retain(|_| launch.argument_count == kernel.parameters.len());
            (Provenance::Host(launch.span.clone(), count), flags)
        });
        Late {
            edits,
            host,
            has_remedies: self.remedies.get().is_some(),
            is_assembled,
            has_registers,
        }
    }

    pub fn plan(&self, kernel: usize, late: &Late) -> Result<Plan, Failure> {
        self.check_offsets(&late.edits, &[kernel])
            .and_then(|()| self.check_data(&late.edits, &[kernel]))
            .map_err(|cause| self.failure(&Provenance::Keys, cause))?;
        let function = &self.outlines[kernel];
        let mut layers = vec![(Provenance::Keys, late.edits.clone())];
        layers.extend(
            self.layers
                .iter()
                .filter(|(_, kernels)| kernels.contains(&kernel))
                .map(|(layer, _)| layer.clone()),
        );
        let block =
            function.required_block.and_then(|block| Shape::block(&Shape(block).to_string()).ok());
        layers.push((Provenance::Required, LaunchFlags { block, ..LaunchFlags::default() }));
        layers.extend(late.host.clone());
        let own = &self.build.kernels[kernel];
        let parameters = &own.parameters;
        for (_, flags) in &mut layers {
            flags.data.iter_mut().for_each(|data| data.target = own.by_offset(&data.target));
            let placed = flags.arguments.iter().map(|argument| own.by_offset(argument));
            let words = placed.map(|own| own.in_words(self.program(kernel), parameters));
            flags.arguments = words.flatten().collect();
        }
        let mut plan = launch::resolve(
            self.program(kernel),
            parameters,
            &own.types,
            function.most_threads,
            &layers,
        )
        .map_err(|(provenance, cause)| self.failure(&provenance, cause))?;
        plan.settings.iter_mut().for_each(|setting| setting.name_member(own));
        Ok(plan)
    }
}

/// The launch comments of the headers in which kernels are defined.
fn comments_in_headers(build: &mut Build) -> Result<Vec<Comment>, Failure> {
    let mut all = Vec::new();
    let homes = BTreeSet::from_iter(
        build.kernels.iter().filter_map(|own| Some(&own.source.as_ref()?.file)),
    );
    for header in
        build.sources.iter().filter(|own| own.path != build.file && homes.contains(&own.path))
    {
        let (comments, unread) = comments::parse_all(&header.path, &header.text)?;
        let too_late = comments
            .iter()
            .filter(|own| own.flags.arch.is_some() || !own.flags.instantiate.is_empty());
        build.warnings.extend(unread.into_iter().chain(too_late.map(|own| {
            Diagnostic {
                level: Level::Warning,
                span: own.span.clone(),
                message: "--arch and --instantiate are not read in a header: put them in the file \
                that you open"
                    .to_owned(),
            }
        })));
        all.extend(comments);
    }
    Ok(all)
}

fn no_such_kernel(build: &Build, name: &str) -> String {
    const MOST_LISTED: usize = 12;
    let mut names: Vec<&str> =
        build.kernels.iter().take(MOST_LISTED).map(|kernel| kernel.short_name.as_str()).collect();
    names.extend((build.kernels.len() > MOST_LISTED).then_some("..."));
    format!(
        "no kernel is named `{name}`; the file has {}",
        if names.is_empty() { "none".to_owned() } else { names.join(", ") }
    )
}
