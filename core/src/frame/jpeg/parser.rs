//! The state machine over a frame's bytes: markers, byte stuffing and restart intervals.

use bytemuck::{Pod, Zeroable};

use super::bits::{BitReader, InputBuffer};
use super::header::{Header, QUANTIZATION_TABLE_COUNT, Quantizers, SegmentStatus};
use crate::error::{Error, JpegError};
use crate::geometry::Size;
use crate::memory::{alloc_slice, alloc_value, bytes_for};

/// RST0. The seven other restart markers follow it.
const FIRST_RESTART: u8 = 0xd0;
/// SOI.
const START_OF_IMAGE: u8 = 0xd8;
/// EOI.
const END_OF_IMAGE: u8 = 0xd9;

/// Decodes the entropy-coded data of a scan into some output.
pub(crate) trait ScanDecoder {
    fn begin_scan(&mut self, header: &Header, quantizers: &Quantizers<'_>)
    -> Result<(), JpegError>;

    /// Resets the DC predictors, after a restart marker.
    fn restart(&mut self);

    /// Decodes the blocks that `bits` holds whole, until `max_mcu_count` MCUs are complete. Returns
    /// how many it completed.
    fn decode_mcus(
        &mut self,
        bits: &mut BitReader<'_>,
        header: &Header,
        quantizers: &Quantizers<'_>,
        max_mcu_count: u32,
    ) -> Result<u32, JpegError>;
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// Before the start-of-image marker. Holds the latest three bytes.
    Searching(u32),
    /// In these two, `after_ff` is set if the latest byte was the 0xff that begins a marker.
    BetweenSegments {
        after_ff: bool,
    },
    InScan {
        after_ff: bool,
    },
    InSegment,
    Complete,
    Failed(JpegError),
}

/// The parser's fixed-size state, in the caller's memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Storage {
    buffer: InputBuffer,
    header: Header,
    /// The number of the next restart marker, from 0 to 7.
    restart_index: u32,
    /// The MCUs that remain in the frame, and in the restart interval.
    frame_mcu_count: u32,
    interval_mcu_count: u32,
}

pub(crate) struct Parser<'a> {
    storage: &'a mut Storage,
    quantizers: Quantizers<'a>,
    expected_size: Size,
    state: State,
}

impl<'a> Parser<'a> {
    /// The memory for a parser that keeps `quantizer_count` values of each quantization table.
    pub(crate) const fn memory_bytes(quantizer_count: usize) -> usize {
        bytes_for::<Storage>(1) + bytes_for::<u16>(QUANTIZATION_TABLE_COUNT * quantizer_count)
    }

    /// Splits [`memory_bytes`](Self::memory_bytes) off `memory`, and builds the standard tables.
    pub(crate) fn new(
        expected_size: Size,
        quantizer_count: usize,
        memory: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let storage: &mut Storage = alloc_value(memory)?;
        bytemuck::write_zeroes(storage);
        storage.header.tables.define_defaults();
        let quantizers = alloc_slice(memory, QUANTIZATION_TABLE_COUNT * quantizer_count)?;
        let quantizers = Quantizers(quantizers);
        Ok(Self { storage, quantizers, expected_size, state: State::Searching(0) })
    }

    pub(crate) fn header(&self) -> &Header {
        &self.storage.header
    }

    /// Consumes `chunk`. After an error it ignores the rest of the frame, and repeats the error.
    pub(crate) fn push(
        &mut self,
        mut chunk: &[u8],
        scan: &mut dyn ScanDecoder,
    ) -> Result<(), Error> {
        while !chunk.is_empty() && !matches!(self.state, State::Complete | State::Failed(_)) {
            self.state = self.consume_bytes(&mut chunk, scan).unwrap_or_else(State::Failed);
        }
        if let State::Failed(error) = self.state { Err(error.into()) } else { Ok(()) }
    }

    /// Decodes the buffered bytes, which must complete the frame, and resets the parser.
    pub(crate) fn finish(&mut self, scan: &mut dyn ScanDecoder) -> Result<(), JpegError> {
        match core::mem::replace(&mut self.state, State::Searching(0)) {
            State::Searching(_) => Err(JpegError::NoStart),
            State::BetweenSegments { .. } | State::InSegment => Err(JpegError::Header),
            State::InScan { .. } => self.end_interval(END_OF_IMAGE, scan).map(drop),
            State::Complete => Ok(()),
            State::Failed(error) => Err(error),
        }
    }

    pub(crate) fn reset(&mut self) {
        self.state = State::Searching(0);
    }

    /// Consumes some bytes of `chunk`, and returns the state after them.
    fn consume_bytes(
        &mut self,
        chunk: &mut &[u8],
        scan: &mut dyn ScanDecoder,
    ) -> Result<State, JpegError> {
        use State::*;
        match self.state {
            InSegment => return self.read_segment(chunk, scan),
            InScan { after_ff: false } => {
                self.storage.buffer.fill(chunk);
                if self.storage.buffer.is_full() {
                    return self.decode_buffer(scan);
                }
            }
            _ => (),
        }
        let Storage { buffer, header, .. } = self.storage;
        let Some(&byte) = chunk.split_off_first() else { return Ok(self.state) };
        Ok(match (self.state, byte) {
            (Searching(previous), _) => match (previous << 8 | u32::from(byte)).to_be_bytes() {
                [_, 0xff, START_OF_IMAGE, 0xff] => {
                    header.begin_image(&mut self.quantizers);
                    BetweenSegments { after_ff: true }
                }
                latest => Searching(u32::from_be_bytes(latest)),
            },
            (BetweenSegments { after_ff: true }, START_OF_IMAGE) => Searching(0xffd8),
            (BetweenSegments { after_ff: true }, END_OF_IMAGE) => return Err(JpegError::Header),
            (BetweenSegments { after_ff: true }, marker @ (0xc0..0xd0 | 0xda..0xff)) => {
                header.begin_segment(marker)?;
                buffer.clear();
                InSegment
            }
            (BetweenSegments { .. }, _) => BetweenSegments { after_ff: byte == 0xff },
            (_, 0xff) => InScan { after_ff: true },
            // Byte stuffing: the zero marks the 0xff before it as data.
            (_, 0) => {
                buffer.push(0xff);
                InScan { after_ff: false }
            }
            (_, marker) => self.end_interval(marker, scan)?,
        })
    }

    fn read_segment(
        &mut self,
        chunk: &mut &[u8],
        scan: &mut dyn ScanDecoder,
    ) -> Result<State, JpegError> {
        let Storage { buffer, header, .. } = self.storage;
        Ok(match header.read_segment(chunk, buffer, &mut self.quantizers, self.expected_size)? {
            SegmentStatus::Incomplete => State::InSegment,
            SegmentStatus::Complete => State::BetweenSegments { after_ff: false },
            SegmentStatus::ScanFollows => {
                scan.begin_scan(header, &self.quantizers)?;
                let [columns, rows] = header.count_mcus(self.expected_size);
                self.storage.frame_mcu_count = u32::from(columns) * u32::from(rows);
                self.begin_interval(0)
            }
        })
    }

    fn begin_interval(&mut self, restart_index: u32) -> State {
        let storage = &mut *self.storage;
        storage.restart_index = restart_index;
        storage.interval_mcu_count = match storage.header.restart_interval {
            0 => storage.frame_mcu_count,
            mcu_count => storage.frame_mcu_count.min(mcu_count.into()),
        };
        State::InScan { after_ff: false }
    }

    /// Decodes the blocks that the buffer holds whole, up to the end of the restart interval.
    fn decode_buffer(&mut self, scan: &mut dyn ScanDecoder) -> Result<State, JpegError> {
        let Storage { buffer, header, frame_mcu_count, interval_mcu_count, .. } = self.storage;
        let mut bits = buffer.reader();
        let mcu_count =
            scan.decode_mcus(&mut bits, header, &self.quantizers, *interval_mcu_count)?;
        buffer.consume(bits.position);
        *frame_mcu_count -= mcu_count;
        *interval_mcu_count -= mcu_count;
        if *interval_mcu_count == 0 {
            // USB cameras send spare bytes between an interval's last block and its marker.
            buffer.clear();
        }
        match *frame_mcu_count {
            0 => Ok(State::Complete),
            _ if buffer.is_full() => Err(JpegError::Torn),
            _ => Ok(State::InScan { after_ff: false }),
        }
    }

    /// Decodes the bytes before `marker`. They must complete the frame, or the interval that this
    /// restart marker ends. The markers count modulo 8, which reveals a lost interval.
    fn end_interval(&mut self, marker: u8, scan: &mut dyn ScanDecoder) -> Result<State, JpegError> {
        if let State::Complete = self.decode_buffer(scan)? {
            return Ok(State::Complete);
        }
        let Storage { interval_mcu_count, restart_index, .. } = *self.storage;
        if interval_mcu_count > 0 || marker != FIRST_RESTART + restart_index as u8 {
            return Err(JpegError::Torn);
        }
        scan.restart();
        Ok(self.begin_interval((restart_index + 1) % 8))
    }
}
