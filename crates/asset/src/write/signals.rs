//! Holds back Ctrl-C while files are being written, until the write has been undone and cleared up.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

static IS_WANTED: AtomicBool = AtomicBool::new(false);
/// Installed by the first write, so that a command that only reads keeps the signals that it inherited.
static HANDLERS: LazyLock<Handlers> = LazyLock::new(Handlers::install);

struct Handlers {
    /// While it is set, a signal ends the process at once.
    is_idle: Arc<AtomicBool>,
    /// The signal that has come, or 0.
    pending: Arc<AtomicUsize>,
    writes: Mutex<usize>,
}

impl Handlers {
    fn install() -> Self {
        let handlers = Self { is_idle: Arc::new(true.into()), pending: Arc::default(), writes: Mutex::new(0) };
        // Without a handler a signal is like a kill, which the journal covers.
        for signal in [SIGINT, SIGTERM] {
            let _ = flag::register_conditional_default(signal, handlers.is_idle.clone());
            let _ = flag::register_usize(signal, handlers.pending.clone(), signal as usize);
        }
        // With any handler, passing the limit on file sizes is an error of the write and not the end of the process.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        handlers
    }
}

/// Lets writes handle SIGINT and SIGTERM. It is for programs: a library leaves signals to its host.
pub fn clean_up_on_signals() {
    IS_WANTED.store(true, SeqCst);
}

/// While one exists, a signal is only noted. When the last is dropped, the signal ends the process.
pub(super) struct Deferred;

pub(super) fn defer() -> Option<Deferred> {
    if !IS_WANTED.load(SeqCst) {
        return None;
    }
    let mut writes = HANDLERS.writes.lock().unwrap_or_else(PoisonError::into_inner);
    *writes += 1;
    HANDLERS.is_idle.store(false, SeqCst);
    Some(Deferred)
}

/// Fails once a signal has come.
pub(super) fn check() -> io::Result<()> {
    if IS_WANTED.load(SeqCst) && HANDLERS.pending.load(SeqCst) != 0 {
        return Err(io::ErrorKind::Interrupted.into());
    }
    Ok(())
}

impl Drop for Deferred {
    fn drop(&mut self) {
        let mut writes = HANDLERS.writes.lock().unwrap_or_else(PoisonError::into_inner);
        *writes -= 1;
        if *writes > 0 {
            return;
        }
        HANDLERS.is_idle.store(true, SeqCst);
        let signal = HANDLERS.pending.load(SeqCst);
        if signal != 0 {
            let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}
