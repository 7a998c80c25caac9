//! AMD's chips on the screen.

use crate::support::*;
use crate::terminal::Terminal;

#[test]
fn one_key_steps_through_the_chips_of_both_vendors() {
    let mut terminal = Terminal::watch(&project("samples/scatter.hip"), (200, 50), &[]);
    assert!(terminal.wait_for("-munsafe-fp-atomics").contains("AMDGCN · "));
    terminal.press("a");
    terminal.wait_until("gfx942", |screen| {
        screen.contains("global_atomic_add_f32") && screen.contains("VGPRs")
    });
    terminal.press("aa");
    terminal.wait_until("sm_70", |screen| {
        screen.contains("sm_70") && screen.contains("sectors a warp")
    });
}

#[test]
fn the_header_calls_amds_code_stock() {
    let mut terminal =
        Terminal::watch(&project("samples/bodies.cu"), (160, 40), &["--arch=gfx942"]);
    let screen = terminal.wait_for("lines a wave");
    assert!(screen.lines().next().unwrap().contains("· stock"), "{screen}");
}
