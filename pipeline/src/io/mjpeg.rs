//! Splits a Motion JPEG stream into frames.
//!
//! Anything may lie between frames, such as multipart headers or an AVI's audio, and any frame may
//! be truncated. A bad frame is one error, so the frames after it keep their indexes.

use std::fmt;
use std::io::{self, BufRead};
use std::ops::Range;

use anyhow::{Context, Result};
use salient_core::{Error, JpegError, Sensor, Size};

use crate::image::decode::sensor_jpeg::with_grid;
use crate::image::limits::check_size;
use crate::input::Frame;

// Marker codes, from ITU-T T.81, table B.1. Each follows a byte of 0xff.
const SOF0: u8 = 0xc0;
const SOF2: u8 = 0xc2;
const DHT: u8 = 0xc4;
const RST0: u8 = 0xd0;
const RST7: u8 = 0xd7;
const SOI: u8 = 0xd8;
const EOI: u8 = 0xd9;
const SOS: u8 = 0xda;
const DQT: u8 = 0xdb;
const DRI: u8 = 0xdd;
const APP0: u8 = 0xe0;
const APP15: u8 = 0xef;
const COM: u8 = 0xfe;

/// A start-of-image marker, and the first byte of the next marker.
const START: [u8; 3] = [0xff, SOI, 0xff];
const END: [u8; 2] = [0xff, EOI];
/// The limit on a header's length. The largest ICC profile takes 16 MB.
const MAX_HEADER_BYTES: usize = 20 << 20;
/// The limit on a scan's length. RGB noise at quality 100 takes under 5 bytes per pixel.
const MAX_SCAN_BYTES_PER_PIXEL: usize = 8;
/// The limit on stray bytes after a segment, which also covers the partial blocks of a tiny frame.
const MAX_PADDING_BYTES: usize = 64 << 10;
/// How many leading segments are searched for evidence that a start marker is genuine.
const MAX_PROBED_SEGMENTS: usize = 8;

/// The context of the error for a JPEG in which the input ends.
#[derive(Debug)]
pub(super) struct TruncatedInput;

impl fmt::Display for TruncatedInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the input is truncated")
    }
}

pub(super) struct MjpegReader<R> {
    input: Lookahead<R>,
    /// Its size is zero until the first valid frame gives it, unless the caller did.
    sensor: Sensor,
    /// Whether offset 0 is the start of the input, or follows an end marker.
    is_at_boundary: bool,
    has_frame: bool,
    has_valid_frame: bool,
}

impl<R: BufRead> MjpegReader<R> {
    pub(super) fn new(reader: R, sensor: Sensor) -> Self {
        let input = Lookahead { reader, buffer: Vec::new(), start: 0 };
        Self { input, sensor, is_at_boundary: true, has_frame: false, has_valid_frame: false }
    }

    /// The outer error is the stream's, and the inner is one frame's.
    pub(super) fn read_frame(&mut self) -> Result<Option<Result<Frame>>> {
        if !self.skip_to_frame()? {
            return if self.has_frame {
                Ok(None)
            } else {
                Err(Error::Jpeg(JpegError::NoStart).into())
            };
        }
        self.has_frame = true;
        let length = self.measure_frame()?;
        let jpeg = self.input.peek(0..length)?.to_vec();
        self.input.consume(length);
        self.is_at_boundary = jpeg.ends_with(&END);
        let is_truncated = !self.is_at_boundary && self.input.peek(0..1)?.is_empty();
        // Once the sensor is known, whoever decodes a frame finds its errors.
        let mut validated = Ok(());
        if is_truncated {
            validated = self.validate(&jpeg).map_err(|error| match error.downcast_ref() {
                Some(Error::Jpeg(JpegError::Header | JpegError::Torn)) => {
                    error.context(TruncatedInput)
                }
                _ => error,
            });
        } else if !self.has_valid_frame {
            validated = self.validate(&jpeg);
        }
        Ok(Some(validated.map(|()| Frame::Raw(self.sensor, jpeg))))
    }

    /// Decodes `jpeg`, and takes its size if the sensor has none.
    fn validate(&mut self, jpeg: &[u8]) -> Result<()> {
        let mut sensor = self.sensor;
        if sensor.size == Size::default() {
            // The core's error has the size of any JPEG that differs from the sensor.
            sensor.size = Size::new(1, 1);
            match with_grid(&Sensor { window: None, ..sensor }, jpeg, |_| ()) {
                Err(Error::Jpeg(JpegError::Size { found })) => sensor.size = found,
                other => other?,
            }
        }
        check_size((sensor.size.width.into(), sensor.size.height.into()))
            .context("the JPEG's size is invalid")?;
        with_grid(&sensor, jpeg, |_| ())?;
        (self.sensor, self.has_valid_frame) = (sensor, true);
        Ok(())
    }

    /// Discards bytes up to the next frame's start marker. Returns false at the end of the input.
    fn skip_to_frame(&mut self) -> io::Result<bool> {
        // No audio is at a boundary, so there even a damaged header counts as a frame.
        let mut is_found = self.is_at_boundary && self.input.peek(0..START.len())? == START;
        while !is_found {
            let Some(offset) = self.input.find_marker(0..MAX_PADDING_BYTES)? else {
                let length = self.input.peek(0..MAX_PADDING_BYTES)?.len();
                if length == 0 {
                    return Ok(false);
                }
                self.input.consume(length);
                continue;
            };
            is_found = self.is_frame_start(offset)?;
            self.input.consume(offset + usize::from(!is_found));
        }
        // Some cameras double the start marker.
        while self.input.peek(2..2 + START.len())? == START {
            self.input.consume(2);
        }
        Ok(true)
    }

    /// Whether a JPEG starts at `offset`. Quiet PCM audio is full of start markers, so the segments
    /// that follow must be well formed too.
    fn is_frame_start(&mut self, offset: usize) -> io::Result<bool> {
        if self.input.peek(offset..offset + START.len())? != START {
            return Ok(false);
        }
        let mut offset = offset + 2;
        for _ in 0..MAX_PROBED_SEGMENTS {
            let &[0xff, marker, high, low, ref payload @ ..] =
                self.input.peek(offset..offset + 10)?
            else {
                return Ok(false);
            };
            let length = usize::from(u16::from_be_bytes([high, low]));
            match (marker, payload) {
                (0xff, _) => offset += 1,
                // An 8-bit table, whose steps cannot be zero.
                (DQT, [0..=3, steps @ ..]) => return Ok(length % 65 == 2 && !steps.contains(&0)),
                (SOF0..=SOF2, &[8, _, _, _, _, component_count]) => {
                    return Ok(length == 8 + 3 * usize::from(component_count));
                }
                // An identifier such as JFIF, Exif or AVI1.
                (APP0..=APP15, [identifier @ .., _, _])
                    if length < 0xff00 && identifier.iter().all(u8::is_ascii_alphanumeric) =>
                {
                    return Ok(true);
                }
                (APP0..=APP15 | COM | DHT | DRI, _) => {
                    let payload = offset + 4..offset + 2 + length;
                    offset = payload.end;
                    // Otherwise a false segment could end on a real frame's marker.
                    if self.input.peek(payload)?.array_windows().any(|bytes| *bytes == START) {
                        return Ok(false);
                    }
                }
                _ => return Ok(false),
            }
        }
        Ok(false)
    }

    /// Returns the length of the frame that starts at offset 0.
    fn measure_frame(&mut self) -> io::Result<usize> {
        let (mut offset, mut max_scan_bytes, mut is_in_scan) = (2, 0, false);
        let mut limit = MAX_PADDING_BYTES;
        while let Some(marker_offset) = self.input.find_marker(offset..limit)? {
            offset = marker_offset + 1;
            let Some(&marker) = self.input.peek(offset..offset + 1)?.first() else { break };
            match marker {
                EOI => return Ok(offset + 1),
                SOI if self.input.peek(offset + 1..offset + 2)? == [0xff] => {
                    return Ok(marker_offset);
                }
                ..SOF0 | RST0..=RST7 | SOI | 0xff => {}
                // A baseline scan has no other marker, so these bytes belong to the container.
                _ if is_in_scan || offset > MAX_HEADER_BYTES => return Ok(marker_offset),
                _ => {
                    let &[high, low] = self.input.peek(offset + 1..offset + 3)? else { break };
                    let length = usize::from(u16::from_be_bytes([high, low]));
                    let segment = marker_offset..marker_offset + 2 + length;
                    if let Some(next_frame) = self.find_overlapped_frame(segment.clone(), marker)? {
                        return Ok(next_frame);
                    }
                    if let (SOF0..=SOF2, &[_, _, _, _, _, h1, h0, w1, w0, ..]) =
                        (marker, self.input.peek(segment.clone())?)
                    {
                        let size =
                            Size::new(u16::from_be_bytes([w1, w0]), u16::from_be_bytes([h1, h0]));
                        let is_known = self.sensor.size != Size::default();
                        let area = if is_known { self.sensor.size } else { size }.area();
                        max_scan_bytes = area.saturating_mul(MAX_SCAN_BYTES_PER_PIXEL);
                    }
                    (offset, is_in_scan) = (segment.end, marker == SOS);
                    limit = (offset + MAX_PADDING_BYTES).saturating_add(if is_in_scan {
                        max_scan_bytes
                    } else {
                        0
                    });
                }
            }
        }
        Ok(self.input.peek(0..limit)?.len())
    }

    /// If `segment` is truncated, so that its declared length overlaps the next frame, returns
    /// that frame's offset.
    fn find_overlapped_frame(
        &mut self,
        segment: Range<usize>,
        marker: u8,
    ) -> io::Result<Option<usize>> {
        let mut offset = segment.start + 1;
        while let Some(start) = self.input.find_marker(offset..segment.end)? {
            offset = start + 1;
            if !self.is_frame_start(start)? {
                continue;
            }
            // An application segment may hold a thumbnail. The camera's next frame differs from
            // one in that it has this same segment, at the same offset.
            let repeated = start + segment.start;
            if !(APP0..=APP15).contains(&marker)
                || self.input.peek(repeated..repeated + 2)? == [0xff, marker]
                    && !self.is_complete_thumbnail(start..segment.end)?
            {
                return Ok(Some(start));
            }
        }
        Ok(None)
    }

    /// Whether `range` holds an end marker, and is followed by another segment.
    fn is_complete_thumbnail(&mut self, range: Range<usize>) -> io::Result<bool> {
        Ok(matches!(self.input.peek(range.end..range.end + 2)?, [0xff, SOF0..RST0 | SOS..=COM])
            && self.input.peek(range)?.array_windows().any(|bytes| *bytes == END))
    }
}

/// A reader with unlimited lookahead. It blocks only for bytes that are asked for.
struct Lookahead<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The index in `buffer` of offset 0.
    start: usize,
}

impl<R: BufRead> Lookahead<R> {
    /// Returns the bytes at `offsets`, or fewer at the end of the input.
    fn peek(&mut self, offsets: Range<usize>) -> io::Result<&[u8]> {
        while self.buffer.len() - self.start < offsets.end && self.read_more()? {}
        let available = &self.buffer[self.start..];
        Ok(available.get(offsets.start..offsets.end.min(available.len())).unwrap_or_default())
    }

    /// Returns the first of `offsets` that holds 0xff.
    fn find_marker(&mut self, mut offsets: Range<usize>) -> io::Result<Option<usize>> {
        while !offsets.is_empty() && !self.peek(offsets.start..offsets.start + 1)?.is_empty() {
            let available = &self.buffer[self.start..];
            let bytes = &available[offsets.start..offsets.end.min(available.len())];
            if let Some(index) = bytes.iter().position(|&byte| byte == 0xff) {
                return Ok(Some(offsets.start + index));
            }
            offsets.start += bytes.len();
        }
        Ok(None)
    }

    /// Advances offset 0 past bytes that have been peeked.
    fn consume(&mut self, length: usize) {
        self.start += length;
    }

    /// Returns false at the end of the input.
    fn read_more(&mut self) -> io::Result<bool> {
        if self.start >= self.buffer.len() / 2 {
            self.buffer.drain(..std::mem::take(&mut self.start));
        }
        let bytes = self.reader.fill_buf()?;
        let length = bytes.len();
        self.buffer.try_reserve(length)?;
        self.buffer.extend_from_slice(bytes);
        self.reader.consume(length);
        Ok(length > 0)
    }
}
