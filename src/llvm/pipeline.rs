//! One job inside the worker: parse, optimize, vectorize, tag, emit.

use std::path::{Path, absolute};

use super::bindings::{self, Frame, Machine, Module, Opcode, TypeKind, Value};
use super::ir_text::{self, FunctionText};
use super::job::{Function, Job, Lowered};
use super::target::{self, Target};
use super::{clauses, clusters, facts, lds, newer, passes, preview, retarget, tags};
use crate::base::diagnostic::{Diagnostic, Failure, Level, Span};
use crate::base::limits::NESTING;
use crate::base::source_line::UserLines;
use crate::base::text;
use crate::model::Input;
use crate::target::{Arch, Vendor};

/// A module that is ready for the passes.
pub struct Prepared {
    pub module: Module,
    pub machine: Machine,
    pub arch: Arch,
    is_portable: bool,
    warnings: Vec<Diagnostic>,
}

/// A module as text, without its debug information.
pub struct Printed {
    pub ir: String,
    pub functions: Vec<FunctionText>,
    /// Of each line.
    pub sources: Vec<Option<Span>>,
}

pub fn prepare(job: &Job) -> Result<Prepared, Failure> {
    let fail = |message: String| Failure::of_file(&job.file, message);
    let mut module = parse(job).map_err(|failure| newer::explain(job, failure))?;
    let is_spir = retarget::is_spir(&module.triple())
        || (module.triple().is_empty() && job.text().contains(" spir_kernel "));
    let Target { arch, machine, is_portable, warning } =
        target::choose(job, &module).map_err(fail)?;
    let warn = |span: Option<Span>, message: String| Diagnostic {
        level: Level::Warning,
        span: span.unwrap_or(Span::new(&job.file, 0, 0)),
        message,
    };
    let mut warnings =
        Vec::from_iter(warning.into_iter().chain(newer::untried()).map(|own| warn(None, own)));
    if is_spir || retarget::has_builtins(&module) {
        module = retarget::retarget(module, &job.file.to_string_lossy(), arch, &machine, is_spir)
            .map_err(fail)?;
        let mut lines = UserLines::new(&job.file);
        for (name, user) in retarget::unresolved(&module) {
            let span =
                user.is_instruction().then(|| lines.choose(user.frames().map(span))).flatten();
            warnings.push(warn(
                span,
                format!(
                    "ptxwatch has no definition of `{name}`, so its \
                result is unknown and its accesses are not listed"
                ),
            ));
        }
    }
    if arch.vendor() == Vendor::Nvidia {
        clusters::state_sizes(&module);
    }
    if job.is_whole_program && module.definitions().any(Value::is_kernel) {
        module.definitions().filter(|function| !function.is_kernel()).for_each(Value::internalize);
    }
    Ok(Prepared { module, machine, arch, is_portable, warnings })
}

impl Prepared {
    pub fn optimize(&mut self, job: &Job) -> Result<(), Failure> {
        let run = |passes: &String| self.machine.run_passes(&mut self.module, passes);
        let outcome = job.passes.iter().try_for_each(run);
        outcome.map_err(|cause| Failure::of_file(&job.file, format!("--passes: {cause}")))
    }

    /// Returns whether there is a copy to vectorize, though the job may not ask for that.
    pub fn vectorize(&mut self, job: &Job) -> Result<bool, Failure> {
        let Prepared { module, machine, arch, .. } = self;
        // AMD's back end makes wide copies by itself.
        let is_due = arch.vendor() == Vendor::Nvidia;
        let with_copies = if is_due { passes::functions_with_copies(module) } else { Vec::new() };
        if job.vectorize && !with_copies.is_empty() {
            passes::vectorize(module, machine, *arch, &with_copies)
                .map_err(|cause| Failure::of_file(&job.file, cause))?;
        }
        Ok(!with_copies.is_empty())
    }

    pub fn print(&mut self, file: &Path) -> Printed {
        let spans = source_spans(&self.module, file);
        self.module.strip_debug_info();
        let ir = self.module.print();
        let (functions, mut sources) = (ir_text::scan(&ir), vec![None; ir.lines().count()]);
        let lines = functions.iter().flat_map(|function| {
            std::iter::once(function.first_line).chain(function.instructions.iter().map(|i| i.0))
        });
        for (line, span) in lines.zip(spans) {
            sources[line as usize - 1] = span;
        }
        Printed { ir, functions, sources }
    }
}

pub fn lower(job: &Job) -> Result<Lowered, Failure> {
    let fail = |message: String| Failure::of_file(&job.file, message);
    let mut prepared = prepare(job)?;
    let is_of_clang = matches!(job.input, Input::Bitcode(_)) && job.passes.is_some();
    let members =
        if is_of_clang { super::members::of_kernels(&prepared.module) } else { Default::default() };
    prepared.optimize(job)?;
    // After the user's passes, since which functions there are changes what is inlined.
    if let Some(only) = &job.only {
        preview::hollow_out(&mut prepared.module, &prepared.machine, only).map_err(fail)?;
    }
    prepared.module.rewrite(passes::uniform_loads::legalize);
    let has_copies = prepared.vectorize(job)?;

    let calls = inlined_accesses(&prepared.module);
    let Printed { ir, functions: printed, sources: ir_sources } = prepared.print(&job.file);
    let Prepared { mut module, machine, arch, is_portable, warnings } = prepared;
    let functions = describe_functions(&module, &printed);
    let mut facts = facts::gather(&module, &ir, &printed);
    facts.members = members;
    let instructions = printed.iter().flat_map(|function| &function.instructions);
    let ir_calls =
        instructions.zip(calls).filter_map(|(own, calls)| Some((own.0, calls?))).collect();

    let shared = lds::uses(&module);
    tags::attach(&module, &printed);
    let tagged =
        machine.emit(&mut module).and_then(|asm| clauses::locate(asm, &ir, &printed, &machine));
    let (asm, asm_links) = tags::read_back(&module, &tagged.map_err(fail)?);
    for kernel in module.definitions().filter(|_| arch.vendor() == Vendor::Amd) {
        if let Some(own) = facts.functions.get_mut(&kernel.name()) {
            own.shared = lds::layout(&module, kernel, &shared);
        }
    }
    let llvm_version = bindings::version().map(|part| part.to_string()).join(".");
    Ok(Lowered {
        arch,
        llvm_version,
        ir,
        ir_sources,
        ir_calls,
        asm,
        asm_links,
        functions,
        facts,
        has_copies,
        is_portable,
        warnings,
    })
}

/// A verified module whose debug locations are the source lines.
fn parse(job: &Job) -> Result<Module, Failure> {
    let name = job.file.to_string_lossy();
    let read = |bytes: &[u8]| {
        Module::parse(&name, bytes).map_err(|output| {
            let unnamed = output.strip_prefix(&format!("{name}: error: "));
            Failure::from_output(&job.file, unnamed.unwrap_or(&output))
        })
    };
    let module = match &job.input {
        Input::Bitcode(path) => {
            read(&text::read_bytes(path).map_err(|cause| Failure::of_file(&job.file, cause))?)?
        }
        Input::Text(text) | Input::Translated(text, _) => {
            let in_file = |line: u32| match &job.input {
                Input::Translated(_, lines) => {
                    lines.get((line as usize).wrapping_sub(1)).copied().unwrap_or(0)
                }
                _ => line,
            };
            if let Some(line) = ir_text::line_nested_past(text, NESTING) {
                return Err(Failure::at(
                    Span::new(&job.file, in_file(line), 0),
                    format!("this is nested deeper than the limit of {NESTING}"),
                ));
            }
            let vendor =
                target::vendor_of_text(text).or(target::wanted(job).map(|arch| arch.vendor()));
            let layout = target::data_layout(vendor.unwrap_or_default())
                .map_err(|cause| Failure::of_file(&job.file, cause))?;
            // The layout must come first, since the parser fills in unstated alignments from it.
            let head = format!("target datalayout = \"{layout}\" ");
            if text.contains("!DISubprogram(")
                && let Ok(module) = read([&*head, text].concat().as_bytes())
                && module.verify().is_ok()
                && has_source_at_hand(&module)
            {
                return Ok(module);
            }
            let mut functions = ir_text::scan(text);
            let kept = job.only.as_ref().filter(|_| job.passes.is_none());
            let shorter = kept.map(|kept| preview::without_known_kernels(text, &functions, kept));
            functions = shorter.as_deref().map_or(functions, ir_text::scan);
            let marked =
                ir_text::with_own_lines(&head, shorter.as_deref().unwrap_or(text), &functions);
            let mut module = read(marked.as_bytes()).or_else(|_| read(text.as_bytes())).map_err(
                |mut failure| {
                    for Diagnostic { span, message, .. } in
                        failure.0.iter_mut().filter(|_| matches!(job.input, Input::Translated(..)))
                    {
                        (*span, *message) = (
                            Span::new(&job.file, in_file(span.line), 0),
                            format!("invalid SPIR-V: {message}"),
                        );
                    }
                    failure
                },
            )?;
            let whole = job.only.is_none().then(|| preview::fingerprints(text, &functions));
            for (function, text) in module.definitions().zip(&mut functions) {
                text.instructions =
                    function.instructions().map(|i| (in_file(i.line()), 0)).collect();
                text.first_line = in_file(text.first_line);
            }
            module.strip_debug_info();
            verify(&module, job)?;
            whole.into_iter().for_each(preview::note_valid);
            tags::locate(
                &module,
                &absolute(&job.file).unwrap_or_default().to_string_lossy(),
                &functions,
            );
            return Ok(module);
        }
    };
    verify(&module, job).map(|()| module)
}

/// Whether the debug information leads to a source for each kernel. If not, an `.ll` file's own
/// lines say more.
fn has_source_at_hand(module: &Module) -> bool {
    let has_source = |function: Value| function.declaration().is_some_and(|at| at.file.is_file());
    module.definitions().any(has_source)
        && module.definitions().filter(|function| function.is_kernel()).all(has_source)
}

/// The optimizer can hang on IR that is not valid.
fn verify(module: &Module, job: &Job) -> Result<(), Failure> {
    module.verify().map_err(|message| {
        // The verifier prints the instructions at fault; the last of the first complaint is the
        // user.
        let quoted = message.lines().skip(1).take_while(|line| line.starts_with(' ')).last();
        let cause = message.lines().next().unwrap_or_default();
        let quoted = quoted.map_or("", str::trim);
        let span = Span::new(&job.file, job.line_holding(quoted), 0);
        Failure::at(span, format!("invalid IR: {cause} {quoted}").trim_end())
    })
}

/// The source of each function, followed by that of each of its instructions.
fn source_spans(module: &Module, file: &Path) -> Vec<Option<Span>> {
    let mut lines = UserLines::new(file);

    let mut spans = Vec::new();
    for function in module.definitions() {
        spans.push(lines.choose(function.declaration().map(span)));
        spans.extend(function.instructions().map(|own| source_of(own, &mut lines)));
    }
    spans
}

pub fn source_of(instruction: Value, lines: &mut UserLines) -> Option<Span> {
    located(instruction).find_map(|own| lines.choose(own.frames().map(span)))
}

/// For each instruction, its chain of calls, if it has one and may touch memory.
fn inlined_accesses(module: &Module) -> Vec<Option<Vec<Span>>> {
    let chain = |own: Value| {
        let is_plain = matches!(
            own.opcode(),
            Opcode::LOAD | Opcode::STORE | Opcode::ATOMIC_RMW | Opcode::CMPXCHG
        );
        let is_call = own.opcode() == Opcode::CALL
            && own
                .inline_assembly()
                .map_or(own.operand(0).ty().kind() == TypeKind::Pointer, |own| own.contains('['));
        (is_plain || is_call)
            .then(|| Vec::from_iter(own.frames().map(span)))
            .filter(|own| own.len() > 1)
    };
    module.definitions().flat_map(Value::instructions).map(chain).collect()
}

/// An instruction and, for a load or a store, what its address is made from. An access that the
/// optimizer merged from two branches has no line of its own, and takes that of one's address.
pub fn located<'m>(instruction: Value<'m>) -> impl Iterator<Item = Value<'m>> {
    const DEEPEST: usize = 6;
    let made_from = |own: &Value<'m>| {
        let index = match own.opcode() {
            Opcode::STORE => 1,
            Opcode::GET_ELEMENT_PTR if !own.operand(0).is_instruction() => own.operand_count() - 1,
            _ if own.operand_count() == 0 => return None,
            _ => 0,
        };
        Some(own.operand(index)).filter(|operand| operand.is_instruction())
    };
    let is_access = matches!(instruction.opcode(), Opcode::LOAD | Opcode::STORE);
    std::iter::successors(Some(instruction), made_from).take(if is_access { DEEPEST } else { 1 })
}

fn describe_functions(module: &Module, printed: &[FunctionText]) -> Vec<Function> {
    let functions = module.definitions().zip(printed);
    functions
        .map(|(function, text)| Function {
            symbol: function.name(),
            parameters: function.parameters().map(|parameter| parameter.name()).collect(),
            first_line: text.first_line,
            last_line: text.last_line,
        })
        .collect()
}

fn span(frame: Frame) -> Span {
    Span { file: frame.file, line: frame.line, column: frame.column }
}
