//! Synthetic clips, and helpers to read results back.

use image::{Rgb, RgbImage, imageops};
use salient::input::Frame;
use salient::io::y4m::{Metadata, Writer};
use salient::io::{FrameReader, Planes, Source};
use salient_core::{Matrix, Rect};
use salient_tests::frames::load_sample;
use serde_json::Value;

use crate::CliFixture;

pub const FRAME_COUNT: usize = 30;

/// Returns a 192×128 texture with no subject.
pub fn load_background() -> RgbImage {
    imageops::thumbnail(&load_sample("gravel"), 192, 128)
}

/// Returns `background` with a blue 24×24 square at each of `corners`.
pub fn draw_squares(background: &RgbImage, corners: &[[usize; 2]]) -> RgbImage {
    let (mut image, square) =
        (background.clone(), RgbImage::from_pixel(24, 24, Rgb([40, 70, 200])));
    for &[x, y] in corners {
        imageops::replace(&mut image, &square, x as i64, y as i64);
    }
    image
}

pub fn encode_y4m(frames: impl IntoIterator<Item = RgbImage>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, Metadata::default());
    for frame in frames {
        writer.write_frame(&Planes::from_rgb(&frame, Matrix::Bt601).unwrap()).unwrap();
    }
    bytes
}

/// Returns `y4m` with the first occurrence of `old` in its header replaced.
pub fn edit_header(y4m: &[u8], old: &str, new: &str) -> Vec<u8> {
    let (header, frames) = y4m.split_at(y4m.iter().position(|&byte| byte == b'\n').unwrap());
    let header = str::from_utf8(header).unwrap();
    assert!(header.contains(old), "{header}");
    [header.replacen(old, new, 1).as_bytes(), frames].concat()
}

pub fn get_usize(line: &Value, key: &str) -> usize {
    line[key].as_u64().unwrap() as usize
}

pub fn parse_rect(line: &Value) -> Rect {
    let [x, y, width, height] =
        ["x", "y", "width", "height"].map(|key| get_usize(line, key) as u16);
    Rect { x, y, width, height }
}

/// Returns the frame index of each arrival in the output of `find --json`.
pub fn list_arrivals(lines: &[Value]) -> Vec<usize> {
    let objects = lines.iter().flat_map(|line| {
        line["objects"].as_array().unwrap().iter().map(move |object| (line, object))
    });
    let arrivals = objects.filter(|(_, object)| object["arrived"] == true);
    arrivals.map(|(line, _)| get_usize(line, "frame")).collect()
}

impl CliFixture {
    /// Adds `clip.y4m`, in which a square appears in frame 5, and is at x = 3 × the frame's index.
    pub fn with_clip() -> Self {
        let (cli, background) = (Self::new(), load_background());
        let draw_frame = |index| match index {
            ..5 => background.clone(),
            _ => draw_squares(&background, &[[3 * index, 60]]),
        };
        cli.write_file("clip.y4m", encode_y4m((0..FRAME_COUNT).map(draw_frame)));
        cli
    }

    pub fn read_y4m(&self, name: &str) -> Vec<Frame> {
        let frames = FrameReader::open_y4m(&Source::new(self.get_path(name)), None).unwrap();
        frames.map(Result::unwrap).collect()
    }

    pub fn read_y4m_header(&self, name: &str) -> String {
        let bytes = self.read_file(name);
        String::from_utf8(bytes.into_iter().take_while(|&byte| byte != b'\n').collect()).unwrap()
    }
}
