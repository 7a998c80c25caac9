//! Builds a file again in other ways, to learn which of them remove its compare-and-swap loops.

use super::{Compiled, Inspector};
use crate::analysis::findings::{Attempt, Remedy, swaps};
use crate::base::cancel::Cancel;
use crate::model::{Language, Request};
use crate::target::{Arch, Vendor};

impl Inspector {
    /// Returns whether there was anything to try.
    pub fn try_remedies(
        &mut self,
        request: &Request,
        compiled: &Compiled,
        cancel: &Cancel,
    ) -> bool {
        let build = &compiled.build;
        let Some(ir) = build.ir.as_ref().filter(|_| build.arch.vendor() == Vendor::Amd) else {
            return false;
        };
        let is_float_atomic =
            |number: &u32| ir.line(*number).is_some_and(|line| line.text.contains("atomicrmw f"));
        if !build
            .kernels
            .iter()
            .flat_map(|kernel| swaps(build, kernel))
            .any(|line| line.origins.iter().any(is_float_atomic))
        {
            return false;
        }
        let takes_flags = matches!(request.language(), Ok(Language::Cuda | Language::Hip));
        let has_flag = request.options.flags.iter().any(|flag| flag.starts_with("-fatomic-"));
        let flags = [
            (Attempt::UnsafeAtomics, takes_flags),
            (Attempt::CoarseMemory, takes_flags && has_flag),
        ];
        let flags = flags.into_iter().filter_map(|(attempt, applies)| applies.then_some(attempt));
        let chips = Arch::all()
            .filter(|&chip| chip.vendor() == Vendor::Amd && chip != build.arch)
            .map(Attempt::Chip);
        let remedy = |attempt: Attempt| {
            let mut request = request.clone();
            request.options.arch =
                Some(if let Attempt::Chip(chip) = attempt { chip } else { build.arch });
            request.options.flags.extend(attempt.flags().split_whitespace().map(str::to_owned));
            let translated = self.translate(&request, cancel).ok()?;
            Some(Remedy {
                attempt,
                build: self.compile(&request, &translated, build.pipeline, cancel).ok()?.build,
            })
        };
        let remedies = flags.chain(chips).filter_map(remedy).collect();
        !cancel.is_set() && compiled.remedies.set(remedies).is_ok()
    }
}
