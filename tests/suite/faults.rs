//! Limits, and what goes wrong around a running ptxwatch.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;
use crate::terminal::Terminal;
use crate::watching::save_by_rename;

#[test]
fn a_limit_is_named_by_its_refusal() {
    let scratch = Scratch::new();
    let huge = scratch.file("huge.ptx", "");
    fs::File::options().write(true).open(&huge).unwrap().set_len(65 << 20).unwrap();
    assert!(refusal(&mut ptxwatch("report", &huge, &[])).contains("limit of 64 MiB"));

    let deep = format!("\n@g = global {}i8{} undef", "{".repeat(50_000), "}".repeat(50_000));
    let said = refusal(&mut ptxwatch("report", &scratch.file("deep.ll", deep), &[]));
    assert!(said.contains("deep.ll:2: error: this is nested deeper than the limit"), "{said}");

    let compiler = scratch.program("clang", HANGING);
    let mut slow =
        ptxwatch("report", &scratch.file("k.cu", ""), &["--compiler", compiler.to_str().unwrap()]);
    let said = refusal(slow.env("PTXWATCH_MAX_SECONDS", "2"));
    assert!(said.contains("limit of 2 s, which PTXWATCH_MAX_SECONDS sets"), "{said}");

    let greedy = "define ptx_kernel void @k(ptr %p) {\n  store volatile [90000000 x i8] \
        zeroinitializer, ptr %p\n  ret void\n}";
    let mut greedy = ptxwatch("report", &scratch.file("greedy.ll", greedy), &["--stock"]);
    let said = refusal(greedy.env("PTXWATCH_MAX_MEMORY_MIB", "600"));
    assert!(said.contains("limit of 600 MiB of memory"), "{said}");
}

#[test]
fn an_endless_loop_is_cut_short_and_marked() {
    let scratch = Scratch::new();
    let file = scratch.file(
        "k.cu",
        "__global__ void k(volatile int* p) { for (unsigned i = 0;; i++) p[i % 64] = 1; }",
    );
    let report = report(&file, &["--block=32", "--grid=1"]);
    assert_eq!(report["kernels"][0]["warps"]["truncated"], true);
    assert_eq!(report["kernels"][0]["totals"][0]["open_ended"], true);
}

#[test]
fn the_screen_outlives_a_folder_in_the_files_place_and_a_killed_worker() {
    let scratch = Scratch::new();
    let file = scratch.file("k.ll", sample("copy.ll"));
    let mut terminal = Terminal::watch(&file, (120, 30), &[]);
    terminal.wait_for("(stock 256");

    fs::remove_file(&file).unwrap();
    fs::create_dir(&file).unwrap();
    terminal.wait_for("this folder holds no");
    fs::remove_dir(&file).unwrap();

    let worker = children_of(terminal.process())[0];
    kill_process(worker, Signal::KILL).unwrap();
    // Its parent can tell that it has ended only once its last thread has.
    let threads = || fs::read_dir(format!("/proc/{worker}/task")).map_or(0, Iterator::count);
    let is_zombie = || {
        fs::read_to_string(format!("/proc/{worker}/stat")).map_or(true, |stat| stat.contains(") Z"))
    };
    eventually(|| is_zombie() && threads() <= 1);
    save_by_rename(&file, &sample("copy.ll").replace("align 32", "align 4"));
    terminal.wait_for("512 sectors a warp");

    let workers = children_of(terminal.process());
    signal(terminal.process(), Signal::HUP);
    terminal.expect_clean_exit();
    assert!(!workers.is_empty() && workers.iter().all(has_ended));
}

#[test]
fn ctrl_z_hands_the_terminal_to_the_shell_and_takes_it_back() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::shell(&scratch.file("k.ll", sample("copy.ll")), (120, 30));
    terminal.press(&format!("{BINARY} k.ll {LLVM_22}\r"));
    terminal.wait_for("128 sectors a warp");
    terminal.press("\x1a");
    assert!(!terminal.wait_for("Stopped").contains("sectors"));
    terminal.press("fg\r");
    terminal.wait_for("128 sectors a warp");
    terminal.press("v");
    terminal.wait_for("256 sectors a warp");
    terminal.press("q");
    terminal.wait_until("the shell", |screen| !screen.contains("sectors"));
    terminal.press("echo status $?\r");
    terminal.wait_for("status 0");
}

#[test]
fn a_stop_by_signal_hands_the_terminal_over_and_takes_it_back() {
    let scratch = Scratch::new();
    let file = scratch.file("k.ll", sample("copy.ll"));
    // It stops its whole job, as an editor does on ctrl-z.
    let editor = scratch.program("editor", "kill -TSTP 0");
    let mut terminal = Terminal::shell(&file, (120, 30));
    terminal.press(&format!("VISUAL={} {BINARY} k.ll {LLVM_22}\r", editor.display()));
    terminal.wait_for("128 sectors a warp");
    let process = children_of(terminal.process())[0];
    for (stop, sectors) in [(Some(Signal::TSTP), 256), (Some(Signal::STOP), 128), (None, 256)] {
        match stop {
            Some(stop) => kill_process(process, stop).unwrap(),
            None => terminal.press("e"),
        }
        let screen = terminal.wait_for("Stopped");
        assert!(stop == Some(Signal::STOP) || !screen.contains("sectors"), "{screen}");
        terminal.press("printf '\\033[?1049l\\033[2J'; fg\r");
        terminal.wait_until("the screen", |now| now.contains("a warp") && !now.contains("Stopped"));
        terminal.press("v");
        terminal.wait_for(&format!("{sectors} sectors a warp"));
    }
}

#[test]
fn a_closed_terminal_ends_the_program_quietly() {
    // The first keeps SIGHUP from it, as `disown` does.
    for start in ["trap '' HUP;", "exec"] {
        let scratch = Scratch::new();
        let (file, said) = (scratch.file("k.ll", sample("copy.ll")), scratch.path("said"));
        let pair = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
        let mut command = portable_pty::CommandBuilder::new("sh");
        let script = format!("{start} \"$0\" \"$1\" {LLVM_22} --theme=dark 2> \"$2\"; exit $?");
        command.args([
            "-c".as_ref(),
            script.as_ref(),
            BINARY.as_ref(),
            file.as_os_str(),
            said.as_ref(),
        ]);
        environment(false).into_iter().for_each(|(name, value)| command.env(name, value));
        let mut child = pair.slave.spawn_command(command).unwrap();
        let mut words = BufReader::new(pair.master.try_clone_reader().unwrap()).split(b' ');
        words.find(|word| word.as_ref().unwrap().ends_with(b"sectors"));
        let children = children_of(child.process_id().unwrap());
        let of_children = children.iter().flat_map(|own| children_of(own.as_raw_pid() as u32));
        let family = Vec::from_iter(of_children.chain(children.clone()));

        drop((words, pair));
        eventually(|| family.iter().all(has_ended));
        assert!(!family.is_empty() && child.wait().unwrap().success());
        assert_eq!(fs::read_to_string(said).unwrap(), "");
    }
}

#[test]
fn an_interrupted_report_leaves_no_child_and_no_file() {
    let (scratch, temporary) = (Scratch::new(), Scratch::new());
    let started = scratch.path("started");
    let script = HANGING.replace(
        "exec sleep 600",
        &format!("{{ echo $$ > {0}.new; mv {0}.new {0}; exec sleep 600; }}", started.display()),
    );
    let compiler = scratch.program("clang", &script);
    let mut command =
        ptxwatch("report", &scratch.file("k.cu", ""), &["--compiler", compiler.to_str().unwrap()]);
    let mut running = command.env("TMPDIR", temporary.path("")).spawn().unwrap();
    eventually(|| started.exists());
    let compiler = Pid::from_raw(fs::read_to_string(started).unwrap().trim().parse().unwrap());
    signal(running.id(), Signal::INT);
    assert!(!running.wait().unwrap().success());
    eventually(|| has_ended(&compiler.unwrap()));
    assert_eq!(temporary.path("").read_dir().unwrap().count(), 0);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = ptxwatch("report", &project("samples/copy.ll"), &[]);
    let ended = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
}

#[test]
fn a_compiler_that_is_too_old_is_refused() {
    let scratch = Scratch::new();
    let old = scratch.program("clang", "echo 14.0.6");
    let flags = ["--compiler", old.to_str().unwrap()];
    let said = refusal(&mut ptxwatch("report", &scratch.file("k.cu", ""), &flags));
    assert!(said.contains("14") && said.contains("19"), "{said}");
}
