//! The C++ compiler wrapper, to which `raise-c++` is a link.

fn main() -> std::process::ExitCode {
    raise::wrapper::main(raise::compiler::Driver::Cxx)
}
