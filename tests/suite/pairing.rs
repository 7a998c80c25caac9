//! `--share` and `attach`, in two real terminals.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;

use crate::support::*;
use crate::terminal::Terminal;
use crate::watching::save_by_rename;

pub fn share(scratch: &Scratch, name: &str) -> (Terminal, PathBuf, PathBuf) {
    let (file, socket) = (scratch.file(name, sample(name)), scratch.path("pair.sock"));
    (Terminal::watch(&file, (160, 40), &[&format!("--share={}", socket.display())]), file, socket)
}

fn kill(terminal: &Terminal) {
    signal(terminal.process(), Signal::KILL);
}

/// A guest that has said the host's own greeting back, and that greeting.
pub fn greeted(socket: &Path) -> (BufReader<UnixStream>, String) {
    let (mut stream, mut greeting) =
        (BufReader::new(UnixStream::connect(socket).unwrap()), String::new());
    stream.read_line(&mut greeting).unwrap();
    stream.get_mut().write_all(greeting.as_bytes()).unwrap();
    (stream, greeting)
}

#[test]
fn a_guest_attaches_follows_sees_a_save_and_outlives_its_host() {
    let scratch = Scratch::new();
    let (mut host, file, socket) = share(&scratch, "bodies.cu");
    assert!(host.wait_for("(stock 256").contains("no guest yet"));
    assert_eq!(socket.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let mut guest = Terminal::attach(&socket, (110, 30), &["--theme=light"]);
    guest.wait_until("the build and the map", |screen| {
        screen.contains("128 sectors a warp") && screen.contains("lane stride 32 B")
    });
    host.wait_for("guest 1 at copy, Memory");

    host.press("]/st.global\r");
    guest.wait_until("the host's cursor", |screen| {
        screen.contains("host at copy_restrict, PTX line")
            && screen.lines().any(|line| line.contains('▶') && line.contains("st.global"))
    });

    guest.press("[v");
    guest.wait_until("its own way", |screen| {
        screen.contains("256 sectors a warp (vectorized") && screen.contains("m follows")
    });
    let screen = host.wait_until("the guest's own kernel", |screen| {
        screen.contains("guest 1 at copy, ") && screen.contains("ld.global.nc.v4")
    });
    assert!(screen.contains("128 sectors a warp (stock"), "{screen}");
    for keys in ["r", "L", "a", "c", "e"] {
        guest.press(keys);
        guest.wait_for("a guest only reads");
        guest.press("z");
        guest.wait_until("the notice to go", |screen| !screen.contains("only reads"));
    }
    guest.press("zm");
    guest.wait_until("the host's kernel again", |screen| {
        screen.contains("following") && screen.contains("ld.global.nc.v4")
    });

    save_by_rename(&file, &sample("bodies.cu").replace("alignas(32)", "alignas(4)"));
    guest.wait_for("512 sectors a warp");
    kill(&guest);
    host.wait_for("no guest yet");

    let mut second = Terminal::attach(&socket, (160, 40), &[]);
    second.wait_for("512 sectors a warp");
    kill(&host);
    assert!(second.wait_for("the host has gone").contains("512 sectors a warp"));
    second.press("q");
    second.expect_clean_exit();

    // The killed host left its socket, which the next one clears and, as it quits, removes.
    assert!(socket.exists());
    let (mut next, ..) = share(&scratch, "copy.ll");
    next.wait_for("no guest yet");
    next.press("q");
    next.expect_clean_exit();
    assert!(!socket.exists());
}

#[test]
fn a_guest_that_is_deaf_garbled_or_bossy_changes_nothing() {
    let scratch = Scratch::new();
    let (mut host, file, socket) = share(&scratch, "copy.ll");
    host.wait_for("128 sectors a warp");
    let _deaf = greeted(&socket);
    for message in [
        &b"\xff\x00garbage\n"[..],
        b"\"Rebuild\"\n",
        b"{\"Edit\":[\"copy\",{\"block\":[1,1,1],\"grid\":null,\"arguments\":[]}]}\n",
        &[b' '; 10_000],
    ] {
        let (mut guest, _) = greeted(&socket);
        let _ = guest.get_mut().write_all(message);
        // It returns only because the host hangs up.
        let _ = guest.read_to_end(&mut Vec::new());
    }
    // These builds are far more than the deaf guest's socket holds.
    for warps in 1..=6 {
        let padding = "; padding\n".repeat(50_000);
        save_by_rename(
            &file,
            &(sample("copy.ll").replace("--block 256", &format!("--block {}", 32 * warps))
                + &padding),
        );
        assert!(host.wait_for(&format!("block {} ", 32 * warps)).contains("128 sectors a warp"));
    }
    host.press("q");
    host.expect_clean_exit();
}

#[test]
fn another_version_no_host_and_another_file_are_said_plainly() {
    let scratch = Scratch::new();
    let said = refusal(
        Command::new(BINARY).envs(environment(false)).arg("attach").arg(scratch.path("none")),
    );
    assert!(said.contains("no ptxwatch is sharing at"), "{said}");

    let old = UnixListener::bind(scratch.path("old")).unwrap();
    let guest = Terminal::attach(&scratch.path("old"), (160, 40), &[]);
    let mut stream = old.accept().unwrap().0;
    stream.write_all(b"ptxwatch 0.0.1/1\n").unwrap();
    let said = guest.refusal();
    assert!(said.contains("the host runs ptxwatch 0.0.1/1 and this is"), "{said}");

    scratch.file("pair.sock", "my notes");
    let said = share(&scratch, "copy.ll").0.refusal();
    assert!(said.contains("is no socket, so it is left alone"), "{said}");
    assert_eq!(std::fs::read_to_string(scratch.path("pair.sock")).unwrap(), "my notes");
    let second = Terminal::watch(
        &project("samples/copy.ll"),
        (160, 40),
        &[&format!("--share={}", scratch.path("old").display())],
    );
    let said = second.refusal();
    assert!(said.contains("is in use"), "{said}");
}

#[test]
fn the_host_follows_a_guest_that_comes_back_after_a_restart() {
    let scratch = Scratch::new();
    let (mut first, _, socket) = share(&scratch, "copy.ll");
    first.wait_for("no guest yet");
    let mut guest = Terminal::attach(&socket, (160, 40), &[]);
    guest.wait_for("copy.ll › copy");
    first.press("q");
    first.expect_clean_exit();
    guest.wait_for("the host has gone");

    let (mut host, ..) = share(&scratch, "bodies.cu");
    host.wait_for("128 sectors a warp");
    guest.wait_until("the new host's costs", |screen| {
        screen.contains("bodies.cu › copy(") && screen.contains("128 sectors a warp")
    });
    guest.press("]");
    host.wait_for("guest 1 at copy_restrict");
    host.press("m");
    host.wait_for("bodies.cu › copy_restrict");
    guest.press("[");
    host.wait_for("bodies.cu › copy(");
}
