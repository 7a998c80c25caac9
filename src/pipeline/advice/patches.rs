//! Tries edits of the source, and keeps the first that lowers the cost and harms nothing.

use std::path::Path;
use std::sync::Arc;

use super::causes::{no_alias_promise, unaliased};
use super::effect::{self, requests, traffic};
use super::{Adviser, Patient};
use crate::analysis::edits::{self, Code, Signature};
use crate::analysis::findings::{describe_layout, listed};
use crate::base::{names, text};
use crate::llvm::tweaks::{Kind, Tweak};
use crate::model::{
    AccessId, Certainty, Costs, Dialect, Edit, Finding, Layout, Layouts, Lead, Patch, Space,
};
use crate::pipeline::Compiled;
use crate::sim::check::meaning;

const MOST_TRIALS: usize = 4;
const NO_USE: &str = "lowers no cost";

#[derive(Default)]
pub struct Candidate {
    pub edits: Vec<Edit>,
    /// What takes the place of the finding's fix.
    pub words: Option<String>,
    pub promise: Option<String>,
    pub layout: Option<(String, Layout)>,
}

pub enum Refusal {
    /// It did not compile, say, of which the user need not hear.
    Silent,
    /// What it does to the costs.
    Worse(String),
    /// Why the edit that a user would make first may change what the kernel computes.
    Unsound(String),
}

impl Adviser<'_> {
    fn code(&mut self, file: &Path) -> Option<Code> {
        self.read(file).map(|(file, bytes)| Code::new(&file, &bytes))
    }

    /// `cause` is what experiments on the IR found, if there is any IR.
    pub(super) fn find_patch(
        &mut self,
        patient: Patient<'_>,
        finding: &mut Finding,
        cause: Option<&[Tweak]>,
    ) {
        let (language, mut refusals) = (self.main.language, Vec::new());
        let is_c = language.has_includes() && language.dialect != Dialect::Sycl;
        let candidates = match &finding.lead {
            Lead::Narrow(_) | Lead::Repeated
                if language.is_text() && language.dialect == Dialect::Ir =>
            {
                Vec::from_iter(cause.and_then(|cause| self.in_ir(finding, cause)))
            }
            _ if !is_c => return,
            Lead::Layouts(layouts) => self.layouts(patient, finding, layouts, &mut refusals),
            Lead::Narrow(_) | Lead::Repeated => {
                self.promises(patient, finding, cause).unwrap_or_default()
            }
            Lead::Bounds(bounds) => self.bounds(patient, bounds).unwrap_or_default(),
            _ => return,
        };
        for candidate in candidates.into_iter().take(MOST_TRIALS) {
            match self.check(patient, finding, &candidate) {
                Err(refusal) => refusals.push(refusal),
                Ok(patch) => {
                    let (words, first) =
                        (candidate.words.unwrap_or(finding.fix.clone()), &finding.fix);
                    let passed_over = match refusals.first() {
                        Some(Refusal::Worse(harm))
                            if candidate.layout.is_some() && words != *first =>
                        {
                            format!(" Another way {harm}: {first}")
                        }
                        _ => String::new(),
                    };
                    finding.fix = format!("{words} Its patch gives {}.{passed_over}", patch.effect);
                    if matches!(finding.lead, Lead::Repeated) {
                        finding.fix +=
                            " Or sum in a local variable, and store that after the loop.";
                    }
                    finding.patch = Some(Arc::new(patch));
                    return;
                }
            }
        }
        match (refusals.iter().find(|own| !matches!(own, Refusal::Silent)), &finding.lead) {
            (Some(_), Lead::Layouts(Layouts { otherwise: Some(words), .. })) => {
                finding.fix.clone_from(words);
            }
            (Some(Refusal::Unsound(why)), Lead::Layouts(layouts)) => {
                finding.fix = format!(
                    "{} Every access must follow that, and there is no patch: {why}.",
                    describe_layout(layouts.ranked[0].0, None, None)
                );
            }
            (Some(Refusal::Worse(harm)), lead) => {
                // The cause was proved on the IR, and the whole compiler does not bear it out.
                finding.is_note |= harm == NO_USE && cause.is_some_and(|own| !own.is_empty());
                let is_mild = |&id: &AccessId| patient.costs.accesses[id].waste() <= 2.0;
                finding.is_note |= matches!(lead, Lead::Layouts(_))
                    && (harm == effect::SLOWER || finding.accesses.iter().all(is_mild));
                finding.fix += &format!(" There is no patch: the one that was tried {harm}.");
            }
            _ => {}
        }
    }

    pub(super) fn check(
        &mut self,
        patient: Patient<'_>,
        finding: &Finding,
        candidate: &Candidate,
    ) -> Result<Patch, Refusal> {
        let trial = self.trial(&candidate.edits).ok_or(Refusal::Silent)?;
        if let Some((array, layout)) = &candidate.layout
            && !self.keeps_meaning(patient, &trial, array, *layout).unwrap_or(false)
        {
            return Err(Refusal::Unsound(format!(
                "with only its own indices changed, a run did not show every load of `{array}` to \
                 get the same value"
            )));
        }
        let (before, after) =
            (patient.costs, self.cost_in(&trial, patient).ok_or(Refusal::Silent)?);
        let is_of_bounds = matches!(finding.lead, Lead::Bounds(_));
        if finding.is_fault() {
            after
                .findings
                .iter()
                .all(|own| own.rule != finding.rule)
                .then_some(())
                .ok_or(Refusal::Silent)?;
        } else {
            let space = before.accesses[finding.accesses[0]].space;
            let own =
                finding.accesses.iter().map(|&id| before.accesses[id].total().low).sum::<f64>();
            // A tenth of the finding's cost is more than two samples of one launch differ by.
            let is_lower = match finding.lead {
                Lead::Multiples(_) => {
                    let own = finding.accesses.iter().map(|&id| before.accesses[id].requests);
                    requests(&after, space) + own.sum::<u64>() / 4 <= requests(before, space)
                }
                _ => traffic(before, space).low - traffic(&after, space).low >= own / 10.0,
            };
            if !is_lower {
                return Err(Refusal::Worse(NO_USE.to_owned()));
            } else if let Some(harm) = effect::harm(before, &after, is_of_bounds) {
                return Err(Refusal::Worse(harm));
            } else if matches!(finding.lead, Lead::Narrow(_)) && !has_same_data(before, &after) {
                return Err(Refusal::Worse("changes the size of a type".to_owned()));
            }
        }
        self.spares_others(&trial, &[patient.kernel])
            .map_err(|harm| harm.map_or(Refusal::Silent, Refusal::Worse))?;
        Ok(Patch {
            diff: text::decode(&self.diff(&candidate.edits).ok_or(Refusal::Silent)?),
            edits: candidate.edits.clone(),
            effect: effect::describe(before, &after),
            saving: before.time.floors.less(after.time.floors),
            promise: candidate.promise.clone(),
        })
    }

    /// Every kernel that has the array is run, since each instance of a template has its own.
    fn keeps_meaning(
        &self,
        patient: Patient<'_>,
        trial: &Arc<Compiled>,
        array: &str,
        layout: Layout,
    ) -> Option<bool> {
        let (main, own) = (self.main, &self.main.build.kernels[patient.kernel]);
        let launch_of = |compiled: &Compiled, kernel: usize, edits| {
            Some(compiled.plan(kernel, &compiled.late(kernel, edits, self.launches)).ok()?.launch)
        };
        let size_of = |compiled: &Compiled, kernel: usize| {
            let mut variables = compiled.program(kernel).variables.iter();
            variables
                .find(|own| own.space == Space::Shared && names::variable(&own.symbol) == array)?
                .size
        };
        let is_kept = |kernel: usize| {
            let other = trial.build.counterpart(&main.build.kernels[kernel])?;
            let edits =
                if kernel == patient.kernel { patient.edits.clone() } else { Default::default() };
            let old = launch_of(main, kernel, edits)?;
            let (before, after) = (main.program(kernel), trial.program(other));
            let (size, new_size) = (size_of(main, kernel)?, size_of(trial, other)?);
            // Another instance may have rows of another length, which the sizes tell.
            let layout = match layout {
                Layout::Padded { pad, .. }
                    if kernel != patient.kernel || main.build.ir.is_none() =>
                {
                    Layout::Padded {
                        row: size.checked_div(new_size.checked_sub(size)? / pad)?.max(1),
                        pad,
                    }
                }
                layout => layout,
            };
            let fits = (size.saturating_sub(256)..size).all(|at| layout.place(at) < new_size);
            let is_alike = before.arguments.len() == after.arguments.len();
            // An access that only some blocks make has its worst warp in one of them.
            let shared = patient.costs.accesses.iter().filter(|own| own.space == Space::Shared);
            let warps = shared.filter(|_| kernel == patient.kernel).map(|own| own.worst_warp);
            Some(
                fits && is_alike
                    && meaning::is_kept((before, &old), (after, &old), array, layout, warps),
            )
        };
        let kin = (0..main.build.kernels.len())
            .filter(|&kernel| main.build.kernels[kernel].source == own.source);
        kin.map(is_kept).try_fold(true, |all, own| Some(all && own?))
    }

    fn layouts(
        &mut self,
        patient: Patient<'_>,
        finding: &Finding,
        layouts: &Layouts,
        refusals: &mut Vec<Refusal>,
    ) -> Vec<Candidate> {
        let Layouts { name, element, ranked, .. } = layouts;
        let Some((code, line)) =
            finding.source.as_ref().and_then(|span| Some((self.code(&span.file)?, span.line)))
        else {
            return Vec::new();
        };
        let is_all_run = patient.costs.accesses.iter().all(|own| {
            own.certainty != Certainty::Unreached
                || !matches!(own.space, Space::Shared | Space::Unknown)
        });
        let mut all = Vec::new();
        for (layout, words) in ranked.iter().map(|(layout, words)| (*layout, words)) {
            match edits::for_layout(&code, (name, line), (layout, *element), is_all_run) {
                Err(why) => refusals.push(Refusal::Unsound(why)),
                Ok(ways) => all.extend(ways.into_iter().take(2).map(|edits| Candidate {
                    edits,
                    words: Some(words.clone()),
                    layout: Some((name.clone(), layout)),
                    promise: None,
                })),
            }
        }
        all
    }

    fn with_signature<T>(
        &mut self,
        patient: Patient<'_>,
        then: impl FnOnce(&Signature<'_>, &Code) -> T,
    ) -> Option<T> {
        let kernel = &self.main.build.kernels[patient.kernel];
        let span = kernel.source.as_ref()?;
        let code = self.code(&span.file)?;
        Some(then(
            &Signature::find(&code, kernel.bare_name(), span.line, patient.costs.dialect)?,
            &code,
        ))
    }

    fn bounds(
        &mut self,
        patient: Patient<'_>,
        bounds: &[(u32, Option<u32>)],
    ) -> Option<Vec<Candidate>> {
        self.with_signature(patient, |signature, _| {
            let candidate = |&(threads, blocks): &(u32, Option<u32>)| {
                let promise = format!("You promise that no block has more than {threads} threads.");
                let edit = signature.with_bounds(threads, blocks)?;
                let values = blocks.map_or(threads.to_string(), |own| format!("{threads}, {own}"));
                Some(Candidate {
                    edits: vec![edit],
                    words: Some(format!("Give it `__launch_bounds__({values})`. {promise}")),
                    promise: Some(promise),
                    layout: None,
                })
            };
            bounds.iter().filter_map(candidate).collect()
        })
    }

    /// Without IR the cause is not known, so each promise is tried, and then both.
    fn promises(
        &mut self,
        patient: Patient<'_>,
        finding: &Finding,
        cause: Option<&[Tweak]>,
    ) -> Option<Vec<Candidate>> {
        let (build, costs) = (&self.main.build, patient.costs);
        let parameters = &build.kernels[patient.kernel].parameters;
        let access = &costs.accesses[finding.accesses[0]];
        let buffer = access.buffers.first()?;
        let width = if let Lead::Narrow(runs) = &finding.lead { Some(runs[0].1) } else { None };
        let is_align = |own: &Tweak| matches!(own.kind, Kind::Align(_));
        let wanted: Vec<(Vec<&String>, Option<u32>)> = match cause {
            Some(cause)
                if !cause.is_empty()
                    && cause
                        .iter()
                        .all(|own| is_align(own) || matches!(own.kind, Kind::NoAlias(_))) =>
            {
                let names = unaliased(cause).map(|nth| &parameters[nth]).collect();
                vec![(names, width.filter(|_| cause.iter().any(is_align)))]
            }
            None if build.ir.is_none() => {
                let all = Vec::from_iter(parameters);
                let aligned = width
                    .into_iter()
                    .flat_map(|own| [(Vec::new(), Some(own)), (all.clone(), Some(own))]);
                [(all.clone(), None)].into_iter().chain(aligned).collect()
            }
            _ => return None,
        };
        let pointee =
            self.with_signature(patient, |own, _| own.pointee(buffer).map(str::to_owned))?;
        let of_struct = pointee.zip(width).and_then(|(name, bytes)| {
            let files = self.main.files.iter().take(32);
            let edit = files
                .filter_map(|own| self.code(own))
                .find_map(|code| code.aligned_struct(&name, bytes, costs.dialect))?;
            Some((
                edit,
                format!("Align `{name}` to {bytes} bytes."),
                Some(format!("You promise that every `{name}` lies at a multiple of {bytes}.")),
            ))
        });
        self.with_signature(patient, |signature, code| {
            let alignments = |bytes: u32| {
                let line = finding.source.as_ref().map_or(0, |span| span.line);
                let of_array = code
                    .aligned_array(buffer, line, bytes)
                    .filter(|_| access.space == Space::Shared);
                let of_array = of_array
                    .map(|edit| (edit, format!("Align `{buffer}` to {bytes} bytes."), None));
                let assumed = signature.assumed_aligned(buffer, bytes).map(|edit| {
                    let promise =
                        format!("You promise that `{buffer}` starts at a multiple of {bytes}.");
                    (edit, format!("Tell the compiler how `{buffer}` is aligned."), Some(promise))
                });
                Vec::from_iter(
                    [of_array, of_struct.clone(), assumed].into_iter().flatten().map(Some),
                )
            };
            let mut all = Vec::new();
            for (names, width) in wanted {
                let (names, edits): (Vec<String>, Vec<Edit>) = names
                    .into_iter()
                    .filter_map(|own| Some((format!("`{own}`"), signature.unaliased(own)?)))
                    .unzip();
                let names = listed(names);
                let restricted = (!edits.is_empty()).then(|| {
                    (
                        format!("Mark {names} as `{}`.", edits[0].text.trim()),
                        Some(no_alias_promise(&names)),
                    )
                });
                for aligned in width.map_or(vec![None], alignments) {
                    let (edit, told) =
                        aligned.map(|(edit, words, promise)| (edit, (words, promise))).unzip();
                    let (words, promises): (Vec<String>, Vec<Option<String>>) =
                        restricted.clone().into_iter().chain(told).unzip();
                    let promises = Vec::from_iter(promises.into_iter().flatten());
                    all.push(Candidate {
                        edits: edits.iter().cloned().chain(edit).collect(),
                        words: Some([words, promises.clone()].concat().join(" ")),
                        promise: (!promises.is_empty()).then(|| promises.join(" ")),
                        layout: None,
                    });
                }
            }
            all.retain(|own| !own.edits.is_empty());
            all
        })
    }

    /// The same tweaks, on the lines of the `.ll` file that those of the printed IR came from.
    fn in_ir(&mut self, finding: &Finding, cause: &[Tweak]) -> Option<Candidate> {
        let (build, mut tweaks) = (&self.main.build, cause.to_vec());
        if let Lead::Narrow(runs) = &finding.lead
            && cause.iter().any(|own| matches!(own.kind, Kind::Align(_)))
        {
            let aligned = |&(line, width): &(u32, u32)| Tweak {
                kind: Kind::Align(width),
                lines: self.ir_lines([line]),
            };
            tweaks.extend(runs.iter().map(aligned));
        }
        let (file, bytes) = self.read(&build.file)?;
        let is_own = |line: u32, number: u32| {
            let span = build.ir.as_ref().and_then(|ir| ir.line(line)?.source.as_ref());
            span.is_some_and(|span| span.file == build.file && span.line == number)
        };
        let (mut edits, mut start) = (Vec::new(), 0);
        for (number, line) in (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n')) {
            let old = line.utf8_chunks().next().map_or("", |own| own.valid()).trim_end();
            let own =
                tweaks.iter().filter(|own| own.lines.iter().any(|&line| is_own(line, number)));
            let new = own
                .fold(old.to_owned(), |line, own| own.kind.applied(&line, number).unwrap_or(line));
            edits.extend((new != old).then(|| Edit {
                file: file.clone(),
                bytes: start..start + old.len(),
                text: new,
            }));
            start += line.len();
        }
        let promises = finding.fix.split_inclusive(". ").filter(|own| own.contains("ou promise"));
        let promise =
            Some(String::from_iter(promises).trim_end().to_owned()).filter(|own| !own.is_empty());
        (!edits.is_empty()).then_some(Candidate { edits, promise, ..Candidate::default() })
    }
}

/// An alignment that makes a struct larger spreads its buffer out.
fn has_same_data(before: &Costs, after: &Costs) -> bool {
    let bytes = |costs: &Costs| costs.time.bytes_read + costs.time.bytes_written;
    (bytes(after) - bytes(before)).abs() <= bytes(before) / 50.0
}
