fn main() -> std::process::ExitCode {
    ptxwatch::run()
}
