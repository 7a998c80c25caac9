//! Tests of the `ptxwatch` binary, as a user runs it. `scripts/test` installs the tools they need.

mod amd;
mod copies;
mod copies_run;
mod cuda;
mod errors;
mod expectations;
mod findings;
mod fusion;
mod launches;
mod links;
mod opencl;
mod oracle;
mod screen;
mod spirv;
mod support;
mod sycl;
mod terminal;
mod triton;
mod watching;
