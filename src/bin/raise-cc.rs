//! The C compiler wrapper.

fn main() -> std::process::ExitCode {
    raise::wrapper::main(raise::compiler::Driver::C)
}
