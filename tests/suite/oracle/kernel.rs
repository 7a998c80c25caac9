//! Random kernels, as a tree and as PTX.

use std::fmt::Write;

use fastrand::Rng;

/// The first of them start as the thread's and the block's indices.
pub const VARIABLES: usize = 8;

/// PTX that sets `d` from `a`, `b` and `c`, and the same in HIP and in Rust.
pub type Operation = (&'static str, &'static str, fn(u32, u32, u32) -> u32);

#[rustfmt::skip]
const OPERATIONS: &[Operation] = &[
    ("add.s32 d, a, b", "a + b", |a, b, _| a.wrapping_add(b)),
    ("add.s32 d, a, b", "a + b", |a, b, _| a.wrapping_add(b)),
    ("sub.s32 d, a, b", "a - b", |a, b, _| a.wrapping_sub(b)),
    ("mad.lo.s32 d, a, b, c", "a * b + c", |a, b, c| a.wrapping_mul(b).wrapping_add(c)),
    ("mul.lo.s32 d, a, b", "a * b", |a, b, _| a.wrapping_mul(b)),
    ("xor.b32 d, a, b", "a ^ b", |a, b, _| a ^ b),
    ("and.b32 d, a, b", "a & b", |a, b, _| a & b),
    ("or.b32 d, a, b", "a | b", |a, b, _| a | b),
    ("or.b32 b, b, 1; div.u32 d, a, b", "a / (b | 1)", |a, b, _| a / (b | 1)),
    ("or.b32 b, b, 1; rem.u32 d, a, b", "a % (b | 1)", |a, b, _| a % (b | 1)),
    ("sub.s32 a, a, 40; div.s32 d, a, 7", "int(a - 40) / 7", |a, _, _| (a.wrapping_sub(40) as i32 / 7) as u32),
    ("sub.s32 a, a, 40; rem.s32 d, a, 5", "int(a - 40) % 5", |a, _, _| (a.wrapping_sub(40) as i32 % 5) as u32),
    ("shl.b32 d, a, b", "b < 32 ? a << b : 0", |a, b, _| a.checked_shl(b).unwrap_or(0)),
    ("shr.u32 d, a, b", "b < 32 ? a >> b : 0", |a, b, _| a.checked_shr(b).unwrap_or(0)),
    ("neg.s32 a, a; shr.s32 d, a, b", "int(-a) >> min(b, 31u)", |a, b, _| (a.wrapping_neg() as i32 >> b.min(31)) as u32),
    ("mul.hi.u32 d, a, 0xaaaaaaab", "__umulhi(a, 0xaaaaaaab)", |a, _, _| ((a as u64 * 0xaaaaaaab) >> 32) as u32),
    ("mul.hi.s32 d, a, -1840700269", "__mulhi(a, -1840700269)", |a, _, _| ((a as i32 as i64 * -1840700269) >> 32) as u32),
    ("mul24.lo.u32 d, a, b", "__umul24(a, b)", |a, b, _| (a & 0xffffff).wrapping_mul(b & 0xffffff)),
    ("min.s32 d, a, b", "min(int(a), int(b))", |a, b, _| (a as i32).min(b as i32) as u32),
    ("max.u32 d, a, b", "max(a, b)", |a, b, _| a.max(b)),
    ("sub.s32 a, a, b; abs.s32 d, a", "int(a - b) < 0 ? b - a : a - b", |a, b, _| (a.wrapping_sub(b) as i32).unsigned_abs()),
    ("sad.u32 d, a, b, c", "(a > b ? a - b : b - a) + c", |a, b, c| a.abs_diff(b).wrapping_add(c)),
    ("popc.b32 d, a", "__popc(a)", |a, _, _| a.count_ones()),
    ("clz.b32 d, a", "__clz(a)", |a, _, _| a.leading_zeros()),
    ("bfind.u32 d, a", "31 - __clz(a)", |a, _, _| a.checked_ilog2().unwrap_or(u32::MAX)),
    ("brev.b32 a, a; shr.u32 d, a, 24", "__brev(a) >> 24", |a, _, _| a.reverse_bits() >> 24),
    ("bfe.u32 d, a, 1, 3", "a >> 1 & 7", |a, _, _| a >> 1 & 7),
    ("bfe.s32 d, a, 2, 2", "int(a << 28) >> 30", |a, _, _| ((a << 28) as i32 >> 30) as u32),
    ("bfi.b32 d, a, b, 2, 3", "(b & ~0x1c) | (a << 2 & 0x1c)", |a, b, _| b & !0x1c | a << 2 & 0x1c),
    ("shf.r.wrap.b32 d, a, b, c", "(u64(b) << 32 | a) >> (c & 31)", |a, b, c| (((b as u64) << 32 | a as u64) >> (c & 31)) as u32),
    ("shf.l.clamp.b32 d, a, b, c", "(u64(b) << 32 | a) << min(c, 32u) >> 32", |a, b, c| (((b as u64) << 32 | a as u64) << c.min(32) >> 32) as u32),
    ("lop3.b32 d, a, b, c, 0xe8", "(a & b) | (a & c) | (b & c)", |a, b, c| a & b | a & c | b & c),
    ("prmt.b32 d, a, b, 0x7740", "(a & 255) | (b & 255) << 8 | b >> 24 << 16 | b >> 24 << 24", |a, b, _| u32::from_le_bytes([a as u8, b as u8, (b >> 24) as u8, (b >> 24) as u8])),
    ("dp4a.u32.u32 d, a, b, c", "c + (a & 255) * (b & 255) + (a >> 8 & 255) * (b >> 8 & 255) + (a >> 16 & 255) * (b >> 16 & 255) + (a >> 24) * (b >> 24)", |a, b, c| a.to_le_bytes().iter().zip(b.to_le_bytes()).fold(c, |sum, (&x, y)| sum.wrapping_add(x as u32 * y as u32))),
    ("setp.lt.s32 q, a, b; selp.b32 d, c, a, q", "int(a) < int(b) ? c : a", |a, b, c| if (a as i32) < b as i32 { c } else { a }),
    ("setp.hs.u32 q, a, b; mov.b32 d, a; @!q add.s32 d, b, c", "a >= b ? a : b + c", |a, b, c| if a >= b { a } else { b.wrapping_add(c) }),
    ("add.cc.u32 a, a, 0xfffffff0; addc.u32 d, b, c", "b + c + (a >= 16)", |a, b, c| b.wrapping_add(c).wrapping_add((a >= 16) as u32)),
    ("sub.cc.u32 a, a, b; subc.u32 d, c, 0", "c - (a < b)", |a, b, c| c.wrapping_sub((a < b) as u32)),
    ("mul.lo.s32 a, a, 9; cvt.s32.s8 d, a", "(signed char)(a * 9)", |a, _, _| a.wrapping_mul(9) as i8 as u32),
    ("sub.s32 a, a, 9; cvt.sat.u8.s32 d, a", "min(max(int(a - 9), 0), 255)", |a, _, _| (a.wrapping_sub(9) as i32).clamp(0, 255) as u32),
    ("mov.b64 w, {a, b}; shr.u64 w, w, 30; cvt.u32.u64 d, w", "(u64(b) << 32 | a) >> 30", |a, b, _| (((b as u64) << 32 | a as u64) >> 30) as u32),
    ("cvt.rn.f32.s32 f, a; mul.f32 f, f, 0f3ECCCCCD; cvt.rmi.s32.f32 d, f", "int(floorf(int(a) * 0.4f))", |a, _, _| (a as i32 as f32 * 0.4).floor() as i32 as u32),
    ("cvt.rn.f32.u32 f, a; sqrt.rn.f32 f, f; cvt.rni.u32.f32 d, f", "unsigned(rintf(sqrtf(a)))", |a, _, _| (a as f32).sqrt().round_ties_even() as u32),
];

#[derive(Clone, Copy)]
pub enum Operand {
    Variable(usize),
    Number(u32),
}

#[derive(Clone, Copy)]
pub enum Index {
    /// A variable's low ten bits.
    Masked(usize),
    /// The row that the last load gave, plus the lane.
    Row { row_length: u32, stride: u32 },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Global,
    Shared,
    Local,
}

pub struct Access {
    pub space: Space,
    pub is_load: bool,
    pub bytes: u32,
    pub index: Index,
}

pub enum Statement {
    Set(usize, Operation, [Operand; 3]),
    /// By its number in the kernel.
    Access(usize),
    /// That access is a load of data, which goes to this variable and to the row.
    Fetch(usize, usize),
    /// The condition is that a variable's low three bits are below a number.
    If((usize, u32), Vec<Statement>, Vec<Statement>),
    /// As many turns as a variable's low two bits say.
    Repeat(usize, Vec<Statement>),
    Break((usize, u32)),
    Continue((usize, u32)),
    Return((usize, u32)),
}

pub struct Kernel {
    pub block: [u32; 3],
    pub grid: u32,
    pub body: Vec<Statement>,
    pub accesses: Vec<Access>,
    reads_data: bool,
}

impl Kernel {
    pub fn random(rng: &mut Rng, reads_data: bool) -> Kernel {
        let blocks = [
            [32, 1, 1],
            [64, 1, 1],
            [48, 1, 1],
            [7, 5, 1],
            [16, 3, 1],
            [3, 5, 7],
            [33, 2, 1],
            [1, 40, 1],
        ];
        let mut kernel = Kernel {
            block: blocks[rng.usize(..blocks.len())],
            grid: rng.u32(1..4),
            body: Vec::new(),
            accesses: Vec::new(),
            reads_data,
        };
        kernel.body = kernel.statements(rng, 0, false);
        kernel
    }

    fn statements(&mut self, rng: &mut Rng, depth: usize, is_in_loop: bool) -> Vec<Statement> {
        (0..if depth == 0 { 14 } else { rng.usize(1..6) })
            .map(|_| self.statement(rng, depth, is_in_loop))
            .collect()
    }

    fn statement(&mut self, rng: &mut Rng, depth: usize, is_in_loop: bool) -> Statement {
        let variable = rng.usize(..VARIABLES);
        let condition = (variable, rng.u32(1..6));
        match rng.u32(..20) {
            0..2 if depth < 3 => Statement::If(
                condition,
                self.statements(rng, depth + 1, is_in_loop),
                self.statements(rng, depth + 1, is_in_loop),
            ),
            2..4 if depth < 3 => Statement::Repeat(variable, self.statements(rng, depth + 1, true)),
            4 if is_in_loop => Statement::Break(condition),
            5 if is_in_loop => Statement::Continue(condition),
            6 if depth > 0 => Statement::Return((variable, 1)),
            7..9 if self.reads_data => {
                self.accesses.push(Access {
                    space: Space::Global,
                    is_load: true,
                    bytes: 4,
                    index: Index::Masked(rng.usize(..VARIABLES)),
                });
                Statement::Fetch(self.accesses.len() - 1, variable)
            }
            9..14 => {
                let space =
                    [Space::Global, Space::Global, Space::Shared, Space::Shared, Space::Local]
                        [rng.usize(..5)];
                let row =
                    Index::Row { row_length: [1, 2, 8, 12][rng.usize(..4)], stride: rng.u32(0..4) };
                let index = if rng.u32(..4) == 0 { row } else { Index::Masked(variable) };
                self.accesses.push(Access {
                    space,
                    is_load: rng.bool(),
                    bytes: 1 << rng.u32(..5),
                    index,
                });
                Statement::Access(self.accesses.len() - 1)
            }
            _ => {
                let operands = [(); 3].map(|()| {
                    if rng.u32(..3) == 0 {
                        Operand::Number(rng.u32(..34))
                    } else {
                        Operand::Variable(rng.usize(..VARIABLES))
                    }
                });
                Statement::Set(variable, OPERATIONS[rng.usize(..OPERATIONS.len())], operands)
            }
        }
    }

    pub fn ptx(&self, name: &str) -> String {
        let [x, y, z] = self.block;
        let mut text = format!(
            "// ptxwatch({name}): --block {x},{y},{z} --grid {}\n.entry {name}(.param .u64 buffer) {{\n\
             .reg .b32 v<{VARIABLES}>, a, b, c, d, row, lane, out<4>; .reg .b64 base, w; .reg .pred q; .reg .f32 f;\n\
             .shared .align 16 .b8 tile[16384];\n.local .align 16 .b8 own[16384];\nld.param.u64 base, [buffer]; mov.u32 row, 0; mov.u32 lane, %laneid;\n\
             mov.u32 v0, %tid.x; mov.u32 v1, %tid.y; mov.u32 v2, %tid.z; mov.u32 v3, %ctaid.x;\n\
             mov.u32 v4, lane; mov.u32 v5, %ntid.x; shr.u32 v6, lane, 1; mov.u32 v7, v3;\n",
            self.grid
        );
        self.write(&mut text, &self.body, 0);
        text + "ret;\n}\n"
    }

    /// Labels are named after where they start in the text; `turn` is that of the innermost loop.
    fn write(&self, text: &mut String, statements: &[Statement], turn: usize) {
        let test = |(variable, bound): (usize, u32)| {
            format!("and.b32 a, v{variable}, 7; setp.lt.u32 q, a, {bound};")
        };
        for statement in statements {
            let at = text.len();
            let line = match statement {
                Statement::Set(variable, (ptx, ..), operands) => {
                    let [a, b, c] = operands.map(|operand| match operand {
                        Operand::Variable(index) => format!("v{index}"),
                        Operand::Number(number) => number.to_string(),
                    });
                    format!(
                        "mov.b32 a, {a}; mov.b32 b, {b}; mov.b32 c, {c}; {ptx}; mov.b32 v{variable}, d;"
                    )
                }
                Statement::Access(number) => self.accesses[*number].ptx(),
                Statement::Fetch(number, variable) => format!(
                    "{} mov.b32 v{variable}, out0; and.b32 row, out0, 63;",
                    self.accesses[*number].ptx()
                ),
                Statement::If(condition, then, otherwise) => {
                    writeln!(text, "{} @!q bra else{at};", test(*condition)).unwrap();
                    self.write(text, then, turn);
                    writeln!(text, "bra end{at};\nelse{at}:").unwrap();
                    self.write(text, otherwise, turn);
                    format!("end{at}:")
                }
                Statement::Repeat(variable, body) => {
                    writeln!(text, ".reg .b32 left{at}; and.b32 left{at}, v{variable}, 3;")
                        .unwrap();
                    writeln!(text, "turn{at}: setp.eq.u32 q, left{at}, 0; @q bra end{at}; sub.u32 left{at}, left{at}, 1;").unwrap();
                    self.write(text, body, at);
                    format!("bra turn{at};\nend{at}:")
                }
                Statement::Break(condition) => format!("{} @q bra end{turn};", test(*condition)),
                Statement::Continue(condition) => {
                    format!("{} @q bra turn{turn};", test(*condition))
                }
                Statement::Return(condition) => format!("{} @q ret;", test(*condition)),
            };
            writeln!(text, "{line}").unwrap();
        }
    }
}

impl Access {
    /// Shared ones are volatile, so that none fuse.
    fn ptx(&self) -> String {
        let index = match self.index {
            Index::Masked(variable) => format!("and.b32 a, v{variable}, 1023;"),
            Index::Row { row_length, stride } => {
                format!("mul.lo.u32 a, row, {row_length}; mad.lo.u32 a, lane, {stride}, a;")
            }
        };
        let (base, space) = match self.space {
            Space::Global => ("base", "global"),
            Space::Shared => ("tile", "volatile.shared"),
            Space::Local => ("own", "local"),
        };
        let (ty, data) = match self.bytes {
            16 => ("v4.b32".to_owned(), "{out0, out1, out2, out3}"),
            8 => ("v2.b32".to_owned(), "{out0, out1}"),
            bytes => (format!("u{}", 8 * bytes), "out0"),
        };
        let access = if self.is_load {
            format!("ld.{space}.{ty} {data}, [w];")
        } else {
            format!("st.{space}.{ty} [w], {data};")
        };
        format!("{index} mov.u64 w, {base}; mad.wide.u32 w, a, {}, w;\n{access}", self.bytes)
    }
}
