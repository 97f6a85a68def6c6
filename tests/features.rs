//! Scoring, decisions, video and resampling, for a raw and a JPEG sensor, through Rust, C, the CLI and the firmware.

use std::fs;
use std::path::Path;
use std::process::Command;

use image::{Rgb, RgbImage};
use salient::emulator::{Board, Emulator};
use salient::input::Frame;
use salient::verify::against_firmware;
use salient::{Method, Pipeline};
use salient_core::decide::{self, Crop, Steadier};
use salient_core::track::Framer;
use salient_core::{
    Config, Detector, Format, Fused, ImageFormat, ImageLayout, Map, Rect, Report, Resampler,
    Sensor, Size,
};
use salient_tests::cmake::build_c_tests;
use salient_tests::firmware::build_harness;
use salient_tests::{frames, get_repo_path, jpeg, run_command};

const REGION: Rect = Rect { x: 11, y: 31, width: 60, height: 60 };
const LAYOUT: ImageLayout = ImageLayout::new(ImageFormat::Rgb888Signed, 24, 24);

type RustRunner = fn(&Pipeline<'_>, &[Frame]) -> Vec<u16>;
type FirmwareCheck = fn(&Emulator, &Pipeline<'_>, &[Frame]);

struct Feature {
    /// The argument of `ffi/tests/features.c`.
    name: &'static str,
    /// The numbers that the C program must print.
    run_in_rust: RustRunner,
    /// A command on `frame.bin` or `clip.bin`, if the CLI has the feature.
    command: Option<&'static str>,
    /// Compares the harness with the host, if the harness has the feature.
    check_firmware: Option<FirmwareCheck>,
}

const fn make_still_feature(
    name: &'static str,
    run_in_rust: RustRunner,
    command: Option<&'static str>,
) -> Feature {
    Feature { name, run_in_rust, command, check_firmware: Some(check_still) }
}

const FEATURES: &[Feature] = &[
    make_still_feature("fused", compute_map, Some("map frame.bin -o out.png")),
    make_still_feature("small", compute_map, Some("explain frame.bin --model small -o out.png")),
    make_still_feature("regional", compute_map, Some("verify frame.bin --method regional")),
    make_still_feature("background", compute_map, Some("find frame.bin --method background")),
    make_still_feature("objects", find_objects, Some("find frame.bin --json")),
    make_still_feature("crop", choose_crop, Some("crop frame.bin --aspect 1:1 -o out.png")),
    make_still_feature("zones", weight_zones, None),
    Feature { name: "steadier", run_in_rust: run_steadier, command: None, check_firmware: None },
    Feature {
        name: "tracker",
        run_in_rust: run_tracker,
        command: Some("find clip.bin --json"),
        check_firmware: Some(check_clip),
    },
    Feature {
        name: "framer",
        run_in_rust: run_framer,
        command: Some("crop clip.bin --aspect 1:1 -o out.y4m"),
        check_firmware: Some(check_clip),
    },
    Feature {
        name: "resample",
        run_in_rust: run_resampler,
        command: Some(
            "crop frame.bin --region 11,31,60,60 --resize 24x24 --pixel-format rgb888-i8 -o out.bin",
        ),
        check_firmware: Some(check_resampler),
    },
];

fn to_numbers(Rect { x, y, width, height }: Rect) -> [u16; 4] {
    [x, y, width, height]
}

fn widen(bytes: &[u8]) -> Vec<u16> {
    bytes.iter().copied().map(u16::from).collect()
}

fn with_map<R>(pipeline: &Pipeline<'_>, frame: &Frame, work: impl FnOnce(&Map<'_>) -> R) -> R {
    work(&pipeline.run(frame).unwrap().map().unwrap())
}

fn compute_map(pipeline: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    with_map(pipeline, &clip[0], |map| widen(map.cells()))
}

fn find_objects(pipeline: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    let objects = pipeline.run(&clip[0]).unwrap().objects().unwrap();
    objects.iter().flat_map(|object| to_numbers(object.bounds)).collect()
}

fn choose_crop(pipeline: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    with_map(pipeline, &clip[0], |map| to_numbers(Crop::new(1, 1).unwrap().largest(map)).into())
}

fn weight_zones(pipeline: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    let mut weights = vec![0; 16];
    with_map(pipeline, &clip[0], |map| decide::zone_weights(map, Size::new(4, 4), 4, &mut weights))
        .unwrap();
    weights
}

fn run_steadier(pipeline: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    let grid = clip[0].sensor().grid_size();
    let mut memory = vec![0; Steadier::bytes(grid)];
    let mut scratch = vec![0; decide::objects_scratch_bytes(grid)];
    let mut steadier = Steadier::new(grid, &mut memory).unwrap();
    let find_subject = |frame| {
        let objects =
            with_map(pipeline, frame, |map| steadier.update(map, &mut scratch).unwrap().1);
        objects.first().map(|object| to_numbers(object.bounds))
    };
    clip.iter().filter_map(find_subject).flatten().collect()
}

/// The rectangles that `get_rects` takes from a video detector's report on each frame.
fn run_detector(clip: &[Frame], mut get_rects: impl FnMut(Report<'_>) -> Vec<Rect>) -> Vec<u16> {
    let config = Config::new(clip[0].sensor(), salient_core::Method::FUSED).with_video();
    let mut memory = vec![0; config.bytes()];
    let mut detector = Detector::new(&config, &mut memory).unwrap();
    let rects = clip.iter().flat_map(|frame| get_rects(detector.detect(&frame.bytes()).unwrap()));
    rects.flat_map(to_numbers).collect()
}

fn run_tracker(_: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    run_detector(clip, |report| report.objects.iter().map(|item| item.object.bounds).collect())
}

fn run_framer(_: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    let framer = Framer::new(Crop::new(1, 1).unwrap(), &clip[0].sensor());
    let mut framer = framer.zoom(2).unwrap().margin(50).speed(20).unwrap();
    run_detector(clip, |report| vec![framer.follow_objects(report.objects, report.cut)])
}

fn run_resampler(_: &Pipeline<'_>, clip: &[Frame]) -> Vec<u16> {
    let sensor = clip[0].sensor();
    let mut scratch = vec![0; Resampler::scratch_bytes(&sensor, LAYOUT)];
    let mut pixels = [0; LAYOUT.bytes()];
    let resampler = Resampler::new(&sensor, REGION, LAYOUT, &mut scratch, &mut pixels).unwrap();
    widen(resampler.whole(&clip[0].bytes()).unwrap())
}

fn check_still(harness: &Emulator, pipeline: &Pipeline<'_>, clip: &[Frame]) {
    let (host, run) = (pipeline.run(&clip[0]).unwrap(), harness.run(pipeline, &clip[0]).unwrap());
    assert_eq!(against_firmware(&host, &run).unwrap(), None);
}

fn check_clip(harness: &Emulator, pipeline: &Pipeline<'_>, clip: &[Frame]) {
    let frames = clip.iter().map(|frame| Ok(Frame::Raw(frame.sensor(), frame.bytes().to_vec())));
    let run = harness.run_clip(pipeline, &Default::default(), frames).unwrap();
    assert_eq!((0..clip.len()).find_map(|index| run.describe_difference(index)), None);
}

fn check_resampler(harness: &Emulator, pipeline: &Pipeline<'_>, clip: &[Frame]) {
    let run = harness.run_resampler(&clip[0], REGION, LAYOUT).unwrap();
    assert_eq!(widen(&run.cells), run_resampler(pipeline, clip));
}

/// A red square that moves right over a gradient.
fn capture_clip(format: Format) -> Vec<Frame> {
    let capture_frame = |index: u32| {
        let scene = RgbImage::from_fn(160, 120, |x, y| {
            let is_square = x.wrapping_sub(20 + 5 * index) < 36 && (44..80).contains(&y);
            Rgb(if is_square { [220, 30, 30] } else { [60, 90 + y as u8 / 4, 110] })
        });
        match format {
            Format::Jpeg => jpeg::capture(&scene, (160, 120)),
            _ => frames::capture(&scene, Sensor::new(format, 160, 120)),
        }
    };
    (0..12).map(capture_frame).collect()
}

/// Writes the CLI's `frame.bin` and `clip.bin`, and the C program's `prefixed.bin`.
fn write_inputs(directory: &Path, clip: &[Frame]) {
    let frames = Vec::from_iter(clip.iter().map(|frame| frame.bytes().to_vec()));
    let prefix = |frame: &Vec<u8>| [&(frame.len() as u32).to_ne_bytes(), &frame[..]].concat();
    fs::write(directory.join("frame.bin"), &frames[0]).unwrap();
    fs::write(directory.join("clip.bin"), frames.concat()).unwrap();
    fs::write(directory.join("prefixed.bin"), Vec::from_iter(frames.iter().flat_map(prefix)))
        .unwrap();
}

#[test]
#[ignore = "needs the CLI, CMake and QEMU: use tests/run"]
fn every_feature_works_for_raw_and_jpeg_through_every_interface() {
    let (harness, program) = (build_harness(Board::Mps2An386), build_c_tests());
    let (cli, elf) = (get_repo_path("target/debug/salient"), harness.elf());
    for (format, format_name) in [(Format::Yuyv, "yuyv"), (Format::Jpeg, "jpeg")] {
        let (clip, directory) = (capture_clip(format), tempfile::tempdir().unwrap());
        write_inputs(directory.path(), &clip);
        let make_command = |arguments: &str| {
            let mut command = Command::new(&cli);
            command.args(arguments.split(' ')).args(["--raw", format_name]).current_dir(&directory);
            // A JPEG gives its own size.
            command.args((format != Format::Jpeg).then_some("--size=160x120"));
            command
        };
        for &Feature { name, run_in_rust, command, check_firmware } in FEATURES {
            println!("{name}, {format_name}");
            let pipeline = match name {
                "small" => Pipeline { fused: Fused::SMALL, ..Pipeline::default() },
                "regional" => Pipeline { method: Method::Regional, ..Pipeline::default() },
                "background" => Pipeline { method: Method::Background, ..Pipeline::default() },
                _ => Pipeline::default(),
            };
            let expected = run_in_rust(&pipeline, &clip);
            assert!(expected.iter().any(|&number| number > 0));

            let mut c_command = Command::new(program.join("features"));
            c_command.args([name, &(format as u32).to_string(), "prefixed.bin"]);
            let printed = run_command(c_command.current_dir(&directory));
            assert!(
                printed.split_whitespace().map(|word| word.parse::<u16>().unwrap()).eq(expected)
            );

            if let Some(arguments) = command {
                let printed = run_command(&mut make_command(arguments));
                match arguments.split_once(" -o ") {
                    Some((_, output)) => fs::remove_file(directory.path().join(output)).unwrap(),
                    None => assert!(!printed.is_empty()),
                }
            }
            if let Some(check) = check_firmware {
                check(&harness, &pipeline, &clip);
            }
        }
        for arguments in ["verify frame.bin --method fused", "verify clip.bin --method fused"] {
            run_command(
                make_command(arguments)
                    .args(["--board", "mps2-an386", "--timeout", "120", "--firmware"])
                    .arg(elf),
            );
        }
    }
}
