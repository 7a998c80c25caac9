//! A kernel's way through the passes: the optimizer's, ours, the back end's, and last ptxas.

use std::collections::{HashMap, HashSet};

use super::{Compiled, Products};
use crate::analysis::passes;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::lir::operands::Route;
use crate::lir::{Program, Shape, Site};
use crate::llvm::{Lowerer, Part, Traced, Tracing};
use crate::model::{
    AddressSpace, Direction, Form, Listing, Motion, Phase, Root, Space, Step, Touch, Trace, Variant,
};

impl Products {
    /// Of a kernel of the main build.
    pub fn trace(&self, kernel: usize, cancel: &Cancel) -> Result<Trace, Failure> {
        let main = self.main();
        let mut trace = self.through_llvm(kernel, &main.build.variant, cancel)?.0;
        if let Some(versus) = self.translation.request.options.versus.clone() {
            let variant = Variant { versus, ..main.build.variant.clone() };
            let (rival, _) =
                self.through_llvm(kernel, &variant, cancel).map_err(|mut failure| {
                    failure
                        .0
                        .iter_mut()
                        .for_each(|own| own.message.insert_str(0, "in the other build: "));
                    failure
                })?;
            trace.parting = Some(passes::parting([&trace, &rival]));
        }
        if main.counts_sass {
            main.assemble(&[kernel], cancel);
            let step = main.step_of_ptxas(kernel, &mut trace);
            trace.steps.extend(step);
        }
        // The kernels take turns, so that a number says which kernel it is of.
        for (nth, step) in trace.steps.iter_mut().enumerate() {
            step.number = nth * main.build.kernels.len() + kernel;
        }
        Ok(trace)
    }

    /// The module after the step with this number or, past the IR, the kernel's code.
    pub fn code_after(&self, number: usize, cancel: &Cancel) -> Result<String, Failure> {
        let build = &self.main().build;
        let count = build.kernels.len().max(1);
        let (nth, kernel) = (number / count, number % count);
        let missing = || {
            let cause =
                format!("--after: no pass has the number {number}; `ptxwatch passes` lists them");
            Failure::of_file(&build.file, cause)
        };
        let owner = build.kernels.get(kernel).ok_or_else(missing)?.label();
        if !self.main().selected.contains(&kernel) {
            let cause =
                format!("--after: {number} would be a pass of {owner}, which --kernel leaves out");
            return Err(Failure::of_file(&build.file, cause));
        }
        let (trace, of_optimizer) = self.through_llvm(kernel, &build.variant, cancel)?;
        let (part, nth_in_part) = match (trace.steps.get(nth), nth.checked_sub(of_optimizer)) {
            (None, _) => {
                let ptxas = self.trace(kernel, cancel)?.steps.into_iter().nth(nth);
                return ptxas.map(|own| own.text).ok_or_else(missing);
            }
            (Some(step), _) if step.phase >= Phase::Machine => return Ok(step.text.clone()),
            (_, None) => (Part::Optimizer, nth),
            (_, Some(later)) => (Part::Lowering, later + usize::from(of_optimizer > 0)),
        };
        self.part(kernel, &build.variant, (part, Some(nth_in_part)), cancel)?
            .module
            .ok_or_else(missing)
    }

    fn part(
        &self,
        kernel: usize,
        variant: &Variant,
        (part, module_after): (Part, Option<usize>),
        cancel: &Cancel,
    ) -> Result<Traced, Failure> {
        let (library, job) = self.translation.job(variant)?;
        if part == Part::Optimizer && job.passes.is_none() {
            return Ok(Traced::default());
        }
        let reachable = &self.main().outlines[kernel].reachable;
        let symbols = reachable.iter().map(|(symbol, _)| symbol.clone()).collect();
        Lowerer::trace(&library, &job, Tracing { part, symbols, module_after }, cancel)
    }

    /// With how many of its steps are of the optimizer's part.
    fn through_llvm(
        &self,
        kernel: usize,
        variant: &Variant,
        cancel: &Cancel,
    ) -> Result<(Trace, usize), Failure> {
        let run = |part: Part| self.part(kernel, variant, (part, None), cancel);
        // Both wait for a worker, which must not hold a thread that costs are waiting for.
        let (first, second) = std::thread::scope(|scope| {
            let first = scope.spawn(|| run(Part::Optimizer));
            let second = run(Part::Lowering);
            (first.join().expect("it only waits for a worker"), second)
        });
        let (mut trace, later) = (first?.trace, second?.trace);
        let of_optimizer = trace.steps.len();
        let places = Vec::from_iter(later.places.into_iter().map(|own| trace.place(own)));
        // The second part's input is the first part's result.
        for mut step in later.steps.into_iter().skip(usize::from(of_optimizer > 0)) {
            step.touches
                .iter_mut()
                .for_each(|own| own.place = own.place.map(|place| places[place]));
            trace.steps.push(step);
        }
        trace.remarks.extend(later.remarks);
        for nth in 1..trace.steps.len() {
            let (before, step) = (&trace.steps[nth - 1], &trace.steps[nth]);
            trace.steps[nth].changes = passes::of_step(before, step);
        }
        Ok((trace, of_optimizer))
    }
}

/// `None` for an access that the two instruction sets state too differently to compare.
fn form(site: &Site) -> Option<Form> {
    let motion = match site.direction {
        Direction::Load => Motion::Load,
        Direction::Store => Motion::Store,
        Direction::Atomic => Motion::Atomic,
        Direction::Prefetch => return None,
    };
    let space = match site.space {
        // SASS spells a reduction in global memory as it does a generic one.
        None if motion == Motion::Atomic => AddressSpace::Global,
        None => AddressSpace::Generic,
        Some(Space::Global) => AddressSpace::Global,
        Some(Space::Shared) => AddressSpace::Shared,
        Some(Space::Local) => AddressSpace::Local,
        Some(_) => return None,
    };
    let is_read_only = site.attributes.route == Route::ReadOnly;
    let bytes = site.attributes.unfused_bytes.unwrap_or(site.bytes);
    let form = Form { motion, bytes, spaces: [space; 2], alignment: 0, is_read_only };
    (site.shape == Shape::Lanes).then_some(form)
}

/// Each once, though a function has its sites again for each call.
fn sites(program: &Program) -> impl Iterator<Item = &Site> {
    let mut seen = HashSet::new();
    program.sites.iter().filter(move |own| seen.insert((own.line, own.statement, own.direction)))
}

impl Compiled {
    fn step_of_ptxas(&self, kernel: usize, trace: &mut Trace) -> Option<Step> {
        let ((sass, machine), ptx) = (self.sass_program(kernel)?, self.program(kernel));
        let listing = machine.sass.as_ref()?;
        let lines = Vec::from_iter(listing.within(&machine.sass_lines));
        let rows: HashMap<u32, usize> = lines.iter().map(|own| own.0).zip(0..).collect();
        let unlike: HashSet<u32> =
            sites(ptx).filter(|own| form(own).is_none()).map(|own| own.line).collect();
        let mut touch = |site: &Site, listing: &Listing| {
            let place = listing.line(site.line)?.source.clone().map(|own| trace.place(own));
            let line = rows.get(&site.line).copied().unwrap_or(0);
            Some(Touch { line, place, form: form(site)?, root: Root::Unknown })
        };
        let is_alike = |own: &&Site| !unlike.contains(&own.line);
        let before = Vec::from_iter(
            sites(ptx).filter(is_alike).filter_map(|own| touch(own, &self.build.asm)),
        );
        let is_of_alike = |own: &&Site| {
            listing
                .line(own.line)
                .is_some_and(|line| !line.origins.iter().any(|own| unlike.contains(own)))
        };
        let touches =
            Vec::from_iter(sites(sass).filter(is_of_alike).filter_map(|own| touch(own, listing)));
        Some(Step {
            number: 0,
            name: "ptxas".to_owned(),
            phase: Phase::Assembler,
            text: lines.iter().map(|(_, line)| line.tidy() + "\n").collect(),
            changes: passes::between(&before, &touches, Phase::Assembler),
            touches,
        })
    }
}
