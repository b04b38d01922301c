//! The `symnav` executable.

fn main() -> std::process::ExitCode {
    symnav::main()
}
