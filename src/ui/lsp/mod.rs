//! `ptxwatch lsp`: what the screen shows, in an editor.
//!
//! Each open file has a [`Session`](crate::session::Session) of its own, so what is counted is the
//! file as it was saved. What is shown is moved to where its lines are in the editor now.

mod actions;
mod annotations;
mod buffer;
mod document;
mod hover;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread;

use anyhow::{Context, bail};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::{
    CodeActionParams, CodeLensParams, DidChangeTextDocumentParams, DidCloseTextDocumentParams,
    DidOpenTextDocumentParams, HoverParams, InlayHintParams, PublishDiagnosticsParams,
};
use serde::Serialize;
use serde_json::{Value, from_value, json};

use crate::model::{Options, Update};
use buffer::{Buffer, Units, path_of};
use document::Document;

/// Each holds LLVM twice over. The files beyond these keep their last results until they change.
const MOST_SESSIONS: usize = 4;

enum Event {
    Message(Message),
    /// Of the session with this number.
    Update(u64, Update),
    Hangup,
}

/// What the client has said that it can do.
#[derive(Clone, Copy)]
struct Client {
    units: Units,
    has_lenses: bool,
    refreshes_hints: bool,
    refreshes_lenses: bool,
    has_versioned_edits: bool,
}

struct Server {
    connection: Connection,
    events: Sender<Event>,
    client: Client,
    options: Options,
    documents: HashMap<PathBuf, Document>,
    /// Counts sessions and our own requests.
    serial: u64,
    /// Requests from a client that might not ask again, held until their answers are there.
    held: Vec<Request>,
    /// Neovim may draw between a refresh and its answer, and then keeps the old hints. So one that
    /// has been answered is followed by another.
    owes_refresh: bool,
}

impl Client {
    fn new(capabilities: &Value) -> Client {
        let has = |path: &str| capabilities.pointer(path) == Some(&Value::Bool(true));
        let offered = capabilities.pointer("/general/positionEncodings").and_then(Value::as_array);
        Client {
            units: Units::first_of(offered.into_iter().flatten().filter_map(Value::as_str)),
            has_lenses: capabilities.pointer("/textDocument/codeLens").is_some(),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            has_versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
        }
    }
}

pub fn serve(options: Options) -> anyhow::Result<()> {
    if options.may_run {
        bail!("the language server never runs a script, so it takes no --run");
    }
    let (connection, threads) = Connection::stdio();
    let (id, offer) = connection.initialize_start().context("the client sent no `initialize`")?;
    let client = Client::new(&offer["capabilities"]);
    let capabilities = json!({
        "positionEncoding": client.units.name(),
        "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL},
        "hoverProvider": true,
        "inlayHintProvider": true,
        "codeLensProvider": {},
        "codeActionProvider": {"codeActionKinds": [lsp_types::CodeActionKind::QUICKFIX]},
    });
    let about = json!({"name": "ptxwatch", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": capabilities, "serverInfo": about}))?;

    let ((events, inbox), messages) = (mpsc::channel(), connection.receiver.clone());
    let on_message = events.clone();
    thread::spawn(move || {
        messages.iter().for_each(|message| drop(on_message.send(Event::Message(message))));
        on_message.send(Event::Hangup)
    });
    let (documents, held) = (HashMap::new(), Vec::new());
    let mut server = Server {
        connection,
        events,
        client,
        options,
        documents,
        serial: 0,
        held,
        owes_refresh: false,
    };
    for event in inbox {
        match event {
            Event::Message(Message::Request(request)) => server.answer(request),
            Event::Message(Message::Notification(own)) => server.hear(own),
            Event::Message(Message::Response(_)) => {}
            Event::Update(session, update) => server.update(session, update),
            // The connection hangs up after `exit`, too.
            Event::Hangup => break,
        }
    }
    drop(server);
    threads.join().context("the client sent what is not the language server protocol")
}

impl Server {
    fn send(&self, message: impl Into<Message>) {
        let _ = self.connection.sender.send(message.into());
    }

    fn hear(&mut self, Notification { method, params }: Notification) {
        let heard = match method.as_str() {
            told::DidOpenTextDocument::METHOD => from_value(params).map(|own| self.open(own)),
            told::DidChangeTextDocument::METHOD => from_value(params).map(|own| self.change(own)),
            told::DidCloseTextDocument::METHOD => from_value(params).map(|own| self.close(&own)),
            told::Cancel::METHOD => from_value(params["id"].clone())
                .map(|id: RequestId| self.withdraw(ErrorCode::RequestCanceled, |own| own.id == id)),
            _ => Ok(()),
        };
        if let Err(cause) = heard {
            let message = json!({"type": 1, "message": format!("cannot read `{method}`: {cause}")});
            self.send(Notification::new(told::LogMessage::METHOD.to_owned(), message));
        }
    }

    fn open(
        &mut self,
        DidOpenTextDocumentParams { text_document: own }: DidOpenTextDocumentParams,
    ) {
        let Some(path) = path_of(&own.uri) else { return };
        let buffer = Buffer::new(own.uri, own.version, &own.text, self.client.units);
        self.documents.insert(path.clone(), Document::new(path.clone(), buffer));
        self.wake(&path);
    }

    fn change(&mut self, mut change: DidChangeTextDocumentParams) {
        let (own, text) = (change.text_document, change.content_changes.pop());
        let Some((path, text)) = path_of(&own.uri).zip(text) else { return };
        let Some(document) = self.documents.get_mut(&path) else { return };
        document.edit(Buffer::new(own.uri, own.version, &text.text, self.client.units));
        self.wake(&path);
        self.publish(&path);
    }

    fn close(&mut self, closed: &DidCloseTextDocumentParams) {
        let uri = &closed.text_document.uri;
        if path_of(uri).and_then(|path| self.documents.remove(&path)).is_some() {
            let none = PublishDiagnosticsParams::new(uri.clone(), Vec::new(), None);
            self.send(Notification::new(told::PublishDiagnostics::METHOD.to_owned(), none));
        }
        self.release();
    }

    /// Gives the file a session if it is GPU code, in place of the one that was used longest ago.
    fn wake(&mut self, path: &Path) {
        self.serial += 1;
        let (serial, events) = (self.serial, self.events.clone());
        let Some(document) = self.documents.get_mut(path) else { return };
        document
            .wake(serial, &self.options, move |own| drop(events.send(Event::Update(serial, own))));
        let mut awake = Vec::from_iter(self.documents.values_mut().filter(|own| own.is_awake()));
        awake.sort_by_key(|own| std::cmp::Reverse(own.used_at));
        awake.into_iter().skip(MOST_SESSIONS).for_each(Document::sleep);
        self.release();
    }

    fn update(&mut self, session: u64, update: Update) {
        let mut documents = self.documents.iter_mut();
        let Some((path, document)) = documents.find(|(_, own)| own.has_session(session)) else {
            return;
        };
        if document.take(update) {
            let path = path.clone();
            self.publish(&path);
            self.owes_refresh = self.client.refreshes_hints;
            self.refresh(self.client.refreshes_hints, asked::InlayHintRefreshRequest::METHOD);
            self.refresh(self.client.refreshes_lenses, asked::CodeLensRefresh::METHOD);
        }
        self.release();
    }

    fn refresh(&mut self, is_wanted: bool, method: &str) {
        self.serial += 1;
        if is_wanted {
            self.send(Request::new(self.serial.to_string().into(), method.to_owned(), ()));
        }
    }

    /// A request takes the place of an earlier one for the same.
    fn hold(&mut self, request: Request) {
        let is_same =
            |own: &Request| (&own.method, &own.params) == (&request.method, &request.params);
        self.withdraw(ErrorCode::ContentModified, is_same);
        self.held.push(request);
    }

    fn withdraw(&mut self, code: ErrorCode, is_meant: impl Fn(&Request) -> bool) {
        for request in Vec::from_iter(self.held.extract_if(.., |own| is_meant(own))) {
            let why = "it is no longer wanted".to_owned();
            self.send(Response::new_err(request.id, code as i32, why));
        }
    }

    fn publish(&mut self, path: &Path) {
        let Some(document) = self.documents.get_mut(path) else { return };
        let all = annotations::diagnostics(document);
        if std::mem::replace(&mut document.published, all.clone()) != all {
            let Buffer { uri, version, .. } = &document.buffer;
            let params = PublishDiagnosticsParams::new(uri.clone(), all, Some(*version));
            self.send(Notification::new(told::PublishDiagnostics::METHOD.to_owned(), params));
        }
    }

    fn release(&mut self) {
        std::mem::take(&mut self.held).into_iter().for_each(|request| self.answer(request));
    }

    fn answer(&mut self, request: Request) {
        let uri = from_value(request.params["textDocument"]["uri"].clone()).ok();
        let document = uri.and_then(|own| self.documents.get(&path_of(&own)?));
        let (id, params, client) = (request.id.clone(), request.params.clone(), self.client);
        let is_early = document.is_some_and(Document::is_busy);
        let answer = match request.method.as_str() {
            asked::Shutdown::METHOD => {
                self.documents.clear();
                self.release();
                Ok(Value::Null)
            }
            asked::InlayHintRequest::METHOD if is_early && !client.refreshes_hints => {
                return self.hold(request);
            }
            // Once a buffer has been edited, Neovim asks only after each edit.
            asked::CodeLensRequest::METHOD
                if is_early || document.is_some_and(|own| own.is_edited && own.is_awake()) =>
            {
                return self.hold(request);
            }
            asked::InlayHintRequest::METHOD => {
                about(document, params, |own, asked: InlayHintParams| {
                    annotations::hints(own, asked.range, !client.has_lenses)
                })
            }
            asked::CodeLensRequest::METHOD => {
                about(document, params, |own, _: CodeLensParams| annotations::lenses(own))
            }
            asked::CodeActionRequest::METHOD => {
                about(document, params, |own, asked: CodeActionParams| {
                    actions::at(own, asked.range, &self.documents, client.has_versioned_edits)
                })
            }
            asked::HoverRequest::METHOD => about(document, params, |own, asked: HoverParams| {
                hover::at(own, asked.text_document_position_params.position)
            }),
            other => {
                let (code, why) = (ErrorCode::MethodNotFound, format!("ptxwatch has no `{other}`"));
                return self.send(Response::new_err(id, code as i32, why));
            }
        };
        self.send(match answer {
            Ok(result) => Response::new_ok(id, result),
            Err(cause) => Response::new_err(id, ErrorCode::InvalidParams as i32, cause.to_string()),
        });
        if request.method == asked::InlayHintRequest::METHOD {
            let is_owed = std::mem::take(&mut self.owes_refresh);
            self.refresh(is_owed, asked::InlayHintRefreshRequest::METHOD);
        }
    }
}

/// The answer is null for a file that is not open.
fn about<Params: serde::de::DeserializeOwned, Answer: Serialize>(
    document: Option<&Document>,
    params: Value,
    answer: impl FnOnce(&Document, Params) -> Answer,
) -> serde_json::Result<Value> {
    let params = from_value(params)?;
    serde_json::to_value(document.map(|own| answer(own, params)))
}
