//! The marker segments before the scan. Each is buffered one record at a time: its length field,
//! one table, or a few fields.

use bytemuck::{Pod, Zeroable};

use super::bits::InputBuffer;
use super::huffman::HuffmanTables;
use crate::error::JpegError::{self, Unsupported};
use crate::frame::yuv::{NEUTRAL_CHROMA, YuvToRgb};
use crate::geometry::Size;
use crate::invariant::DebugUnwrap;
use crate::kernel;

/// SOF0.
const BASELINE_FRAME: u8 = 0xc0;
/// SOF1: as baseline, but its quantizers may exceed 255.
const EXTENDED_FRAME: u8 = 0xc1;
/// DHT.
const HUFFMAN_TABLES: u8 = 0xc4;
/// SOS.
const START_OF_SCAN: u8 = 0xda;
/// DQT.
const QUANTIZATION_TABLES: u8 = 0xdb;
/// DRI.
const RESTART_INTERVAL: u8 = 0xdd;
/// APP0.
const JFIF: u8 = 0xe0;
/// APP14.
const ADOBE: u8 = 0xee;
/// COM, whose contents are skipped.
const COMMENT: u8 = 0xfe;

/// The number of quantization tables that a frame may define.
pub(super) const QUANTIZATION_TABLE_COUNT: usize = 4;

/// The `adobe_transform` of a frame with no Adobe segment.
const NO_ADOBE_SEGMENT: u16 = 256;

/// What the segments of the current frame have defined.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub(crate) tables: HuffmanTables,
    components: [Component; 3],
    component_count: u8,
    /// 1 if the frame has a JFIF segment.
    has_jfif: u8,
    /// The Adobe segment's colour transform, where 0 means RGB, or [`NO_ADOBE_SEGMENT`].
    adobe_transform: u16,
    /// The MCUs between restart markers, or 0.
    pub(super) restart_interval: u16,
    /// The bytes of the current segment that have not arrived.
    remaining_bytes: u16,
    /// The current segment's marker.
    marker: u8,
    /// 1 once its length field has been parsed.
    has_length: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Component {
    id: u8,
    /// The columns and rows of its blocks in an MCU (minimum coded unit).
    pub(crate) sampling_factors: [u8; 2],
    quantization_table: u8,
    pub(crate) dc_table: u8,
    pub(crate) ac_table: u8,
}

/// The first coefficients of each quantization table, in zigzag order. The tables have equal
/// lengths. A table's first value is 0 until the frame defines it.
pub(crate) struct Quantizers<'a>(pub(super) &'a mut [u16]);

impl Quantizers<'_> {
    fn table_range(&self, id: u8) -> core::ops::Range<usize> {
        let len = self.0.len() / QUANTIZATION_TABLE_COUNT;
        usize::from(id) * len..(usize::from(id) + 1) * len
    }

    pub(crate) fn get_table(&self, component: &Component) -> Result<&[u16], JpegError> {
        match self.0.get(self.table_range(component.quantization_table)) {
            Some(table @ [1..=u16::MAX, ..]) => Ok(table),
            _ => Err(JpegError::Header),
        }
    }

    /// `precision_and_id` has four bits of each. The `values` are words unless the precision is 0.
    fn define(&mut self, precision_and_id: u8, values: &[u8]) -> Result<(), JpegError> {
        let table = self.0.get_mut(self.table_range(precision_and_id & 15));
        let table = table.ok_or(JpegError::Header)?;
        if precision_and_id >> 4 == 0 {
            kernel::zip_apply(table, values, |quantizer, &byte| *quantizer = byte.into());
        } else {
            let words = values.as_chunks().0;
            kernel::zip_apply(table, words, |quantizer, &word| {
                *quantizer = u16::from_be_bytes(word)
            });
        }
        Ok(())
    }
}

pub(super) enum SegmentStatus {
    Incomplete,
    Complete,
    /// It is complete, and entropy-coded data follows.
    ScanFollows,
}

impl Header {
    pub(super) fn begin_image(&mut self, quantizers: &mut Quantizers<'_>) {
        self.tables.begin_image();
        quantizers.0.fill(0);
        (self.component_count, self.restart_interval) = (0, 0);
        (self.has_jfif, self.adobe_transform) = (0, NO_ADOBE_SEGMENT);
    }

    pub(super) fn begin_segment(&mut self, marker: u8) -> Result<(), JpegError> {
        match marker {
            0xc2 | 0xc6 | 0xca | 0xce => return Err(JpegError::Progressive),
            0xc3 | 0xc5..=0xcf => return Err(Unsupported),
            _ => (self.marker, self.remaining_bytes, self.has_length) = (marker, 2, 0),
        }
        Ok(())
    }

    /// Consumes bytes of the current segment from `chunk`. `buffer` holds the incomplete record.
    pub(super) fn read_segment(
        &mut self,
        chunk: &mut &[u8],
        buffer: &mut InputBuffer,
        quantizers: &mut Quantizers<'_>,
        expected_size: Size,
    ) -> Result<SegmentStatus, JpegError> {
        let count_missing = |header: &Self, prefix: &[u8]| {
            header.record_length(prefix).map(|length| length.saturating_sub(prefix.len()))
        };
        let missing_count = count_missing(self, buffer.bytes());
        let available_count = chunk.len().min(self.remaining_bytes.into());
        let count = missing_count.unwrap_or(usize::MAX).min(available_count);
        let bytes = chunk.split_off(..count).debug_unwrap();
        self.remaining_bytes -= count as u16;
        if missing_count.is_some() {
            bytes.iter().for_each(|&byte| buffer.push(byte));
            if count_missing(self, buffer.bytes()) == Some(0) {
                self.parse_record(buffer.bytes(), quantizers, expected_size)?;
                buffer.clear();
            }
        }
        if self.remaining_bytes > 0 {
            return Ok(SegmentStatus::Incomplete);
        }
        match (buffer.bytes(), self.marker) {
            ([], START_OF_SCAN) => {
                self.tables.define_defaults();
                Ok(SegmentStatus::ScanFollows)
            }
            ([], _) => Ok(SegmentStatus::Complete),
            _ => Err(JpegError::Header),
        }
    }

    /// The length of the record that begins with `prefix`, as far as `prefix` determines it. `None`
    /// if the rest of the segment is skipped.
    fn record_length(&self, prefix: &[u8]) -> Option<usize> {
        let rest_of_segment = prefix.len() + usize::from(self.remaining_bytes);
        Some(match (self.marker, prefix) {
            _ if self.has_length == 0 => 2,
            (QUANTIZATION_TABLES, [0x10..=0xff, ..]) => 1 + 128,
            (QUANTIZATION_TABLES, _) => 1 + 64,
            (HUFFMAN_TABLES, _) => {
                // The code counts give the number of symbols, once all 16 have arrived.
                let counts = prefix.get(1..17).unwrap_or(&[]);
                (17 + counts.iter().map(|&count| usize::from(count)).sum::<usize>()).min(255)
            }
            (JFIF | ADOBE, _) => rest_of_segment.min(14),
            (BASELINE_FRAME | EXTENDED_FRAME | START_OF_SCAN | RESTART_INTERVAL, _) => {
                rest_of_segment.min(255)
            }
            _ => return None,
        })
    }

    fn parse_record(
        &mut self,
        record: &[u8],
        quantizers: &mut Quantizers<'_>,
        expected_size: Size,
    ) -> Result<(), JpegError> {
        let to_u16 = |high: u8, low: u8| u16::from_be_bytes([high, low]);
        match (self.marker, record) {
            (marker, &[high, low]) if self.has_length == 0 => {
                let min_length = if marker == START_OF_SCAN { 3 } else { 2 };
                let length = Some(to_u16(high, low)).filter(|&length| length >= min_length);
                (self.remaining_bytes, self.has_length) = (length.ok_or(JpegError::Header)? - 2, 1);
            }
            (QUANTIZATION_TABLES, [precision_and_id, values @ ..]) => {
                quantizers.define(*precision_and_id, values)?;
            }
            (HUFFMAN_TABLES, [class_and_id, table @ ..]) => {
                let (counts, symbols) = table.split_first_chunk().ok_or(JpegError::Header)?;
                self.tables.define(*class_and_id, counts, symbols)?;
            }
            (
                BASELINE_FRAME | EXTENDED_FRAME,
                &[precision, h1, h0, w1, w0, count, ref fields @ ..],
            ) => {
                let found = Size::new(to_u16(w1, w0), to_u16(h1, h0));
                if precision != 8 || !matches!(count, 1 | 3) || found.height == 0 {
                    return Err(Unsupported);
                }
                if found != expected_size {
                    return Err(JpegError::Size { found });
                }
                self.parse_frame_components(count, fields)?;
            }
            (START_OF_SCAN, [count, fields @ .., _, _, _]) => {
                self.parse_scan_components(*count, fields)?;
            }
            (RESTART_INTERVAL, &[high, low]) => self.restart_interval = to_u16(high, low),
            (JFIF | ADOBE, _) => self.parse_application_record(record),
            _ => return Err(JpegError::Header),
        }
        Ok(())
    }

    /// Parses the first bytes of an APP0 or APP14 segment, and skips the rest of it.
    fn parse_application_record(&mut self, record: &[u8]) {
        match (self.marker, record.split_first_chunk()) {
            (JFIF, Some((b"JFIF\0", fields))) if fields.len() >= 9 => self.has_jfif = 1,
            // A version and two words of flags precede the transform.
            (ADOBE, Some((b"Adobe", &[_, _, _, _, _, _, transform, ..]))) => {
                self.adobe_transform = transform.into();
            }
            _ => (),
        }
        self.marker = COMMENT;
    }

    fn parse_frame_components(&mut self, count: u8, fields: &[u8]) -> Result<(), JpegError> {
        if fields.len() != 3 * usize::from(count) {
            return Err(JpegError::Header);
        }
        self.component_count = count;
        for (component, &[id, factors, quantization_table]) in
            self.components.iter_mut().zip(fields.as_chunks().0)
        {
            // A single component's MCU is one block, whatever its sampling factors.
            let factors = if count == 1 { [1, 1] } else { [factors >> 4, factors & 15] };
            let sampling_factors @ [1..5, 1..5] = factors else { return Err(JpegError::Header) };
            *component =
                Component { id, sampling_factors, quantization_table, ..Zeroable::zeroed() };
        }
        Ok(())
    }

    fn parse_scan_components(&mut self, count: u8, fields: &[u8]) -> Result<(), JpegError> {
        if self.component_count == 0 || fields.len() != 2 * usize::from(count) {
            return Err(JpegError::Header);
        }
        let max_factors = self.max_sampling_factors();
        for (component, &[id, tables]) in self.components.iter_mut().zip(fields.as_chunks().0) {
            let is_divisor = |axis: usize| {
                max_factors[axis].is_multiple_of(component.sampling_factors[axis].into())
            };
            if id != component.id || tables & 0xee != 0 || !(is_divisor(0) && is_divisor(1)) {
                return Err(Unsupported);
            }
            (component.dc_table, component.ac_table) = (tables >> 4, tables & 15);
        }
        if count == self.component_count { Ok(()) } else { Err(Unsupported) }
    }

    pub(crate) fn components(&self) -> &[Component] {
        &self.components[..usize::from(self.component_count).min(3)]
    }

    /// An MCU's width and height, in units of 8 pixels.
    pub(crate) fn max_sampling_factors(&self) -> [u16; 2] {
        self.components().iter().fold([1; 2], |max, component| {
            each!([0, 1], |axis| max[axis].max(component.sampling_factors[axis].into()))
        })
    }

    /// The columns and rows of MCUs in a frame of `size`.
    pub(crate) fn count_mcus(&self, size: Size) -> [u16; 2] {
        let (lengths, factors) = ([size.width, size.height], self.max_sampling_factors());
        each!([0, 1], |axis| lengths[axis].div_ceil(8).div_ceil(factors[axis].max(1)))
    }

    /// Whether the components are RGB and not YCbCr. As in libjpeg-turbo, a JFIF segment decides,
    /// then an Adobe segment, and then the component ids.
    fn is_rgb(&self) -> bool {
        match (self.components(), self.has_jfif, self.adobe_transform) {
            ([red, green, blue], 0, NO_ADOBE_SEGMENT) => [red.id, green.id, blue.id] == *b"RGB",
            ([_, _, _], 0, transform) => transform == 0,
            _ => false,
        }
    }

    /// Converts `pixels` from this frame's components to sRGB.
    #[inline(never)]
    pub(crate) fn convert_to_rgb(&self, matrix: YuvToRgb, mut pixels: &mut [[u8; 3]]) {
        if self.is_rgb() {
            return;
        }
        if self.component_count == 1 {
            pixels.iter_mut().for_each(|pixel| [pixel[1], pixel[2]] = [NEUTRAL_CHROMA; 2]);
        }
        while let Some(pixel) = pixels.split_off_first_mut() {
            [pixel[0], pixel[1], pixel[2]] =
                matrix.convert::<0>(each!([0, 1, 2], |i| pixel[i].into()));
        }
    }
}
