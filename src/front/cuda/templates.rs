//! Template kernels, which have no code until something instantiates them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::tools::process::as_operand;

/// The file to compile: `file` itself, or one in `scratch` that adds the `instances` to it.
pub fn instantiating(
    file: &Path,
    instances: &[&String],
    scratch: &Path,
) -> anyhow::Result<PathBuf> {
    if instances.is_empty() {
        return Ok(as_operand(file));
    }
    let mut text = format!(
        "#include \"{}\"\n#line 1 \"--instantiate\"\n",
        std::path::absolute(file)?.display()
    );
    for (index, instance) in instances.iter().enumerate() {
        text += &format!("void* ptxwatch_instance_{index} = (void*)&{instance};\n");
    }
    let path = scratch.join("instances.cu");
    std::fs::write(&path, text)?;
    Ok(path)
}

/// The names of the template kernels that `text` declares.
pub fn declared_in(text: &str) -> Vec<String> {
    static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| {
        let attribute = r"(?:__\w+__\s*\((?:[^()]|\([^()]*\))*\)\s*)";
        let pattern =
            format!(r"\btemplate\s*<[^;{{}}]+?__global__\s+(?:{attribute}|\w+\s+)*(\w+)\s*\(");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let mut names: Vec<String> =
        TEMPLATE.captures_iter(text).map(|found| found[1].to_owned()).collect();
    names.dedup();
    names
}

#[cfg(test)]
mod tests {
    #[test]
    fn templates_are_named_past_their_attributes() {
        let text = "template <int N>\n__global__ void __launch_bounds__((N * 2) / 4, 1)\n a(float* p) {}\n\
                    template <class T> __device__ T helper(T x) { return x; }\n\
                    __global__ void plain() {}\ntemplate <class T, int N = 4> static __global__ void b(T* p);";
        assert_eq!(super::declared_in(text), ["a", "b"]);
    }
}
