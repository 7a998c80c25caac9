//! Findings: that each is raised, that its advice works, and that clean code has none.

use serde_json::Value;

use crate::support::*;
use crate::terminal::Terminal;

fn findings<'a>(kernel: &'a Value, id: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&kernel["findings"]).iter().filter(move |finding| finding["id"] == id)
}

/// The message and the fix of a kernel's first finding of this id.
fn words(kernel: &Value, id: &str) -> Option<String> {
    findings(kernel, id).next().map(|finding| {
        format!("{} {}", finding["message"].as_str().unwrap(), finding["fix"].as_str().unwrap())
    })
}

fn first_kernel(name: &str, source: &str, flags: &[&str]) -> Value {
    let scratch = Scratch::new();
    report(&scratch.file(name, source), &[&["--block=32", "--grid=1"], flags].concat())["kernels"]
        [0]
    .take()
}

#[track_caller]
fn assert_says(kernel: &Value, id: &str, phrases: &[&str]) {
    let said = words(kernel, id).unwrap_or_else(|| panic!("no {id} in {}", kernel["findings"]));
    assert!(phrases.iter().all(|phrase| said.contains(phrase)), "{said}");
}

#[test]
fn each_rule_is_raised_and_is_gone_from_a_twin_that_costs_no_more() {
    // Each with phrases of its message or its fix.
    let rules: &[(&str, &[&str])] = &[
        ("split-copy", &["64 sectors a warp, against 32", "Your own clang", "make_float4"]),
        (
            "not-vectorized",
            &["alignment is known only to 4", "16 sectors, against 8", "You promise"],
        ),
        ("uncoalesced", &["`image`", "256 bytes apart", "Swap x and y"]),
        ("unaligned-run", &["12 bytes into a sector", "multiple of 32 bytes"]),
        ("misaligned-address", &["faults", "thread (8,0,0)", "2 mod 4"]),
        (
            "bank-conflict",
            &[
                "`tile`",
                "lanes 0 and 1 are 128 bytes apart",
                "33 elements long, not 32",
                "adds 128 bytes",
            ],
        ),
        ("local-memory", &["`sum`", "line 36 indexes it at run time"]),
        ("generic-address", &["global memory", "loaded from memory at line 45"]),
        ("read-only-path", &["`in`", "`__restrict__`"]),
        ("divergent-uniform", &["32 passes", "global or shared"]),
        ("widened-load", &["16 bytes where the source asks for 12", "aligned to 16"]),
        ("cas-loop", &["sm_80", "fsub on float", "scope", "add the negative"]),
        ("atomic-contention", &["32 lanes", "Reduce in the warp"]),
        ("repeated-access", &["256 sectors a warp, for 4", "local variable"]),
        ("out-of-bounds", &["Thread (31,0,0)", "reads `row[32]`", "has 32 elements"]),
        ("shared-race", &["writes `row[", "different warps", "__syncthreads"]),
    ];
    let file = project("tests/findings/twins.cu");
    let (stock, vectorized) = (report(&file, &["--stock"]), report(&file, &[]));
    let manual = std::fs::read_to_string(project("docs/findings.md")).unwrap();
    // These take more than the PTX of a small kernel, and are tested with what they rest on.
    let elsewhere = ["register-spill", "not-analysed", "cannot-launch", "low-occupancy"];
    let ids = Vec::from_iter(rules.iter().map(|(id, _)| *id));
    let mut all = Vec::from_iter(items(&stock["rules"]).iter().map(|id| id.as_str().unwrap()));
    all.retain(|id| !elsewhere.contains(id));
    assert_eq!(ids, all);
    for &(id, phrases) in rules {
        let named = |report: &Value, suffix: &str| {
            let start = format!("{}{suffix}(", id.replace('-', "_"));
            items(&report["kernels"])
                .iter()
                .find(|kernel| kernel["display_name"].as_str().unwrap().starts_with(&start))
                .unwrap()
                .clone()
        };
        let (raising, twin) = (named(&stock, ""), named(&stock, "_twin"));
        assert_says(&raising, id, phrases);
        assert_says(&named(&vectorized, ""), id, phrases);
        assert_eq!(findings(&raising, id).count(), 1, "{id}");
        assert_eq!(words(&twin, id), None);
        assert!(total(items(&twin["accesses"])) <= total(items(&raising["accesses"])), "{id}");
        assert!(manual.contains(&format!("## {id}\n")), "{id}");
    }
}

#[test]
fn clean_kernels_raise_no_warning() {
    let scratch = Scratch::new();
    let add = "__global__ void add(float* c, const float* a, const float* b, int n) {\n\
               int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) c[i] = a[i] + b[i]; }";
    let clean = [
        (scratch.file("add.cu", add), "add"),
        (
            scratch.file("padded.cu", sample("transpose.cu").replace("PAD = 0", "PAD = 1")),
            "transpose",
        ),
        (project("samples/matmul.cu"), "matmul"),
        (project("samples/reduce.cu"), "sum_halving"),
    ];
    for (file, kernel) in clean {
        for compiler in [CLANG_22, NVCC] {
            let report = report(&file, &[compiler, "--kernel", kernel]);
            assert!(total(accesses(&report)) > 0.0, "{kernel}");
            let found = &report["kernels"][0]["findings"];
            assert!(
                items(found).iter().all(|finding| finding["severity"] == "note"),
                "{kernel}: {found}"
            );
        }
    }
}

#[test]
fn nothing_costs_more_vectorized_than_stock() {
    let files =
        [files_in("samples"), files_in("tests/kernels"), files_in("tests/findings")].concat();
    for file in files.iter().filter(|file| file.extension().unwrap() != "ptx") {
        let (stock, vectorized) = (report(file, &["--stock"]), report(file, &[]));
        assert_eq!(items(&stock["kernels"]).len(), items(&vectorized["kernels"]).len());
        assert!(total(accesses(&vectorized)) > 0.0, "{}", file.display());
        for (stock, vectorized) in
            items(&stock["kernels"]).iter().zip(items(&vectorized["kernels"]))
        {
            for unit in ["sectors", "wavefronts", "passes"] {
                let cost = |kernel: &Value| {
                    total(items(&kernel["accesses"]).iter().filter(|access| access["unit"] == unit))
                };
                assert!(
                    cost(vectorized) <= cost(stock),
                    "{}: {}",
                    file.display(),
                    stock["display_name"]
                );
            }
        }
    }
}

#[test]
fn the_cases_get_the_right_cause_and_cure() {
    let kernel = |file: &str, name: &str, flags: &[&str]| {
        report(&project(file), &[&["--kernel", name], flags].concat())["kernels"][0].take()
    };
    assert_says(
        &kernel("tests/kernels/pair_alignment.ll", "pair", &[]),
        "not-vectorized",
        &["known only to 4", "`align`"],
    );
    assert_says(
        &kernel("tests/kernels/pack_by_reference.cu", "by_ref", &[]),
        "not-vectorized",
        &["may alias"],
    );
    assert_says(
        &kernel("tests/kernels/shared_round_up.cu", "mirror", &[]),
        "generic-address",
        &["shared memory", "integer at line 6"],
    );
    assert_says(
        &kernel("tests/kernels/ldmatrix_rows.cu", "frag<false>", &[]),
        "bank-conflict",
        &["16 bytes of padding"],
    );
    assert_says(
        &kernel("samples/particles.cu", "step_structs", &[]),
        "uncoalesced",
        &["struct of arrays"],
    );
    assert_says(&kernel("tests/ptx/vadd_odd_n.ptx", "vadd", &[]), "not-vectorized", &["predicate"]);
    for compiler in [CLANG_22, NVCC] {
        assert_says(
            &kernel("tests/kernels/runtime_index.cu", "tally", &[compiler]),
            "local-memory",
            &["`sum`", "line 5"],
        );
        assert_says(
            &kernel("tests/kernels/row_on_x.cu", "mm", &[compiler]),
            "uncoalesced",
            &["`A`", "Swap x and y"],
        );
        // Four bytes at once would fault here.
        assert!(
            !kernel("tests/kernels/packed_records.cu", "expand", &[compiler])["findings"]
                .to_string()
                .contains("of 4 bytes")
        );
    }
}

#[test]
fn other_causes_are_told_apart() {
    let check = |source: &str, id: &str, phrases: &[&str]| {
        assert_says(&first_kernel("k.cu", source, &[]), id, phrases)
    };
    check(
        "__global__ void k(volatile float* p) { p[2 * threadIdx.x] = 0; \
         p[2 * threadIdx.x + 1] = 0; }",
        "not-vectorized",
        &["volatile"],
    );
    check(
        "struct P { const float* __restrict__ in; }; __global__ void k(P p, float* o) { *o = \
         p.in[threadIdx.x]; }",
        "read-only-path",
        &["member"],
    );
    check(
        "__device__ __noinline__ void set(float* p) { *p += 1; }\n\
         __global__ void k(float* o) { float x = *o; set(&x); *o = x; }",
        "local-memory",
        &["`x`", "escapes"],
    );
    check(
        "struct P { float a[8]; }; __global__ void k(P p, float* o) { p.a[threadIdx.x & 7] = 1; \
         *o = p.a[3]; }",
        "local-memory",
        &["`p`", "by value"],
    );
    check(
        "__global__ void k(float* o, const float* p) { *o = __nvvm_ldu_f(p + threadIdx.x); }",
        "divergent-uniform",
        &["undefined"],
    );
    let both_ways = "__global__ void k(float* o) { __shared__ float t[32][32]; \
        int i = threadIdx.x; ((float*)t)[i + 16] = *o; __syncthreads(); *o = t[i][0]; }";
    check(both_ways, "bank-conflict", &["Swizzle", "c ^ (row & 31)", "no patch"]);
}

#[test]
fn what_the_hardware_or_ptxas_handles_is_no_finding() {
    let collapsed = first_kernel("k.cu", "__global__ void k(int* p) { atomicAdd(p, 1); }", &[]);
    assert_eq!(words(&collapsed, "atomic-contention"), None);
    let once = first_kernel(
        "k.cu",
        "__global__ void k(int* p, int n) { for (int j = 0; j < n; \
         j++) atomicCAS(p + j * 32 + threadIdx.x, 0, 1); }",
        &[],
    );
    assert_eq!(words(&once, "cas-loop"), None);
}

#[test]
fn a_guess_is_owned_up_to_and_allow_silences_a_rule() {
    let scratch = Scratch::new();
    let source = "__global__ void k(float* p, int n) { p[threadIdx.x * n + blockIdx.x] = 0; }\n";
    let (file, allowing) = (
        scratch.file("k.cu", source),
        scratch.file("a.cu", format!("{source}// ptxwatch(k): --allow uncoalesced")),
    );
    assert_says(&report(&file, &[])["kernels"][0], "uncoalesced", &["rests on a guess", "n=1024"]);
    assert!(
        !words(&first_kernel("k.cu", source, &["--arg=n=8"]), "uncoalesced")
            .unwrap()
            .contains("guess")
    );
    assert!(text(&mut ptxwatch("report", &file, &[])).contains("k.cu:1:70: warning: uncoalesced"));
    for report in [report(&file, &["--allow=uncoalesced"]), report(&allowing, &[])] {
        assert_eq!(words(&report["kernels"][0], "uncoalesced"), None);
    }
}

#[test]
fn three_words_become_one_load_only_where_that_is_safe() {
    let widths = |space: u32, body: &str| {
        let ir = format!(
            "define ptx_kernel void @k(ptr addrspace({space}) %p, ptr addrspace(1) %q) \
             {{\n{body}\nret void\n}}\n"
        );
        let kernel = first_kernel("k.ll", &ir, &[]);
        let of = |op: &str| {
            items(&kernel["accesses"])
                .iter()
                .filter(|access| access["op"] == op)
                .map(|access| number(&access["bytes"]))
                .sum::<f64>()
        };
        (of("load"), of("store"), words(&kernel, "widened-load").is_some())
    };
    for ty in ["<3 x i32>", "<3 x float>"] {
        let copy = |how: &str, space: u32, alignment: u32| {
            widths(
                space,
                &format!(
                    "%v = load {how} {ty}, ptr addrspace({space}) %p, align {alignment}\n\
                     store {ty} %v, ptr addrspace(1) %q, align 16"
                ),
            )
        };
        assert_eq!([copy("", 1, 16), copy("", 0, 16)], [(16.0, 12.0, true); 2]);
        assert_eq!(
            [copy("", 1, 4), copy("", 1, 8), copy("", 3, 16), copy("volatile", 1, 16)],
            [(12.0, 12.0, false); 4]
        );
    }
}

#[test]
fn ldu_and_ldg_work_for_every_type_with_no_kernel_and_no_triple() {
    let scalars = [
        ("i8", "i", 1),
        ("i16", "i", 2),
        ("i32", "i", 4),
        ("i64", "i", 8),
        ("half", "f", 2),
        ("float", "f", 4),
        ("double", "f", 8),
    ];
    let (mut ir, mut expected) = (String::new(), Vec::new());
    for (intrinsic, opcode) in [("ldu", "ldu.global"), ("ldg", "ld.global.nc")] {
        for (element, kind, size) in scalars {
            for count in [1, 2, 4, 8, 16].into_iter().filter(|count| count * size <= 16) {
                let (scalar, bytes) = (format!("{kind}{}", 8 * size), count * size);
                let (ty, name) = if count == 1 {
                    (element.to_owned(), scalar)
                } else {
                    (format!("<{count} x {element}>"), format!("v{count}{scalar}"))
                };
                let callee = format!("@llvm.nvvm.{intrinsic}.global.{kind}.{name}.p1");
                ir += &format!(
                    "declare {ty} {callee}(ptr addrspace(1), i32)\n\
                     define {ty} @{intrinsic}_{name}(ptr addrspace(1) %p) {{\n\
                                %v = call {ty} {callee}(ptr addrspace(1) %p, i32 {bytes})\n\
                     ret {ty} %v\n}}\n"
                );
                expected.push((opcode, bytes));
            }
        }
    }
    let scratch = Scratch::new();
    let found = report(&scratch.file("k.ll", ir), &[]);
    assert_eq!(accesses(&found).count(), expected.len());
    for (access, (opcode, bytes)) in accesses(&found).zip(expected) {
        assert!(
            access["text"].as_str().unwrap().starts_with(opcode)
                && access["bytes"] == bytes
                && access["cost"]["high"] == 1,
            "{access}"
        );
    }

    let three = "define <3 x half> @f(ptr addrspace(1) %p) {\n%v = call <3 x half> \
        @llvm.nvvm.ldu.global.f.v3f16.p1(ptr addrspace(1) %p, i32 8)\nret <3 x half> %v\n}\n";
    assert_eq!(
        memory_opcodes(&emit("asm", &scratch.file("three.ll", three), &["--stock"])),
        ["ldu.global.b16"; 3]
    );

    let builtins = [
        ("c", "char"),
        ("us", "unsigned short"),
        ("i", "int"),
        ("ll", "long long"),
        ("h", "__fp16"),
        ("f", "float"),
        ("d", "double"),
    ];
    let vectors = [
        ("c4", "char", 4),
        ("s2", "short", 2),
        ("i4", "int", 4),
        ("f2", "float", 2),
        ("d2", "double", 2),
        ("h2", "__fp16", 2),
    ];
    let types = builtins.map(|(name, ty)| (name, ty.to_owned())).into_iter().chain(vectors.map(
        |(name, ty, count)| (name, format!("{ty} __attribute__((ext_vector_type({count})))")),
    ));
    let source: String = types
        .map(|(name, ty)| {
            format!(
                "typedef {ty} T{name};\n__global__ void k_{name}(T{name}* p) {{ \
            p[2] = __nvvm_ldu_{name}(p); p[3] = __nvvm_ldg_{name}(p + 1); }}\n"
            )
        })
        .collect();
    let ptx = emit("asm", &scratch.file("k.cu", source), &[]);
    assert_eq!([ptx.matches("ldu.global").count(), ptx.matches("ld.global.nc").count()], [13; 2]);
}

#[test]
fn findings_show_in_the_gutter_and_in_a_list_that_jumps() {
    let mut terminal = Terminal::watch(&project("tests/kernels/row_on_x.cu"), (200, 50), &[]);
    let screen = terminal.wait_until("the host's launch", |screen| {
        screen.contains("from row_on_x.cu") && screen.contains("Swap x and y")
    });
    assert!(screen.contains("32/4!"), "{screen}");
    terminal.press("G");
    let load = regex::Regex::new(r"▶! +6 +A\[").unwrap();
    terminal.wait_until("another row", |screen| !load.is_match(screen));
    terminal.press("f");
    terminal.wait_for("enter goes there");
    terminal.press("\r");
    terminal.wait_until("the load", |screen| {
        load.is_match(screen) && !screen.contains("enter goes there")
    });
}
