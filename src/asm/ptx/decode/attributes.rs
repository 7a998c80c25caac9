//! What the modifiers of a memory instruction say about it.

use crate::asm::ptx::syntax::{Instruction, storage_named, type_named, vector_named};
use crate::lir::operands::{Atomic, AtomicOperation, Attributes, Ordering, Route, Scope};

pub fn of(instruction: &Instruction) -> Attributes {
    let is_atomic = ["atom", "red"].contains(&instruction.name())
        || ["red", "reduce"].iter().any(|modifier| instruction.has(modifier));
    Attributes {
        is_spill: false,
        unfused_bytes: None,
        is_copy: instruction.name() == "cp",
        is_fragment: instruction.name() == "wmma",
        route: route(instruction),
        ordering: instruction.modifiers().find_map(ordering_named).unwrap_or_default(),
        is_vector: instruction.modifiers().any(|modifier| vector_named(modifier).is_some()),
        atomic: is_atomic.then(|| atomic(instruction)),
        scope: instruction.modifiers().find_map(scope_named).or(Some(Scope::Device)),
    }
}

fn route(instruction: &Instruction) -> Route {
    let is_no_hint = |modifier: &str| {
        storage_named(modifier).is_some()
            || type_named(modifier).is_some()
            || vector_named(modifier).is_some()
            || ordering_named(modifier).is_some()
            || scope_named(modifier).is_some()
    };
    match instruction.name() {
        "ldu" => Route::Uniform,
        "ld" if instruction.has("nc") => Route::ReadOnly,
        "ld" | "st" if instruction.modifiers().all(is_no_hint) => Route::Plain,
        "atom" | "red" if !instruction.has("async") => Route::Plain,
        _ => Route::Other,
    }
}

fn atomic(instruction: &Instruction) -> Atomic {
    let operation = instruction.modifiers().find_map(|modifier| match modifier {
        "add" => Some(AtomicOperation::Add),
        "exch" => Some(AtomicOperation::Exchange),
        "cas" => Some(AtomicOperation::CompareAndSwap),
        _ => None,
    });
    let names_float = |modifier: &str| type_named(modifier).is_some() && modifier.contains('f');
    Atomic {
        operation: operation.unwrap_or(AtomicOperation::Other),
        ty: super::first_type(instruction),
        is_float: instruction.modifiers().any(names_float),
    }
}

fn ordering_named(modifier: &str) -> Option<Ordering> {
    match modifier {
        "volatile" => Some(Ordering::Volatile),
        "relaxed" | "acquire" | "release" | "acq_rel" => Some(Ordering::Atomic),
        _ => None,
    }
}

fn scope_named(modifier: &str) -> Option<Scope> {
    match modifier {
        "cta" => Some(Scope::Block),
        "cluster" => Some(Scope::Cluster),
        "gpu" => Some(Scope::Device),
        "sys" => Some(Scope::System),
        _ => None,
    }
}
