//! A precompiled header saves time, and changes nothing else.

use std::fs;
use std::path::PathBuf;

use crate::support::*;
use crate::terminal::Terminal;

const KERNEL: &str = "// Strided.\n#include <stride.h>\n\n__global__ void k(float* p) {\n  \
    p[threadIdx.x * STRIDE] = 1;\n}\n";

/// A project whose header has been precompiled, and a clang that logs its flags.
struct Warm {
    scratch: Scratch,
    compiler: PathBuf,
}

impl Warm {
    fn new() -> Warm {
        let scratch = Scratch::new();
        let log = scratch.path("log");
        let script = format!("echo \"$@\" >> {}; exec clang-22 \"$@\"", log.display());
        let warm = Warm { compiler: scratch.program("clang", &script), scratch };
        warm.scratch.file("first/other.h", "");
        warm.scratch.file("second/stride.h", "#define STRIDE 2\n");
        let file = warm.scratch.file("k.cu", KERNEL);
        let mut terminal = Terminal::with(&file, (120, 30), &warm.flags(), |command| {
            command.env("XDG_CACHE_HOME", warm.scratch.path("cache"));
        });
        terminal.wait_for("8 sectors a warp");
        let manifests = warm.scratch.path("cache/ptxwatch/headers-*/manifest.json");
        eventually(|| glob::glob(manifests.to_str().unwrap()).unwrap().count() > 0);
        warm
    }

    fn flags(&self) -> [&str; 4] {
        ["--compiler", self.compiler.to_str().unwrap(), "-Ifirst", "-Isecond"]
    }

    fn report(&self) -> std::process::Command {
        let _ = fs::remove_file(self.scratch.path("log"));
        let mut command = ptxwatch("report --format json", "k.cu".as_ref(), &self.flags());
        command
            .current_dir(self.scratch.path(""))
            .env("XDG_CACHE_HOME", self.scratch.path("cache"));
        command
    }

    /// The store's sectors and line, and whether the precompiled header was used.
    fn store(&self) -> (f64, f64, bool) {
        let report = json(&mut self.report());
        let store = accesses(&report).next().unwrap();
        (number(&store["cost"]["high"]), number(&store["source"]["line"]), self.was_used())
    }

    fn was_used(&self) -> bool {
        fs::read_to_string(self.scratch.path("log")).unwrap().contains("-include-pch")
    }
}

#[test]
fn lines_stay_right_below_a_precompiled_header() {
    let warm = Warm::new();
    assert_eq!(warm.store(), (8.0, 5.0, true));
    warm.scratch
        .file("k.cu", KERNEL.replace("Strided.", "Strided, as ever.").replace("{\n", "{\n\n"));
    assert_eq!(warm.store(), (8.0, 6.0, true));
    warm.scratch.file("k.cu", KERNEL.replace("= 1", "= oops"));
    let said = refusal(&mut warm.report());
    assert!(said.starts_with("k.cu:5:29: error: ") && warm.was_used(), "{said}");
}

#[test]
fn an_edit_that_keeps_a_headers_size_and_time_is_seen() {
    let warm = Warm::new();
    let before = warm.scratch.path("second/stride.h").metadata().unwrap().modified().unwrap();
    let header = warm.scratch.file("second/stride.h", "#define STRIDE 4\n");
    fs::File::open(header).unwrap().set_modified(before).unwrap();
    assert_eq!(warm.store(), (16.0, 5.0, false));
}

#[test]
fn a_new_header_that_hides_the_old_one_is_seen() {
    let warm = Warm::new();
    warm.scratch.file("first/stride.h", "#define STRIDE 1\n");
    assert_eq!(warm.store(), (4.0, 5.0, false));
}

#[test]
fn a_header_that_appears_while_the_one_it_hides_is_precompiled_is_seen() {
    let scratch = Scratch::new();
    let script = "clang-22 \"$@\" || exit
        case \"$*\" in *-emit-pch*)
            [ -e first/stride.h ] || echo '#define STRIDE 4' >first/stride.h; esac";
    let compiler = scratch.program("clang", script);
    scratch.file("first/other.h", "");
    scratch.file("second/stride.h", "#define STRIDE 2\n");
    // Polling leaves the precompiled header time to be finished before the next build.
    let flags = ["--compiler", compiler.to_str().unwrap(), "-Ifirst", "-Isecond", "--poll"];
    Terminal::watch(&scratch.file("k.cu", KERNEL), (120, 30), &flags).wait_for("16 sectors a warp");
}

#[test]
fn the_clang_that_waits_for_a_save_builds_it_like_any_other_and_ends_with_the_screen() {
    let scratch = Scratch::new();
    let source = |stride: &str| {
        format!(
            "__global__ void k(float* p) {{\n  p[threadIdx.x * {stride}] = sizeof(WORDS);\n}}\n"
        )
    };
    let file = scratch.file("a 'b'.cu", source("2"));
    let mut terminal = Terminal::watch(&file, (160, 40), &["-DWORDS=\"a \\\\ b\"", "--block=32"]);
    terminal.wait_for("8 sectors a warp");
    let process = terminal.process();
    let waiting = || {
        children_of(process).into_iter().find(|own| {
            fs::read(format!("/proc/{own}/cmdline"))
                .is_ok_and(|own| own.ends_with(b"@/dev/stdin\0"))
        })
    };
    for (stride, shown) in [
        ("4", "16 sectors a warp"),
        ("nothing", "use of undeclared identifier"),
        ("(1 == 2, 8)", "▲ 1 warning"),
    ] {
        eventually(|| waiting().is_some());
        let clang = waiting().unwrap();
        crate::watching::save_by_rename(&file, &source(stride));
        terminal.wait_for(shown);
        eventually(|| has_ended(&clang));
    }
    eventually(|| waiting().is_some());
    let clang = waiting().unwrap();
    terminal.press("q");
    terminal.expect_clean_exit();
    assert!(has_ended(&clang));
}
