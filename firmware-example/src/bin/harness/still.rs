//! One frame through a scorer and the decisions.

use bytemuck::Zeroable;
use firmware_example::measure_stack;
use salient_core::score::Trace;
use salient_core::{AnyIntake, Map, Scorer, decide};
use salient_protocol::{Decisions, Reply, Stage};

use crate::job::{Job, alloc_bytes};

impl Job {
    pub fn run_still(&mut self, scorer: &impl Scorer, mut memory: &mut [u8]) {
        let grid = self.sensor.grid_size();
        let scratch_bytes = scorer.scratch_needed(grid);
        let intake = alloc_bytes(&mut memory, self.sensor.intake_bytes());
        let cells = alloc_bytes(&mut memory, grid.area());
        let mut reply = Reply::zeroed();
        reply.scratch_bytes = (intake.len() + scratch_bytes + cells.len()) as u32;

        // The rest of the memory holds chunks at first, and then is the scratch.
        let ((), stack_bytes) = measure_stack(|| {
            let mut intake = AnyIntake::new(&self.sensor, intake).expect("an invalid sensor");
            self.stream_frame(|chunk| intake.push(chunk), memory, &mut reply);
            let grid = intake.finish();
            reply.instructions[Stage::Intake as usize] += self.stopwatch.take_ticks();
            let ticks = &mut reply.instructions;
            let mut probe = |trace: Trace<'_>| {
                if let Some(stage) = Stage::ended_by(&trace) {
                    ticks[stage as usize] += self.stopwatch.take_ticks();
                }
            };
            let scratch = alloc_bytes(&mut &mut *memory, scratch_bytes);
            let grid = grid.expect("the frame is truncated");
            let map = scorer.trace(grid, scratch, cells, &mut probe).expect("short buffers");
            ticks[Stage::Map as usize] = self.stopwatch.take_ticks();
            reply.strength = map.strength().into();
        });
        let window = self.sensor.scored();
        let map = Map::new(cells, grid, window.size(), reply.strength as u8);
        let map = map.and_then(|map| map.placed_at(window.x, window.y)).expect("an invalid map");
        let map = map.with_rotation(self.sensor.rotation);
        let scratch = alloc_bytes(&mut memory, decide::objects_scratch_bytes(grid));
        let ((), decisions_stack_bytes) = measure_stack(|| {
            self.stopwatch.take_ticks();
            Decisions::make(&map, scratch, &mut reply.decisions).expect("short scratch");
            reply.decision_instructions = self.stopwatch.take_ticks();
        });
        (reply.stack_bytes, reply.decision_stack_bytes) = (stack_bytes, decisions_stack_bytes);

        self.write_reply(reply, cells);
    }
}
