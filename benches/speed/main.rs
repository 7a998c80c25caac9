//! The figures of `docs/performance.md`. Each ratio is of two things measured in turn, in one run.
//! Arguments choose the parts by name.

mod engine;
#[path = "../../tests/suite/long_kernel.rs"]
mod long_kernel;
mod machine;
mod runs;
mod screen;
mod script;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use runs::{BINARY, measured, output, project, seconds, side_by_side, status};
use screen::Screen;

const TOOLKIT: &str = ".tools/cuda/nvidia/cu13/bin";
const HEADERS: &str = "#include <cuda_runtime.h>\n#include <algorithm>\n#include <cstdio>\n\
    #include <iostream>\n#include <vector>\n";

fn print(what: &str, beside: &str, [ours, theirs]: [f64; 2], unit: &str, scale: f64) {
    println!(
        "{what:44} {:9.2} {unit:3}  {beside:24} {:9.2} {unit:3}  ratio {:.3}",
        ours * scale,
        theirs * scale,
        ours / theirs
    );
}

/// A sample without its own launch.
fn sample(name: &str) -> anyhow::Result<String> {
    let text = std::fs::read_to_string(project("samples").join(name))?;
    Ok(text
        .lines()
        .filter(|line| !line.contains("ptxwatch:"))
        .flat_map(|line| [line, "\n"])
        .collect())
}

fn launched(text: &str, threads: u32) -> String {
    format!(
        "{text}{} ptxwatch: --block {threads} --grid 4\n",
        if text.contains("define ") { ";" } else { "//" }
    )
}

fn saves(file: &Path, text: &str, rounds: u32, rival: &mut Command) -> anyhow::Result<[f64; 2]> {
    let mut screen = Screen::watch(file, &launched(text, 1024))?;
    side_by_side(rounds, |round| {
        let ours = screen.save(&launched(text, 32 * (round + 1)), 32 * (round + 1))?;
        screen.settle();
        Ok([ours, seconds(rival)?])
    })
}

fn llc(file: &Path) -> Command {
    let mut llc = Command::new("llc-22");
    llc.args(["-mcpu=sm_80", "-O3", "-o", "-"]).arg(file);
    llc
}

/// `count` tiled matrix products, as optimized IR or as PTX.
fn products(folder: &Path, count: u32, stage: &str) -> anyhow::Result<String> {
    let (source, one) = (folder.join("products.cu"), sample("matmul.cu")?);
    std::fs::write(
        &source,
        String::from_iter((0..count).map(|nth| one.replace("matmul(", &format!("matmul{nth}(")))),
    )?;
    output(Command::new(BINARY).args(["emit", stage]).arg(source))
}

/// One kernel of about this many lines, a fifth of them loads.
fn listing(lines: u32) -> String {
    let step = |nth: u32| {
        format!(
            "add.s32 %r2, %r1, {nth};\nmul.wide.u32 %rd2, %r2, 4;\nadd.s64 %rd3, %rd1, %rd2;\n\
             ld.global.u32 %r3, [%rd3];\nadd.s32 %r4, %r4, %r3;\n"
        )
    };
    let head = ".version 8.0\n.target sm_80\n.entry k(.param .u64 p) {\n.reg .b32 %r<5>; \
        .reg .b64 %rd<4>;\nld.param.u64 %rd1, [p]; mov.u32 %r1, %tid.x;\n";
    launched(&format!("{head}{}ret;\n}}\n", String::from_iter((0..lines / 5).map(step))), 32)
}

fn small_ir(folder: &Path) -> anyhow::Result<()> {
    let file = folder.join("small.ll");
    print(
        "save to screen, small .ll",
        "llc",
        saves(&file, &sample("copy.ll")?, 21, &mut llc(&file))?,
        "ms",
        1e3,
    );
    Ok(())
}

fn cuda(folder: &Path) -> anyhow::Result<()> {
    let (file, mut nvcc) =
        (folder.join("transpose.cu"), Command::new(project(TOOLKIT).join("nvcc")));
    nvcc.args(["-arch=sm_80", "-ptx", "-o"]).arg(folder.join("nvcc.ptx")).arg(&file);
    print(
        "save to screen, .cu with standard headers",
        "nvcc -ptx",
        saves(&file, &(HEADERS.to_owned() + &sample("transpose.cu")?), 9, &mut nvcc)?,
        "ms",
        1e3,
    );
    Ok(())
}

/// The samples, four times over.
fn many_files(folder: &Path) -> anyhow::Result<()> {
    for entry in project("samples").read_dir()? {
        let file = entry?.path();
        let name = file.file_name().unwrap_or_default().display();
        (0..4).try_for_each(|nth| {
            std::fs::copy(&file, folder.join(format!("{nth}-{name}"))).map(drop)
        })?;
    }
    let on = |cores: &str| {
        let words = ["--cpu-list", cores, BINARY, "report", "--costs=ptx"];
        seconds(Command::new("taskset").args(words).arg(folder))
    };
    let times = side_by_side(5, |_| Ok([on("0,1")?, on("0")?]))?;
    print("report, a folder on two cores", "on one", times, "ms", 1e3);
    Ok(())
}

/// A matrix of 32,768 rows, with from 8 to 56 nonzeros in each at random columns: over a million.
fn sparse(folder: &Path) -> anyhow::Result<()> {
    const ROWS: i32 = 32_768;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut starts = vec![0];
    (0..ROWS).for_each(|row| starts.push(starts[row as usize] + rng.i32(8..=56)));
    let columns = Vec::from_iter((0..starts[ROWS as usize]).map(|_| rng.i32(0..ROWS)));
    let (file, mut data) = (folder.join("sparse.cu"), Vec::new());
    std::fs::write(&file, sample("sparse.cu")?)?;
    for (name, values) in [("start", &starts), ("column", &columns)] {
        let path = folder.join(name).with_extension("npy");
        npyz::to_file_1d(&path, values.iter().copied())?;
        data.push(format!("--data={name}={}", path.display()));
    }
    let run = |data: &[String]| {
        let launch = ["report", "--costs=ptx", "--block=256", "--grid=4096", "--arg=rows=32768"];
        seconds(Command::new(BINARY).args(launch).args(data).arg(&file))
    };
    let what = format!("report, {} nonzeros from .npy", columns.len());
    print(&what, "with no data", side_by_side(9, |_| Ok([run(&data)?, run(&[])?]))?, "ms", 1e3);
    Ok(())
}

fn many_kernels(folder: &Path) -> anyhow::Result<()> {
    let file = folder.join("many.ll");
    print(
        "save to screen, one kernel of 100 in a .ll",
        "llc",
        saves(&file, &products(folder, 100, "ir")?, 7, &mut llc(&file))?,
        "ms",
        1e3,
    );
    Ok(())
}

fn keys(folder: &Path) -> anyhow::Result<()> {
    let mut screens = [
        Screen::watch(&folder.join("long.ptx"), &listing(100_000))?,
        Screen::watch(&folder.join("short.ptx"), &listing(100))?,
    ];
    screens.iter_mut().try_for_each(|screen| screen.press("\x1b[Z").map(drop))?;
    let times = side_by_side(21, |round| {
        let key = ["j", "j", "n", "k"][round as usize % 4];
        Ok([screens[0].press(key)?, screens[1].press(key)?])
    })?;
    print("key to frame, 100,000 lines", "100 lines", times, "ms", 1e3);
    Ok(())
}

fn growth(folder: &Path) -> anyhow::Result<()> {
    let inputs = [
        ("kernels in a .ll", "ll", [products(folder, 100, "ir")?, products(folder, 10, "ir")?]),
        ("lines in a kernel", "ptx", [listing(100_000), listing(10_000)]),
    ];
    for (what, extension, texts) in inputs {
        let run = |text: &String| {
            let file = folder.join(format!("growth.{extension}"));
            std::fs::write(&file, text)?;
            measured(
                Command::new(BINARY)
                    .args(["report", "--costs=ptx", "--block=32", "--grid=1"])
                    .arg(file),
            )
        };
        let mut peaks = [0.0; 2];
        let times = side_by_side(5, |_| {
            let runs = [run(&texts[0])?, run(&texts[1])?];
            peaks = runs.each_ref().map(|run| run.peak_kib as f64);
            Ok(runs.map(|run| run.seconds))
        })?;
        print(&format!("report, time, 10 times the {what}"), "the usual size", times, "ms", 1e3);
        print(
            &format!("report, memory, 10 times the {what}"),
            "the usual size",
            peaks,
            "MiB",
            1.0 / 1024.0,
        );
    }
    Ok(())
}

fn passes(folder: &Path) -> anyhow::Result<()> {
    let file = folder.join("long.ll");
    std::fs::write(&file, long_kernel::around(&sample("copy.ll")?))?;
    let mut printing = llc(&file);
    printing.arg("-print-after-all");
    for (words, beside, mut rival) in [
        (&["passes", "--costs=ptx"][..], "llc -print-after-all", printing),
        (&["reduce", "--costs=ptx", "--finding=split-copy"], "llc", llc(&file)),
    ] {
        let ours = || seconds(Command::new(BINARY).args(words).arg(&file));
        let times = side_by_side(5, |_| Ok([ours()?, seconds(&mut rival)?]))?;
        print(&format!("{}, a module of 1,000 lines", words[0]), beside, times, "ms", 1e3);
    }
    Ok(())
}

fn endurance(folder: &Path) -> anyhow::Result<()> {
    let text = sample("copy.ll")?;
    let mut screen = Screen::watch(&folder.join("often.ll"), &launched(&text, 1024))?;
    let mut memory_after = |saves: std::ops::Range<u32>| {
        saves
            .into_iter()
            .try_for_each(|nth| screen.save(&launched(&text, nth + 1), nth + 1).map(drop))?;
        screen.settle();
        anyhow::Ok(
            screen.family().into_iter().filter_map(|process| status(process, "VmRSS:")).sum::<u64>()
                as f64,
        )
    };
    let (early, late) = (memory_after(0..100)?, memory_after(100..1000)?);
    print("memory after 1,000 saves", "after 100", [late, early], "MiB", 1.0 / 1024.0);
    let before = screen.ticks();
    std::thread::sleep(Duration::from_secs(5));
    let (ticks, processes) = (screen.ticks() - before, screen.family().len());
    println!(
        "then: {ticks} clock ticks in 5 idle seconds, {processes} processes, {} other files",
        folder.read_dir()?.count() - 1
    );
    Ok(())
}

fn main() -> anyhow::Result<()> {
    type Part = fn(&Path) -> anyhow::Result<()>;
    let parts: [(&str, Part); 13] = [
        ("ir", small_ir),
        ("cuda", cuda),
        ("script", script::saves),
        ("sass", machine::saves),
        ("report", machine::report),
        ("folder", many_files),
        ("passes", passes),
        ("data", sparse),
        ("kernels", many_kernels),
        ("keys", keys),
        ("growth", growth),
        ("endurance", endurance),
        ("engine", engine::table),
    ];
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let mut wanted = parts
        .into_iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|own| own == name));
    wanted.try_for_each(|(_, part)| part(tempfile::tempdir()?.path()))
}
