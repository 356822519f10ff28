fn main() -> std::process::ExitCode {
    presync::run()
}
