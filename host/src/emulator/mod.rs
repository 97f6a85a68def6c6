//! Runs the harness in QEMU.

mod board;
mod clip;

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use salient_core::{Format, Fused, ImageLayout, Rect};

pub use board::Board;
pub use clip::ClipRun;
pub use salient_protocol as protocol;
use salient_protocol::resample::{RESAMPLE_FILE, ResampleRequest};
use salient_protocol::{Reply, Request};

use crate::input::Frame;
use crate::io::escape_path;
use crate::io::interrupt;
use crate::{Method, Pipeline};

/// Firmware on an emulated board.
#[derive(Clone, Debug)]
pub struct Emulator {
    elf: PathBuf,
    board: Board,
    /// How long one frame may take before the firmware counts as hung.
    pub timeout: Duration,
    /// The length of each push. By default a row, up to 16 KiB.
    pub chunk_bytes: Option<u32>,
    /// In a clip, the tracker is saved and restored after every this many frames. By default never.
    pub snapshot_period: Option<u32>,
}

/// The harness's results for one frame.
#[derive(Clone, Debug)]
pub struct Run {
    /// Its measurements and decisions.
    pub reply: Reply,
    /// Its map.
    pub cells: Vec<u8>,
}

impl Run {
    /// From the first byte to the map. These are not cycles.
    pub fn instructions(&self) -> u32 {
        self.reply.instructions.iter().sum()
    }
}

impl Emulator {
    /// Checks that QEMU is there and that `board` can run `elf`.
    pub fn new(elf: &Path, board: Board) -> Result<Self> {
        let read = || -> Result<PathBuf> {
            board.check(&fs::read(elf)?)?;
            Ok(std::path::absolute(elf)?)
        };
        let elf = read().with_context(|| escape_path(elf))?;
        let qemu = board.get_qemu_command().0;
        Command::new(qemu).arg("--version").output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                anyhow!("{qemu} is not on the PATH: install QEMU")
            }
            _ => anyhow!("cannot start {qemu}: {error}"),
        })?;
        Ok(Self {
            elf,
            board,
            timeout: Duration::from_secs(10),
            chunk_bytes: None,
            snapshot_period: None,
        })
    }

    /// The request and any weights.
    fn encode_request(&self, pipeline: &Pipeline<'_>, frame: &Frame) -> Vec<u8> {
        let sensor = pipeline.configure_sensor(frame);
        let has_custom_weights =
            pipeline.method == Method::Fused && pipeline.fused.file() != Fused::BUILT_IN.file();
        let weights = if has_custom_weights { pipeline.fused.file() } else { &[] };
        // A JPEG has no rows, and its stride may be zero.
        let row_bytes = if sensor.format == Format::Jpeg { 1024 } else { sensor.stride };
        let chunk_bytes = self.chunk_bytes.unwrap_or(row_bytes.min(16 * 1024));
        let request =
            Request::new(&sensor, pipeline.method as u32, chunk_bytes, weights.len() as u32)
                .with_parameters(pipeline.regional, pipeline.background);
        [bytemuck::bytes_of(&request), weights].concat()
    }

    /// Sends one frame through the harness.
    pub fn run(&self, pipeline: &Pipeline<'_>, frame: &Frame) -> Result<Run> {
        self.run_frame(pipeline, frame, None, pipeline.configure_sensor(frame).grid_size().area())
    }

    /// Resamples `region` of one frame in the harness. The run's `cells` are the image's bytes.
    pub fn run_resampler(&self, frame: &Frame, region: Rect, layout: ImageLayout) -> Result<Run> {
        let pipeline = Pipeline { rotation: frame.sensor().rotation, ..Pipeline::default() };
        self.run_frame(&pipeline, frame, Some(ResampleRequest::new(region, layout)), layout.bytes())
    }

    /// The firmware's file.
    pub fn elf(&self) -> &Path {
        &self.elf
    }

    /// `payload_bytes` follow the reply.
    fn run_frame(
        &self,
        pipeline: &Pipeline<'_>,
        frame: &Frame,
        resample: Option<ResampleRequest>,
        payload_bytes: usize,
    ) -> Result<Run> {
        let _deferred = interrupt::defer_exit();
        let directory = tempfile::tempdir()?;
        if let Some(request) = resample {
            fs::write(
                directory.path().join(RESAMPLE_FILE.to_str()?),
                bytemuck::bytes_of(&request),
            )?;
        }
        let mut file = File::create(directory.path().join(protocol::REQUEST_FILE.to_str()?))?;
        for part in [&self.encode_request(pipeline, frame)[..], &frame.bytes()] {
            file.write_all(part)?;
        }
        let reply = self.fetch_reply(directory.path(), size_of::<Reply>() + payload_bytes)?;
        let (reply, cells) = reply.split_at(size_of::<Reply>());
        Ok(Run { reply: bytemuck::pod_read_unaligned(reply), cells: cells.into() })
    }

    /// Runs the harness in `directory`, and reads its reply.
    fn fetch_reply(&self, directory: &Path, expected: usize) -> Result<Vec<u8>> {
        self.boot(directory)?;
        let reply = fs::read(directory.join(protocol::REPLY_FILE.to_str()?));
        let reply = reply.ok().context("the firmware ended without a reply: is it the harness?")?;
        ensure!(
            reply.len() == expected,
            "the firmware replied with {} bytes, not {expected}",
            reply.len()
        );
        Ok(reply)
    }

    /// Runs the firmware in `directory` until it exits, and returns what it printed.
    pub fn boot(&self, directory: &Path) -> Result<String> {
        let log = tempfile::NamedTempFile::new()?;
        let (qemu, machine) = self.board.get_qemu_command();
        let mut command = Command::new(qemu);
        command.args(machine.split(' ')).args(["-icount", "shift=0"]);
        command.args(["-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none"]);
        command.args(["-semihosting-config", "enable=on,target=native"]);
        if self.board == Board::SimXtensa {
            // With `-kernel` this core hangs. QEMU's options escape a comma by doubling it.
            let path = self.elf.to_str().context("the ELF's path is not UTF-8")?.replace(',', ",,");
            command.args(["-device", &format!("loader,file={path},cpu-num=0")]);
        } else {
            command.arg("-kernel").arg(&self.elf);
        }
        command.current_dir(directory).stdin(Stdio::null());
        let mut qemu = command
            .stdout(log.as_file().try_clone()?)
            .stderr(log.as_file().try_clone()?)
            .spawn()?;

        let start = Instant::now();
        while matches!(qemu.try_wait(), Ok(None)) {
            if start.elapsed() > self.timeout || interrupt::is_requested() {
                qemu.kill()?;
                qemu.wait()?;
                bail!("the firmware hung: stopped after {:.0?} without an end", start.elapsed());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let output = String::from_utf8_lossy(&fs::read(log.path())?).into_owned();
        let messages: Vec<_> = output
            .lines()
            .filter(|line| !line.is_empty() && !line.contains("warning"))
            .take(2)
            .collect();
        ensure!(
            qemu.wait()?.success(),
            "the firmware faulted on {}: {}",
            self.board.name(),
            messages.join(" ")
        );
        Ok(output)
    }
}
