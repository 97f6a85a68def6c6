//! Y4M, which `ffmpeg -f yuv4mpegpipe` reads and writes. See `yuv4mpeg(5)`.

use std::io::{BufRead, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use salient_core::{Format, Matrix, Range, Sensor, Size};

use super::planes::Planes;
use super::raw_frames::read_up_to;
use crate::image::limits::{check_size, reserve_memory};
use crate::input::Frame;

/// The options with which ffmpeg converts any video to 8-bit BT.709 Y4M.
pub const FFMPEG_OPTIONS: &str =
    "-vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -f yuv4mpegpipe";
/// The frame rate of an input that gives none, as a fraction.
pub const DEFAULT_FRAME_RATE: [u32; 2] = [30, 1];

/// The first bytes of a Y4M stream.
pub const SIGNATURE: &[u8] = b"YUV4MPEG2";
const MAX_HEADER_BYTES: u64 = 1024;
const TRUNCATED: &str = "the Y4M stream is truncated";
const MALFORMED: &str = "a Y4M header is malformed";

/// The header's fields that an output inherits from its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// Frames per second, as a fraction.
    pub frame_rate: [u32; 2],
    /// A pixel's displayed width and height. Zeros mean unknown.
    pub pixel_aspect: [u32; 2],
    /// The `I` tag: `p` for progressive, `t` or `b` for the field that comes first, or `?`.
    interlacing: char,
    /// The `C` tag for the chroma siting of the 4:2:0 frames.
    chroma_siting: &'static str,
}

impl Default for Metadata {
    fn default() -> Self {
        Self {
            frame_rate: DEFAULT_FRAME_RATE,
            pixel_aspect: [1, 1],
            interlacing: 'p',
            chroma_siting: "420jpeg",
        }
    }
}

impl Metadata {
    /// Whether even and odd rows are fields from different times.
    pub fn is_interlaced(&self) -> bool {
        matches!(self.interlacing, 't' | 'b')
    }
}

/// Whether `path` ends in `.y4m`.
pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("y4m"))
}

/// Y4M has no standard tag for its matrix. Like a video player, this assumes BT.709 for HD sizes.
pub fn guess_matrix(Size { width, height }: Size) -> Matrix {
    let is_hd = width.max(height) >= 1280 || width.min(height) >= 720;
    if is_hd { Matrix::Bt709 } else { Matrix::Bt601 }
}

/// The extension tag that [`Writer`] adds where [`guess_matrix`] would be wrong. It is short, since
/// ffmpeg 5 limits a header to 96 bytes.
fn get_matrix_tag(matrix: Matrix) -> &'static str {
    if matrix == Matrix::Bt709 { "XMATRIX=709" } else { "XMATRIX=601" }
}

/// Reads frames as I420, without an odd last column or row.
pub(super) struct Reader<R> {
    reader: R,
    pub(super) metadata: Metadata,
    sensor: Sensor,
    /// The width and height in the header.
    stored_size: [usize; 2],
    /// The luma samples per chroma sample, horizontally and vertically. `None` for grey.
    subsampling: Option<[usize; 2]>,
}

impl<R: BufRead> Reader<R> {
    pub(super) fn new(mut reader: R, matrix: Option<Matrix>) -> Result<Self> {
        let header = read_header(&mut reader, SIGNATURE)?.context(TRUNCATED)?;
        let tags = Vec::from_iter(header.split_ascii_whitespace());
        let find_tag = |letter: char| tags.iter().find_map(|tag| tag.strip_prefix(letter));
        let parse_length = |letter| -> Result<u32> {
            let length: u64 = find_tag(letter).and_then(|n| n.parse().ok()).context(MALFORMED)?;
            length.try_into().ok().with_context(|| format!("{letter}{length} is too large"))
        };
        let parse_ratio = |letter| -> Result<Option<[u32; 2]>> {
            let parse = |text: &str| {
                let (numerator, denominator) = text.split_once(':')?;
                Some([numerator.parse().ok()?, denominator.parse().ok()?])
            };
            find_tag(letter).map(|text| parse(text).context(MALFORMED)).transpose()
        };

        let (width, height) = (parse_length('W')?, parse_length('H')?);
        check_size((width, height))?;
        let (subsampling, chroma_siting) = parse_chroma_tag(find_tag('C').unwrap_or("420"))?;
        let metadata = Metadata {
            frame_rate: parse_ratio('F')?
                .filter(|rate| !rate.contains(&0))
                .unwrap_or(DEFAULT_FRAME_RATE),
            pixel_aspect: parse_ratio('A')?.unwrap_or([1, 1]),
            interlacing: match find_tag('I') {
                None | Some("p") => 'p',
                Some("t") => 't',
                Some("b") => 'b',
                Some(_) => '?',
            },
            chroma_siting,
        };
        let mut sensor = Sensor::new(Format::I420, width as u16 & !1, height as u16 & !1);
        ensure!(sensor.size.area() > 0, "a video needs at least 2x2 pixels");
        sensor.range =
            if tags.contains(&"XCOLORRANGE=FULL") { Range::Full } else { Range::Limited };
        let tagged_matrix = [Matrix::Bt601, Matrix::Bt709]
            .into_iter()
            .find(|&matrix| tags.contains(&get_matrix_tag(matrix)));
        sensor.matrix = matrix.or(tagged_matrix).unwrap_or(guess_matrix(sensor.size));
        let stored_size = [width as usize, height as usize];
        Ok(Self { reader, metadata, sensor, stored_size, subsampling })
    }

    pub(super) fn read_frame(&mut self) -> Result<Option<Frame>> {
        if read_header(&mut self.reader, b"FRAME")?.is_none() {
            return Ok(None);
        }
        let [width, height] = self.stored_size;
        let chroma_bytes =
            self.subsampling.map_or(0, |[x, y]| width.div_ceil(x) * height.div_ceil(y));
        let frame_bytes = width * height + 2 * chroma_bytes;
        let mut bytes = read_up_to(&mut self.reader, frame_bytes as u64)?;
        ensure!(bytes.len() == frame_bytes, TRUNCATED);
        if self.subsampling != Some([2, 2]) || width * height != self.sensor.size.area() {
            bytes = self.convert_to_i420(&bytes)?;
        }
        Ok(Some(Frame::Raw(self.sensor, bytes)))
    }

    fn convert_to_i420(&self, stored: &[u8]) -> Result<Vec<u8>> {
        let [stored_width, stored_height] = self.stored_size;
        let (width, height) = (stored_width & !1, stored_height & !1);
        let length = width * height * 3 / 2;
        let _reservation = reserve_memory(length as u64)?;
        let mut bytes = Vec::with_capacity(length);
        let (luma, chroma) = stored.split_at(stored_width * stored_height);
        for row in luma.chunks(stored_width).take(height) {
            bytes.extend_from_slice(&row[..width]);
        }
        let Some([x_step, y_step]) = self.subsampling else {
            bytes.resize(length, 128);
            return Ok(bytes);
        };
        let stride = stored_width.div_ceil(x_step);
        for plane in chroma.chunks(chroma.len() / 2) {
            for y in 0..height / 2 {
                // The two rows to average are of one field.
                let rows = match y_step {
                    2 => [y, y],
                    _ if self.metadata.is_interlaced() => [0, 2].map(|dy| 2 * y - y % 2 + dy),
                    _ => [2 * y, 2 * y + 1],
                };
                let rows = rows.map(|y| &plane[y.min(height - 1) * stride..][..stride]);
                bytes.extend((0..width / 2).map(|x| {
                    let [left, right] = [2 * x / x_step, (2 * x + 1) / x_step];
                    let sum = rows.map(|row| u16::from(row[left]) + u16::from(row[right]));
                    ((sum[0] + sum[1] + 2) / 4) as u8
                }));
            }
        }
        Ok(bytes)
    }
}

/// Returns the subsampling, and the tag for the chroma siting after conversion to 4:2:0.
fn parse_chroma_tag(tag: &str) -> Result<(Option<[usize; 2]>, &'static str)> {
    Ok(match tag {
        "420" | "420jpeg" => (Some([2, 2]), "420jpeg"),
        "420mpeg2" => (Some([2, 2]), "420mpeg2"),
        "420paldv" => (Some([2, 2]), "420paldv"),
        // 4:2:2 chroma is cosited with the left pixel, as in MPEG-2.
        "422" => (Some([2, 1]), "420mpeg2"),
        "444" => (Some([1, 1]), "420jpeg"),
        "mono" => (None, "420jpeg"),
        _ => bail!(
            "the pixel format C{} is not grey, 4:2:0, 4:2:2 or 4:4:4 of 8 bits: \
             give ffmpeg -pix_fmt yuv420p",
            tag.escape_default()
        ),
    })
}

/// Reads a line that starts with `keyword`, and returns its tags. `None` at the end of the input.
fn read_header(reader: impl BufRead, keyword: &[u8]) -> Result<Option<String>> {
    let mut line = Vec::new();
    let length = reader.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)? as u64;
    if length == 0 {
        return Ok(None);
    }
    ensure!(line.ends_with(b"\n"), if length < MAX_HEADER_BYTES { TRUNCATED } else { MALFORMED });
    Ok(Some(String::from_utf8_lossy(line.strip_prefix(keyword).context(MALFORMED)?).into()))
}

/// Writes frames as 4:2:0 Y4M. The first frame decides the size, the range and the matrix.
pub struct Writer<W> {
    sink: W,
    metadata: Metadata,
    /// The size, range and matrix in the header, once it is written.
    format: Option<(Size, Range, Matrix)>,
}

impl<W: Write> Writer<W> {
    /// Writes nothing yet.
    pub fn new(sink: W, metadata: Metadata) -> Self {
        Self { sink, metadata, format: None }
    }

    /// Writes the next frame, and flushes it so that a live stream is not delayed.
    pub fn write_frame(&mut self, planes: &Planes<'_>) -> Result<()> {
        let format = (planes.size, planes.range, planes.matrix);
        match self.format.replace(format) {
            None => self.write_header(planes)?,
            Some(first) => {
                ensure!(first == format, "the frames differ in size, range or matrix");
            }
        }
        self.sink.write_all(b"FRAME\n")?;
        self.sink.write_all(&planes.bytes)?;
        Ok(self.sink.flush()?)
    }

    fn write_header(&mut self, &Planes { size, range, matrix, .. }: &Planes<'_>) -> Result<()> {
        let Metadata { frame_rate, pixel_aspect, interlacing, chroma_siting } = self.metadata;
        let [rate, aspect] = [frame_rate, pixel_aspect].map(|[a, b]| format!("{a}:{b}"));
        let range = if range == Range::Full { "FULL" } else { "LIMITED" };
        let mut header = format!(
            "YUV4MPEG2 W{} H{} F{rate} I{interlacing} A{aspect} C{chroma_siting} XCOLORRANGE={range}",
            size.width, size.height
        );
        if matrix != guess_matrix(size) {
            header.extend([" ", get_matrix_tag(matrix)]);
        }
        Ok(writeln!(self.sink, "{header}")?)
    }
}
