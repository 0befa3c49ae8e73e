//! Reads objects through `git cat-file` processes that stay open, since a sparse checkout needs thousands.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use parking_lot::Mutex;

use super::Repository;

pub(super) struct Objects {
    repository: Repository,
    sizes: Mutex<Option<Batch>>,
    contents: Mutex<Option<Batch>>,
}

/// A process that answers each object id with a header line, and under `--batch` with the content too.
struct Batch {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Objects {
    pub(super) fn new(repository: Repository) -> Self {
        Self { repository, sizes: Mutex::default(), contents: Mutex::default() }
    }

    /// `None` if the clone lacks the object.
    pub(super) fn size(&self, id: &str) -> Option<u64> {
        self.ask(&self.sizes, "--batch-check", |batch| batch.size(id))
    }

    /// `None` if the clone lacks the object.
    pub(super) fn content(&self, id: &str) -> Option<Vec<u8>> {
        self.ask(&self.contents, "--batch", |batch| batch.content(id))
    }

    fn ask<T>(
        &self,
        slot: &Mutex<Option<Batch>>,
        mode: &str,
        question: impl FnOnce(&mut Batch) -> io::Result<Option<T>>,
    ) -> Option<T> {
        let mut slot = slot.lock();
        let mut batch = match slot.take() {
            Some(batch) => batch,
            None => Batch::start(&self.repository, mode).ok()?,
        };
        // Some versions of git exit at an object that they may not fetch. The next question then starts another.
        let answer = question(&mut batch).ok()?;
        *slot = Some(batch);
        answer
    }
}

impl Batch {
    fn start(repository: &Repository, mode: &str) -> io::Result<Self> {
        let mut command = repository.command(&["cat-file", mode]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { process, answers })
    }

    /// The header is `ID TYPE SIZE`, or `ID missing`.
    fn size(&mut self, id: &str) -> io::Result<Option<u64>> {
        writeln!(self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{id}")?;
        let mut header = String::new();
        if self.answers.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(header.split_whitespace().nth(2).and_then(|size| size.parse().ok()))
    }

    fn content(&mut self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let Some(size) = self.size(id)? else { return Ok(None) };
        let mut bytes = Vec::new();
        self.answers.by_ref().take(size).read_to_end(&mut bytes)?;
        // A line break follows the content.
        self.answers.read_exact(&mut [0])?;
        Ok(Some(bytes))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
