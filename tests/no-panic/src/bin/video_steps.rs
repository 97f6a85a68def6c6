//! The calls that `video_detector` wraps.

#![no_std]
#![no_main]

use no_panic::{call_out_of_line, get_opaque, use_value};
use salient_core::track::Tracker;
use salient_core::{Error, JpegIntake, Regional, Scorer};

#[unsafe(no_mangle)]
extern "C" fn _start() {
    use_value(run_steps());
}

fn run_steps() -> Result<(), Error> {
    let mut intake =
        call_out_of_line(|(sensor, memory)| JpegIntake::new(sensor, memory), get_opaque())?;
    let mut tracker = call_out_of_line(|(grid, memory)| Tracker::new(grid, memory), get_opaque())?;
    loop {
        while get_opaque() {
            let push = |(intake, chunk)| JpegIntake::push(intake, chunk);
            use_value(call_out_of_line(push, (&mut intake, get_opaque())));
        }
        use_value(call_out_of_line(JpegIntake::finish, &mut intake).and_then(|grid| {
            let needs_map = tracker.watch(&grid, get_opaque())?;
            let score = |(grid, scratch, cells)| Regional::DEFAULT.score(grid, scratch, cells);
            let map =
                needs_map.then(|| call_out_of_line(score, (grid, get_opaque(), get_opaque())));
            tracker.update(map.transpose()?.as_ref(), get_opaque())?;
            use_value((tracker.objects(), tracker.departed(), tracker.was_cut()));
            tracker.map(get_opaque())
        }));
    }
}
