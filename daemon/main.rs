//! The `hoi4d` program.

fn main() -> std::process::ExitCode {
    hoi4d_daemon::main()
}
