//! The `hoi4d-shim` program.

fn main() -> std::process::ExitCode {
    hoi4d_shim::main()
}
