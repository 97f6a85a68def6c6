//! Any video gives objects and windows inside the frame, and ids that are never shared.

#![no_main]

use libfuzzer_sys::arbitrary::{self, Arbitrary};
use salient_core::decide::Crop;
use salient_core::track::{Framer, Tracker};
use salient_core::{Format, Intake, Map, Sensor};

#[derive(Arbitrary, Debug)]
struct Case {
    size: [u8; 2],
    grid: u8,
    aspect: [u16; 2],
    alignment: u8,
    zoom: u8,
    linger: u16,
    min_area: u8,
    interval_ms: u32,
    sensitivity: u8,
    ignore_mask: Option<u8>,
    /// What happens before each frame, and the strength of its map if it is scored.
    frames: Vec<(Event, Option<u8>)>,
}

#[derive(Arbitrary, Debug)]
enum Event {
    /// The scene stays, and each box keeps its velocity.
    Wait,
    Cut {
        seed: u8,
        grain: u8,
    },
    Turn([i8; 2]),
    Light([u8; 3]),
    MovingBox {
        corner: [u8; 2],
        size: [u8; 2],
        velocity: [i8; 2],
        color: [u8; 3],
    },
    Reset,
    ReportTurn([i32; 2]),
    Sleep(u32),
}

#[derive(Default)]
struct Scene {
    seed: u64,
    grain: i32,
    camera: [i32; 2],
    dimming: [u8; 3],
    boxes: Vec<MovingBox>,
}

struct MovingBox {
    corner: [i32; 2],
    size: [u8; 2],
    velocity: [i8; 2],
    color: [u8; 3],
}

impl Scene {
    fn advance(&mut self, event: Event) {
        match event {
            Event::Wait | Event::Reset | Event::ReportTurn(_) | Event::Sleep(_) => {}
            Event::Cut { seed, grain } => {
                (self.seed, self.grain) = (seed.into(), (grain % 16).into())
            }
            Event::Turn(offset) => {
                self.camera = [0, 1].map(|axis| self.camera[axis] + i32::from(offset[axis] / 8))
            }
            Event::Light(dimming) => self.dimming = dimming,
            Event::MovingBox { corner, size, velocity, color } => {
                self.boxes.push(MovingBox { corner: corner.map(i32::from), size, velocity, color });
            }
        }
        for MovingBox { corner, velocity, .. } in &mut self.boxes {
            *corner = [0, 1].map(|axis| corner[axis] + i32::from(velocity[axis] / 16));
        }
    }

    fn get_pixel(&self, position: [i32; 2]) -> [u8; 3] {
        let covers = |moving_box: &&MovingBox| {
            (0..2).all(|axis| {
                (0..moving_box.size[axis].into())
                    .contains(&(position[axis] - moving_box.corner[axis]))
            })
        };
        let [x, y] = [0, 1]
            .map(|axis| (position[axis] + self.camera[axis]).div_euclid(1 + self.grain) as u16);
        let tile = self.seed << 32 | u64::from(x) << 16 | u64::from(y);
        let [red, green, blue, _] = fastrand::Rng::with_seed(tile).u32(..).to_le_bytes();
        let color = self
            .boxes
            .iter()
            .find(covers)
            .map_or([red, green, blue], |moving_box| moving_box.color);
        [0, 1, 2].map(|c| (u32::from(color[c]) * u32::from(255 - self.dimming[c]) / 255) as u8)
    }
}

libfuzzer_sys::fuzz_target!(|case: Case| {
    let [width, height] = case.size.map(|side| 1 + u16::from(side % 64));
    let sensor = Sensor { grid: case.grid.into(), ..Sensor::new(Format::Rgb888, width, height) };
    let (size, mut intake_memory) = (sensor.grid_size(), vec![0; sensor.intake_bytes()]);
    let Ok(mut intake) = Intake::new(&sensor, &mut intake_memory) else { return };
    let crop = Crop::new(case.aspect[0], case.aspect[1])
        .and_then(|crop| crop.aligned(case.alignment.into()));
    let Ok(mut framer) = crop.and_then(|crop| Framer::new(crop, &sensor).zoom(case.zoom)) else {
        return;
    };

    let (mut memory, mut scratch) =
        (vec![0xa5; Tracker::bytes(size)], vec![0xa5; Tracker::scratch_bytes(size)]);
    let mask = case.ignore_mask.map(|byte| vec![byte; Tracker::ignore_mask_bytes(size)]);
    let mut tracker = Tracker::new(size, &mut memory).unwrap();
    tracker.set_frame_interval_ms(case.interval_ms.max(1)).unwrap();
    tracker.set_sensitivity(case.sensitivity % 101).unwrap();
    tracker.set_ignore_mask(mask.as_deref()).unwrap();
    (tracker.linger, tracker.min_area) = (case.linger, case.min_area.into());
    let (mut scene, mut present) = (Scene::default(), Vec::new());
    for (event, strength) in case.frames.into_iter().take(60) {
        match event {
            Event::Reset => tracker.reset(),
            Event::ReportTurn(turn) => tracker.report_camera_turn(turn),
            Event::Sleep(elapsed_ms) => {
                let mut snapshot = vec![0; Tracker::snapshot_bytes(size)];
                tracker.save(&mut snapshot).unwrap();
                tracker.restore(&snapshot, elapsed_ms).unwrap();
            }
            _ => {}
        }
        scene.advance(event);
        let positions = (0..height).flat_map(|y| (0..width).map(move |x| [x.into(), y.into()]));
        let frame = Vec::from_iter(positions.flat_map(|position| scene.get_pixel(position)));
        let grid = intake.whole(&frame).unwrap();
        tracker.watch(&grid, &mut scratch).unwrap();
        // Red stands in for a scorer.
        let mut cells = Vec::from_iter(grid.cells().iter().map(|color| color[0]));
        let map = strength.map(|strength| Map::new(&cells, size, sensor.size, strength).unwrap());
        let objects = tracker.update(map.as_ref(), &mut scratch).unwrap().to_vec();

        for id in tracker.departed() {
            present.swap_remove(present.iter().position(|other| other == id).unwrap());
        }
        assert!(objects.is_sorted_by_key(|tracked| !tracked.moved));
        for (index, tracked) in objects.iter().enumerate() {
            let bounds = tracked.object.bounds;
            assert!(sensor.scored().contains(bounds) && bounds.size().area() > 0);
            assert!(tracked.id > 0 && objects[..index].iter().all(|other| other.id != tracked.id));
            assert_eq!(present.contains(&tracked.id), tracked.moved && !tracked.arrived);
            present.extend(tracked.arrived.then_some(tracked.id));
        }
        let window = framer.follow(objects.first().map(|first| first.object.bounds));
        assert!(sensor.scored().contains(window) && window.size().area() > 0);
        tracker.map(&mut cells).unwrap();
    }
});
