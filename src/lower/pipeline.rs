//! One job inside the worker: parse, optimize, vectorize, tag, emit.

use std::path::{Path, absolute};

use super::ir_text::{self, FunctionText};
use super::job::{Function, Input, Job, Lowered};
use super::llvm::{self, Frame, Machine, Module, Opcode, Value};
use super::{passes, tags};
use crate::arch::Arch;
use crate::diagnostic::{Failure, Place};
use crate::text;

const TRIPLE: &str = "nvptx64-nvidia-cuda";

pub fn lower(job: &Job) -> Result<Lowered, Failure> {
    let fail = |message: String| Failure::of_file(&job.file, message);
    let layout = Machine::new(TRIPLE, "", "").map_err(fail)?.data_layout();
    let module = parse(job, &layout)?;
    let (arch, machine) = choose_machine(job, &module, &layout).map_err(fail)?;

    if let Some(passes) = &job.passes {
        machine.run_passes(&module, passes).map_err(|cause| fail(format!("--passes: {cause}")))?;
    }
    passes::uniform_loads::legalize(&module);
    let with_copies = passes::functions_with_copies(&module);
    if job.vectorize && !with_copies.is_empty() {
        passes::vectorize(&module, &machine, arch, &with_copies).map_err(fail)?;
    }

    let sources = source_places(&module, &job.file);
    module.strip_debug_info();
    let ir = module.print();
    let printed = ir_text::scan(&ir);
    let functions = describe_functions(&module, &printed);
    let mut ir_sources = vec![None; ir.lines().count()];
    let lines = printed.iter().flat_map(|function| {
        std::iter::once(function.first_line).chain(function.instructions.iter().map(|i| i.0))
    });
    for (line, source) in lines.zip(sources) {
        ir_sources[line as usize - 1] = source;
    }

    tags::attach(&module, &printed);
    let (asm, asm_links) = tags::read_back(&module, &machine.emit(&module).map_err(fail)?);
    let llvm_version = llvm::version().map(|part| part.to_string()).join(".");
    let has_copies = !with_copies.is_empty();
    Ok(Lowered { arch, llvm_version, ir, ir_sources, asm, asm_links, functions, has_copies })
}

/// A verified module whose debug locations are the source lines.
fn parse(job: &Job, layout: &str) -> Result<Module, Failure> {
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
        Input::Text(text) => {
            let mut functions = ir_text::scan(text);
            // The layout must come first, since the parser fills in unstated alignments from it.
            let marked = format!(
                "target datalayout = \"{layout}\" {}",
                ir_text::with_own_lines(text, &functions)
            );
            let module = read(marked.as_bytes()).or_else(|_| read(text.as_bytes()))?;
            for (function, text) in module.definitions().zip(&mut functions) {
                text.instructions = function.instructions().map(|i| (i.line(), i.line())).collect();
            }
            module.strip_debug_info();
            verify(&module, job)?;
            tags::place(
                &module,
                &absolute(&job.file).unwrap_or_default().to_string_lossy(),
                &functions,
            );
            return Ok(module);
        }
    };
    verify(&module, job).map(|()| module)
}

/// The optimizer can hang on IR that is not valid.
fn verify(module: &Module, job: &Job) -> Result<(), Failure> {
    module.verify().map_err(|message| {
        // The verifier prints the instructions at fault; the last of the first complaint is the user.
        let quoted = message.lines().skip(1).take_while(|line| line.starts_with(' ')).last();
        let cause = message.lines().next().unwrap_or_default();
        let quoted = quoted.map_or("", str::trim);
        let place = Place::new(&job.file, job.line_holding(quoted), 0);
        Failure::at(place, format!("invalid IR: {cause} {quoted}").trim_end())
    })
}

fn choose_machine(job: &Job, module: &Module, layout: &str) -> Result<(Arch, Machine), String> {
    let triple = module.triple();
    if !triple.is_empty() && !triple.starts_with("nvptx64") {
        return Err(format!("the module is for `{triple}`, and ptxwatch reads only nvptx64 IR"));
    }
    let triple = if triple.is_empty() { TRIPLE } else { &triple };
    module.set_target(triple, layout);

    let attribute = |key: &str| module.definitions().find_map(|f| f.string_attribute(key));
    let arch = job.arch.or_else(|| attribute("target-cpu")?.parse().ok()).unwrap_or_default();
    let [major, ..] = llvm::version();
    if major < arch.first_llvm() {
        let first = arch.first_llvm();
        return Err(format!("{arch} needs LLVM {first} or later, and this is {major}; see --llvm"));
    }
    let features = attribute("target-features").unwrap_or_default();
    let is_newer_ptx = |feature: &&str| {
        let version = feature.strip_prefix("+ptx").and_then(|number| number.parse::<u8>().ok());
        version > Some(arch.ptx_version())
    };
    let ptx = features.split(',').find(is_newer_ptx).map_or(arch.ptx_feature(), str::to_owned);
    Ok((arch, Machine::new(triple, &arch.to_string(), &ptx)?))
}

/// The source of each function, followed by that of each of its instructions.
fn source_places(module: &Module, file: &Path) -> Vec<Option<Place>> {
    let mut lines = crate::source_line::UserLines::new(file);
    let place = |frame: Frame| Place { file: frame.file, line: frame.line, column: frame.column };
    let mut places = Vec::new();
    for function in module.definitions() {
        places.push(lines.choose(function.declaration().map(place)));
        places.extend(
            function
                .instructions()
                .map(|at| located(at).find_map(|own| lines.choose(own.frames().map(place)))),
        );
    }
    places
}

/// An instruction and, for a load or a store, what its address is made from. An access that the
/// optimizer merged from two branches has no line of its own, and takes that of one's address.
fn located(instruction: Value) -> impl Iterator<Item = Value> {
    const DEEPEST: usize = 6;
    let made_from = |own: &Value| {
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
