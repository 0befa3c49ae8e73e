// Composition makes many small allocations on all threads, where the system allocator is markedly slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    usdlook::run_command_line()
}
