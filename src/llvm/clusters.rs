//! The sizes of clusters, which clang leaves out of IR for NVIDIA's chips. Our headers turn
//! `__cluster_dims__` into an annotation, and this into the attribute that the back end reads.

use super::bindings::{Module, Value};

const ANNOTATION: &str = "ptxwatch.cluster\0";

fn operands(value: Value) -> Vec<Value> {
    (0..value.operand_count()).map(|index| value.operand(index)).collect()
}

fn initializer(value: Value) -> Option<Value> {
    (value.is_global_variable() && value.operand_count() == 1).then(|| value.operand(0))
}

pub fn state_sizes(module: &Module) {
    let table = module.variables().find(|own| own.name() == "llvm.global.annotations");
    for entry in table.and_then(initializer).map(operands).unwrap_or_default() {
        let &[kernel, name, _file, _line, sizes] = &operands(entry)[..] else { continue };
        let is_ours =
            initializer(name).and_then(Value::as_text).is_some_and(|own| own == ANNOTATION);
        let sizes = initializer(sizes).map(operands).unwrap_or_default();
        let sizes =
            Vec::from_iter(sizes.iter().filter_map(|size| Some(size.as_integer()?.to_string())));
        if is_ours && !sizes.is_empty() && module.definitions().any(|own| own == kernel) {
            kernel.set_string_attribute("nvvm.cluster_dim", &sizes.join(","));
        }
    }
}
