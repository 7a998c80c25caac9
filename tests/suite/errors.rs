//! Bad input gets its file, its line and its cause.

use std::process::Command;

use crate::support::*;

fn refused(name: &str, contents: impl AsRef<[u8]>, flags: &[&str]) -> String {
    let scratch = Scratch::new();
    let said = refusal(&mut ptxwatch("report", &scratch.file(name, contents), flags));
    said.replace(scratch.path("").to_str().unwrap(), "")
}

#[track_caller]
fn assert_says(said: &str, start: &str, cause: &str) {
    assert!(said.starts_with(start) && said.contains(cause), "{said}");
}

#[test]
fn syntax_errors_have_their_line() {
    assert_says(
        &refused("k.ptx", ".version 8.0\n.entry k() {\nbra nowhere;\n}", &[]),
        "k.ptx:3:1: error: ",
        "no label",
    );
    assert_says(
        &refused("k.ll", "define void @f() {\n  rot void\n}\n", &[]),
        "k.ll:2:3: error: ",
        "expected instruction",
    );
    for flags in [&[][..], &[NVCC]] {
        assert_says(&refused("k.cu", "\n__global__ void k() { oops; }\n", flags), "k.cu:2", "oops");
    }
    assert_says(&refused("k.ptx", "\n\nint main() {}\n", &[]), "k.ptx:3:1: error: ", "`.version`");
    assert_says(
        &refused("k.ptx", ".version 8.0\n.entry k() {\nmov.u32 a, 1\nret;\n}", &[]),
        "k.ptx:3:1: error: ",
        "`;`",
    );
    assert_says(
        &refused("k.ptx", ".version 8.0\n.entry k() {\nret;\n", &[]),
        "k.ptx:3:1: error: ",
        "the end of the file",
    );
}

#[test]
fn what_would_abort_or_hang_llvm_is_an_ordinary_error() {
    let foreign = "define ptx_kernel void @k(ptr %p) {\n  %t = call i32 @llvm.amdgcn.workitem.id.x()\n  store i32 %t, ptr %p\n  ret void\n}\n";
    assert_says(&refused("k.ll", foreign, &[]), "k.ll:2: error: ", "llvm.amdgcn.workitem.id.x");
    let invalid =
        "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n";
    assert_says(
        &refused("k.ll", invalid, &["--passes=default<O3>"]),
        "k.ll:2: error: ",
        "does not dominate",
    );
    assert_says(
        &refused("k.ll", "define amdgpu_ps void @f() { ret void }", &[]),
        "k.ll: error: ",
        "graphics shader",
    );
    assert_says(&refused("k.bc", b"BC\xc0\xde\x35\x14\0\0\x05", &[]), "k.bc: error: ", "");
    assert_says(
        &refused("k.ll", "target triple = \"x86_64-linux\"", &[]),
        "k.ll: error: ",
        "x86_64-linux",
    );
}

#[test]
fn with_no_compiler_cuda_says_what_to_install() {
    let mut command = Command::new(BINARY);
    let said = refusal(
        command
            .envs(environment(false))
            .env("PATH", "")
            .arg("report")
            .arg(project("samples/bodies.cu")),
    );
    assert!(said.contains("bodies.cu: error: ") && said.contains("apt install clang-22"), "{said}");
}

#[test]
fn with_no_standard_headers_cuda_says_what_to_install() {
    assert_says(&refused("k.cu", "", &["--", "-nostdinc++"]), "k.cu: error: ", "install g++");
}

#[test]
fn ir_needs_nothing_but_the_rust_toolchain() {
    let run = |arguments: &[&str]| {
        text(Command::new(BINARY).envs(environment(false)).env("PATH", "").args(arguments))
    };
    assert!(run(&["demo"]).contains("128 sectors a warp (stock 256, ideal 64)"));
    let doctor = run(&["doctor"]);
    assert!(
        doctor.contains("found   LLVM")
            && doctor.contains("-rust-")
            && doctor.contains("missing clang"),
        "{doctor}"
    );
}

#[test]
fn bad_flags_name_their_cause() {
    let copy = sample("copy.ll");
    for (flag, cause) in [
        ("--kernel=paste", "no kernel is named `paste`; the file has copy"),
        ("--arg=count=1", "no parameter is named `count`; the parameters are: dst, src"),
        ("--arg=dst=0.5", "takes a whole number"),
        ("--block=64,32", "at most 1024 threads"),
        ("--grid=0", "from 1 to"),
        ("--arch=sm_60", "sm_70"),
        ("--passes=nonsense", "nonsense"),
        ("--llvm=/no/libLLVM.so", "cannot load /no/libLLVM.so"),
    ] {
        assert_says(&refused("k.ll", &copy, &[flag]), "", cause);
    }
    assert_says(&refused("k.txt", &copy, &[]), "k.txt: error: ", "--lang");
    assert_says(
        &refusal(&mut ptxwatch("report", "missing.cu".as_ref(), &[])),
        "missing.cu: error: ",
        "No such file",
    );
}

#[test]
fn a_comment_cannot_name_a_program() {
    let said = refused("k.cu", "\n// ptxwatch: --block 32 --compiler /bin/false\n", &[]);
    assert_says(&said, "k.cu:2:4: error: ", "may hold only");
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    for path in [
        "samples/copy.ll",
        "samples/gather.cu",
        "samples/scatter.hip",
        "tests/kernels/instructions.ptx",
        "tests/opencl/transpose.cl",
        "fuzz/seeds/gfx900.s",
    ] {
        let scratch = Scratch::new();
        let costs = |name: &str, bytes: &[u8]| {
            scratch.file(name, bytes);
            let mut command = ptxwatch("report --format json", format!("./{name}").as_ref(), &[]);
            let report = json(command.current_dir(scratch.path("")));
            accesses(&report)
                .map(|access| {
                    [&access["cost"], &access["requests"], &access["source"]["line"]]
                        .map(Clone::clone)
                })
                .collect::<Vec<_>>()
        };
        let (name, text) =
            (path.rsplit('/').next().unwrap(), std::fs::read_to_string(project(path)).unwrap());
        let comment = if name.ends_with(".ll") || name.ends_with(".s") { ";" } else { "//" };
        let clean = costs(name, format!("{comment}\n{text}").as_bytes());
        assert!(!clean.is_empty());
        for line_end in ["\r\n", "\r"] {
            let rest = format!(" 転置\n{}", text.trim_end())
                .replace("    ", if name.ends_with(".s") { "    " } else { "\t" })
                .replace('\n', line_end);
            let saved =
                [b"\xef\xbb\xbf", comment.as_bytes(), b" caf\xe9", rest.as_bytes()].concat();
            assert_eq!(
                costs(&format!("-my {}", name.to_uppercase()), &saved),
                clean,
                "{name} {line_end:?}"
            );
        }
    }
}

#[test]
fn the_completions_and_the_manual_page_know_the_commands() {
    for command in
        [&["man"][..], &["completions", "bash"], &["completions", "zsh"], &["completions", "fish"]]
    {
        let printed = text(Command::new(BINARY).args(command));
        assert!(
            ["attach", "check", "arch"].iter().all(|word| printed.contains(word)),
            "{command:?}"
        );
    }
}

#[test]
fn escape_sequences_stay_text() {
    let said = refused("k.cu", "#error \x1b[2J boom\n", &[]) + &refused("k.ptx", "\x1b[2J", &[]);
    assert!(said.contains("boom") && !said.contains('\x1b'), "{said:?}");
}
