//! The wait for the costs of SASS, beside the programs that a user would run for it.

use std::path::Path;
use std::process::Command;

use crate::runs::{BINARY, project, seconds, side_by_side};
use crate::screen::Screen;
use crate::{HEADERS, TOOLKIT, launched, print, sample};

pub fn saves(folder: &Path) -> anyhow::Result<()> {
    let (file, cubin) = (folder.join("transpose.cu"), folder.join("transpose.cubin"));
    let whole = HEADERS.to_owned() + &sample("transpose.cu")?;
    // Each save has new code, so that none is found in the cache.
    let text = |round: u32| {
        launched(&whole.replace("= tile[x]", &format!("= {round} + tile[x]")), 32 * (round + 1))
    };
    let mut screen = Screen::with_toolkit(&file, &text(31))?;
    let [mut nvcc, mut nvdisasm] =
        ["nvcc", "nvdisasm"].map(|name| Command::new(project(TOOLKIT).join(name)));
    nvcc.args(["-arch=sm_80", "-cubin", "-o"]).arg(&cubin).arg(&file);
    nvdisasm.arg(&cubin);
    let times = side_by_side(9, |round| {
        let launch = format!("block {} ", 32 * (round + 1));
        let ours = screen.save_until(&text(round), |header, footer| {
            footer.contains(&launch) && header.contains("SASS")
        })?;
        screen.settle();
        Ok([ours, seconds(&mut nvcc)? + seconds(&mut nvdisasm)?])
    })?;
    print("save to SASS costs, .cu", "nvcc -cubin, nvdisasm", times, "ms", 1e3);
    Ok(())
}

pub fn report(folder: &Path) -> anyhow::Result<()> {
    let tools = [project(TOOLKIT), project(".tools/cuxray/nvidia/cu13/bin"), "/usr/bin".into()];
    for name in ["vadd.ptx", "matmul.ptx"] {
        let (file, mut cuxray) =
            (project("tests/ptx").join(name), Command::new(project(".tools/cuxray/bin/cuxray")));
        cuxray
            .env("CUXRAY_NO_FETCH", "1")
            .env("PYTHONPATH", project(".tools/cuxray"))
            .env("XDG_CACHE_HOME", folder)
            .env("PATH", std::env::join_paths(&tools)?);
        cuxray.args(["report", "--no-cache"]).arg(&file);
        // A cache is known by its number, and the last case finds that of the case before.
        for (what, costs) in [("PTX", "ptx"), ("SASS", "sass"), ("SASS, cached", "sass")] {
            let times = side_by_side(7, |round| {
                let mut ours = Command::new(BINARY);
                ours.env("CUDA_PATH", project(TOOLKIT).join(".."))
                    .env("XDG_CACHE_HOME", folder.join(round.to_string()))
                    .args(["report", "--costs", costs]);
                Ok([seconds(ours.arg(&file))?, seconds(&mut cuxray)?])
            })?;
            print(&format!("report, {name}, {what}"), "cuxray report --no-cache", times, "ms", 1e3);
        }
    }
    Ok(())
}
