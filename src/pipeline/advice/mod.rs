//! Advice that has been tried. A kernel's findings get their causes from experiments on its IR,
//! their patches from builds of edited source, and a second opinion from nvcc.
//!
//! The work is counted in lines compiled, not in time, so that a report is repeatable.

mod causes;
mod diff;
mod effect;
mod hints;
mod patches;
mod second_opinion;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use diff::applied;

use super::{Compiled, Inspector, Order, Stage, Task, flags};
use crate::analysis::findings;
use crate::analysis::measure::Effort;
use crate::base::cancel::Cancel;
use crate::base::text;
use crate::model::{Costs, Edit, Edited, Headers, HostLaunch, LaunchFlags, Lead, Request, Variant};

/// For a file, in lines.
const BUDGET: u64 = 400_000;
/// What it takes to start a front end, and one that reads a toolkit's headers.
const START: [u64; 2] = [20_000, 60_000];

/// Each does all that the one before it does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Depth {
    Severities,
    Causes,
    Patches,
    /// With a larger budget.
    AllPatches,
}

/// It keeps what it has built, for the file's other kernels.
pub struct Adviser<'a> {
    inspector: &'a mut Inspector,
    request: &'a Request,
    main: &'a Arc<Compiled>,
    launches: &'a [HostLaunch],
    cancel: &'a Cancel,
    depth: Depth,
    lines_left: u64,
    /// Whether something has not been tried for want of those.
    is_spent: bool,
    files: HashMap<PathBuf, Option<Arc<[u8]>>>,
    trials: Vec<(Vec<Edit>, Option<Arc<Compiled>>)>,
    by_nvcc: Option<Option<Arc<Compiled>>>,
}

/// A kernel of the main build, as it is.
#[derive(Clone, Copy)]
struct Patient<'c> {
    kernel: usize,
    edits: &'c LaunchFlags,
    costs: &'c Arc<Costs>,
}

impl Task {
    pub fn edits(&self) -> &LaunchFlags {
        &self.late.edits
    }

    /// Whether it counts all the code that can be had. This waits for ptxas.
    pub fn is_final(&self, launches: &[HostLaunch], cancel: &Cancel) -> bool {
        let Task { compiled, kernel, late } = self;
        if compiled.counts_sass {
            compiled.assemble(&[*kernel], cancel);
        }
        compiled.late(*kernel, late.edits.clone(), launches) == *late
    }
}

impl<'a> Adviser<'a> {
    pub fn new(
        inspector: &'a mut Inspector,
        request: &'a Request,
        (main, launches): (&'a Arc<Compiled>, &'a [HostLaunch]),
        depth: Depth,
        cancel: &'a Cancel,
    ) -> Self {
        Adviser {
            inspector,
            request,
            main,
            launches,
            cancel,
            depth,
            lines_left: if depth == Depth::AllPatches { 5 * BUDGET } else { BUDGET },
            is_spent: false,
            files: HashMap::new(),
            trials: Vec::new(),
            by_nvcc: None,
        }
    }

    /// `costs`, with what trying has shown of their findings.
    pub fn advise(&mut self, kernel: usize, edits: &LaunchFlags, costs: &Arc<Costs>) -> Arc<Costs> {
        if costs.findings.is_empty() {
            return costs.clone();
        }
        let (patient, mut findings) = (Patient { kernel, edits, costs }, costs.findings.clone());
        self.ask_nvcc(patient, &mut findings);
        findings.retain_mut(|finding| {
            if let Lead::OnlyRead(_) = finding.lead {
                return self.depth >= Depth::Causes && self.confirm_read_only(patient, finding);
            }
            self.is_spent = false;
            if let (Lead::Multiples(units), true) =
                (finding.lead.clone(), self.depth >= Depth::Causes)
            {
                self.find_hint(patient, finding, &units);
            } else if self.depth >= Depth::Causes && !finding.is_note {
                let cause = self.find_cause(patient, finding);
                if self.depth >= Depth::Patches {
                    self.find_patch(patient, finding, cause.as_deref());
                }
            }
            if self.is_spent && finding.patch.is_none() {
                finding.fix += " Not all of this was tried, for the work that it takes: \
                    `ptxwatch fix` with `--kernel` goes further.";
            }
            true
        });
        let mut advised = Costs { findings, ..Costs::clone(costs) };
        findings::rank(&mut advised);
        Arc::new(advised)
    }

    fn spend(&mut self, lines: u64) -> Option<()> {
        let left = self.lines_left.checked_sub(lines).filter(|_| !self.cancel.is_set());
        self.is_spent |= left.is_none();
        self.lines_left = left?;
        Some(())
    }

    /// The bytes of the file, or of one of its own headers, under the name that it was read by.
    fn read(&mut self, file: &Path) -> Option<(PathBuf, Arc<[u8]>)> {
        let real = file.canonicalize().ok()?;
        let own =
            self.main.files.iter().find(|own| own.canonicalize().is_ok_and(|own| own == real))?;
        let read = || text::read_bytes(own).ok().map(Arc::from);
        Some((own.clone(), self.files.entry(own.clone()).or_insert_with(read).clone()?))
    }

    /// The file, and then each header that is edited.
    fn edited(&mut self, edits: &[Edit]) -> Option<Vec<Edited>> {
        let mut all: Vec<Edited> = Vec::new();
        for file in [&self.main.build.file].into_iter().chain(edits.iter().map(|own| &own.file)) {
            if all.iter().all(|own| own.file != *file) {
                let bytes = diff::applied(&self.read(file)?.1, file, edits)?;
                all.push(Edited { file: file.clone(), bytes });
            }
        }
        Some(all)
    }

    fn build(&mut self, variant: Variant, edited: &[Edited]) -> Option<Arc<Compiled>> {
        let order = Order { variant, edited, last: Stage::Compile, ..Order::new(self.request) };
        Some(self.inspector.run(&order, self.cancel).ok()?.main().clone())
    }

    fn trial(&mut self, edits: &[Edit]) -> Option<Arc<Compiled>> {
        if let Some((_, known)) = self.trials.iter().find(|(own, _)| own == edits) {
            return known.clone();
        }
        let build = &self.main.build;
        let is_heavy = build.is_by_nvcc()
            || build.built_with.get("headers").is_some_and(|own| own == Headers::Toolkit.name());
        self.spend(START[usize::from(is_heavy)] + 2 * build.asm.text.line_count() as u64)?;
        let edited = self.edited(edits)?;
        let built = self.build(build.variant.clone(), &edited);
        self.trials.push((edits.to_vec(), built.clone()));
        built
    }

    fn task(&self, compiled: &Arc<Compiled>, kernel: usize, edits: &LaunchFlags) -> Task {
        if compiled.counts_sass {
            compiled.assemble(&[kernel], self.cancel);
        }
        let late = compiled.late(kernel, edits.clone(), self.launches);
        Task { compiled: compiled.clone(), kernel, late }
    }

    fn cost(
        &self,
        compiled: &Arc<Compiled>,
        kernel: usize,
        edits: &LaunchFlags,
    ) -> Option<Arc<Costs>> {
        let costed = self.task(compiled, kernel, edits).run(Effort::Sampled, self.cancel, &|_| {});
        costed.costs.ok().filter(|_| !self.cancel.is_set())
    }

    /// The flags that launch another build as the patient was, whatever it would guess by itself.
    fn same_launch(patient: Patient<'_>) -> LaunchFlags {
        let gpu = patient.edits.gpu.clone();
        let flags = flags::parse_launch(&patient.costs.launch_as_flags());
        flags.map_or(patient.edits.clone(), |flags| LaunchFlags { gpu, ..flags })
    }

    /// The patient's costs in another build, under the same launch and in the same kind of code.
    fn cost_in(&self, other: &Arc<Compiled>, patient: Patient<'_>) -> Option<Arc<Costs>> {
        let kernel = other.build.counterpart(&self.main.build.kernels[patient.kernel])?;
        let launch = Self::same_launch(patient);
        let plan = other.plan(kernel, &other.late(kernel, patient.edits.clone(), self.launches));
        let flags = plan.map(|own| Vec::from_iter(own.settings.iter().map(|own| own.as_flag())));
        let guesses_alike = flags.is_ok_and(|own| own.join(" ") == patient.costs.launch_as_flags());
        let edits = if guesses_alike { patient.edits } else { &launch };
        self.cost(other, kernel, edits).filter(|own| own.isa == patient.costs.isa)
    }
}
