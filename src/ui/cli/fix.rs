//! `ptxwatch fix`.

use std::io::{self, IsTerminal};

use indicatif::ProgressBar;

use super::survey;
use crate::base::cancel::Cancel;
use crate::base::text::{self, counted, printable_code};
use crate::model::{Edit, Request};
use crate::pipeline::{Adviser, Depth, Inspector};

pub fn run(request: &Request) -> anyhow::Result<()> {
    super::clear_up_on_signal()?;
    let (mut inspector, cancel) = (Inspector::default(), Cancel::default());
    let (mut report, products) =
        survey::inspect(&mut inspector, request, None, &ProgressBar::hidden())?;
    super::warn(&report.build.warnings);
    let built = (products.main(), &products.launches[..]);
    let mut adviser = Adviser::new(&mut inspector, request, built, Depth::AllPatches, &cancel);
    survey::advise(&mut adviser, &mut report);

    let (mut edits, mut mended, mut unmended) = (Vec::<Edit>::new(), Vec::new(), 0);
    for own in &report.kernels {
        for finding in own.costs.findings.iter().filter(|own| !own.is_note) {
            let Some(patch) = &finding.patch else {
                unmended += 1;
                continue;
            };
            let new =
                Vec::from_iter(patch.edits.iter().filter(|own| !edits.contains(own)).cloned());
            let (all, mut kernels) = ([&edits[..], &new].concat(), mended.clone());
            if kernels.last().is_none_or(|(last, _)| *last != own.index) {
                kernels.push((own.index, own.costs.clone()));
            }
            let fits = edits.is_empty()
                || new.is_empty()
                || (!new.iter().any(|own| edits.iter().any(|other| own.collides(other)))
                    && adviser.is_harmless(&all, &kernels));
            let place = finding.source.as_ref().map_or(String::new(), |span| format!("{span}: "));
            let said = match fits {
                true => format!(
                    "{}.{}",
                    patch.effect,
                    patch.promise.iter().map(|own| format!(" {own}")).collect::<String>()
                ),
                false => {
                    "left out, since it doesn't go with those before it. Apply them, and ask again."
                        .to_owned()
                }
            };
            super::complain(&format!("{place}{} in {}: {said}", finding.rule, own.kernel.label()));
            if fits {
                (edits, mended) = (all, kernels);
            }
        }
    }
    match unmended {
        0 if edits.is_empty() => super::complain("There is no warning to fix."),
        0 => {}
        count => super::complain(&format!(
            "There is no checked patch for {}: `ptxwatch report` has the advice.",
            counted(count, "warning")
        )),
    }
    if let Some(root) =
        adviser.root_of(&edits).filter(|own| std::env::current_dir().is_ok_and(|here| here != *own))
    {
        super::complain(&format!("Apply it in {}.", text::name(&root)));
    }
    let diff = adviser.diff(&edits).unwrap_or_default();
    match io::stdout().is_terminal() {
        true => super::print(&printable_code(&text::decode(&diff))),
        false => super::print_bytes(&diff),
    }
}
