//! The words that differ from one language to another. No rule spells any by itself.

use crate::model::Dialect::{self, *};

#[derive(Clone, Copy)]
pub enum Term {
    /// Mark a pointer as…
    Unaliased,
    /// Access them as…
    Vector,
    /// Put … between them.
    Barrier,
    /// Reduce with…
    Shuffle,
    /// Mark a function as…
    Inlined,
    /// Raise…
    Bounds,
    FirstIndex,
    /// Go through a tile in…
    Shared,
    /// Load it with…
    ReadOnlyLoad,
    /// Use…
    AtomicAdd,
    AtomicExtreme,
    /// The following are whole sentences.
    CopyWhole,
    KeepParameter,
    StateSpace,
    RaiseAlignment,
    NoWrap,
    Disjoint,
    /// These are Triton's alone.
    AlongRows,
    OtherShapes,
    SmallerBlocks,
    SumFirst,
    Mask,
    PadSizes,
}

/// The words for any language, and then those that some have of their own.
fn row(term: Term) -> (&'static str, &'static [(&'static [Dialect], &'static str)]) {
    match term {
        Term::Unaliased => (
            "free of aliases in the source",
            &[
                (&[Cuda, Hip], "`__restrict__`"),
                (&[OpenCl], "`restrict`"),
                (&[Sycl], "unaliased, with `[[intel::kernel_args_restrict]]` on the kernel"),
                (&[Ir], "`noalias`"),
            ],
        ),
        Term::Vector => (
            "one vector",
            &[
                (&[Cuda, Hip], "a vector type or a struct with `alignas`"),
                (&[OpenCl], "a vector type"),
                (&[Sycl], "a `sycl::vec`"),
                (&[Ir], "one vector, with that `align`"),
            ],
        ),
        Term::Barrier => (
            "a barrier",
            &[
                (&[Cuda, Hip], "`__syncthreads()`"),
                (&[OpenCl], "`barrier(CLK_LOCAL_MEM_FENCE)`"),
                (&[Sycl], "`sycl::group_barrier`"),
                (&[Triton], "`tl.debug_barrier()`"),
                (&[Numba], "`cuda.syncthreads()`"),
            ],
        ),
        Term::Shuffle => (
            "shuffles",
            &[
                (&[Cuda], "`__shfl_down_sync`"),
                (&[Hip], "`__shfl_down`"),
                (&[Numba], "`cuda.shfl_down_sync`"),
                (&[OpenCl], "`sub_group_reduce_add` or its kin"),
                (&[Sycl], "`sycl::reduce_over_group`"),
            ],
        ),
        Term::Inlined => (
            "always inlined",
            &[
                (&[Cuda, Hip], "`__forceinline__`"),
                (&[OpenCl, Sycl], "`__attribute__((always_inline))`"),
                (&[Ir], "`alwaysinline`"),
            ],
        ),
        Term::Bounds => (
            "launch bounds",
            &[
                (&[Cuda, Hip], "`__launch_bounds__`"),
                (&[OpenCl], "`reqd_work_group_size`"),
                (&[Sycl], "`[[sycl::reqd_work_group_size]]`"),
            ],
        ),
        Term::FirstIndex => (
            "the thread's x",
            &[
                (&[Cuda, Hip], "threadIdx.x"),
                (&[Numba], "cuda.threadIdx.x"),
                (&[OpenCl], "get_local_id(0)"),
                (&[Sycl], "the last dimension of the item"),
            ],
        ),
        Term::Shared => ("shared memory", &[(&[OpenCl, Sycl], "`local` memory")]),
        Term::ReadOnlyLoad => {
            ("`ld.global.nc`", &[(&[Cuda, Hip], "`__ldg`"), (&[Ir], "`!invariant.load`")])
        }
        Term::AtomicAdd => {
            ("an atomic add", &[(&[Cuda, Hip], "`atomicAdd`"), (&[Ir], "`atomicrmw` with an add")])
        }
        Term::AtomicExtreme => {
            ("an atomic min or max", &[(&[Cuda, Hip], "`atomicMin` or `atomicMax`")])
        }
        Term::CopyWhole => (
            "Copy it as 16-byte vectors, with all the loads before the stores.",
            &[
                (
                    &[Cuda, Hip],
                    "Copy through 16-byte vectors, member by member, with all loads first: \
                `float4 v = src[i]; dst[i] = make_float4(v.x, v.y, v.z, v.w);`. Or compile with \
                nvcc.",
                ),
                (
                    &[Ir],
                    "Write the copy as `load <4 x i32>` instructions, followed by their stores.",
                ),
            ],
        ),
        Term::KeepParameter => (
            "Only read it, and keep what changes in other variables.",
            &[(
                &[Cuda],
                "Declare it `const __grid_constant__`, and keep what changes in other variables.",
            )],
        ),
        Term::StateSpace => (
            "Give the pointer its address space, if it always has that one.",
            &[
                (
                    &[Cuda],
                    "If it always has that space, say so with `__builtin_assume` of \
                `__isGlobal(p)` or `__isShared(p)`.",
                ),
                (&[Ir], "If it always has that space, `addrspacecast` it there."),
            ],
        ),
        Term::RaiseAlignment => (
            "Tell the compiler of its alignment.",
            &[
                (
                    &[Cuda, Hip],
                    "State its alignment: with `alignas`, a vector type, or \
                `__builtin_assume_aligned`.",
                ),
                (&[OpenCl, Sycl], "State its alignment, with a vector type or an aligned struct."),
                (&[Ir], "Raise the `align` of the first."),
                (
                    &[Triton],
                    "If the block's offsets always start at a multiple of 16 bytes, say so with \
                `tl.multiple_of` and `tl.max_contiguous` on the offsets.",
                ),
            ],
        ),
        Term::NoWrap => (
            "Add the constants to the pointer, not to the index.",
            &[
                (
                    &[Cuda, Hip, OpenCl, Sycl],
                    "Compute the index as an `int` or a `size_t`, or add the \
                constants to the pointer.",
                ),
                (&[Ir], "Mark the index's arithmetic `nsw`, or `nuw` before a `zext`."),
            ],
        ),
        Term::AlongRows => (
            "Let the block run along the axis whose stride is 1: make the tensor contiguous that \
            way, or take a block of several rows, which Triton can move along either axis.",
            &[],
        ),
        Term::OtherShapes => (
            "Triton chooses this layout. Other block shapes or another `num_warps` may avoid it: \
            list some in `autotune`, and rank them with `ptxwatch compare`.",
            &[],
        ),
        Term::SmallerBlocks => (
            "Smaller blocks make more programs, each of which needs less. Fewer `num_stages` need \
            less shared memory, and more \
            `num_warps` leave each lane less to hold.",
            &[],
        ),
        Term::SumFirst => {
            ("Reduce the block first, as with `tl.sum`, and do one atomic on the result.", &[])
        }
        Term::Mask => ("Give it a `mask` that leaves out what is past the end of the tensor.", &[]),
        Term::PadSizes => (
            "No hint helps an odd stride or an odd bound of a mask. Pad the tensor so that both \
            are multiples of 16, or mask only the last block.",
            &[],
        ),
        Term::Disjoint => (
            "Add the constant to the index, and don't OR it in.",
            &[(&[Ir], "Make it `or disjoint`.")],
        ),
    }
}

impl Dialect {
    pub fn says(self, term: Term) -> &'static str {
        let (usual, own) = row(term);
        own.iter().find(|(dialects, _)| dialects.contains(&self)).map_or(usual, |own| own.1)
    }
}

/// `a`, `a and b`, or `a, b and c`.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = Vec::from_iter(items.into_iter().map(|own| own.to_string()));
    match (items.pop(), items.is_empty()) {
        (Some(last), false) => format!("{} and {last}", items.join(", ")),
        (last, _) => last.unwrap_or_default(),
    }
}
