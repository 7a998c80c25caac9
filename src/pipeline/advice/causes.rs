//! Finds a cause by experiment: the IR is given some promises, and lowered again. Those without
//! which the cost comes back are the cause.

use std::collections::BTreeSet;

use super::{Adviser, Patient};
use crate::analysis::findings::{SEEN_VOLATILE, Term, advise_read_only, listed};
use crate::asm::Assembly;
use crate::lir::operands::Route;
use crate::lir::{Op, Program, Site};
use crate::llvm::tweaks::{Kind, Text, Tweak};
use crate::llvm::{Job, extract};
use crate::model::{Direction, Finding, Input, Lead, Space};

/// What it takes to start a lowering, in lines.
const START: u64 = 1_500;
/// Beyond this many lines of a kind, all are named and none is singled out.
const MOST_SINGLED: usize = 4;

/// A kernel's memory instructions, each with its lines of the IR and the loops around it.
struct Lowering(Vec<(Site, Vec<u32>, usize)>);

impl Lowering {
    fn of(program: &Program, origins: impl Fn(u32) -> Vec<u32>) -> Lowering {
        let steps = program
            .blocks
            .iter()
            .enumerate()
            .flat_map(|(block, own)| own.steps.iter().map(move |step| (block, step.op)));
        let sites = steps.filter_map(|(block, op)| {
            let Op::Access { site, .. } = op else { return None };
            let depth = program.loops.iter().filter(|own| own.contains(block)).count();
            Some((program.sites[site].clone(), origins(program.sites[site].line), depth))
        });
        Lowering(sites.collect())
    }

    fn at<'l>(&'l self, lines: &'l [u32]) -> impl Iterator<Item = (&'l Site, usize)> + Clone {
        let own =
            self.0.iter().filter(|(_, origins, _)| origins.iter().any(|own| lines.contains(own)));
        own.map(|(site, _, depth)| (site, *depth))
    }

    fn deepest_store(&self, lines: &[u32]) -> usize {
        let stores = self.at(lines).filter(|(site, _)| site.direction == Direction::Store);
        stores.map(|(_, depth)| depth).max().unwrap_or(0)
    }
}

type IsCured<'f> = &'f dyn Fn(&Lowering) -> bool;

/// What was tried, in a word or two.
fn name_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Align(_) => "a higher alignment",
        Kind::NoAlias(_) | Kind::ReadOnly(_) => "pointers that don't alias",
        Kind::Disjoint => "an `or` that is an add",
        Kind::NoWrap => "indices that don't wrap",
        Kind::NotVolatile => "no `volatile`",
        Kind::Space(_) => "a stated address space",
        Kind::Inline => "inlining",
    }
}

impl Adviser<'_> {
    pub(super) fn ir_lines(&self, asm_lines: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let lines = asm_lines.into_iter().filter_map(|own| self.main.build.asm.line(own));
        lines.flat_map(|own| own.origins.iter().copied()).collect()
    }

    fn lower(&mut self, kernel: usize, tweaks: &[Tweak], optimizes: bool) -> Option<Lowering> {
        let (build, (library, _)) = (&self.main.build, self.main.lowering.as_ref()?);
        let (mut text, mut lines) = Text::new(&build.ir.as_ref()?.text).with(tweaks);
        let own = &build.kernels[kernel];
        // The other kernels matter only to the inliner, and take long to parse.
        if own.is_entry && !optimizes && build.kernels.len() > 1 {
            let (alone, kept) = extract::kernel_and_lines(&text, &own.symbol);
            (text, lines) = (alone, kept.iter().map(|&own| lines[own as usize - 1]).collect());
        }
        let size: usize = own.ir_lines.iter().map(|range| range.clone().count()).sum();
        self.spend(START + (lines.len() / 8 + size * if optimizes { 4 } else { 1 }) as u64)?;
        let job = Job {
            file: build.file.clone(),
            input: Input::Translated(text.into(), lines),
            arch: Some(build.arch),
            passes: optimizes.then(|| "default<O3>".to_owned()),
            vectorize: false,
            is_whole_program: false,
            only: own.is_entry.then(|| own.symbol.clone()),
        };
        let lowered = self.inspector.lowerer.lower(library, &job, self.cancel).ok()?;
        let module = Assembly::parse(build.isa, &lowered.asm).ok()?;
        let nth = module.outlines().iter().position(|other| other.symbol == own.symbol)?;
        let program = module.program(nth, build.arch, lowered.facts.functions.get(&own.symbol)?);
        let origins = |line: u32| {
            let links =
                lowered.asm_links.get((line as usize).wrapping_sub(1)).into_iter().flatten();
            let spans = links.filter_map(|&own| lowered.ir_sources.get(own as usize - 1)?.as_ref());
            spans.map(|span| span.line).collect()
        };
        Some(Lowering::of(&program, origins))
    }

    /// The fewest of `tweaks` that cure it, which is none if all of them together don't. `None` if
    /// the experiments failed, or showed only that lowering it again is enough.
    fn fewest(
        &mut self,
        kernel: usize,
        mut tweaks: Vec<Tweak>,
        optimizes: bool,
        is_cured: IsCured<'_>,
    ) -> Option<Vec<Tweak>> {
        let mut cures = |tweaks: &[Tweak]| Some(is_cured(&self.lower(kernel, tweaks, optimizes)?));
        if tweaks.is_empty() || !cures(&tweaks)? {
            return Some(Vec::new());
        }
        for nth in (0..tweaks.len()).rev() {
            let left_out = tweaks.remove(nth);
            if cures(&tweaks)? {
                continue;
            }
            tweaks.insert(nth, left_out.clone());
            let is_few =
                (2..=MOST_SINGLED).contains(&left_out.lines.len()) && left_out.kind != Kind::Inline;
            for line in left_out.lines.iter().filter(|_| is_few) {
                let mut fewer = tweaks.clone();
                fewer[nth].lines.retain(|own| own != line);
                if !fewer[nth].lines.is_empty() && cures(&fewer)? {
                    tweaks = fewer;
                }
            }
        }
        Some(tweaks).filter(|own| !own.is_empty())
    }

    /// Puts what the experiments show into the finding, and returns the tweaks that cure it.
    pub(super) fn find_cause(
        &mut self,
        patient: Patient<'_>,
        finding: &mut Finding,
    ) -> Option<Vec<Tweak>> {
        let (main, kernel) = (self.main, patient.kernel);
        let (own, &(_, is_optimized)) = (&main.build.kernels[kernel], main.lowering.as_ref()?);
        let (ir, functions) = (Text::new(&main.build.ir.as_ref()?.text), &own.ir_lines);
        let lines =
            self.ir_lines(finding.accesses.iter().map(|&id| patient.costs.accesses[id].asm_line));
        let behind = || functions.iter().flat_map(|own| ir.behind(&lines, own));
        let head = *functions.first()?.start();
        // The last is left out first, so the finding's own buffer is named if that is enough.
        let buffers = finding.accesses.first().map(|&id| &patient.costs.accesses[id].buffers);
        let mut positions = Vec::from_iter(0..own.parameters.len());
        if matches!(finding.lead, Lead::Repeated) {
            positions
                .sort_by_key(|&nth| !buffers.is_some_and(|all| all.contains(&own.parameters[nth])));
        }
        let unaliased =
            positions.into_iter().filter_map(|nth| ir.tweak(Kind::NoAlias(nth), [head]));
        let callees = functions[1..].iter().map(|own| *own.start());
        let inlined = ir
            .tweak(Kind::Inline, callees.chain(ir.attribute_groups()))
            .filter(|_| functions.len() > 1);
        let before = Lowering::of(main.program(kernel), |line| self.ir_lines([line]));

        let (tweaks, optimizes, is_cured): (Vec<Tweak>, bool, IsCured<'_>) = match finding.lead {
            Lead::Narrow(ref runs) => {
                let (start, width) = (self.ir_lines([runs[0].0]), runs[0].1);
                let others = [
                    ir.tweak(Kind::Align(width), start.clone()),
                    ir.tweak(Kind::NotVolatile, lines.clone()),
                    ir.tweak(Kind::Disjoint, behind()),
                    ir.tweak(Kind::NoWrap, behind()),
                ];
                // The last is left out first, so the weakest promises come first.
                let tweaks = others.into_iter().flatten().chain(unaliased).collect();
                (tweaks, false, &move |now| now.at(&start).any(|(site, _)| site.bytes >= width))
            }
            Lead::Repeated if is_optimized => (unaliased.collect(), true, &|now| {
                now.deepest_store(&lines) < before.deepest_store(&lines)
            }),
            Lead::Generic(space) => {
                let number =
                    [(Space::Global, 1), (Space::Shared, 3)].into_iter().find(|own| own.0 == space);
                let stated = number.and_then(|(_, number)| ir.tweak(Kind::Space(number), behind()));
                let optimizes = inlined.is_some();
                let tweaks = stated.into_iter().chain(inlined).collect();
                (tweaks, optimizes, &|now| now.at(&lines).all(|(site, _)| site.space.is_some()))
            }
            Lead::Escaping => (Vec::from_iter(inlined), true, &|now| {
                now.at(&lines).all(|(site, _)| site.space != Some(Space::Local))
            }),
            _ => return None,
        };
        let tried = BTreeSet::from_iter(tweaks.iter().map(|own| name_of(own.kind)));
        let cause = self.fewest(kernel, tweaks, optimizes, is_cured)?;
        if !cause.is_empty() {
            self.tell_cause(patient, finding, &cause);
        } else if !tried.is_empty() {
            // It costs little, and nothing is known to mend it.
            finding.is_note |= matches!(finding.lead, Lead::Generic(_));
            finding.explain(&format!("No cause was found: it stays with {}.", listed(tried)));
        }
        Some(cause)
    }

    fn tell_cause(&self, patient: Patient<'_>, finding: &mut Finding, cause: &[Tweak]) {
        let (build, says) = (&self.main.build, |term: Term| patient.costs.dialect.says(term));
        let kernel = &build.kernels[patient.kernel];
        let place = |tweak: &Tweak| {
            let spans =
                tweak.lines.iter().filter_map(|&own| build.ir.as_ref()?.line(own)?.source.as_ref());
            let first = spans.map(|span| span.line).min();
            first.map_or(String::new(), |line| format!(" at line {line}"))
        };
        let told = |tweak: &Tweak| {
            Some(match tweak.kind {
                Kind::Align(bytes) => {
                    let stated = self.main.facts.accesses.get(&tweak.lines[0])?.alignment?;
                    let promise =
                        format!("You promise that the address is always a multiple of {bytes}.");
                    let fix = format!("{} {promise}", says(Term::RaiseAlignment));
                    (format!("the address's alignment is known only to {stated}"), fix)
                }
                Kind::Disjoint => (
                    format!("the `or`{} is not known to be an add", place(tweak)),
                    format!("{} You promise that its operands share no bit.", says(Term::Disjoint)),
                ),
                Kind::NoWrap => (
                    format!("the index{} may wrap round", place(tweak)),
                    format!("{} You promise that it never overflows.", says(Term::NoWrap)),
                ),
                Kind::NotVolatile => (
                    "the accesses are volatile".to_owned(),
                    "Drop `volatile`, if no other thread or device relies on their order."
                        .to_owned(),
                ),
                Kind::Space(_) => (
                    format!("the pointer{} has no address space", place(tweak)),
                    format!("{} {}", finding.fix, says(Term::StateSpace)),
                ),
                Kind::Inline => (
                    "a call is not inlined".to_owned(),
                    format!("Mark the function as {}.", says(Term::Inlined)),
                ),
                Kind::NoAlias(_) | Kind::ReadOnly(_) => return None,
            })
        };
        let (mut causes, mut fixes): (Vec<String>, Vec<String>) =
            cause.iter().filter_map(told).unzip();
        let names = Vec::from_iter(unaliased(cause).map(|nth| match &*kernel.parameters[nth] {
            "" => format!("parameter {nth}"),
            name => format!("`{name}`"),
        }));
        if !names.is_empty() {
            let names = listed(names);
            causes.push(format!("{names} may alias another pointer"));
            fixes.push(format!(
                "Mark {names} as {}. {}",
                says(Term::Unaliased),
                no_alias_promise(&names)
            ));
        }
        finding.message = finding.message.replace(SEEN_VOLATILE, "");
        finding.explain(&format!("Experiments show the cause: {}.", listed(causes)));
        finding.fix = fixes.join(" ");
    }

    /// Keeps the buffers whose loads would take the read-only path. Returns whether there are any.
    pub(super) fn confirm_read_only(
        &mut self,
        patient: Patient<'_>,
        finding: &mut Finding,
    ) -> bool {
        let (main, Lead::OnlyRead(buffers)) = (self.main, std::mem::take(&mut finding.lead)) else {
            return false;
        };
        let (own, Some(ir)) = (&main.build.kernels[patient.kernel], &main.build.ir) else {
            return false;
        };
        let (ir, head) = (Text::new(&ir.text), own.ir_lines.iter().take(1).map(|own| *own.start()));
        // The optimizer finds by itself that a pointer is only read.
        let is_raw = main.lowering.as_ref().is_some_and(|(_, is_optimized)| !is_optimized);
        let kinds = |&(nth, _): &(usize, _)| {
            [Kind::NoAlias(nth)].into_iter().chain(is_raw.then_some(Kind::ReadOnly(nth)))
        };
        let tweaks = Vec::from_iter(
            buffers.iter().flat_map(kinds).filter_map(|kind| ir.tweak(kind, head.clone())),
        );
        let Some(now) = self.lower(patient.kernel, &tweaks, false) else { return false };
        let becomes = |(_, lines): &&(usize, Vec<u32>)| {
            now.at(&self.ir_lines(lines.iter().copied()))
                .any(|(site, _)| site.attributes.route == Route::ReadOnly)
        };
        let kept = Vec::from_iter(buffers.iter().filter(becomes));
        let accesses = &patient.costs.accesses;
        finding
            .accesses
            .retain(|&id| kept.iter().any(|(_, lines)| lines.contains(&accesses[id].asm_line)));
        let names = BTreeSet::from_iter(
            finding.accesses.iter().filter_map(|&id| accesses[id].buffers.first()),
        );
        let names = Vec::from_iter(names.into_iter().map(String::as_str));
        (finding.message, finding.fix) = advise_read_only(patient.costs.dialect, &names, true);
        if is_raw {
            finding.fix = finding.fix.replacen("`noalias`", "`noalias readonly`", 1);
        }
        finding.source = finding.accesses.iter().find_map(|&id| accesses[id].source.clone());
        !names.is_empty()
    }
}

pub fn no_alias_promise(names: &str) -> String {
    format!("For {names}, you promise that no other pointer reaches the same memory.")
}

/// The positions of the parameters that must be free of aliases.
pub fn unaliased(cause: &[Tweak]) -> impl Iterator<Item = usize> {
    cause.iter().filter_map(|own| if let Kind::NoAlias(nth) = own.kind { Some(nth) } else { None })
}
