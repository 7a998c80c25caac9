//! `ptxwatch passes`.

use clap::ValueEnum;

use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::model::{Kernel, Request, Trace};
use crate::pipeline::{Inspector, Order, Stage};
use crate::ui::report::passes;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn run(request: &Request, format: Format, lists_all: bool) -> anyhow::Result<()> {
    super::clear_up_on_signal()?;
    let (order, cancel) =
        (Order { last: Stage::Compile, ..Order::new(request) }, Cancel::default());
    let products = Inspector::default().run(&order, &cancel)?;
    let main = products.main();
    super::warn(&main.build.warnings);
    if main.counts_sass && main.build.ir.is_some() {
        main.assemble(&main.selected, &cancel);
    }
    let of_kernel = |&own: &usize| Ok((&main.build.kernels[own], products.trace(own, &cancel)?));
    let traces: Vec<(&Kernel, Trace)> =
        main.selected.iter().map(of_kernel).collect::<Result<_, Failure>>()?;
    super::print(&match format {
        Format::Text => passes::text(&main.build, &traces, lists_all),
        Format::Json => passes::json(&traces, lists_all),
    })
}
