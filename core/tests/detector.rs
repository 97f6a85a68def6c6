use fastrand::Rng;
use proptest::prelude::*;
use salient_core::score::Refinement;
use salient_core::track::{Tracked, Tracker};
use salient_core::{
    AnyIntake, Background, Config, Detector, Error, Format, Fused, ImageFormat, ImageLayout,
    JpegError, Method, Regional, Resampler, Rotation, Scorer, Sensor, decide,
};

use crate::{RandomizedBuffer, generate_frame, seeded, sensors};

const SENSOR: Sensor = Sensor::new(Format::Gray8, 64, 48);
const VIDEO: Config = Config::new(SENSOR, Method::REGIONAL).with_video();

/// A block crosses the frame in frames 10 to 24.
fn render_frame(index: usize) -> Vec<u8> {
    let mut frame = [[30; 64]; 48];
    if (10..25).contains(&index) {
        frame[16..32].iter_mut().for_each(|row| row[2 * index - 10..][..16].fill(220));
    }
    frame.as_flattened().to_vec()
}

fn assert_still_matches_steps(sensor: &Sensor, frame: &[u8], method: Method, scorer: &impl Scorer) {
    let grid = sensor.grid_size();
    let (mut intake_memory, mut cells) = (vec![0; sensor.intake_bytes()], vec![0; grid.area()]);
    let mut scratch = vec![0; method.scratch_bytes(grid)];
    let mut intake = AnyIntake::new(sensor, &mut intake_memory).unwrap();
    let map = scorer.score(intake.whole(frame).unwrap(), &mut scratch, &mut cells).unwrap();
    let objects = decide::objects(&map, &mut scratch).unwrap();
    let expected =
        Vec::from_iter(objects.iter().map(|&object| Tracked { object, ..Tracked::default() }));

    let config = Config::new(*sensor, method);
    let mut memory = RandomizedBuffer::new(config.bytes(), &mut Rng::with_seed(1));
    let mut detector = Detector::new(&config, memory.bytes()).unwrap();
    frame.chunks(77).for_each(|chunk| detector.push(chunk).unwrap());
    let report = detector.process().unwrap();
    assert_eq!((report.map, report.objects), (map, &expected[..]));
    detector.push(&frame[..1]).unwrap();
    assert_eq!(detector.detect(frame).unwrap().map, map);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_still_equals_the_separate_steps(sensor in sensors(), method_index in 0..7, seed: u64) {
        let frame = &generate_frame(&sensor, &mut Rng::with_seed(seed));
        let (sensor, small) = (&sensor, Fused::SMALL);
        let (regional, background) = (Regional::DEFAULT, Background::DEFAULT);
        match method_index {
            0 => assert_still_matches_steps(sensor, frame, Method::FUSED, &Fused::MEDIUM),
            1 => assert_still_matches_steps(sensor, frame, Method::FUSED_SMALL, &small),
            2 => assert_still_matches_steps(sensor, frame, Method::fused(small), &small),
            3 => assert_still_matches_steps(sensor, frame, Method::REGIONAL, &regional),
            4 => assert_still_matches_steps(sensor, frame, Method::regional(regional), &regional),
            5 => assert_still_matches_steps(sensor, frame, Method::BACKGROUND, &background),
            _ => assert_still_matches_steps(sensor, frame, Method::background(background), &background),
        }
    }

    #[test]
    fn every_configuration_runs_in_exactly_its_bytes(sensor in sensors(), is_scored: bool, seed: u64) {
        let rng = &mut Rng::with_seed(seed);
        let method = if is_scored { Method::REGIONAL } else { Method::NONE };
        let config = Config::new(sensor, method).with_video().with_double_buffer();
        let needed = config.bytes();
        let mut memory = RandomizedBuffer::new(needed, rng);
        let error = Detector::new(&config, &mut memory.bytes()[1..]).err();
        prop_assert_eq!(error, Some(Error::BufferTooSmall { needed }));
        let mut detector = Detector::new(&config, memory.bytes()).unwrap();
        let (mut capture, mut processor) = detector.split().unwrap();
        capture.push(&generate_frame(&sensor, rng)).unwrap();
        capture.end_frame();
        let report = processor.process().unwrap();
        prop_assert_eq!((report.map.window(), report.map.rotation()), (sensor.scored(), sensor.rotation));
        prop_assert!(is_scored || !report.scored);
    }
}

#[test]
fn the_sensors_format_selects_the_jpeg_intake() {
    const JPEG: &[u8] = include_bytes!("data/ramps-32x16.jpg");
    let sensor = Sensor::new(Format::Jpeg, 32, 16);
    assert_still_matches_steps(&sensor, JPEG, Method::REGIONAL, &Regional::DEFAULT);

    let config = Config::new(sensor, Method::NONE).with_video();
    let mut memory = vec![0; config.bytes()];
    let error = Detector::new(&config.with_raw_intake(), &mut memory).err();
    assert_eq!(error, Some(Error::WrongIntake));
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    assert_eq!(detector.detect(&[0; 9]).err(), Some(JpegError::NoStart.into()));
    assert!(detector.detect(JPEG).is_ok());
}

#[test]
fn a_video_equals_the_tracker_and_ignores_torn_frames() {
    let grid = SENSOR.grid_size();
    let (mut intake_memory, mut cells) = (vec![0; SENSOR.intake_bytes()], vec![0; grid.area()]);
    let (mut tracker_memory, mut scratch) = (vec![0; Tracker::bytes(grid)], vec![0; 40_000]);
    let mut intake = AnyIntake::new(&SENSOR, &mut intake_memory).unwrap();
    let mut tracker = Tracker::new(grid, &mut tracker_memory).unwrap();
    let mut memory = vec![0; VIDEO.bytes()];
    let mut detector = Detector::new(&VIDEO, &mut memory).unwrap();

    let (mut arrival_count, mut departure_count, mut scored_count) = (0, 0, 0);
    for frame in (0..90).map(render_frame) {
        let grid = intake.whole(&frame).unwrap();
        tracker.track(grid, &Regional::DEFAULT, &mut scratch, &mut cells).unwrap();
        assert!(matches!(detector.detect(&frame[1..]), Err(Error::FrameLength { .. })));
        let report = detector.detect(&frame).unwrap();
        assert_eq!((report.objects, report.departed), (tracker.objects(), tracker.departed()));
        assert_eq!((report.cut, report.map), (tracker.was_cut(), tracker.map(&mut cells).unwrap()));
        arrival_count += report.arrivals().count();
        departure_count += report.departed.len();
        scored_count += usize::from(report.scored);
    }
    assert_eq!((arrival_count, departure_count), (1, 1));
    assert!((1..45).contains(&scored_count), "{scored_count}");
}

#[test]
fn a_custom_scorer_replaces_the_method() {
    let config = Config::new(SENSOR, Method::REGIONAL);
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    assert!(detector.tracker_mut().is_none());
    assert!(detector.detect(&render_frame(12)).unwrap().subject().is_some());
    detector.push(&render_frame(12)).unwrap();
    let report = detector.process_with(|grid, scratch, cells| {
        Ok(Regional::DEFAULT.score(grid, scratch, cells)?.with_strength(0))
    });
    assert_eq!(report.unwrap().subject(), None);
}

#[test]
fn refinement_equals_the_separate_steps_for_whole_frames_and_chunks() {
    let (frame, scorer) = (render_frame(15), Fused::SMALL);
    let sensor = Sensor { grid: 32, rotation: Rotation::Quarter, ..SENSOR };
    let (mut intake_memory, mut cells) = (vec![0; sensor.intake_bytes()], [0; 32 * 24]);
    let (mut scratch, mut pixels) = (vec![0; 40_000], [0; Refinement::BYTES]);
    let mut intake = AnyIntake::new(&sensor, &mut intake_memory).unwrap();
    let first = scorer.score(intake.whole(&frame).unwrap(), &mut scratch, &mut cells).unwrap();
    let (first_cells, pass) = (first.cells().to_vec(), Refinement::new(&first).unwrap());
    let layout = ImageLayout { format: ImageFormat::Rgb888, size: pass.size() };
    let resampler = Resampler::new(&sensor, pass.region(), layout, &mut scratch, &mut pixels);
    resampler.unwrap().whole(&frame).unwrap();
    let expected = pass.apply(&scorer, &mut pixels, &mut scratch, &mut cells).unwrap();
    assert_ne!(expected.cells(), first_cells);

    let config = Config::new(sensor, Method::FUSED_SMALL).with_refinement();
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    assert_eq!(detector.detect(&frame).unwrap().map, expected);
    detector.push(&frame).unwrap();
    let report = detector
        .process_refined(|resampler| frame.chunks(99).try_for_each(|chunk| resampler.push(chunk)));
    assert_eq!(report.unwrap().map, expected);
    assert_eq!(detector.detect(&render_frame(0)).unwrap().subject(), None);
    detector.push(&frame).unwrap();
    assert!(matches!(detector.process(), Err(Error::Configuration { .. })));
    for invalid in [config.with_video(), config.with_double_buffer()] {
        assert!(matches!(invalid.check(), Err(Error::Configuration { .. })));
    }
}

#[test]
fn a_missing_option_is_an_error() {
    let mut memory = vec![0; VIDEO.bytes()];
    let error = Detector::new(&Config::new(SENSOR, Method::NONE), &mut memory).unwrap_err();
    assert_eq!(error.to_string(), "still images need a method");
    let mut detector = Detector::new(&VIDEO, &mut memory).unwrap();
    assert_eq!(detector.split().unwrap_err().to_string(), "split needs a double buffer");
}

#[test]
fn a_capture_drops_frames_while_one_is_pending_and_forwards_errors() {
    let config = Config::new(SENSOR, Method::REGIONAL).with_double_buffer();
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    let (mut capture, mut processor) = detector.split().unwrap();
    let mut send_frame = |frame: &[u8]| capture.push(frame).map(|()| capture.end_frame()).unwrap();
    let mut process = || {
        let report = processor.process()?;
        Ok((report.subject().unwrap().x, report.dropped_frame_count))
    };

    assert_eq!(process(), Err(Error::NoFrame));
    assert_eq!([10, 11, 12].map(|index| send_frame(&render_frame(index))), [true, false, false]);
    assert_eq!([process(), process()], [Ok((10, 0)), Err(Error::NoFrame)]);
    assert!(send_frame(&[0; 5]));
    assert_eq!(process(), Err(Error::FrameLength { expected: 64 * 48, actual: 5 }));
    assert!(send_frame(&render_frame(14)));
    assert_eq!(process(), Ok((18, 3)));
}

#[test]
fn dropped_frames_count_toward_the_trackers_time() {
    let config = Config::new(SENSOR, Method::NONE).with_video().with_double_buffer();
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    let tracker = detector.tracker_mut().unwrap();
    tracker.set_frame_interval_ms(10).unwrap();
    tracker.min_duration_ms = 700;
    let (mut capture, mut processor) = detector.split().unwrap();
    let mut arrival_count = 0;
    // The block is processed in 15 frames. They span 6 s, or 150 ms without the dropped frames.
    for index in 0..25 {
        capture.push(&render_frame(index)).unwrap();
        assert_eq!((0..40).filter(|_| capture.end_frame()).count(), 1);
        arrival_count += processor.process().unwrap().arrivals().count();
    }
    assert!(arrival_count > 0);
    assert_eq!(processor.tracker_mut().unwrap().frame_interval_ms(), 10);
}

#[test]
fn a_concurrent_capture_never_corrupts_the_frame_being_processed() {
    let config = Config::new(SENSOR, Method::REGIONAL).with_double_buffer();
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    let (mut capture, mut processor) = detector.split().unwrap();
    std::thread::scope(|scope| {
        let camera = scope.spawn(move || {
            let mut indices = (10..25).cycle();
            for _ in 0..20 {
                while {
                    capture.push(&render_frame(indices.next().unwrap())).unwrap();
                    !capture.end_frame()
                } {}
            }
        });
        let (mut frame_index, mut boxes) = (0, Vec::new());
        while !camera.is_finished() || processor.is_frame_ready() {
            let Ok(report) = processor.process() else { continue };
            frame_index += report.dropped_frame_count;
            let subject = report.subject().map(|subject| (subject.x.into(), subject.width));
            boxes.push((subject, Some((10 + 2 * (frame_index % 15), 16))));
            frame_index += 1;
        }
        assert_eq!(boxes.len(), 20);
        boxes.iter().for_each(|(actual, expected)| assert_eq!(actual, expected));
    });
}
