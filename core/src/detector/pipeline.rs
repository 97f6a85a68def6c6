//! From a grid to a report: the loop that every front end shares.

use core::mem::MaybeUninit;

use super::second_pass::{FrameReader, SecondPass};
use super::{Method, Report};
use crate::decide::{self, MAX_OBJECTS};
use crate::invariant::DebugUnwrap;
use crate::score::Refinement;
use crate::track::{Tracked, Tracker};
use crate::{Error, Grid, Map, Resampler, Sensor, Size, kernel};

/// A caller's replacement for the configured method.
type CustomScorer<'s> =
    &'s mut dyn for<'m> FnMut(Grid<'_>, &mut [u8], &'m mut [u8]) -> Result<Map<'m>, Error>;

/// How the caller supplied the frame.
pub(super) enum Request<'s> {
    Chunks,
    /// The frame can be read again.
    Repeatable(FrameReader<'s>),
    WholeFrame(&'s [u8]),
    CustomScorer(CustomScorer<'s>),
}

type Run = for<'r> fn(&'r mut Pipeline<'_>, Grid<'_>, Request<'_>) -> Result<Report<'r>, Error>;

/// Initializes the slot unless it returns an error.
type InitState =
    for<'m> fn(&mut MaybeUninit<State<'m>>, &Sensor, Size, &'m mut [u8]) -> Result<(), Error>;

type ObjectList = heapless::Vec<Tracked, MAX_OBJECTS, u8>;

/// The code for stills, refined stills or video. It is called through pointers, so only one is linked.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mode {
    init_state: InitState,
    run: Run,
}

impl Mode {
    pub(super) const STILL: Self = Self {
        init_state: |slot, _, _, _| {
            slot.write(State::Still(ObjectList::new()));
            Ok(())
        },
        run: run_still,
    };
    pub(super) const VIDEO: Self = Self {
        init_state: |slot, _, grid, memory| match Tracker::new(grid, memory) {
            // With `?`, a second copy of the tracker would be on the stack.
            Ok(tracker) => {
                slot.write(State::Video(tracker));
                Ok(())
            }
            Err(error) => Err(error),
        },
        run: run_video,
    };
    pub(super) const REFINED_RAW: Self = Self {
        init_state: |slot, &sensor, _, memory| {
            slot.write(State::Refined(ObjectList::new(), SecondPass { sensor, memory }));
            Ok(())
        },
        run: run_refined::<false>,
    };
    pub(super) const REFINED_JPEG: Self = Self { run: run_refined::<true>, ..Self::REFINED_RAW };
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant)] // there is no heap to box it in
enum State<'a> {
    Still(ObjectList),
    Refined(ObjectList, SecondPass<'a>),
    Video(Tracker<'a>),
}

/// Unreachable: a mode runs only on the state that it created.
const WRONG_STATE: Error = Error::NoFrame;

#[derive(Debug)]
pub(super) struct Pipeline<'a> {
    run: Run,
    method: Method<'a>,
    cells: &'a mut [u8],
    scratch: &'a mut [u8],
    state: State<'a>,
}

impl<'a> Pipeline<'a> {
    /// Initializes `slot` unless it returns an error. `memory` holds the map and then the scratch.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn init(
        slot: &mut MaybeUninit<Self>,
        mode: Mode,
        method: Method<'a>,
        (sensor, grid): (&Sensor, Size),
        state_memory: &'a mut [u8],
        mut memory: &'a mut [u8],
    ) -> Result<(), Error> {
        let cells = memory.split_off_mut(..grid.area()).debug_unwrap();
        let pipeline = slot.as_mut_ptr();
        // SAFETY: each pointer is to a field of `slot`, and nothing is read. Every field is written.
        let state = unsafe {
            (&raw mut (*pipeline).run).write(mode.run);
            (&raw mut (*pipeline).method).write(method);
            (&raw mut (*pipeline).cells).write(cells);
            (&raw mut (*pipeline).scratch).write(memory);
            &mut *(&raw mut (*pipeline).state).cast::<MaybeUninit<State<'a>>>()
        };
        (mode.init_state)(state, sensor, grid, state_memory)
    }

    pub(super) fn tracker_mut(&mut self) -> Option<&mut Tracker<'a>> {
        match &mut self.state {
            State::Still(_) | State::Refined(..) => None,
            State::Video(tracker) => Some(tracker),
        }
    }

    pub(super) fn run(
        &mut self,
        grid: Grid<'_>,
        request: Request<'_>,
    ) -> Result<Report<'_>, Error> {
        (self.run)(self, grid, request)
    }
}

#[inline(always)]
fn score_grid<'m>(
    method: &Method<'_>,
    request: Request<'_>,
    grid: Grid<'_>,
    scratch: &mut [u8],
    cells: &'m mut [u8],
) -> Result<Map<'m>, Error> {
    match request {
        Request::CustomScorer(score) => score(grid, scratch, cells),
        _ => method.score(grid, scratch, cells),
    }
}

fn run_still<'r>(
    pipeline: &'r mut Pipeline<'_>,
    grid: Grid<'_>,
    request: Request<'_>,
) -> Result<Report<'r>, Error> {
    let Pipeline { method, cells, scratch, state: State::Still(objects), .. } = pipeline else {
        return Err(WRONG_STATE);
    };
    let map = score_grid(method, request, grid, scratch, cells)?;
    find_objects(&map, scratch, objects)?;
    Ok(Report::for_still(objects, map))
}

fn run_refined<'r, const IS_JPEG: bool>(
    pipeline: &'r mut Pipeline<'_>,
    grid: Grid<'_>,
    request: Request<'_>,
) -> Result<Report<'r>, Error> {
    let Pipeline { method, cells, scratch, state: State::Refined(objects, pass), .. } = pipeline
    else {
        return Err(WRONG_STATE);
    };
    let read_frame: FrameReader<'_> = match request {
        Request::Repeatable(read_frame) => read_frame,
        Request::WholeFrame(frame) => {
            &mut move |resampler: &mut Resampler<'_>| resampler.push(frame)
        }
        _ => {
            return Err(Error::Configuration {
                reason: "refinement needs to read the frame again",
            });
        }
    };
    let first = method.score(grid, scratch, cells)?;
    let header = first.header();
    if let Some(refinement) = Refinement::new(&first) {
        pass.refine::<IS_JPEG>(refinement, method, read_frame, scratch, cells)?;
    }
    // The second pass changes only the cells.
    let map = header.attach_cells(cells)?;
    find_objects(&map, scratch, objects)?;
    Ok(Report::for_still(objects, map))
}

/// Not inlined, so that its locals are off the stack while the scorer runs.
#[inline(never)]
fn find_objects(map: &Map<'_>, scratch: &mut [u8], objects: &mut ObjectList) -> Result<(), Error> {
    objects.clear();
    for &object in decide::objects(map, scratch)?.iter() {
        kernel::prevent_unroll();
        // The two lists have the same capacity.
        let _ = objects.push(Tracked { object, ..Tracked::default() });
    }
    Ok(())
}

fn run_video<'r>(
    pipeline: &'r mut Pipeline<'_>,
    grid: Grid<'_>,
    request: Request<'_>,
) -> Result<Report<'r>, Error> {
    let Pipeline { method, cells, scratch, state: State::Video(tracker), .. } = pipeline else {
        return Err(WRONG_STATE);
    };
    let scored = tracker.watch(&grid, scratch)?
        && (matches!(request, Request::CustomScorer(_)) || !method.is_none());
    let map = scored.then(|| score_grid(method, request, grid, scratch, cells)).transpose()?;
    tracker.update(map.as_ref(), scratch)?;
    Ok(Report {
        objects: tracker.objects(),
        departed: tracker.departed(),
        cut: tracker.was_cut(),
        scored,
        map: tracker.map(cells)?,
        dropped_frame_count: 0,
    })
}
