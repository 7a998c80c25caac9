//! Remembers where this Rust toolchain is, since its libLLVM is the default one.

use std::process::Command;

fn main() {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let sysroot = Command::new(rustc).args(["--print", "sysroot"]).output().expect("rustc runs");
    let sysroot = String::from_utf8_lossy(&sysroot.stdout);
    println!("cargo::rustc-env=PTXWATCH_RUST_SYSROOT={}", sysroot.trim());
    // These folders are built into the binary.
    println!("cargo::rerun-if-changed=grammars");
    println!("cargo::rerun-if-changed=prelude");
    println!("cargo::rerun-if-changed=python");
    println!("cargo::rerun-if-changed=samples");
}
