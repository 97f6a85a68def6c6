//! The request's settings, and the input and output that every kind of job shares.

use bytemuck::bytes_of;
use firmware_example::Stopwatch;
use salient_core::{Error, Sensor};
use salient_protocol::{REPLY_FILE, Reply, Stage};
use semihosting::fs::File;
use semihosting::io::{Read, Write};

pub struct Job {
    pub sensor: Sensor,
    pub chunk_bytes: usize,
    /// The request file, positioned at the frame.
    pub input: File,
    pub stopwatch: Stopwatch,
}

/// Splits `len` bytes off the front of `memory`.
pub fn alloc_bytes<'a>(memory: &mut &'a mut [u8], len: usize) -> &'a mut [u8] {
    memory.split_off_mut(..len).expect("the request needs more RAM than the harness has")
}

impl Job {
    /// Pushes the frame's chunks, and adds their ticks to `reply`. It reads many chunks at a time
    /// into `buffer`, which is not counted.
    #[inline(never)]
    pub fn stream_frame(
        &mut self,
        mut push: impl FnMut(&[u8]) -> Result<(), Error>,
        mut buffer: &mut [u8],
        reply: &mut Reply,
    ) {
        let batch_bytes = (buffer.len() / self.chunk_bytes).max(1) * self.chunk_bytes;
        let buffer = alloc_bytes(&mut buffer, batch_bytes);
        let (mut total_ticks, mut max_ticks) = (0, 0);
        while let len @ 1.. = self.input.read(buffer).expect("cannot read the frame") {
            self.stopwatch.take_ticks();
            for chunk in buffer[..len].chunks(self.chunk_bytes) {
                push(chunk).expect("an invalid frame");
                let ticks = self.stopwatch.take_ticks();
                (total_ticks, max_ticks) = (total_ticks + ticks, max_ticks.max(ticks));
            }
        }
        reply.instructions[Stage::Intake as usize] += total_ticks;
        reply.longest_push = max_ticks;
        self.stopwatch.take_ticks();
    }

    /// Converts the ticks in `reply` to instructions, and writes it followed by `payload`.
    pub fn write_reply(&self, mut reply: Reply, payload: &[u8]) {
        let others = [&mut reply.decision_instructions, &mut reply.longest_push];
        for count in reply.instructions.iter_mut().chain(others) {
            *count = self.stopwatch.convert_to_instructions(*count);
        }
        let mut output = File::create(REPLY_FILE).expect("cannot create the reply");
        for part in [bytes_of(&reply), payload] {
            output.write_all(part).expect("cannot write the reply");
        }
    }
}
