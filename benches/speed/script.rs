//! A save of a Triton script, beside Triton's own compile of the same change.

use std::path::Path;
use std::process::Command;

use crate::runs::{output, project, side_by_side};
use crate::screen::Screen;

/// `SCALE` makes each kernel a new one. Run alone, it prints how long Triton takes over its second.
const PRODUCT: &str = "import sys, time, torch, triton, triton.language as tl
@triton.jit
def product(a, b, c, n, SCALE: tl.constexpr):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)[:, None]
    columns, steps = tl.program_id(1) * 128 + tl.arange(0, 128)[None, :], tl.arange(0, 32)
    total = tl.zeros((128, 128), tl.float32)
    for k in range(0, n, 32):
        left = tl.load(a + rows * n + (k + steps[None, :]))
        total = tl.dot(left, tl.load(b + (k + steps[:, None]) * n + columns), total)
    tl.store(c + rows * n + columns, (total * SCALE).to(tl.float16))
if sys.argv[1:]:
    kinds = dict(a='*fp16', b='*fp16', c='*fp16', n='i32', SCALE='constexpr')
    known = {(nth,): [['tt.divisibility', 16]] for nth in range(4)}
    for scale in (2, 3):
        start = time.perf_counter()
        source = triton.compiler.ASTSource(product, kinds, dict(SCALE=scale), known)
        triton.compile(source, triton.backends.compiler.GPUTarget('cuda', 80, 32))
    print(time.perf_counter() - start)
else:
    a = torch.empty(1024, 1024, device='cuda', dtype=torch.float16)
    product[(8, 8)](a, a.clone(), a.clone(), 1024, SCALE=NUMBER)
# ptxwatch: --shared NUMBER
";

pub fn saves(folder: &Path) -> anyhow::Result<()> {
    let (file, python) = (folder.join("product.py"), project(".tools/python/bin/python3"));
    let bytes = |round: u32| 65_536 + round;
    let text = |round: u32| PRODUCT.replace("NUMBER", &bytes(round).to_string());
    let flags = ["--run".to_owned(), format!("--python={}", python.display())];
    let mut screen = Screen::with(&file, &text(99), &flags)?;
    let times = side_by_side(7, |round| {
        let launch = format!("shared {} ", bytes(round));
        let ours = screen.save_until(&text(round), |_, footer| footer.contains(&launch))?;
        screen.settle();
        let mut alone = Command::new(&python);
        alone.arg(&file).arg("alone").env("TRITON_CACHE_DIR", folder.join(round.to_string()));
        Ok([ours, output(&mut alone)?.trim().parse()?])
    })?;
    crate::print("save to screen, Triton's matrix product", "Triton's compile", times, "ms", 1e3);
    Ok(())
}
