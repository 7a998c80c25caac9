//! The YAML between `.amdgpu_metadata` and its end: each kernel's arguments and resources.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Metadata {
    #[serde(rename = "amdhsa.kernels", default)]
    pub kernels: Vec<Kernel>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Kernel {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".args")]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_block: Option<[u32; 3]>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_threads: u32,
    #[serde(rename = ".wavefront_size")]
    pub lanes: u32,
    #[serde(rename = ".vgpr_count")]
    pub vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    pub scalar_registers: u32,
    #[serde(rename = ".vgpr_spill_count")]
    pub spilled_registers: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub shared_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    pub stack_bytes: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Argument {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".value_kind")]
    pub kind: String,
}

impl Kernel {
    /// Those that the user passes. The runtime's own come after them.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"))
    }
}
