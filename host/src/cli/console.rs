//! Text output: results, warnings, errors, progress and the exit status.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Error, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish};
use salient::io::interrupt;
use salient::output::Target;

static HAS_FAILED: AtomicBool = AtomicBool::new(false);
static HAS_TARGETS: AtomicBool = AtomicBool::new(false);
static PRINTS_TO_STDERR: AtomicBool = AtomicBool::new(false);
static IS_TEXT_STREAM_LOST: AtomicBool = AtomicBool::new(false);
/// Hidden unless standard error is a terminal.
static PROGRESS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Sets the exit status to 1.
pub fn mark_failed() {
    HAS_FAILED.store(true, Relaxed);
}

pub fn get_exit_status() -> u8 {
    if interrupt::is_requested() { interrupt::EXIT_STATUS } else { HAS_FAILED.load(Relaxed).into() }
}

/// Prints `error` on one line, and sets the exit status to 1.
pub fn report_error(error: &Error) {
    mark_failed();
    // If standard error is closed, the exit status still reports the failure.
    let _ = PROGRESS.suspend(|| writeln!(io::stderr(), "error: {error:#}"));
}

pub fn print_warning(line: impl Display) {
    let _ = PROGRESS.suspend(|| writeln!(io::stderr(), "warning: {line}"));
}

/// Declares an output, so that losing the text stream no longer ends the process. If it is
/// standard output, results go to standard error.
pub fn register_target(target: &Target) {
    HAS_TARGETS.store(true, Relaxed);
    PRINTS_TO_STDERR.fetch_or(salient::io::is_stream(target.path()), Relaxed);
}

/// Prints a line of results. If text is the only output, a closed pipe exits quietly.
pub fn print_line(line: impl Display) -> Result<()> {
    if IS_TEXT_STREAM_LOST.load(Relaxed) {
        return Ok(());
    }
    let line = format!("{line}\n");
    let written = PROGRESS.suspend(|| match PRINTS_TO_STDERR.load(Relaxed) {
        true => io::stderr().write_all(line.as_bytes()),
        false => io::stdout().write_all(line.as_bytes()),
    });
    let is_closed = written.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe);
    match written.context("cannot print the results") {
        Err(error) if HAS_TARGETS.load(Relaxed) => {
            IS_TEXT_STREAM_LOST.store(true, Relaxed);
            if !is_closed {
                report_error(&error);
            }
            Ok(())
        }
        _ if is_closed => interrupt::exit(get_exit_status()),
        written => written,
    }
}

/// Creates a progress bar, which is hidden unless `item_count` is at least 2.
pub fn create_progress_bar(item_count: Option<usize>) -> ProgressBar {
    let bar = match item_count {
        Some(item_count @ 2..) => PROGRESS.add(ProgressBar::new(item_count as u64)),
        _ => ProgressBar::hidden(),
    };
    bar.with_finish(ProgressFinish::AndClear)
}

/// Prints its heading before its first row, so a run that fails prints no heading.
pub struct Table {
    pending_heading: Option<&'static str>,
}

impl Table {
    pub fn new(heading: Option<&'static str>) -> Self {
        Self { pending_heading: heading }
    }

    pub fn print_row(&mut self, row: impl Display) -> Result<()> {
        self.pending_heading.take().map_or(Ok(()), print_line)?;
        print_line(row)
    }
}
