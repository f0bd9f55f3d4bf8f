//! The `kubejoin` program.

fn main() -> std::process::ExitCode {
    kubejoin::run()
}
