//! The `gantry` binary, as the tests run it.

fn main() -> std::process::ExitCode {
    gantry_cli::main()
}
