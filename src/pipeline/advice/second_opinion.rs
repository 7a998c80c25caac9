//! Most CUDA is built by nvcc. A warning that only clang's code has is no reason to change it.

use super::effect::traffic;
use super::{Adviser, Patient};
use crate::frontend::Kind;
use crate::model::{AccessId, Costs, Finding, Lead, Space, Variant};
use crate::target::Vendor;
use crate::toolchain::toolkit::Toolkit;

/// The rules whose findings are more the compiler's doing than the source's.
const OF_COMPILER: [&str; 3] = ["register-spill", "split-copy", "generic-address"];
const NOT_ASKED: &str =
    "This is clang's code, and PyTorch builds with nvcc: `--compiler nvcc` counts that.";
const NO_ANSWER: &str =
    "This is clang's code. nvcc's may differ, and could not be had: `--compiler nvcc` says why.";

fn is_open(finding: &Finding) -> bool {
    !finding.is_note && !finding.is_fault()
}

/// Without nvcc's code, what is the compiler's doing can't be held against the source. nvcc unrolls
/// far larger loops than clang does.
fn doubt(findings: &mut [Finding], why: &str) {
    for finding in findings.iter_mut().filter(|own| is_open(own)) {
        if OF_COMPILER.contains(&&*finding.rule) || matches!(finding.lead, Lead::Counted) {
            finding.is_note = true;
            finding.explain(why);
        }
    }
}

/// Whether nvcc's finding is of the same trouble, under whichever rule.
fn is_alike((own, ours): (&Finding, &Costs), (other, theirs): (&Finding, &Costs)) -> bool {
    let shares = |&a: &AccessId| {
        let a = &ours.accesses[a];
        other.accesses.iter().map(|&b| &theirs.accesses[b]).any(|b| {
            let lines = a.source.iter().zip(&b.source);
            let is_same_line = lines.into_iter().any(|(a, b)| a.line == b.line);
            a.space == b.space
                && (is_same_line || (own.rule == other.rule && a.buffers == b.buffers))
        })
    };
    let is_of_kernel = own.accesses.iter().all(|&id| ours.accesses[id].space == Space::Local);
    match is_of_kernel && !own.accesses.is_empty() {
        // nvcc has one frame for all variables, so only the amounts can be compared.
        true => {
            let [old, new] = [ours, theirs].map(|costs| traffic(costs, Space::Local).high);
            4.0 * new >= old && (own.rule == other.rule || own.accesses.iter().any(shares))
        }
        false => (own.rule == other.rule && is_of_kernel) || own.accesses.iter().any(shares),
    }
}

impl Adviser<'_> {
    pub(super) fn ask_nvcc(&mut self, patient: Patient<'_>, findings: &mut [Finding]) {
        let (options, build) = (&self.request.options, &self.main.build);
        let is_asked_for = options.compiler.is_some()
            || build.variant.compiler.is_some()
            || options.stock
            || options.passes.is_some()
            || options.llvm.is_some()
            || options.headers.is_some()
            || !options.flags.is_empty();
        if is_asked_for
            || self.main.language.kind != Kind::Cuda
            || build.is_by_nvcc()
            || build.arch.vendor() != Vendor::Nvidia
            || !findings.iter().any(is_open)
            || Toolkit::program("nvcc").is_none()
        {
            return;
        }
        if self.main.is_slow_to_build {
            return doubt(findings, NOT_ASKED);
        } else if self.by_nvcc.is_none() {
            let variant = Variant { compiler: Some("nvcc".into()), ..build.variant.clone() };
            self.by_nvcc = Some(self.build(variant, &[]));
        }
        let theirs = self.by_nvcc.iter().flatten().find_map(|own| self.cost_in(own, patient));
        let Some(theirs) = theirs.filter(|own| own.is_analysed()) else {
            return doubt(findings, NO_ANSWER);
        };
        for finding in findings.iter_mut().filter(|own| is_open(own)) {
            let is_shared = |other: &Finding| {
                (!other.is_note || other.rule == finding.rule)
                    && is_alike((finding, patient.costs), (other, &theirs))
            };
            if !theirs.findings.iter().any(is_shared) {
                finding.is_note = true;
                finding.explain("Only clang's code has this, and nvcc's doesn't.");
            }
        }
    }
}
