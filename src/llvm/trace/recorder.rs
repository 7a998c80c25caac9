//! Turns dumps into the steps of a trace.

use std::collections::HashSet;
use std::io::BufRead;
use std::sync::LazyLock;

use anyhow::anyhow;
use regex::Regex;

use super::dumps::{self, Dump, Kind};
use super::{machine_ir, touches};
use crate::base::diagnostic::{Failure, Span};
use crate::base::names;
use crate::base::source_line::UserLines;
use crate::llvm::bindings::{Module, Opcode, TypeKind, Value};
use crate::llvm::job::{Job, Traced, Tracing};
use crate::llvm::tags::TAG;
use crate::llvm::{ir_text, pipeline};
use crate::model::{Phase, Remark, Root, Step, Touch};
use crate::target::Vendor;

/// One function, as the last pass left it.
#[derive(Default)]
struct Function {
    text: String,
    touches: Vec<Touch>,
    is_machine_code: bool,
    /// The tags of what is not followed, such as its calls, which may be accesses in machine code.
    calls: HashSet<u32>,
}

pub struct Recorder<'j> {
    job: &'j Job,
    tracing: &'j Tracing,
    vendor: Vendor,
    user_lines: UserLines,
    /// Once the module is tagged, the source of each tag.
    tags: Option<Vec<Option<Span>>>,
    functions: Vec<Function>,
    last_module: String,
    /// The passes since the last dump that may have changed the module and not printed it.
    unseen: Vec<String>,
    /// Each with the pass that made it.
    remarks: Vec<(String, Remark)>,
    traced: Traced,
}

/// Metadata and attributes are numbered anew each time that they are printed.
pub fn unnumbered(text: &str) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("([!#])[0-9]+").expect("the pattern is valid"));
    NUMBER.replace_all(text, "$1").into_owned()
}

impl<'j> Recorder<'j> {
    pub fn new(job: &'j Job, tracing: &'j Tracing, vendor: Vendor) -> Self {
        Recorder {
            job,
            tracing,
            vendor,
            user_lines: UserLines::new(&job.file),
            tags: None,
            functions: tracing.symbols.iter().map(|_| Function::default()).collect(),
            last_module: String::new(),
            unseen: Vec::new(),
            remarks: Vec::new(),
            traced: Traced::default(),
        }
    }

    pub fn expect_tags(&mut self, sources: Vec<Option<Span>>) {
        self.tags = Some(sources);
    }

    pub fn finish(mut self) -> Traced {
        for (_, remark) in self.remarks {
            let all = &mut self.traced.trace.remarks;
            all.extend((!all.contains(&remark)).then_some(remark));
        }
        self.traced
    }

    pub fn read(&mut self, output: impl BufRead, phase: Phase) -> Result<(), Failure> {
        let mut is_ours = true;
        let outcome = dumps::for_each(output, |dump: Dump| -> anyhow::Result<()> {
            if dump.kind != Kind::Invalidated {
                is_ours = dump.kind != Kind::Foreign;
            }
            if is_ours {
                self.take(dump, phase).map_err(|failure| anyhow!("{}", failure.0[0].message))?;
            }
            Ok(())
        });
        outcome.map_err(|cause| Failure::of_file(&self.job.file, cause))
    }

    fn take(&mut self, dump: Dump, phase: Phase) -> Result<(), Failure> {
        // LICM runs again after this, on the loops that are left.
        if dump.pass == "loop-vectorize" {
            self.remarks.retain(|(pass, _)| pass != "licm");
        }
        for said in &dump.remarks {
            let remark = self.remark(said);
            self.remarks.extend(remark.map(|own| (dump.pass.clone(), own)));
        }
        match (dump.kind, machine_ir::function(&dump.body)) {
            (Kind::Invalidated, _) if !dump.pass.contains("manager") => self.unseen.push(dump.pass),
            (Kind::Before, _) => self.take_unseen(&dump.body)?,
            (Kind::After, Some(symbol)) => self.take_machine_ir(&dump.pass, symbol, &dump.body),
            (Kind::After, None) if dump.body.contains("; ModuleID") => {
                self.take_ir(&dump.pass, phase, &dump.body)?
            }
            _ => {}
        }
        Ok(())
    }

    /// What has changed since the last dump is the work of the passes that printed none.
    pub fn take_unseen(&mut self, module: &str) -> Result<(), Failure> {
        let mut passes = std::mem::take(&mut self.unseen);
        passes.sort();
        passes.dedup();
        let name = if passes.is_empty() { "(unnamed)".to_owned() } else { passes.join(" or ") };
        self.take_ir(&name, Phase::Optimizer, module)
    }

    fn tagged(&self, tag: u32) -> Option<Span> {
        self.tags.as_ref()?.get((tag as usize).checked_sub(1)?)?.clone()
    }

    fn source(&mut self, instruction: Value<'_>) -> Option<Span> {
        match self.tags {
            Some(_) => pipeline::located(instruction).find_map(|own| self.tagged(own.line())),
            None => pipeline::source_of(instruction, &mut self.user_lines),
        }
    }

    pub fn take_ir(&mut self, pass: &str, phase: Phase, text: &str) -> Result<(), Failure> {
        let text = &text[text.find("; ModuleID").unwrap_or(0)..];
        if text.trim_end() == self.last_module {
            return Ok(());
        }
        self.last_module = text.trim_end().to_owned();
        let mut module = Module::parse("dump", text.as_bytes()).map_err(|cause| {
            let cause = cause.lines().next().unwrap_or_default();
            Failure::of_file(&self.job.file, format!("cannot read the IR after {pass}: {cause}"))
        })?;
        let symbols = &self.tracing.symbols;
        let position = |own: Value<'_>| symbols.iter().position(|name| *name == own.name());
        let mut found = Vec::new();
        for function in module.definitions() {
            if let Some(nth) =
                position(function).filter(|&own| !self.functions[own].is_machine_code)
            {
                found.push((nth, self.describe(&module, function)));
            }
        }
        module.strip_debug_info();
        let mut has_changed = self.traced.trace.steps.is_empty();
        for (nth, mut now) in found {
            let function = module.definitions().find(|own| position(*own) == Some(nth));
            now.text = function.map(Value::text).unwrap_or_default().trim().to_owned();
            let lines =
                ir_text::scan(&now.text).pop().map(|own| own.instructions).unwrap_or_default();
            for touch in &mut now.touches {
                touch.line = lines.get(touch.line).map_or(0, |own| own.0 as usize - 1);
            }
            has_changed |= unnumbered(&now.text) != unnumbered(&self.functions[nth].text);
            self.functions[nth] = now;
        }
        if has_changed {
            self.add_step(pass, phase, Some(&module));
        }
        Ok(())
    }

    /// Each touch has its instruction's position in place of a line.
    fn describe(&mut self, module: &Module, function: Value<'_>) -> Function {
        let (mut described, mut followed) = (Function::default(), HashSet::new());
        for (line, instruction) in function.instructions().enumerate() {
            match touches::of(module, instruction, self.vendor) {
                Some((form, root)) => {
                    let place = self.source(instruction).map(|own| self.traced.trace.place(own));
                    described.touches.push(Touch { line, place, form, root });
                    followed.insert(instruction.line());
                }
                None if may_touch_memory(instruction) => {
                    described.calls.insert(instruction.line());
                }
                None => {}
            }
        }
        // What a pass expands an access into has the access's tag, calls and all.
        described.calls.retain(|own| !followed.contains(own));
        described
    }

    fn take_machine_ir(&mut self, pass: &str, symbol: &str, body: &str) {
        let Some(nth) = self.tracing.symbols.iter().position(|own| own == symbol) else { return };
        let (mut text, mut touches) = (Vec::new(), Vec::new());
        for (line, own) in machine_ir::lines(body, self.vendor).enumerate() {
            let is_of_call = own.tag != 0 && self.functions[nth].calls.contains(&own.tag);
            if let Some(form) = own.form.filter(|_| !is_of_call || own.text.contains("SPILL")) {
                let place = self.tagged(own.tag).map(|own| self.traced.trace.place(own));
                touches.push(Touch { line, place, form, root: Root::Unknown });
            }
            text.push(own.text);
        }
        let (function, text) = (&mut self.functions[nth], text.join("\n"));
        let has_changed = function.text != text;
        (function.text, function.touches, function.is_machine_code) = (text, touches, true);
        if has_changed {
            self.add_step(pass, Phase::Machine, None);
        }
    }

    fn add_step(&mut self, pass: &str, phase: Phase, module: Option<&Module>) {
        let (mut text, mut touches, mut lines) = (String::new(), Vec::new(), 0);
        for function in self.functions.iter().filter(|own| !own.text.is_empty()) {
            let moved = |own: &Touch| Touch { line: own.line + lines, ..own.clone() };
            touches.extend(function.touches.iter().map(moved));
            text.extend([&function.text, "\n"]);
            lines += function.text.lines().count();
        }
        let steps = &mut self.traced.trace.steps;
        if self.tracing.module_after == Some(steps.len()) {
            self.traced.module = module.map(Module::print);
        }
        steps.push(Step {
            number: 0,
            name: pass.into(),
            phase,
            text,
            touches,
            changes: Vec::new(),
        });
    }

    /// `None` for one that says nothing of the code that is emitted.
    fn remark(&mut self, said: &str) -> Option<Remark> {
        static PARTS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                r"^(.*?):([0-9]+):([0-9]+): (.*)",
                r"^'([^']+)' (?:not|will not be|is not) inlined",
                r" \S+ total [a-z ]+? cost",
            ]
            .map(|pattern| Regex::new(pattern).expect("the patterns are valid"))
        });
        let (_, [file, line, _, message]) = PARTS[0].captures(said)?.extract();
        let line = line.parse().ok()?;
        let mut message =
            PARTS[2].replace_all(message.trim(), ",").replace(", generated", " generated");
        if let Some((_, [callee])) = PARTS[1].captures(&message).map(|own| own.extract()) {
            self.tracing.symbols.iter().find(|own| *own == callee)?;
            for symbol in &self.tracing.symbols {
                message =
                    message.replace(&format!("'{symbol}'"), &format!("`{}`", names::short(symbol)));
            }
        } else if message.contains(" copies ") && !message.contains("spill") {
            return None;
        }
        let source = match file.ends_with(TAG) {
            true => self.tagged(line),
            false => self.user_lines.choose([Span::new(file, line, 0)]),
        };
        Some(Remark { source, message })
    }
}

/// An intrinsic of numbers alone may lend its location to a load that is folded into it.
fn may_touch_memory(call: Value<'_>) -> bool {
    if call.opcode() != Opcode::CALL {
        return call.opcode() == Opcode::LOAD;
    }
    let name = call.callee().map(Value::name).unwrap_or_default();
    let mut arguments = call.operands().take(call.operand_count() as usize - 1);
    !name.starts_with("llvm.")
        || ["buffer", "image", ".tex.", ".sust.", ".suld."].iter().any(|own| name.contains(own))
        || arguments.any(|own| own.ty().kind() == TypeKind::Pointer)
}
