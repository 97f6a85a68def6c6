//! The harness's loop for a clip.

use bytemuck::{Zeroable, bytes_of, bytes_of_mut};
use salient_core::{Config, Detector, Error, Method, Scorer};
use salient_protocol::REPLY_FILE;
use salient_protocol::clip::{ClipSettings, FrameReport, Tracks};
use semihosting::fs::File;
use semihosting::io::{Read, Write};

use crate::job::{Job, alloc_bytes};

const NO_TRACKER: &str = "the configuration has no video";

impl Job {
    pub fn run_clip(
        &mut self,
        mut clip: File,
        scorer: &impl Scorer,
        mut memory: &mut [u8],
    ) -> Result<(), Error> {
        // The request's scorer runs through `process_with`, so that it is timed on its own.
        let config = Config::new(self.sensor, Method::NONE).with_video();
        let mut detector = Detector::new(&config, alloc_bytes(&mut memory, config.bytes()))?;
        let mut settings = ClipSettings::zeroed();
        clip.read_exact(bytes_of_mut(&mut settings)).expect("the settings are truncated");
        let ignore_mask = alloc_bytes(&mut memory, settings.ignore_mask_bytes as usize);
        clip.read_exact(ignore_mask).expect("the ignore mask is truncated");
        settings.apply(detector.tracker_mut().expect(NO_TRACKER), ignore_mask)?;
        let mut framer = Tracks::framer(&self.sensor)?;
        let mut output = File::create(REPLY_FILE).expect("cannot write the reply");

        // The rest of the memory holds chunks at first, and then is the scorer's scratch.
        let (mut length, mut frame_count) = ([0; 4], 0);
        while clip.read_exact(&mut length).is_ok() {
            let (mut report, mut remaining_bytes) =
                (FrameReport::zeroed(), u32::from_le_bytes(length) as usize);
            while remaining_bytes > 0 {
                let batch_bytes = (memory.len() / self.chunk_bytes).max(1) * self.chunk_bytes;
                let batch = alloc_bytes(&mut &mut *memory, batch_bytes.min(remaining_bytes));
                clip.read_exact(batch).expect("the clip is truncated");
                remaining_bytes -= batch.len();
                self.stopwatch.take_ticks();
                for chunk in batch.chunks(self.chunk_bytes) {
                    detector.push(chunk)?;
                }
                report.intake_instructions += self.take_instruction_count();
            }
            detector.process_with(|grid, _, cells| {
                report.video_instructions = self.take_instruction_count();
                let map = scorer.score(grid, memory, cells);
                report.scorer_instructions = self.take_instruction_count();
                map
            })?;
            let tracker = detector.tracker_mut().expect(NO_TRACKER);
            report.tracks = Tracks::of(tracker, &mut framer);
            report.video_instructions += self.take_instruction_count();
            frame_count += 1;
            settings.cycle_snapshot(tracker, frame_count, memory)?;
            report.snapshot_instructions = self.take_instruction_count();
            output.write_all(bytes_of(&report)).expect("cannot write the reply");
        }
        Ok(())
    }

    fn take_instruction_count(&mut self) -> u32 {
        let ticks = self.stopwatch.take_ticks();
        self.stopwatch.convert_to_instructions(ticks)
    }
}
