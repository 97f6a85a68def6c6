//! The calls that `still_detector` wraps.

#![no_std]
#![no_main]

use no_panic::{call_out_of_line, get_opaque, use_value};
use salient_core::{Error, Fused, Intake, Scorer, decide};

#[unsafe(no_mangle)]
extern "C" fn _start() {
    use_value(run_steps());
}

fn run_steps() -> Result<(), Error> {
    let mut intake =
        call_out_of_line(|(sensor, memory)| Intake::new(sensor, memory), get_opaque())?;
    loop {
        while get_opaque() {
            use_value(intake.push(get_opaque()));
        }
        use_value(call_out_of_line(Intake::finish, &mut intake).and_then(|grid| {
            let score = |(grid, scratch, cells)| Fused::SMALL.score(grid, scratch, cells);
            let map = call_out_of_line(score, (grid, get_opaque(), get_opaque()))?;
            let find_objects = |(map, scratch)| decide::objects(map, scratch);
            Ok((map, call_out_of_line(find_objects, (&map, get_opaque()))?))
        }));
    }
}
