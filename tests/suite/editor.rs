//! `ptxwatch lsp`, through a client on its standard input and output.

use std::io::BufReader;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::support::*;
use crate::watching::save_by_rename;

/// The comment has a character of two bytes, and one of four that is two units of UTF-16.
const COLUMN: &str = "// ptxwatch: --block 32,32 --grid 64
__global__ void column(float* out, const float* in) {
    __shared__ float tile[32][32];
    int x = threadIdx.x, y = threadIdx.y, i = blockIdx.x * 1024 + y * 32 + x;
    tile[y][x] = in[i];
    __syncthreads();
    /* é😀 */ out[i] = tile[x][y];
}
";
const CONFLICT_LINE: u32 = 6;

struct Editor {
    server: Child,
    inbox: Receiver<Message>,
    /// The diagnostics that have been published and not yet looked at.
    published: Vec<Value>,
    uri: String,
    serial: i32,
    server_capabilities: Value,
}

impl Editor {
    fn open(file: &Path, capabilities: Value) -> Editor {
        Editor::with_text(file, &std::fs::read_to_string(file).unwrap(), capabilities)
    }

    fn with_text(file: &Path, text: &str, capabilities: Value) -> Editor {
        let mut command = Command::new(BINARY);
        command.envs(environment(false)).args(["lsp", LLVM_22, CLANG_22]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, inbox)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                let _ = sender.send(message);
            }
        });
        let uri = format!("file://{}", file.display()).replace(' ', "%20");
        let (published, server_capabilities) = Default::default();
        let mut editor = Editor { server, inbox, published, uri, serial: 0, server_capabilities };
        editor.server_capabilities =
            editor.ask("initialize", json!({"capabilities": capabilities}))["capabilities"].take();
        editor.tell("initialized", json!({}));
        let document = json!({"uri": editor.uri, "languageId": "cuda", "version": 1, "text": text});
        editor.tell("textDocument/didOpen", json!({"textDocument": document}));
        editor
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.to_owned(), params));
    }

    /// Takes one message, and returns it if it is a response.
    #[track_caller]
    fn hear(&mut self) -> Option<Value> {
        match self.inbox.recv_timeout(PATIENCE).unwrap() {
            Message::Response(response) => return Some(serde_json::to_value(response).unwrap()),
            Message::Request(request) => self.send(Response::new_ok(request.id, ())),
            Message::Notification(mut own) => self.published.push(own.params["diagnostics"].take()),
        }
        None
    }

    #[track_caller]
    fn response(&mut self, method: &str, params: Value) -> Value {
        self.serial += 1;
        self.send(Request::new(self.serial.into(), method.to_owned(), params));
        loop {
            if let Some(response) = self.hear() {
                return response;
            }
        }
    }

    #[track_caller]
    fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.response(method, params);
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    fn about(&mut self, what: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri});
        self.ask(&format!("textDocument/{what}"), params)
    }

    fn hints(&mut self) -> Vec<(u64, String)> {
        let hint = |own: &Value| {
            (own["position"]["line"].as_u64().unwrap(), own["label"].as_str().unwrap().to_owned())
        };
        items(&self.about("inlayHint", json!({"range": lines(0, 99)}))).iter().map(hint).collect()
    }

    fn actions(&mut self, line: u32) -> Value {
        let context = json!({"diagnostics": []});
        self.about("codeAction", json!({"range": lines(line, line), "context": context}))
    }

    #[track_caller]
    fn diagnostics_until(&mut self, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        loop {
            match std::mem::take(&mut self.published).pop().filter(|own| holds(items(own))) {
                Some(all) => return items(&all).to_vec(),
                None => assert_eq!(self.hear(), None),
            }
        }
    }

    fn conflict(&mut self) -> Value {
        let is_it = |own: &Value| own["code"] == "bank-conflict";
        self.diagnostics_until(|all| all.iter().any(is_it)).into_iter().find(is_it).unwrap()
    }

    fn type_in(&mut self, text: &str) {
        self.serial += 1;
        let document = json!({"uri": self.uri, "version": self.serial});
        let change = json!({"textDocument": document, "contentChanges": [{"text": text}]});
        self.tell("textDocument/didChange", change);
    }

    fn quit(mut self) {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
    }
}

fn has_no_warning(diagnostics: &[Value]) -> bool {
    diagnostics.iter().all(|own| own["severity"] != 2)
}

fn lines(first: u32, last: u32) -> Value {
    json!({"start": {"line": first, "character": 0}, "end": {"line": last, "character": 0}})
}

/// For edits whose lines are ASCII.
fn edited(text: &str, edits: &Value) -> String {
    let offset = |at: &Value| {
        let before = text.split_inclusive('\n').take(number(&at["line"]) as usize);
        before.map(str::len).sum::<usize>() + number(&at["character"]) as usize
    };
    items(edits).iter().rev().fold(text.to_owned(), |mut text, edit| {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        text.replace_range(range, edit["newText"].as_str().unwrap());
        text
    })
}

#[test]
fn a_finding_is_shown_explained_and_patched_away() {
    for text in [COLUMN.to_owned(), format!("\u{feff}{}", COLUMN.replace('\n', "\r\n"))] {
        let scratch = Scratch::new();
        let file = scratch.file("my kernels/column.cu", &text);
        let mut editor = Editor::open(&file, json!({"textDocument": {"codeLens": {}}}));
        let conflict = editor.conflict();
        assert_eq!((&conflict["severity"], &conflict["source"]), (&2.into(), &"ptxwatch".into()));
        let hints = editor.hints();
        assert_eq!(hints[0], (4, "4 sectors · 1 wavefront".to_owned()));
        assert_eq!(hints[1], (6, "4 sectors · 32 wavefronts, 32× ideal".to_owned()));

        let lens = editor.about("codeLens", json!({}))[0].take();
        let title = lens["command"]["title"].as_str().unwrap();
        assert_eq!(lens["range"]["start"]["line"], 1);
        assert!(title.starts_with("column: ≥ ") && title.ends_with("1 warning"), "{title}");

        let hover = editor.about("hover", json!({"position": conflict["range"]["start"]}));
        let hover = hover["contents"]["value"].as_str().unwrap();
        // 64 blocks of 32 warps.
        for part in
            ["32 wavefronts a request, ideal 1", "2,048 requests", "in bank 0", "tile[32][32]"]
        {
            assert!(hover.contains(part), "{part}: {hover}");
        }
        let nowhere = json!({"position": {"line": 3, "character": 6}});
        assert_eq!(editor.about("hover", nowhere), Value::Null);

        assert_eq!(editor.actions(4), json!([]));
        let action = editor.actions(CONFLICT_LINE)[0].take();
        let patched = edited(&text, &action["edit"]["changes"][&editor.uri]);
        assert_eq!(patched.replace(" + 1]", "]").replace("[33]", "[32]"), text, "{action}");
        editor.type_in(&patched);
        save_by_rename(&file, &patched);
        editor.diagnostics_until(has_no_warning);
        assert_eq!(editor.hints()[1], (6, "4 sectors · 1 wavefront".to_owned()));
        editor.quit();
    }
}

#[test]
fn positions_are_in_the_units_that_the_client_asks_for() {
    let scratch = Scratch::new();
    let file = scratch.file("column.cu", COLUMN);
    let before = "    /* é😀 */ out[i] = ";
    for (offered, chosen, start) in [
        (json!(null), "utf-16", before.encode_utf16().count()),
        (json!(["utf-7", "utf-8", "utf-16"]), "utf-8", before.len()),
        (json!(["utf-32"]), "utf-32", before.chars().count()),
    ] {
        let mut editor = Editor::open(&file, json!({"general": {"positionEncodings": offered}}));
        assert_eq!(editor.server_capabilities["positionEncoding"], chosen);
        let at = |character: usize| json!({"line": CONFLICT_LINE, "character": character});
        let range = json!({"start": at(start), "end": at(start + "tile[x][y]".len())});
        assert_eq!(editor.conflict()["range"], range);
        assert_eq!(editor.about("hover", json!({"position": at(start)}))["range"], range);
    }
}

#[test]
fn unsaved_edits_move_what_is_shown_and_hold_back_the_patch() {
    let scratch = Scratch::new();
    let file = scratch.file("column.cu", COLUMN);
    let mut editor = Editor::open(&file, json!({}));
    editor.conflict();
    editor.type_in(&format!("\n\n{COLUMN}"));
    assert_eq!(editor.conflict()["range"]["start"]["line"], CONFLICT_LINE + 2);
    assert_eq!(editor.actions(CONFLICT_LINE + 2), json!([]));
    // This client has no lenses, so the summary is a hint.
    let hints = editor.hints();
    assert_eq!(Vec::from_iter(hints.iter().map(|own| own.0)), [3, 6, 8]);
    assert!(hints[0].1.starts_with("column: ≥ "), "{hints:?}");

    editor.type_in(&COLUMN.replace("tile[x][y]", "tile[y][x]"));
    editor.diagnostics_until(has_no_warning);
    assert_eq!(editor.hints().last().unwrap().0, 4);
}

#[test]
fn a_broken_save_says_so_and_a_closed_file_has_no_diagnostics() {
    let scratch = Scratch::new();
    let file = scratch.file("column.cu", COLUMN);
    let mut editor = Editor::open(&file, json!({}));
    editor.conflict();
    let broken = COLUMN.replace("in[i];", "in[i]");
    editor.type_in(&broken);
    save_by_rename(&file, &broken);
    let error = &editor.diagnostics_until(|all| all.iter().any(|own| own["severity"] == 1))[0];
    assert_eq!(error["range"]["start"]["line"], 4);
    assert!(error["message"].as_str().unwrap().starts_with("No new costs: expected ';'"));
    assert_eq!(editor.actions(CONFLICT_LINE), json!([]));

    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": editor.uri}}));
    editor.diagnostics_until(<[Value]>::is_empty);
    assert_eq!(editor.response("textDocument/rename", json!({}))["error"]["code"], -32601);
    editor.quit();
}

#[test]
fn a_script_is_never_run() {
    let scratch = Scratch::new();
    let script = format!("import triton\nopen({:?}, 'w')\n# __global__\n", scratch.path("ran"));
    let mut editor = Editor::open(&scratch.file("k.py", script), json!({}));
    assert_eq!(editor.hints(), []);
    assert_eq!(children_of(editor.server.id()), []);
    editor.quit();
    assert!(!scratch.path("ran").exists());
    assert!(refusal(Command::new(BINARY).args(["lsp", "--run"])).contains("never runs a script"));
}

#[test]
fn a_summary_that_is_asked_for_after_an_edit_is_that_of_the_next_save() {
    let scratch = Scratch::new();
    let file = scratch.file("column.cu", COLUMN);
    let mut editor =
        Editor::open(&file, json!({"workspace": {"codeLens": {"refreshSupport": true}}}));
    editor.conflict();
    let padded = COLUMN.replace("[32][32]", "[32][33]");
    editor.type_in(&padded);
    let params = json!({"textDocument": {"uri": editor.uri}});
    editor.send(Request::new(99.into(), "textDocument/codeLens".to_owned(), params));
    assert!(!editor.hints().is_empty());
    save_by_rename(&file, &padded);
    let lenses = std::iter::repeat_with(|| editor.hear()).flatten().next().unwrap();
    assert!(lenses["result"][0]["command"]["title"].as_str().unwrap().ends_with("no warning"));
}

#[test]
fn a_file_in_latin_1_gets_its_patch() {
    let text = COLUMN.replace('😀', "");
    let scratch = Scratch::new();
    let file = scratch.file("column.cu", Vec::from_iter(text.chars().map(|own| own as u8)));
    let mut editor = Editor::with_text(&file, &text, json!({}));
    editor.conflict();
    let action = editor.actions(CONFLICT_LINE)[0].take();
    let patched = edited(&text, &action["edit"]["changes"][&editor.uri]);
    assert!(patched != text && patched.contains('é'), "{action}");
}
