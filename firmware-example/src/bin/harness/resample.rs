//! One frame through a resampler.

use bytemuck::{Zeroable, bytes_of_mut};
use firmware_example::measure_stack;
use salient_core::Resampler;
use salient_protocol::resample::ResampleRequest;
use salient_protocol::{Reply, Stage};
use semihosting::fs::File;
use semihosting::io::Read;

use crate::job::{Job, alloc_bytes};

impl Job {
    pub fn run_resampler(&mut self, mut file: File, mut memory: &mut [u8]) {
        let (mut request, mut reply) = (ResampleRequest::zeroed(), Reply::zeroed());
        file.read_exact(bytes_of_mut(&mut request)).expect("the resample request is truncated");
        let (region, layout) = request.parse().expect("an unknown image format");
        let scratch = alloc_bytes(&mut memory, Resampler::scratch_bytes(&self.sensor, layout));
        let pixels = alloc_bytes(&mut memory, layout.bytes());
        reply.scratch_bytes = scratch.len() as u32;
        let ((), stack_bytes) = measure_stack(|| {
            self.stopwatch.take_ticks();
            let mut resampler = Resampler::new(&self.sensor, region, layout, scratch, pixels)
                .expect("an invalid region or layout");
            reply.instructions[Stage::Intake as usize] = self.stopwatch.take_ticks();
            self.stream_frame(|chunk| resampler.push(chunk), memory, &mut reply);
            resampler.finish().expect("the frame is truncated");
            reply.instructions[Stage::Intake as usize] += self.stopwatch.take_ticks();
        });
        self.write_reply(Reply { stack_bytes, ..reply }, pixels);
    }
}
