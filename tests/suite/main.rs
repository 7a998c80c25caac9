//! Tests of the `ptxwatch` binary, as a user runs it. `scripts/test` installs the tools they need.

mod amd;
mod config;
mod copies;
mod copies_run;
mod cuda;
mod dev_loop;
mod errors;
mod expectations;
mod faults;
mod findings;
mod formats;
mod fusion;
mod launches;
mod links;
mod opencl;
mod oracle;
mod pairing;
mod precompiled;
mod screen;
mod spirv;
mod support;
mod sycl;
mod terminal;
mod triage;
mod triton;
mod watching;
