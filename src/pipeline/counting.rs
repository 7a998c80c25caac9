//! One launch of a kernel into its [`Costs`]: those of the build's assembly and, where there is
//! SASS of that, those of the SASS with the first beneath them.

use std::sync::Arc;

use super::lacks::Lacks;
use super::rows::{self, Names};
use super::{Compiled, Task, checking, demand, detail, fates, guesses, profiles, totals};
use crate::analysis::findings::{self, Code, Evidence, Registers};
use crate::analysis::launch::Plan;
use crate::analysis::measure::{self, Effort, Footprints, Watch};
use crate::analysis::time::{Timer, occupancy};
use crate::base::names;
use crate::lir::{Shape, Site};
use crate::model::{Certainty, Costs, Detail, Machine, Provenance, Query, Setting};
use crate::sim::{Company, Launch, needs_company};
use crate::target::{Gpu, Isa};

/// The code of a kernel in one instruction set.
struct Counted<'a> {
    compiled: &'a Compiled,
    kernel: usize,
    names: Names<'a>,
    machine: Option<&'a Machine>,
    /// What the kernel takes of a chip, which ptxas may tell of PTX too.
    resources: Option<&'a Machine>,
}

/// The steps that a block may take, if its warps are to run together.
const LONGEST_BLOCK: u64 = 4_000_000;

impl Compiled {
    fn own_code<'a>(&'a self, kernel: usize, machine: Option<&'a Machine>) -> Counted<'a> {
        let (build, program) = (&*self.build, self.program(kernel));
        let names = Names { build, kernel: &build.kernels[kernel], program, listing: &build.asm };
        Counted { compiled: self, kernel, names, machine, resources: machine }
    }

    fn sass_code(&self, kernel: usize) -> Option<Counted<'_>> {
        let (program, machine) = self.sass_program(kernel)?;
        let own = self.own_code(kernel, Some(machine));
        Some(Counted {
            names: Names { program, listing: machine.sass.as_ref()?, ..own.names },
            ..own
        })
    }

    pub(super) fn costs(
        &self,
        Task { kernel, late, .. }: &Task,
        plan: &Plan,
        effort: Effort,
        watch: Watch<'_>,
    ) -> Costs {
        let stated = self.stated_machine(*kernel);
        let assembled = late.has_registers.then(|| self.assembled_machine(*kernel)).flatten();
        let own = Counted {
            resources: stated.as_ref().or(assembled),
            ..self.own_code(*kernel, stated.as_ref())
        };
        let silence = |costs: &mut Costs| {
            costs.findings.retain(|finding| !self.allowed[*kernel].contains(&finding.rule));
            findings::rank(costs);
        };
        let Some(machine) = late.is_assembled.then(|| self.sass_code(*kernel)).flatten() else {
            let mut costs = own.weighed(plan, effort, watch);
            profiles::lay_beside(&mut costs, own.names.kernel, &self.profile);
            silence(&mut costs);
            return costs;
        };
        let (mut ptx, mut sass) = rayon::join(
            || own.weighed(plan, effort, Watch { progress: &|_| {}, ..watch }),
            || machine.weighed(plan, effort, watch),
        );
        let launch = machine.fitted(&plan.launch);
        let fates = fates::of((&ptx, own.names.program), (&sass, &machine.names), &launch);
        ptx.accesses.iter_mut().zip(fates).for_each(|(access, fate)| access.fate = Some(fate));
        sass.findings = findings::with_confirmed(&sass, machine.names.program, &ptx);
        [&mut ptx, &mut sass].into_iter().for_each(silence);
        Costs { checks: ptx.checks.clone(), ptx: Some(Arc::new(ptx)), ..sass }
    }

    /// `costs`, with what the other pipeline's show about them.
    pub(super) fn beside_twin(&self, kernel: usize, costs: &Costs, twin: &Arc<Costs>) -> Costs {
        let beside = |own: &Costs| match twin.counted_in(own.isa) {
            Some(twin) => {
                let mut findings = findings::with_twin(own, self.build.pipeline, twin);
                findings.retain(|finding| !self.allowed[kernel].contains(&finding.rule));
                let mut costs = Costs { findings, ..own.clone() };
                findings::rank(&mut costs);
                costs
            }
            None => own.clone(),
        };
        Costs { ptx: costs.ptx.as_ref().map(|ptx| Arc::new(beside(ptx))), ..beside(costs) }
    }
}

impl Counted<'_> {
    /// SASS may read words of the parameters that are no argument of its PTX, such as padding, and
    /// has its tensor copies on lines of its own.
    fn fitted(&self, launch: &Launch) -> Launch {
        let (program, mut launch) = (self.names.program, launch.clone());
        launch.arguments.resize(program.arguments.len(), 0);
        launch.is_given.resize(program.arguments.len(), false);
        if self.names.is_assembled() && !launch.boxes.is_empty() {
            let copies =
                program.sites.iter().filter(|own| matches!(own.shape, Shape::Boxed { .. }));
            let found =
                |site: &Site| Some((site.line, *launch.boxes.get(&self.names.asm_line(site))?));
            launch.boxes = Arc::new(copies.filter_map(found).collect());
        }
        launch
    }

    /// A first answer never waits for whole blocks.
    fn company(&self, launch: &Launch, effort: Effort) -> Company {
        let most_steps = match effort {
            Effort::Glance | Effort::Quick => return Company::default(),
            Effort::Sampled => LONGEST_BLOCK,
            Effort::AllWarps => 100 * LONGEST_BLOCK,
        };
        needs_company(self.names.program, &self.fitted(launch), most_steps)
    }

    /// Each finding says which guesses it rests on.
    fn weighed(&self, plan: &Plan, effort: Effort, watch: Watch<'_>) -> Costs {
        let company = self.company(&plan.launch, effort);
        let setup = (&company, plan.gpu(self.names.build.arch));
        let mut costs = self.costs(&plan.launch, &plan.settings, setup, effort, watch);
        let glance = |launch: &Launch| self.costs(launch, &[], setup, Effort::Glance, watch);
        let planned = self.compiled.program(self.kernel);
        guesses::weigh(&mut costs, planned, self.names.kernel, plan, glance);
        costs
    }

    fn registers(&self) -> Option<Registers> {
        let outline = &self.compiled.outlines[self.kernel];
        let required =
            outline.required_block.map(|own| own.into_iter().fold(1, u32::saturating_mul));
        Some(Registers {
            used: self.machine?.registers?,
            most_threads: outline.most_threads.or(required),
            least_blocks: outline.least_blocks,
            by_attribute: outline.most_registers,
            by_flag: self.compiled.assembler.flags.most_registers(),
        })
    }

    fn costs(
        &self,
        launch: &Launch,
        settings: &[Setting],
        (company, gpu): (&Company, Gpu),
        effort: Effort,
        watch: Watch<'_>,
    ) -> Costs {
        let Names { build, kernel, program, listing } = self.names;
        let launch = &Launch { mode: company.mode, ..self.fitted(launch) };
        let most_threads = self.compiled.outlines[self.kernel].most_threads;
        let check =
            || checking::run(&self.names, (launch, settings), most_threads, effort, watch.cancel);
        let count = || measure::measure(program, launch, effort, watch);
        let (measured, (faults, checks)) =
            if effort < Effort::Sampled { (count(), check()) } else { rayon::join(count, check) };
        let lacks = Lacks::new(&self.names, launch, &measured, &company.relayed);
        let is_whole = measured.warps_run == launch.warps() && !measured.is_cut_short;
        let (mut accesses, parts) = rows::of(&self.names, &measured, &lacks, is_whole);
        let chip = build.arch.chip();
        let needs = demand::of(
            self.compiled.program(self.kernel),
            &self.compiled.outlines[self.kernel],
            self.resources,
            launch,
        );
        let timer = Timer::new(program, launch, (chip, gpu), &measured, effort);
        let is_guessed = settings.iter().any(|own| own.provenance == Provenance::Guess);
        let time = timer.time(
            &measured,
            needs.is_whole.then(|| occupancy::of(chip, needs.demand)),
            is_guessed,
        );
        for part in &parts {
            let wasted = &mut accesses[part.access].wasted;
            *wasted = [*wasted, timer.wasted(part.stream.0, part.tally)].into_iter().sum();
        }
        let totals = totals::Totals::new(
            &accesses,
            &parts,
            Footprints::measure(program, launch, effort),
            measured.is_cut_short,
            (&timer, &time),
        );
        let sites = parts.iter().rev().map(|part| (part.access, part.stream.0)).collect();
        let may_narrow = program.reads_shared_back
            && accesses.iter().any(|own| own.certainty == Certainty::Bounded);
        let table = |&index: &usize| names::variable(&program.tables[index].symbol);
        let mut costs = Costs {
            tables: measured.tables.iter().map(table).collect(),
            checks,
            time: time.clone(),
            isa: program.isa,
            ptx: None,
            registers: self.resources.and_then(|machine| machine.registers),
            assembler: self.machine.and_then(|machine| machine.assembler.clone()),
            hardware: program.hardware,
            dialect: self.compiled.dialect(self.kernel),
            grid: launch.grid,
            block: launch.block,
            settings: settings.to_vec(),
            warps_run: measured.warps_run,
            warps_total: launch.warps(),
            instructions: measured.instructions,
            is_cut_short: measured.is_cut_short,
            is_provisional: effort == Effort::Quick
                && (!is_whole || may_narrow || measured.has_skipped),
            by_unit: totals.by_unit(),
            by_kind: totals.by_kind(),
            by_instruction: totals.by_instruction(),
            by_expression: totals.by_expression(),
            by_line: totals.by_line(),
            by_buffer: totals.by_buffer(),
            accesses,
            findings: Vec::new(),
        };
        let code = Code {
            build,
            kernel,
            program,
            listing,
            registers: self.registers(),
            ir: &self.compiled.facts,
            remedies: self.compiled.remedies.get().map_or(&[], Vec::as_slice),
            faults: &faults,
            needs,
        };
        let evidence = Evidence::new(code, launch, &costs, sites, effort);
        costs.findings = findings::find(&evidence);
        costs
    }
}

impl Task {
    /// `None` if that warp makes no such request.
    pub fn detail(&self, query: Query) -> Option<Detail> {
        let Task { compiled, kernel, late } = self;
        let code = match (query.isa, compiled.build.isa) {
            (Isa::Sass, Isa::Ptx) => compiled.sass_code(*kernel)?,
            _ => compiled.own_code(*kernel, None),
        };
        let planned = compiled.plan(*kernel, late).ok()?.launch;
        let launch =
            Launch { mode: code.company(&planned, Effort::Sampled).mode, ..code.fitted(&planned) };
        detail::of(&code.names, &compiled.facts, &launch, query)
    }
}
