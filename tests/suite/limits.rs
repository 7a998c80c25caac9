//! Files near the limit of size, by the memory that they take.

use crate::support::*;
use crate::terminal::Terminal;
use crate::watching::save_by_rename;

const FILLER_BYTES: usize = 50_000_000;
const LAUNCH: [&str; 2] = ["--block=32", "--grid=1"];

/// Kernels that store to 32 neighbouring floats, with `FILLER` between two lines that have code.
const PTX: &str = ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"none.cu\"
.visible .entry k(.param .u64 p) {
.reg .b32 %r<2>; .reg .b64 %d<2>;
ld.param.u64 %d0, [p];
mov.u32 %r0, %tid.x;FILLER
mad.wide.u32 %d1, %r0, 4, %d0;
st.global.u32 [%d1], %r0;
ret;
}\n";
const IR: &str = "define ptx_kernel void @k(ptr addrspace(1) %p) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()FILLER
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %t
  store i32 0, ptr addrspace(1) %at
  ret void
}\n";
const CUDA: &str = "__global__ void k(float* p) {\n int t = threadIdx.x;FILLER\n p[t] = 1;\n}\n";

/// The name, the text, and what a warp costs: 128 bytes are four sectors, or one line of AMD's.
fn kinds() -> [(&'static str, String, &'static str); 4] {
    let scratch = Scratch::new();
    let amdgcn = emit("asm", &scratch.file("k.hip", CUDA.replace("FILLER", "")), &[]);
    [
        ("k.ptx", PTX.to_owned(), "4 sectors a warp"),
        ("k.s", amdgcn.replacen("\ts_endpgm", "FILLER\n\ts_endpgm", 1), "1 lines a wave"),
        ("k.ll", IR.to_owned(), "4 sectors a warp"),
        ("k.cu", CUDA.to_owned(), "4 sectors a warp"),
    ]
}

fn filled(text: &str, [start, piece, end]: [&str; 3]) -> String {
    text.replace("FILLER", &[start, &piece.repeat(FILLER_BYTES / piece.len()), end].concat())
}

#[track_caller]
fn report_stays_small(name: &str, text: &str, filler: [&str; 3], format: &str, words: &str) {
    let scratch = Scratch::new();
    let file = scratch.file(name, filled(text, filler));
    let (ended, peak) =
        with_peak_mib(ptxwatch("report", &file, &LAUNCH).args(["--format", format]));
    let printed = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
    println!("{name} {filler:?} {format}: {peak} MiB");
    assert!(printed.contains(words), "{name} {filler:?}: {printed:.2000}");
    assert!(peak < MOST_MIB && printed.len() < 1 << 20, "{name} {filler:?}: {peak} MiB");
}

#[test]
fn blank_lines_take_little_memory_in_every_kind_and_format() {
    let blank = ["", "\n", ""];
    for (name, text, cost) in kinds() {
        report_stays_small(name, &text, blank, "html", cost);
    }
    for (format, words) in [("text", "4 sectors"), ("json", "accesses"), ("sarif", "results")] {
        report_stays_small("k.ptx", PTX, blank, format, words);
    }
    report_stays_small("k.ll", IR, blank, "markdown", "4 sectors a warp");
    report_stays_small("k.ll", IR, ["", "\n", "nonsense"], "text", "expected instruction opcode");
}

#[test]
fn one_huge_line_takes_little_memory() {
    for (name, text, cost) in kinds() {
        let comment = if matches!(name, "k.ptx" | "k.cu") { " //" } else { " ;" };
        report_stays_small(name, &text, [comment, "\" ", ""], "html", cost);
    }
}

#[test]
fn short_statements_and_tables_take_little_memory() {
    for filler in [
        ["", "\r\n", ""],
        ["", ";\n", ""],
        ["", "//\n", ""],
        ["\n", ".loc 1 1 1\n", ""],
        ["\n.global .b8 table[] = {", "0,", "0};"],
    ] {
        report_stays_small("k.ptx", PTX, filler, "markdown", "4 sectors a warp");
    }
    report_stays_small("k.ptx", PTX, ["\nmov.b32 ", "a,", "a;"], "text", "error: expected `;`");
    let [_, (name, amdgcn, cost), ..] = kinds();
    let amdgcn = amdgcn.replace("FILLER", "").replace("amdhsa.kernels:", "amdhsa.kernels:FILLER");
    report_stays_small(name, &amdgcn, ["", "\n", ""], "text", cost);
}

#[test]
fn blank_lines_take_little_memory_on_the_screen() {
    for (name, text, cost) in kinds() {
        let scratch = Scratch::new();
        let text = filled(&text, ["", "\n", ""]);
        let file = scratch.file(name, &text);
        let mut terminal = Terminal::watch(&file, (160, 40), &["--grid=1", "--block=32"]);
        terminal.wait_for(cost);
        // Every line, and not only the kernel's code.
        terminal.press("x");
        // Earlier saves are kept to compare with.
        for save in 0..if name == "k.ptx" { 9 } else { 1 } {
            let symbol = format!("save{save}");
            let renamed = [" k(", "@k("]
                .iter()
                .fold(text.clone(), |text, old| text.replacen(old, &old.replace('k', &symbol), 1));
            save_by_rename(&file, &renamed.replace("_Z1kPf", &symbol));
            terminal
                .wait_until(&symbol, |screen| screen.contains(&symbol) && screen.contains(cost));
        }
        let peak = peak_mib(terminal.process());
        println!("{name}: {peak} MiB");
        assert!((1..MOST_MIB).contains(&peak), "{name}: {peak} MiB");
    }
}
