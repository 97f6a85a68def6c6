//! JPEG frames as a sensor would send them, and the cost and the accuracy of their intake.

use image::RgbImage;
use image::imageops::{self, FilterType};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use salient::emulator::Emulator;
use salient::input::Frame;
use salient::metrics::Scores;
use salient::{Method, Pipeline};
use salient_core::{Format, Sensor};

use crate::data::DataSet;

/// The sizes of an OV2640, from QVGA to UXGA.
pub const SIZES: [(u16, u16); 5] = [(320, 240), (640, 480), (800, 600), (1024, 768), (1600, 1200)];

/// `scene` scaled to `size`, in 4:2:2 at quality 75 unless `configure` changes that.
pub fn encode(
    scene: &RgbImage,
    (width, height): (u16, u16),
    configure: impl FnOnce(&mut Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let scene = imageops::resize(scene, width.into(), height.into(), FilterType::CatmullRom);
    let mut jpeg = Vec::new();
    let mut encoder = Encoder::new(&mut jpeg, 75);
    encoder.set_sampling_factor(SamplingFactor::F_2_1);
    configure(&mut encoder);
    encoder.encode(&scene, width, height, ColorType::Rgb).unwrap();
    jpeg
}

/// The frame that a JPEG sensor of `size` outputs for `scene`.
pub fn capture(scene: &RgbImage, size: (u16, u16)) -> Frame {
    Frame::Raw(Sensor::new(Format::Jpeg, size.0, size.1), encode(scene, size, |_| ()))
}

/// The instructions per compressed byte of `frames`, in chunks of 1 KiB, and the maximum of one push.
pub fn measure_cost(harness: &Emulator, frames: &[Frame]) -> (f64, u32) {
    let (mut harness, mut instructions, mut byte_count, mut max_push) =
        (harness.clone(), 0.0, 0, 0);
    harness.chunk_bytes = Some(1024);
    let pipeline = Pipeline { method: Method::Background, ..Pipeline::default() };
    for frame in frames {
        let reply = harness.run(&pipeline, frame).unwrap().reply;
        instructions += f64::from(reply.instructions[0]);
        (byte_count, max_push) =
            (byte_count + frame.bytes().len(), max_push.max(reply.longest_push));
    }
    (instructions / byte_count as f64, max_push)
}

/// The default method's max F on photos as JPEGs of `size`: fully decoded, and by the JPEG intake.
pub fn measure_max_f(photos: &DataSet, size: (u16, u16)) -> [f64; 2] {
    let mut totals = [Scores::default(), Scores::default()];
    for scores in photos.map(|photo, mask| {
        let mask = imageops::resize(&mask, size.0.into(), size.1.into(), FilterType::Nearest);
        let jpeg = capture(&photo, size);
        [
            Frame::Image(salient::pipeline::with_image(&jpeg, |image| Ok(image.clone())).unwrap()),
            jpeg,
        ]
        .map(|frame| {
            Scores::of(&Pipeline::default().run(&frame).unwrap().to_image().unwrap(), &mask)
        })
    }) {
        totals.iter_mut().zip(&scores).for_each(|(total, scores)| total.merge(scores));
    }
    totals.map(|total| total.max_f())
}
