//! Cuts a kernel down for as long as it keeps a finding.
//!
//! Each candidate is an `.ll` file with the launch in a comment, and is built and costed as a
//! user's would be. So what is printed in the end has the finding by itself.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Adviser, Compiled, Depth, Inspector, Order, Products, Stage};
use crate::analysis::measure::Effort;
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::llvm::{Cut, Job, extract};
use crate::model::{
    Costs, Edited, Finding, Input, LaunchFlags, Lead, Options, Pipeline, Request, Setting, opcode,
};
use crate::target::{Isa, Vendor};

const CUTS: [Cut; 5] =
    [Cut::Effect, Cut::Branch(false), Cut::Branch(true), Cut::Zero, Cut::Operand];

/// What a reader can do without, if the finding can. LLVM puts some of it back at every parse.
static CLUTTER: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        r"(?m)^!llvm\.module\.flags .*\n",
        r",? ![a-z][\w.]* ![0-9]+",
        r"(?m) #[0-9]+( \{|$|,)",
        concat!(
            r" (?:noundef|nocapture|nonnull|immarg|dso_local|local_unnamed_addr|protected|weak_odr",
            r"|comdat|tail|(?:captures|range|dereferenceable)\([^)]*\)|initializes\(\(.*?\)\))(\W)"
        ),
        r" (?:noalias|readonly|writeonly|readnone|nuw|nsw|nneg|contract)(\W)",
    ]
    .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
});

/// A module that has the finding.
struct Witness {
    ir: String,
    /// As flags.
    launch: String,
    compiled: Arc<Compiled>,
    finding: Finding,
    /// The rules by which the kernel is wrong, and not only slow.
    faults: BTreeSet<String>,
}

pub struct Reducer<'a> {
    inspector: &'a mut Inspector,
    /// For the candidates.
    request: Request,
    library: PathBuf,
    symbol: String,
    rule: String,
    cancel: &'a Cancel,
    best: Option<Witness>,
    tried: HashSet<String>,
}

impl<'a> Reducer<'a> {
    /// `costs` are of a kernel of the main build, and have a finding of this rule.
    pub fn new(
        inspector: &'a mut Inspector,
        (products, kernel, costs): (&Products, usize, &Costs),
        rule: &str,
        cancel: &'a Cancel,
    ) -> Result<Self, Failure> {
        let (build, asked) = (&products.main().build, &products.translation.request);
        let library = products.translation.job(&build.variant)?.0;
        let symbol = build.kernels[kernel].symbol.clone();
        let options = Options {
            lang: Some("ll".to_owned()),
            arch: Some(build.arch),
            llvm: Some(library.clone()),
            compiler: asked.options.compiler.clone(),
            stock: true,
            ..Options::default()
        };
        let request = Request { file: asked.file.clone(), options };
        let (rule, best, tried) = (rule.to_owned(), None, HashSet::new());
        let mut reducer =
            Reducer { inspector, request, library, symbol, rule, cancel, best, tried };

        let flags = |is_kept: fn(&&Setting) -> bool| {
            let all = costs.settings.iter().filter(is_kept).map(Setting::as_flag);
            Vec::from_iter([format!("--arch {}", build.arch)].into_iter().chain(all)).join(" ")
        };
        let launches = [flags(|own| !own.is_argument && !own.is_data), flags(|_| true)];
        let mut builds = Vec::from_iter(products.builds.iter().map(|own| &own.build));
        builds.sort_by_key(|own| own.pipeline != Pipeline::Stock);
        let is_note =
            costs.findings.iter().filter(|own| own.rule == reducer.rule).all(|own| own.is_note);
        // ptxas takes ten times as long as the rest, so it is run only if the finding needs it.
        for isa in [Some(Isa::Ptx), asked.options.costs] {
            reducer.request.options.costs = isa;
            for ir in builds.iter().filter_map(|own| own.ir.as_ref()) {
                let ir = extract::kernel(&ir.text, &reducer.symbol);
                let mut found = launches.iter().filter_map(|own| reducer.witness(&ir, own));
                if let Some(first) = found.find(|own| is_note || !own.finding.is_note) {
                    reducer.best = Some(first);
                    return Ok(reducer);
                }
            }
        }
        let cause = format!(
            "the kernel's IR alone does not have `{}`: it rests on the source, or on ptxas's flags",
            reducer.rule
        );
        Err(Failure::of_file(&asked.file, cause))
    }

    fn best(&self) -> &Witness {
        self.best.as_ref().expect("`new` has found one")
    }

    fn witness(&mut self, ir: &str, launch: &str) -> Option<Witness> {
        let bytes = format!("; ptxwatch: {launch}\n{ir}").into_bytes();
        let edited = [Edited { file: self.request.file.clone(), bytes }];
        let order = Order { edited: &edited, last: Stage::Assemble, ..Order::new(&self.request) };
        let products = self.inspector.run(&order, self.cancel).ok()?;
        let (compiled, edits) = (products.main().clone(), LaunchFlags::default());
        let kernel = compiled.build.kernels.iter().position(|own| own.symbol == self.symbol)?;
        let mut costs = products.costs(kernel, &edits, Effort::Sampled, &|_| {}).ok()?.0;
        if costs
            .findings
            .iter()
            .any(|own| own.rule == self.rule && matches!(own.lead, Lead::OnlyRead(_)))
        {
            let built = (&compiled, &[][..]);
            costs = Adviser::new(self.inspector, &self.request, built, Depth::Causes, self.cancel)
                .advise(kernel, &edits, &costs);
        }
        let finding = costs.findings.iter().find(|own| own.rule == self.rule)?.clone();
        let faults = costs
            .findings
            .iter()
            .filter(|own| own.is_fault())
            .map(|own| own.rule.clone())
            .collect();
        Some(Witness { ir: ir.to_owned(), launch: launch.to_owned(), compiled, finding, faults })
    }

    /// Returns whether it is the best so far.
    fn attempt(&mut self, module: &str, on_try: &dyn Fn(usize, usize)) -> bool {
        let size = |ir: &str| (ir.lines().count(), ir.len());
        let (ir, best) = (extract::kernel(module, &self.symbol), self.best());
        let (launch, may_be_note) = (best.launch.clone(), best.finding.is_note);
        if size(&ir) >= size(&best.ir) || self.cancel.is_set() || !self.tried.insert(ir.clone()) {
            return false;
        }
        let found = self.witness(&ir, &launch).filter(|own| {
            (may_be_note || !own.finding.is_note) && own.faults.is_subset(&self.best().faults)
        });
        let is_better = found.map(|own| self.best = Some(own)).is_some();
        on_try(self.tried.len(), self.best().ir.lines().count());
        is_better
    }

    fn cut(&mut self, cut: Cut, range: std::ops::Range<usize>) -> Option<(String, usize)> {
        let job = Job {
            file: self.request.file.clone(),
            input: Input::Text(self.best().ir.clone().into()),
            arch: self.request.options.arch,
            passes: None,
            vectorize: false,
            is_whole_program: false,
            only: None,
        };
        let lowerer = Some(&mut self.inspector.lowerer).filter(|_| !self.cancel.is_set())?;
        lowerer.cut(&self.library, &job, (cut, range), self.cancel).ok()
    }

    /// Makes all cuts of a kind at once, then each half of them, and so on down to single ones.
    /// `on_try` is told how many candidates have been tried, and the lines of the best.
    pub fn run(&mut self, on_try: &dyn Fn(usize, usize)) {
        let mut has_shrunk = true;
        while std::mem::take(&mut has_shrunk) {
            for cut in CUTS {
                let mut size = usize::MAX;
                while let Some((tidied, count)) = self.cut(cut, 0..0).filter(|_| size > 1) {
                    has_shrunk |= self.attempt(&tidied, on_try);
                    size = size.div_ceil(2).min(count).max(1);
                    // From the end, so that a cut leaves the positions of the untried ones alone.
                    for start in (0..count).step_by(size).rev() {
                        let smaller = self.cut(cut, start..start + size);
                        has_shrunk |= smaller.is_some_and(|(own, _)| self.attempt(&own, on_try));
                    }
                }
            }
        }
        for pattern in CLUTTER.iter() {
            let mut tidied = self.best().ir.clone();
            while pattern.is_match(&tidied) {
                tidied = pattern.replace_all(&tidied, "$1").into_owned();
            }
            self.attempt(&tidied, on_try);
        }
    }

    /// The best so far, as one of LLVM's tests that holds today's code.
    pub fn as_test(&self) -> String {
        let Witness { ir, launch, compiled, finding, .. } = self.best();
        let (build, vendor) = (&compiled.build, compiled.build.arch.vendor());
        let version = build.asm.text.lines().find_map(|own| own.strip_prefix(".version "));
        let features = version
            .filter(|_| vendor == Vendor::Nvidia)
            .map(|own| format!(" -mattr=+ptx{}", own.trim().replace('.', "")));
        let mut lines = vec![
            format!(
                "; RUN: llc -O3 -mcpu={}{} < %s | FileCheck %s",
                build.arch,
                features.unwrap_or_default()
            ),
            format!(
                "; {}: {}",
                finding.rule,
                finding.message.split(". ").next().unwrap_or_default()
            ),
            format!("; ptxwatch: {launch}"),
            ir.trim_end().to_owned(),
        ];
        let kernel = build.kernels.iter().position(|own| own.symbol == self.symbol).unwrap_or(0);
        let accesses =
            BTreeSet::from_iter(compiled.program(kernel).sites.iter().map(|own| own.line));
        let mut functions = compiled.outlines[kernel].reachable.clone();
        functions.sort_by_key(|(_, own)| *own.start());
        for (symbol, own) in functions {
            lines.push(format!("; CHECK-LABEL: {symbol}{}", vendor.pick("(", ":")));
            let own = accesses.range(own).filter_map(|&line| build.asm.line(line));
            let opcodes = Vec::from_iter(own.map(|line| opcode(&line.text)));
            lines.extend(opcodes.chunk_by(|a, b| a == b).map(|run| match run.len() {
                1 => format!("; CHECK: {}", run[0]),
                count => format!("; CHECK-COUNT-{count}: {}", run[0]),
            }));
        }
        lines.join("\n") + "\n"
    }
}
