//! Saves, in every way that editors make them.

use std::fs;
use std::path::Path;

use rustix::process::Signal;

use crate::support::*;
use crate::terminal::Terminal;

/// The sample's copy, by one block of `warps` warps, which the screen shows as `block N`.
fn copy_by(warps: u32) -> String {
    sample("copy.ll").replace("--block 256", &format!("--block {}", 32 * warps))
}

pub fn save_by_rename(file: &Path, text: &str) {
    let draft = file.with_extension("swap");
    fs::write(&draft, text).unwrap();
    fs::rename(draft, file).unwrap();
}

#[test]
fn a_file_is_saved_broken_mended_and_left() {
    let scratch = Scratch::new();
    let (file, good) = (scratch.file("k.ll", sample("copy.ll")), sample("copy.ll"));
    let mut terminal = Terminal::watch(&file, (160, 40), &[]);
    terminal.wait_for("128 sectors a warp");

    save_by_rename(&file, &good.replace("align 32", "align 4"));
    terminal.wait_for("512 sectors a warp");

    save_by_rename(&file, &good.replace("%i = add", "%i = odd"));
    let screen = terminal.wait_for("k.ll:14:8: expected instruction opcode");
    let below_its_line =
        screen.lines().skip_while(|line| !line.contains("%i = odd")).nth(1).unwrap();
    assert!(
        below_its_line.contains("▲ error") && screen.contains("(stale) · 512 sectors"),
        "{screen}"
    );

    save_by_rename(&file, &good.replace("nvvm.read.ptx.sreg.tid.x", "amdgcn.workitem.id.x"));
    assert!(terminal.wait_for("k.ll:12: LLVM stopped").contains("512 sectors"));

    save_by_rename(&file, &good);
    assert!(!terminal.wait_for("128 sectors a warp").contains("stale"));
    let workers = children_of(terminal.process());
    terminal.press("q");
    terminal.expect_clean_exit();
    // The second one tries the advice.
    assert!(workers.len() <= 2);
    assert!(every(&workers, |&own| rustix::process::test_kill_process(own).is_err()));
}

#[test]
fn every_way_of_saving_is_seen() {
    for flags in [&[][..], &["--poll"]] {
        let scratch = Scratch::new();
        let (real, link) = (scratch.file("elsewhere/real.ll", copy_by(1)), scratch.path("k.ll"));
        std::os::unix::fs::symlink(&real, &link).unwrap();
        let mut terminal = Terminal::watch(&link, (100, 30), flags);
        terminal.wait_for("block 32 ");

        fs::write(&link, copy_by(2)).unwrap();
        terminal.wait_for("block 64 ");
        save_by_rename(&real, &copy_by(3));
        terminal.wait_for("block 96 ");
        fs::remove_file(&real).unwrap();
        terminal.wait_for("cannot read it");
        fs::write(&real, copy_by(4)).unwrap();
        terminal.wait_for("block 128 ");
        save_by_rename(&link, &copy_by(5));
        terminal.wait_for("block 160 ");
        (6..=30).for_each(|warps| fs::write(&link, copy_by(warps)).unwrap());
        terminal.wait_for("block 960 ");
    }
}

#[test]
fn included_headers_are_followed_even_before_they_exist() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "k.cu",
        "#include \"stride.h\"\n__global__ void k(float* p) { p[threadIdx.x * STRIDE] = 1; }\n",
    );
    let mut terminal = Terminal::watch(&file, (120, 30), &[]);
    terminal.wait_for("'stride.h' file not found");
    let inner = scratch.file("deep er/inner.h", "#define STRIDE 2\n");
    scratch.file("stride.h", "#include \"deep er/inner.h\"\n");
    terminal.wait_for("8 sectors a warp");
    save_by_rename(&inner, "#define STRIDE 4\nint broken = ;\n");
    terminal.wait_for("Source · inner.h");
    save_by_rename(&inner, "#define STRIDE 4\n");
    assert!(terminal.wait_for("16 sectors a warp").contains("Source · k.cu"));
}

#[test]
fn a_header_is_followed_through_new_folders_of_the_same_name() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "k.cu",
        "#include \"a/b/stride.h\"\n__global__ void k(float* p) { p[threadIdx.x * STRIDE] = 1; }\n",
    );
    let stride = |floats: u32| scratch.file("a/b/stride.h", format!("#define STRIDE {floats}\n"));
    stride(2);
    let mut terminal = Terminal::watch(&file, (120, 30), &[]);
    terminal.wait_for(" 8 sectors a warp");
    fs::rename(scratch.path("a"), scratch.path("old")).unwrap();
    stride(4);
    terminal.wait_for("16 sectors a warp");
    fs::remove_dir_all(scratch.path("a")).unwrap();
    terminal.wait_for("file not found");
    stride(8);
    terminal.wait_for("32 sectors a warp");
    stride(3);
    terminal.wait_for("12 sectors a warp");
}

#[test]
fn a_change_that_sends_no_event_to_the_files_folder_is_seen() {
    for flags in [&[][..], &["--poll"]] {
        let scratch = Scratch::new();
        let link = |target: &str| {
            std::os::unix::fs::symlink(target, scratch.path("new link")).unwrap();
            fs::rename(scratch.path("new link"), scratch.path("current")).unwrap();
        };
        scratch.file("one/src/k.ll", copy_by(1));
        link("one");
        let file = scratch.path("current/src/k.ll");
        let mut terminal = Terminal::with(&file, (100, 30), flags, |command| {
            command.cwd(scratch.path(""));
            command.get_argv_mut()[1] = "current/src/k.ll".into();
        });
        terminal.wait_for("block 32 ");

        scratch.file("two/src/k.ll", copy_by(2));
        link("two");
        terminal.wait_for("block 64 ");
        fs::remove_dir_all(scratch.path("two")).unwrap();
        terminal.wait_for("cannot read it");
        scratch.file("two/src/k.ll", copy_by(3));
        terminal.wait_for("block 96 ");
        fs::hard_link(&file, scratch.path("hard.ll")).unwrap();
        for warps in [4, 5] {
            scratch.file("hard.ll", copy_by(warps));
            terminal.wait_for(&format!("block {} ", 32 * warps));
        }
    }
}

#[test]
fn the_working_folder_may_be_made_anew() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::watch(&scratch.file("work/k.ll", copy_by(1)), (100, 30), &[]);
    terminal.wait_for("block 32 ");
    fs::remove_dir_all(scratch.path("work")).unwrap();
    terminal.wait_for("cannot read it");
    scratch.file("work/k.ll", copy_by(2));
    terminal.wait_for("block 64 ");
    fs::rename(scratch.path("work"), scratch.path("old")).unwrap();
    scratch.file("work/k.ll", copy_by(3));
    assert!(terminal.wait_for("block 96 ").contains("Source · k.ll"));
}

#[test]
fn a_header_that_appears_or_shadows_another_is_seen() {
    for flags in [&["-Ifirst"][..], &["-Ifirst", "--poll"]] {
        let scratch = Scratch::new();
        let file = scratch.file(
            "k.cu",
            "#include \"stride.h\"\n__global__ void k(float* p) { p[threadIdx.x * STRIDE] = 1; }\n",
        );
        let entry = serde_json::json!([
            {"directory": scratch.path(""), "file": "k.cu", "command": "nvcc -Isecond k.cu"}
        ]);
        scratch.file("compile_commands.json", entry.to_string());
        let mut terminal = Terminal::watch(&file, (120, 30), flags);
        terminal.wait_for("'stride.h' file not found");
        // No error names this header, and no build has listed it.
        scratch.file("second/stride.h", "");
        terminal.wait_for("1 error ");
        for (folder, stride) in [("second", 2), ("first", 4), (".", 8)] {
            scratch.file(&format!("{folder}/stride.h"), format!("#define STRIDE {stride}\n"));
            terminal.wait_for(&format!(" {} sectors a warp", 4 * stride));
        }
    }
}

#[test]
fn a_new_database_its_response_file_and_a_header_that_is_asked_about_are_seen() {
    let scratch = Scratch::new();
    let source = "#if __has_include(\"wide.h\")\n#undef STRIDE\n#define STRIDE 8\n#endif
        __global__ void k(float* p) { p[threadIdx.x * STRIDE] = 1; }";
    let mut terminal = Terminal::watch(&scratch.file("k.cu", source), (120, 30), &[]);
    terminal.wait_for("undeclared identifier");
    scratch.file("flags.rsp", "-DSTRIDE=]");
    let entry =
        serde_json::json!([{"directory": ".", "file": "k.cu", "command": "nvcc @flags.rsp"}]);
    scratch.file("compile_commands.json", entry.to_string());
    terminal.wait_for("expected expression");
    scratch.file("flags.rsp", "-DSTRIDE=2");
    terminal.wait_for(" 8 sectors a warp");
    scratch.file("wide.h", "");
    terminal.wait_for(" 32 sectors a warp");
}

#[test]
fn a_save_keeps_the_kernel_and_the_cursor() {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", sample("bodies.cu"));
    let mut terminal = Terminal::watch(&file, (160, 40), &[]);
    terminal.wait_for("128 sectors");
    terminal.press("]");
    terminal.wait_until("the other kernel", |own| {
        own.contains("2/2") && own.contains("▶!    20  dst[i] =")
    });
    terminal.press("G");
    terminal.wait_for("▶!    20  src[i]");
    save_by_rename(
        &file,
        &format!("__global__ void first() {{}}\n{}", sample("bodies.cu"))
            .replace("src, int n) {\n    int i = b", "src, int n) {\n    int i = 0 + b"),
    );
    assert!(terminal.wait_for("▶!    21  src[i]").contains("3/3"));
}

#[test]
fn in_a_large_module_each_kernel_follows_a_save() {
    let kernel = |nth: u32, stride: u32| {
        let filler = String::from_iter((0..100).map(|n| format!("  %f{n} = add i32 %t, {n}\n")));
        format!(
            "define ptx_kernel void @k{nth}(ptr %p) {{\n  %t = call i32 \
             @llvm.nvvm.read.ptx.sreg.tid.x()\n{filler}  %i = mul i32 %t, {stride}\n  %at = \
             getelementptr float, ptr %p, i32 %i\n  store float 1.0, ptr %at\n  ret void\n}}\n"
        )
    };
    let module = |first: u32, second: u32| {
        String::from_iter((0..20).map(|nth| kernel(nth, [first, second, 1][nth.min(2) as usize])))
    };
    let scratch = Scratch::new();
    let file = scratch.file("k.ll", module(1, 1));
    let mut terminal = Terminal::watch(&file, (160, 40), &[]);
    terminal.wait_for(" 4 sectors a warp");
    save_by_rename(&file, &module(2, 8));
    let row = regex::Regex::new(r"▶. +105 +st.global").unwrap();
    assert!(row.is_match(&terminal.wait_for(" 8 sectors a warp")));
    terminal.press("]");
    terminal.wait_for("32 sectors a warp");
    terminal.press("]");
    terminal.wait_for(" 4 sectors a warp");

    save_by_rename(&file, &module(2, 8).replace("mul i32 %t, 8", "mull i32 %t, 8"));
    terminal.wait_for("k.ll:210:8: expected instruction opcode");
    terminal.press("[");
    terminal.wait_for("(stale) · 32 sectors a warp");
}

#[test]
fn keys_do_not_wait_for_a_build_and_a_signal_leaves_nothing_behind() {
    [Signal::TERM, Signal::QUIT, Signal::USR1, Signal::ALARM].into_iter().for_each(end_a_build_by);
}

fn end_a_build_by(ending: Signal) {
    let scratch = Scratch::new();
    let hanging = scratch.program("clang", HANGING);
    let mut terminal = Terminal::watch(
        &scratch.file("k.cu", ""),
        (100, 30),
        &["--compiler", hanging.to_str().unwrap()],
    );
    terminal.wait_for("compiling");
    terminal.press("?");
    let process = terminal.process();
    terminal.wait_until("the help, the worker and the compiler", |screen| {
        screen.contains("any key") && children_of(process).len() == 2
    });
    let children = children_of(process);
    signal(process, ending);
    terminal.expect_clean_exit();
    assert!(!children.is_empty() && children.iter().all(has_ended));
}
