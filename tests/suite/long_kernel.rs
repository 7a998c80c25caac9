//! A module to reduce, for the tests and the benchmark.

/// One copy among a thousand lines of sums, branches and stores.
pub fn around(copy: &str) -> String {
    let mut body = String::from("  %v0 = uitofp i32 %i to float\n");
    for nth in 0..100 {
        let next = nth + 1;
        body += &format!(
            "  %j{nth} = add i32 %i, {}\n  %p{nth} = getelementptr float, ptr %dst, i32 %j{nth}
  %x{nth} = load float, ptr %p{nth}\n  %v{next} = fadd float %v{nth}, %x{nth}
  %c{nth} = fcmp ogt float %v{next}, 0.0\n  br i1 %c{nth}, label %t{nth}, label %e{nth}
t{nth}:\n  store float %v{next}, ptr %p{nth}\n  br label %e{nth}\ne{nth}:\n",
            8192 + nth * 1024
        );
    }
    let (first, second) = body.split_once("e49:\n").unwrap();
    let module = copy.replace("  %to = ", &format!("{first}e49:\n  %to = "));
    module.replace("  ret void", &format!("{second}  ret void"))
}
