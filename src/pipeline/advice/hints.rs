//! Tells Triton what an argument is a multiple of, and sees whether its accesses grow wider.

use std::sync::Arc;

use super::patches::Candidate;
use super::{Adviser, Patient};
use crate::analysis::edits;
use crate::analysis::findings::listed;
use crate::model::{Finding, Patch};

impl Adviser<'_> {
    fn rounding(&mut self, patient: Patient<'_>, units: &[(String, u64)]) -> Option<Candidate> {
        let build = &self.main.build;
        // Only the script itself can be run with another text.
        let span =
            build.kernels[patient.kernel].source.as_ref().filter(|own| own.file == build.file)?;
        let (file, bytes) = self.read(&span.file)?;
        let statements =
            units.iter().map(|(name, unit)| format!("{name} = {name} // {unit} * {unit}"));
        let statements = Vec::from_iter(statements);
        let each = units.iter().map(|(name, unit)| format!("`{name}` is a multiple of {unit}"));
        let promise = format!("You promise that in every call {}.", listed(each));
        let words = format!(
            "`tl.multiple_of` does nothing on a bare argument, \
            so start the kernel with {}. {promise}",
            listed(statements.iter().map(|own| format!("`{own}`")))
        );
        Some(Candidate {
            edits: vec![edits::at_start(&file, &bytes, span.line, &statements)?],
            words: Some(words),
            promise: Some(promise),
            layout: None,
        })
    }

    /// Each promise is tried alone, and then all together.
    pub(super) fn find_hint(
        &mut self,
        patient: Patient<'_>,
        finding: &mut Finding,
        units: &[(String, u64)],
    ) {
        let sets = units.chunks(1).chain(Some(units).filter(|all| all.len() > 1));
        let mended = |set: &[(String, u64)]| -> Option<(String, Patch)> {
            let candidate = self.rounding(patient, set)?;
            let patch = self.check(patient, finding, &candidate).ok()?;
            Some((candidate.words?, patch))
        };
        if let Some((words, patch)) = sets.into_iter().find_map(mended) {
            finding.fix = format!("{words} Its patch gives {}.", patch.effect);
            (finding.is_note, finding.patch) = (false, Some(Arc::new(patch)));
        }
    }
}
