//! The tracker, through the host's video pipeline and on emulated boards.

mod datasets;
mod firmware;
mod frame_rates;
mod objects;
mod settings;
mod still_scenes;

use image::imageops::{self, FilterType};
use image::{Rgb, RgbImage};
use salient::input::Frame;
use salient::pipeline::video::{FrameResult, TrackerSettings};
use salient_core::track::Tracked;
use salient_core::{Format, Rect, Sensor};
use salient_tests::data::compute_iou;
use salient_tests::frames::load_sample;
use salient_tests::video::TrackerRun;

const SENSOR: Sensor = Sensor::new(Format::Rgb888, 320, 240);
const SCENES: [&str; 3] = ["coffee", "astronaut", "gravel"];
const BLUE: [u8; 3] = [40, 70, 200];

fn make_rect(x: u16, y: u16, width: u16, height: u16) -> Rect {
    Rect { x, y, width, height }
}

fn paint_box(image: &RgbImage, area: Rect, color: impl Fn([u8; 3]) -> [u8; 3]) -> RgbImage {
    let mut image = image.clone();
    for y in area.y..area.bottom().min(240) {
        for x in area.x..area.right().min(320) {
            let pixel = image.get_pixel_mut(x.into(), y.into());
            *pixel = Rgb(color(pixel.0));
        }
    }
    image
}

/// A sample that is larger than the sensor's view.
fn load_panorama(name: &str) -> RgbImage {
    imageops::resize(&load_sample(name), 800, 520, FilterType::Triangle)
}

/// A view of `width` pixels into `panorama`, at the sensor's size.
fn crop_view(panorama: &RgbImage, [x, y]: [u16; 2], width: u32) -> RgbImage {
    let view = imageops::crop_imm(panorama, x.into(), y.into(), width, width * 3 / 4).to_image();
    if width == 320 { view } else { imageops::resize(&view, 320, 240, FilterType::Triangle) }
}

fn render_frames(
    frame_count: u16,
    draw: impl FnMut(u16) -> RgbImage,
) -> impl Iterator<Item = Frame> {
    (0..frame_count).map(draw).map(|image| Frame::Raw(SENSOR, image.into_raw()))
}

fn track_with(
    settings: TrackerSettings,
    frame_count: u16,
    draw: impl FnMut(u16) -> RgbImage,
) -> Vec<FrameResult> {
    TrackerRun { settings, ..TrackerRun::default() }.track(render_frames(frame_count, draw))
}

fn track_frames(frame_count: u16, draw: impl FnMut(u16) -> RgbImage) -> Vec<FrameResult> {
    track_with(TrackerSettings::default(), frame_count, draw)
}

fn get_moved(result: &FrameResult) -> Vec<Tracked> {
    result.objects.iter().copied().filter(|tracked| tracked.moved).collect()
}

/// The id of the moving object at `expected`.
fn find_id(result: &FrameResult, expected: Rect) -> Option<u32> {
    let is_match = |tracked: &Tracked| compute_iou(tracked.object.bounds, expected) >= 0.3;
    get_moved(result).into_iter().find(is_match).map(|tracked| tracked.id)
}

#[track_caller]
fn assert_nothing_moved(results: &[FrameResult], description: &str) {
    let first = results.iter().map(get_moved).enumerate().find(|(_, moved)| !moved.is_empty());
    assert_eq!(first, None, "{description}");
}
