//! Finished costs as text or JSON. Nothing here computes one.

mod json;
mod text;

use clap::ValueEnum;

use crate::inspection::{Build, Costs, Kernel};

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub struct KernelReport<'a> {
    pub kernel: &'a Kernel,
    pub costs: Costs,
    /// Under the other pipeline, where that gives other code.
    pub twin: Option<Costs>,
}

pub fn render(format: Format, build: &Build, kernels: &[KernelReport<'_>]) -> String {
    match format {
        Format::Text => text::render(build, kernels),
        Format::Json => json::render(build, kernels),
    }
}
