//! The target for libFuzzer. `scripts/fuzz` builds and runs it.
#![no_main]

use std::sync::LazyLock;

static KIND: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZED_KIND").expect("scripts/fuzz sets it"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ptxwatch::feed(&KIND, bytes);
});
