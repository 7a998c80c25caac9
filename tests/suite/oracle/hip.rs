//! A random kernel as HIP. Access `n` is on line `FIRST_LINE + n`.

use super::kernel::{Access, Index, Kernel, Operand, Space, Statement};

pub const FIRST_LINE: usize = 100_000;

pub const HEAD: &str = "using u64 = unsigned long long;
using T1 = unsigned char; using T2 = unsigned short; using T4 = unsigned;
using T8 = unsigned __attribute__((vector_size(8))); using T16 = unsigned __attribute__((vector_size(16)));
// Lanes must meet here, so the compiler may neither copy an access nor move it.
#define MEET __builtin_amdgcn_wave_barrier()
";

pub fn source(kernel: &Kernel, name: &str) -> String {
    let [x, y, z] = kernel.block;
    format!(
        "// ptxwatch({name}): --block {x},{y},{z} --grid {}\n\
         extern \"C\" __global__ void {name}(char* base) {{\n\
         __shared__ __align__(16) char tile[16384]; __align__(16) char own[16384];\n\
         unsigned row = 0, lane = __lane_id(), v0 = threadIdx.x, v1 = threadIdx.y, v2 = threadIdx.z,\n\
         v3 = blockIdx.x, v4 = lane, v5 = blockDim.x, v6 = lane / 2, v7 = v3;\n{}}}\n",
        kernel.grid,
        statements(kernel, &kernel.body)
    )
}

fn statements(kernel: &Kernel, list: &[Statement]) -> String {
    let test = |(variable, bound): &(usize, u32)| format!("if ((v{variable} & 7) < {bound})");
    let statement = |statement: &Statement| match statement {
        Statement::Set(variable, (_, hip, _), operands) => {
            let [a, b, c] = operands.map(|operand| match operand {
                Operand::Variable(index) => format!("v{index}"),
                Operand::Number(number) => number.to_string(),
            });
            format!("{{ unsigned a = {a}, b = {b}, c = {c}; v{variable} = {hip}; }}\n")
        }
        Statement::Access(number) => access(*number, &kernel.accesses[*number], "auto unused"),
        Statement::Fetch(number, variable) => {
            access(*number, &kernel.accesses[*number], &format!("v{variable}"))
                + &format!("row = v{variable} & 63;\n")
        }
        Statement::If(condition, then, otherwise) => {
            format!(
                "{} {{\n{}}} else {{\n{}}} MEET;\n",
                test(condition),
                statements(kernel, then),
                statements(kernel, otherwise)
            )
        }
        Statement::Repeat(variable, body) => {
            format!(
                "#pragma nounroll\nfor (unsigned left = v{variable} & 3; left; MEET, left--) {{\n{}}} MEET;\n",
                statements(kernel, body)
            )
        }
        Statement::Break(condition) => format!("{} break;\n", test(condition)),
        Statement::Continue(condition) => format!("{} continue;\n", test(condition)),
        Statement::Return(condition) => format!("{} return;\n", test(condition)),
    };
    list.iter().map(statement).collect()
}

fn access(number: usize, access: &Access, result: &str) -> String {
    let index = match access.index {
        Index::Masked(variable) => format!("v{variable} & 1023"),
        Index::Row { row_length, stride } => format!("row * {row_length} + lane * {stride}"),
    };
    let (base, space) = match access.space {
        Space::Global => ("base", 1),
        Space::Shared => ("tile", 3),
        Space::Local => ("own", 5),
    };
    let bytes = access.bytes;
    let place =
        format!("((volatile T{bytes} __attribute__((address_space({space})))*){base})[{index}]");
    let code = if access.is_load {
        format!("{result} = {place}")
    } else {
        format!("{place} = T{bytes}{{}}")
    };
    // The comment makes each unlike any other, so that no two are merged.
    let apart = format!("asm volatile(\"; {number}\")");
    format!("#line {}\n{{ MEET; {apart}; {code}; {apart}; }}\n", FIRST_LINE + number)
}
