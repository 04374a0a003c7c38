//! The `wasmhook` binary. All of its work is in the library.

fn main() -> std::process::ExitCode {
    wasmhook::cli::main()
}
