//! SYCL, on IR that DPC++ made of `tests/sycl/copy.cpp`.

use crate::support::*;
use crate::terminal::Terminal;

#[test]
fn a_double4_assignment_is_split_by_stock_llvm_and_whole_after_the_vectorizer() {
    for file in ["spir64", "nvptx64"].map(|name| project(&format!("tests/sycl/{name}.ll"))) {
        let sectors = |pipeline: &[&str]| {
            total(accesses(&report(
                &file,
                &[&["--kernel=lambda#1", "--block=32", "--grid=1"], pipeline].concat(),
            )))
        };
        assert_eq!([sectors(&["--stock"]), sectors(&[])], [256.0, 128.0], "{}", file.display());
        Scratch::new().assemble(&emit("asm", &file, &[]), "sm_80");
    }
}

#[test]
fn every_kernel_has_a_readable_name_and_exact_costs_on_both_vendors() {
    for (name, chip) in
        [("spir64", "sm_80"), ("spir64", "gfx942"), ("spir64", "gfx1100"), ("nvptx64", "sm_90")]
    {
        let report = report(&project(&format!("tests/sycl/{name}.ll")), &["--arch", chip]);
        let names = Vec::from_iter(
            items(&report["kernels"]).iter().map(|kernel| kernel["display_name"].as_str().unwrap()),
        );
        assert_eq!(
            names,
            ["run::lambda#1", "run::Scale (rounded range)", "run::Scale", "run::lambda#1::Add"]
        );
        assert!(
            accesses(&report).all(|row| row["certainty"] == "exact" && row["space"] != "local"),
            "{name} on {chip}: {report}"
        );
        assert_eq!(accesses(&report).filter(|row| row["op"] == "atomic").count(), 1);
    }
}

#[test]
fn the_users_compiler_is_run_under_a_timer() {
    let scratch = Scratch::new();
    let script = format!(
        "[ \"$1\" = -dumpversion ] && echo 21.1.1 && exit\nuntil [ -e go ]; do sleep 0.1; done\n\
         while [ \"$1\" != -o ]; do shift; done\ncp '{}' \"$2\"\n",
        project("tests/sycl/spir64.ll").display()
    );
    let compiler = scratch.program("icpx", &script);
    let mut terminal = Terminal::watch(
        &scratch.file("k.cpp", ""),
        (160, 40),
        &["--compiler", compiler.to_str().unwrap()],
    );
    terminal.wait_until("the timer to pass a second", |screen| {
        screen.contains("compiling") && !screen.contains("compiling 0.")
    });
    scratch.file("go", "");
    assert!(terminal.wait_for("128 sectors a warp (stock 256").contains("run::lambda#1"));
}

#[test]
fn the_spirv_that_dpcpp_makes_has_every_built_in_resolved() {
    let ended = ptxwatch("report", &project("fuzz/seeds/sycl.spv"), &[]).output().unwrap();
    assert_eq!(String::from_utf8(ended.stderr).unwrap(), "");
    assert!(String::from_utf8(ended.stdout).unwrap().contains("128 sectors a warp (stock 256"));
}
