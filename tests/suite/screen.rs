//! What the screen shows, and what its keys do.

use crate::support::*;
use crate::terminal::Terminal;

fn open(sample: &str, shape: (u16, u16)) -> Terminal {
    Terminal::watch(&project("samples").join(sample), shape, &[])
}

/// The first line has a time and a version in it, which move what is beside them.
fn snapshot(name: &str, screen: &str) {
    let (header, rest) = screen.split_once('\n').unwrap();
    let header = regex::Regex::new(r"\d+ ms|22\.[\d.]+").unwrap().replace_all(header, "#");
    insta::assert_snapshot!(
        name,
        format!("{}\n{rest}", header.split_whitespace().collect::<Vec<_>>().join(" "))
    );
}

#[test]
fn the_first_screen_has_the_answer() {
    let has_finding = |screen: &str| screen.contains("split-copy") && screen.contains("no SASS");
    snapshot("copy_80x24", &open("copy.ll", (80, 24)).wait_until("the costs", has_finding));
    let has_all = |screen: &str| has_finding(screen) && screen.contains("lane stride 32 B");
    snapshot(
        "copy_200x50",
        &open("copy.ll", (200, 50)).wait_until("the costs and the map", has_all),
    );
}

#[test]
fn a_bank_conflict_is_drawn() {
    let mut terminal = open("transpose.cu", (80, 24));
    let has_all = |screen: &str| {
        ["enter patch", "lanes 0–31 clash in bank 0", "no SASS"]
            .iter()
            .all(|own| screen.contains(own))
    };
    snapshot("banks_80x24", &terminal.wait_until("the patch and the map", has_all));
}

#[test]
fn the_help_fits_a_small_screen() {
    let mut terminal = open("copy.ll", (80, 24));
    terminal.wait_for("split-copy");
    terminal.press("?");
    snapshot("help_80x24", &terminal.wait_for("any key closes"));
}

#[test]
fn keys_switch_the_pipeline_the_kernel_and_the_launch() {
    let mut terminal = open("bodies.cu", (160, 40));
    terminal.wait_for("128 sectors a warp (stock 256");
    terminal.press("v");
    assert!(terminal.wait_for("256 sectors a warp (vectorized 128").contains("ld.global.b64"));
    terminal.press("v]");
    terminal.wait_for("ld.global.nc.v4.b32");
    terminal.press("L\x15--arg nn=1\r");
    terminal.wait_for("no parameter is named `nn`");
    terminal.press("\x15--block 8 --grid 1\r");
    terminal.wait_for("32 sectors a warp (stock 64");
    terminal.press("pcopy$\r");
    terminal.wait_for("128 sectors a warp (stock 256");
    terminal.press("ttt");
    terminal.wait_for("by buffer");
    terminal.press("z");
    terminal.wait_until("the table alone", |screen| !screen.contains("LLVM IR"));
}

#[test]
fn a_click_on_a_source_line_marks_its_instructions() {
    let mut terminal = open("gather.cu", (200, 50));
    terminal.wait_for("index loaded at line 7");
    terminal.click("int i = blockIdx.x");
    let is_marked = |screen: &str, text: &str| {
        screen.split('▌').skip(1).any(|rest| rest.split('│').next().unwrap().contains(text))
    };
    terminal.wait_until("marks", |screen| {
        is_marked(screen, "%ctaid.x")
            && is_marked(screen, "mul i32")
            && !is_marked(screen, "ld.global")
    });
}

#[test]
fn the_map_steps_through_turns_and_warps() {
    let mut terminal = open("reduce.cu", (200, 50));
    // The third iteration is the first with eight lanes in one bank.
    terminal.wait_for("warp 0 of block 0 · iteration 3 of 8");
    terminal.press("<<");
    assert!(terminal.wait_for("iteration 1 of 8").contains("2 wavefronts"));
    terminal.press("wb");
    terminal.wait_for("warp 1 of block 1");
}

#[test]
fn fused_loads_point_to_the_one_that_carries_them() {
    let mut terminal = Terminal::watch(
        &project("tests/kernels/wide_shared.cu"),
        (200, 70),
        &["--kernel=fused_later"],
    );
    terminal.wait_until("three fused loads", |screen| screen.matches('↳').count() == 3);
}

#[test]
fn any_size_of_terminal_is_survived() {
    let mut terminal = open("copy.ll", (10, 3));
    terminal.wait_for("! split-c");
    for shape in [(2, 2), (30, 8), (240, 70), (99, 13)] {
        terminal.resize(shape);
        terminal.press("\tjG\tx?xpj\x7f\r/ld\r;nL\rzz");
    }
    terminal.resize((120, 30));
    terminal.wait_for("128 sectors a warp");
    terminal.press("q");
    terminal.expect_clean_exit();
}

#[test]
fn escape_sequences_in_a_source_stay_text() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "k.ll",
        sample("copy.ll").replace("i1 false)", "i1 false)\n; \x1b[2J\x1b]0;title\x07 wiped"),
    );
    assert!(
        Terminal::watch(&file, (200, 50), &["--theme=light"]).wait_for("stock 256").contains("[2J")
    );
}

fn has_title(screen: &str, pane: &str) -> bool {
    screen.contains(&format!(" {pane} "))
}

#[test]
fn the_verdict_is_on_the_first_screen_at_every_size() {
    for shape in [(44, 12), (80, 24), (130, 40), (240, 70)] {
        let parts = ["≥ 7.94 µs", "L1 and shared", "occupancy", "! bank-conflict at line 16"];
        let is_whole = |screen: &str| {
            let top = String::from_iter(screen.lines().take(4));
            parts.iter().all(|own| top.contains(own))
        };
        let screen = open("transpose.cu", shape).wait_until("the verdict", is_whole);
        let has_three =
            ["1 Source", "2 LLVM IR", "3 PTX"].iter().all(|own| has_title(&screen, own));
        assert_eq!(has_three, shape.0 >= 130, "{screen}");
    }
}

#[test]
fn unrolled_copies_are_one_row_that_unfolds() {
    let mut terminal = open("transpose.cu", (130, 40));
    let row = regex::Regex::new(r"▶! +16 +tile\[x\]\[y \+ j\] +×4▸").unwrap();
    terminal.wait_until("the folded row", |screen| row.is_match(screen));
    terminal.press(" ");
    let copies = regex::Regex::new(r"┃.! +16 +ld.shared.b32 %r").unwrap();
    assert_eq!(copies.find_iter(&terminal.wait_for("×4▾")).count(), 4);
    terminal.press("jj ");
    terminal.wait_until("the folded row", |screen| row.is_match(screen));
}

#[test]
fn accesses_with_no_source_are_one_row_where_they_look_alike() {
    let load = |offset: u32| format!("ld.volatile.global.u32 %r2, [%rd3+{offset}];\n");
    let ptx = format!(
        ".version 8.0\n.target sm_80\n.entry k(.param .u64 p) {{\n.reg .b32 %r<3>; \
         .reg .b64 %rd<4>;\nld.param.u64 %rd1, [p]; mov.u32 %r1, %tid.x;\n\
         mul.wide.u32 %rd2, %r1, 4; add.s64 %rd3, %rd1, %rd2;\n{}ret;\n}}\n",
        String::from_iter([0, 4, 128, 256, 132].map(load))
    );
    let scratch = Scratch::new();
    let screen = Terminal::watch(&scratch.file("k.ptx", ptx), (130, 40), &[]).wait_for("×2▸");
    let rows = regex::Regex::new(r"(?s)×2▸ +\S+( 0)? +5 +4.*×3▸ +\S+( 0)? +4 +4").unwrap();
    assert!(rows.is_match(&screen), "{screen}");
}

#[test]
fn the_user_chooses_the_panes_by_key_by_name_or_in_the_config() {
    let mut terminal = open("transpose.cu", (130, 40));
    assert!(has_title(&terminal.wait_for("bank-conflict"), "2 LLVM IR"));
    terminal.press("2");
    terminal.wait_until("no IR", |screen| !has_title(screen, "2 LLVM IR"));
    terminal.press(":arra");
    terminal.wait_for("Commands · ");
    terminal.press("y\r");
    assert!(has_title(&terminal.wait_for("tile[32][32]"), "7 Array"));

    let scratch = Scratch::new();
    scratch.file("ptxwatch/config.toml", "panes = ['ir', 'map']");
    let file = project("samples/transpose.cu");
    let screen =
        Terminal::with(&file, (130, 40), &[], |own| own.env("XDG_CONFIG_HOME", scratch.path("")))
            .wait_for("clash in bank 0");
    let shown = ["1 Source", "2 LLVM IR", "3 PTX", "5 Memory"].map(|own| has_title(&screen, own));
    assert_eq!(shown, [false, true, false, false], "{screen}");
}

#[test]
fn a_global_matrix_is_drawn_in_its_own_rows() {
    let source = "// ptxwatch: --block 32,4 --grid 1 --arg n=640
        __global__ void k(float* m, int n) { m[threadIdx.x * n + threadIdx.y] = 0; }";
    let scratch = Scratch::new();
    let mut terminal = Terminal::watch(&scratch.file("k.cu", source), (200, 50), &[]);
    let screen = terminal.wait_for("m in rows of n = 640 (guess)");
    // Lane 3 has the first element of row 3.
    assert!(regex::Regex::new(r"││ +3 +3 +·").unwrap().is_match(&screen), "{screen}");
}

#[test]
fn a_long_first_build_shows_the_source_the_stage_and_the_time() {
    let scratch = Scratch::new();
    let compiler = format!("--compiler={}", scratch.program("clang", HANGING).display());
    let mut terminal = Terminal::watch(&project("samples/transpose.cu"), (80, 24), &[&compiler]);
    let stage = regex::Regex::new(r"compiling… [1-9]\d*\.\d s").unwrap();
    let screen = terminal.wait_until("a second to pass", |screen| stage.is_match(screen));
    assert!(screen.contains("__global__ void transpose"), "{screen}");
    terminal.press("q");
    terminal.expect_clean_exit();
}

#[test]
fn after_a_save_enter_shows_the_verdicts_patch_and_e_opens_its_line() {
    let scratch = Scratch::new();
    let (conflicted, log) = (sample("transpose.cu").replace("32 + PAD", "32"), scratch.path("log"));
    let file = scratch.file("k.cu", conflicted.replace("[32][32]", "[32][33]"));
    let editor = scratch.program("vi", &format!("echo \"$@\" > {}", log.display()));
    let mut terminal = Terminal::with(&file, (100, 30), &[], |own| own.env("VISUAL", &editor));
    terminal.wait_for("✓ no warning");
    crate::watching::save_by_rename(&file, &conflicted);
    terminal.wait_until("the conflict, selected", |screen| {
        screen.contains("enter patch") && screen.contains("clash in bank 0")
    });
    terminal.press("n\r");
    terminal.wait_for("+    __shared__ float tile[32][");
    terminal.press("e");
    eventually(|| std::fs::read_to_string(&log).is_ok_and(|own| own.starts_with("+8 ")));
}
