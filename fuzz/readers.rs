//! The target for libFuzzer. `scripts/fuzz` builds and runs it.
#![no_main]

use std::sync::LazyLock;

static KIND: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZED_KIND").expect("scripts/fuzz sets it"));

/// A stored message would go stale when the protocol changes.
fn seed_news() -> std::io::Result<()> {
    let news = ptxwatch::feed("ptx", &std::fs::read("fuzz/seeds/scatter.ptx")?);
    std::fs::write("target/fuzz/news/seed", news)
}

libfuzzer_sys::fuzz_target!(
    init: if *KIND == "news" { seed_news().expect("scripts/fuzz makes the folder") },
    |bytes: &[u8]| { ptxwatch::feed(&KIND, bytes); }
);
