// It asks for huge pages, which spares a short run most of its page faults. musl's own allocator
// also has one lock for all threads.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    presync::run()
}
