//! What changed since the last save, where an address comes from, and the clipboard.

use crate::support::*;
use crate::terminal::Terminal;
use crate::watching::save_by_rename;

fn strided(stride: u32) -> String {
    format!(
        "__global__ void k(float* p, float* q) {{\n  int i = threadIdx.x * {stride};\n  int \
         unrelated = blockIdx.y;\n  p[i] = unrelated;\n}}\n// ptxwatch: --block 32 --grid 1\n"
    )
}

#[test]
fn a_save_shows_its_change_from_the_last_build_or_from_the_pinned_one() {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", strided(8));
    let mut terminal = Terminal::watch(&file, (160, 40), &[]);
    assert!(!terminal.wait_for("32 sectors a warp").contains('▼'));
    // One SM writes a sector in each cycle of 1,410 MHz.
    save_by_rename(&file, &strided(2));
    assert!(
        terminal
            .wait_for("▼ was ≥ 22.6 ns, by L2 █▃")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .contains(" 8 32 ")
    );

    save_by_rename(&file, "broken");
    terminal.wait_for("failed");
    save_by_rename(&file, &strided(4));
    terminal.wait_for("▲ was ≥ 5.67 ns, raised by L2 █▃▅");
    terminal.press("P");
    terminal.wait_for("= same floor at the pin");
    for (stride, change) in [(8, "▲"), (1, "▼")] {
        save_by_rename(&file, &strided(stride));
        terminal.wait_for(&format!("{change} was ≥ 11.3 ns at the pin"));
    }
}

#[test]
fn the_diff_compares_saves_pipelines_chips_and_compilers() {
    let scratch = Scratch::new();
    let file = scratch.file("k.cu", sample("bodies.cu"));
    let mut terminal =
        Terminal::with(&file, (160, 60), &[], |command| command.env("CUDA_PATH", toolkit()));
    terminal.wait_for("(stock 256");
    terminal.press("d");
    let screen = terminal.wait_for("- 1 this save · sm_80");
    assert_eq!(
        [
            screen.matches("-   ld.global.b64").count(),
            screen.matches("+   ld.global.v4.b32").count()
        ],
        [4, 2],
        "{screen}"
    );
    terminal.press("\t");
    terminal.wait_for("-   tail call void @llvm.memcpy");

    // A kernel put before it renumbers its labels.
    terminal.press("d");
    save_by_rename(
        &file,
        &format!("__global__ void first(int* p) {{ if (*p) p[1] = 2; }}\n{}", sample("bodies.cu")),
    );
    terminal.wait_for("2/3");
    terminal.press("d");
    assert!(terminal.wait_for("no change but for numbering").contains("- 1 previous"));

    terminal.press("da");
    terminal.wait_until("another chip", |screen| screen.lines().next().unwrap().contains("sm_86"));
    terminal.press("d");
    assert!(terminal.wait_for("- 1 previous · sm_80").contains("+ 2 this save · sm_86"));
    terminal.press("dc");
    terminal.wait_for("nvcc exposes no IR");
    terminal.press("d");
    assert!(
        terminal.wait_for("+ 2 this save · sm_86 · nvcc").contains("- 1 previous · sm_86 · clang")
    );
    terminal.press("2");
    terminal.wait_for("no change but for numbering");
}

#[test]
fn an_address_shows_its_origins_in_every_pane_and_its_instruction_in_words() {
    let scratch = Scratch::new();
    for (chip, words, index) in [
        ("--arch=sm_80", "stores 4 B a lane to global memory", "%tid.x"),
        ("--arch=gfx942", "global_store_dword stores 4 B a lane", "v_mul_u32_u24"),
    ] {
        let mut terminal = Terminal::watch(&scratch.file("k.cu", strided(3)), (220, 50), &[chip]);
        terminal.wait_for(words);
        terminal.press("o");
        let marked = |screen: &str| {
            String::from_iter(
                screen.split('»').skip(1).map(|rest| rest.split(['│', '┃']).next().unwrap()),
            )
        };
        let marked = marked(
            &terminal.wait_until("the origins", |screen| marked(screen).contains("int i = ")),
        );
        assert!(
            marked.contains(index)
                && marked.contains("= mul ")
                && !marked.contains("unrelated =")
                && !marked.contains("ctaid.y"),
            "{marked}"
        );
    }
    let mut terminal =
        Terminal::watch(&project("samples/bodies.cu"), (160, 40), &["--kernel=copy_restrict"]);
    terminal.wait_for("stores 16 B a lane to global memory");
    terminal.press("n");
    terminal.wait_for("loads 16 B a lane from global memory; through the read-only path");
}

#[test]
fn lines_panes_findings_launches_and_reports_go_to_the_clipboard_and_not_to_the_source() {
    let scratch = Scratch::new();
    let source = "__global__ void other() {}\n__global__ void k(float* p, int n) \
        {\n\tp[threadIdx.x * n] = 1; // \x1b[2J\n}\n";
    let file = scratch.file("k.cu", source);
    let mut terminal = Terminal::with(
        &file,
        (160, 40),
        &["--kernel=k", "--block=64", "--arg=n=1024"],
        |command| command.env("TMPDIR", scratch.path("")),
    );
    terminal.wait_for("uncoalesced");
    assert!(terminal.copied_by("y").starts_with("st.global.b32 [%rd"));
    assert!(terminal.copied_by("F").starts_with("k.cu:3:21: warning: uncoalesced\n"));
    assert!(terminal.copied_by("M").starts_with("# Memory costs of ` k.cu `"));
    assert!(
        std::fs::read_to_string(terminal.copied_by("H")).unwrap().starts_with("<!doctype html>")
    );
    assert_eq!(terminal.copied_by("\t\t\ty"), "p[threadIdx.x * n] = 1; // \u{fffd}[2J");
    assert_eq!(terminal.copied_by("Y"), source.replace('\x1b', "\u{fffd}"));
    let comment = terminal.copied_by("C");
    assert_eq!(comment, "// ptxwatch(k): --block 64 --grid 1 --arg n=1024");
    assert_eq!(std::fs::read_to_string(&file).unwrap(), source);
    let pasted = report(&scratch.file("pasted.cu", format!("{source}{comment}")), &["--kernel=k"]);
    assert_eq!(pasted["kernels"][0]["assumptions"], serde_json::json!([]));
}
