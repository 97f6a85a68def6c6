//! The messages between `salient verify --firmware` and the harness.
//!
//! The harness reads the file `request` by semihosting: a [`Request`], any weights, and the frame.
//! It writes the file `reply`: a [`Reply`] and the map's cells. Then it exits with status 0.
//! Every field is little-endian.

#![no_std]

pub mod clip;
pub mod resample;

use core::ffi::CStr;

use bytemuck::{Pod, Zeroable, checked, must_cast};
use salient_core::decide::{self, Crop, MAX_OBJECTS};
use salient_core::score::{BackgroundParameters, RegionalParameters, Trace};
use salient_core::{
    Background, Error, Format, Map, Matrix, Range, Rect, Regional, Rotation, Sensor, Size,
};

/// In QEMU's working directory.
pub const REQUEST_FILE: &CStr = c"request";
/// In QEMU's working directory.
pub const REPLY_FILE: &CStr = c"reply";
const MAGIC: [u8; 4] = *b"SAL2";

/// The settings for one frame.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Request {
    /// `SAL2`.
    pub magic: [u8; 4],
    /// 0 for `regional`, 1 for `background`, 2 for `fused`.
    pub method: u32,
    /// The length of each push.
    pub chunk_bytes: u32,
    /// The length of the weights that follow. 0 for the harness's own.
    pub weights_bytes: u32,
    /// The bytes from row to row.
    pub stride: u32,
    /// The format's number, width, height, 1 for limited range, quarter turns,
    /// grid, black level, the three gains, the padded height or 0, and 1 for BT.709.
    pub sensor: [u16; 12],
    /// The x, y, width and height of what is scored.
    pub window: [u16; 4],
    /// The fields of [`RegionalParameters`] in their order, with 1 for `paper`.
    pub regional: [u16; 7],
    /// Those of [`BackgroundParameters`], likewise.
    pub background: [u16; 9],
}

impl Request {
    /// Describes a job.
    pub fn new(sensor: &Sensor, method: u32, chunk_bytes: u32, weights_bytes: u32) -> Self {
        let Sensor { format, size, stride, range, rotation, grid, black_level, gains_q8, .. } =
            *sensor;
        let (scored, padded) = (sensor.scored(), sensor.padded_height.unwrap_or(0));
        let window = [scored.x, scored.y, scored.width, scored.height];
        let ([red, green, blue], Size { width, height }) = (gains_q8, size);
        let [format, range, rotation] = [format as u16, range as u16, rotation as u16];
        let sensor = [
            format,
            width,
            height,
            range,
            rotation,
            grid,
            black_level,
            red,
            green,
            blue,
            padded,
            sensor.matrix as u16,
        ];
        Self {
            magic: MAGIC,
            method,
            chunk_bytes,
            weights_bytes,
            stride,
            sensor,
            window,
            ..Self::zeroed()
        }
    }

    /// Adds the parameters of the papers' methods.
    #[must_use]
    pub fn with_parameters(
        self,
        regional: RegionalParameters,
        background: BackgroundParameters,
    ) -> Self {
        Self { regional: must_cast(regional), background: must_cast(background), ..self }
    }

    /// The first paper's method, if its parameters are valid.
    pub fn regional(&self) -> Option<Regional> {
        Regional::with(checked::try_cast(self.regional).ok()?).ok()
    }

    /// The second paper's method, likewise.
    pub fn background(&self) -> Option<Background> {
        Background::with(checked::try_cast(self.background).ok()?).ok()
    }

    /// The sensor, if the request is of this version.
    pub fn sensor(&self) -> Option<Sensor> {
        let [
            format,
            width,
            height,
            range,
            rotation,
            grid,
            black_level,
            gains_q8 @ ..,
            padded,
            matrix,
        ] = self.sensor;
        let [x, y, window_width, window_height] = self.window;
        (self.magic == MAGIC).then_some(Sensor {
            format: Format::from_number(format.into())?,
            size: Size::new(width, height),
            stride: self.stride,
            range: *Range::ALL.get(usize::from(range))?,
            matrix: *Matrix::ALL.get(usize::from(matrix))?,
            rotation: *Rotation::ALL.get(usize::from(rotation))?,
            grid,
            padded_height: (padded > 0).then_some(padded),
            window: Some(Rect { x, y, width: window_width, height: window_height }),
            black_level,
            gains_q8,
        })
    }
}

/// What instructions are counted under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Stage {
    Intake,
    View,
    Lab,
    Palette,
    Clusters,
    Regions,
    Measures,
    Prior,
    Votes,
    Map,
}

impl Stage {
    /// In order.
    pub const ALL: [Self; 10] = {
        use Stage::*;
        [Intake, View, Lab, Palette, Clusters, Regions, Measures, Prior, Votes, Map]
    };

    /// The stage whose result `trace` is.
    #[inline(always)]
    pub fn ended_by(trace: &Trace<'_>) -> Option<Self> {
        Some(match trace {
            Trace::Scene(..) | Trace::View(..) => Self::View,
            Trace::Lab(..) => Self::Lab,
            Trace::Palette(..) | Trace::ExactPalette(..) => Self::Palette,
            Trace::Clusters(..) => Self::Clusters,
            Trace::Regions(..) => Self::Regions,
            Trace::Histograms(..) | Trace::Segments(..) | Trace::ColorFeatures(..) => {
                Self::Measures
            }
            Trace::Prior(..) => Self::Prior,
            Trace::RefinerInputs(..) => Self::Votes,
            _ => return None,
        })
    }
}

/// What the harness found and measured.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Reply {
    /// From the first byte to the map, by [`Stage`].
    pub instructions: [u32; Stage::ALL.len()],
    /// For [`Decisions::make`].
    pub decision_instructions: u32,
    /// The instructions of the most expensive push.
    pub longest_push: u32,
    /// All the caller's buffers: the intake's, the scratch and the map.
    pub scratch_bytes: u32,
    /// The deepest stack, from the first byte to the map.
    pub stack_bytes: u32,
    /// The same for [`Decisions::make`].
    pub decision_stack_bytes: u32,
    /// The map's strength.
    pub strength: u32,
    /// What follows from the map.
    pub decisions: Decisions,
}

/// One of each kind of decision. A rectangle is x, y, width and height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Decisions {
    /// Each object's box; then its centroid, degrees and score. Zeros follow.
    pub objects: [[[u16; 4]; 2]; MAX_OBJECTS],
    /// The objects' areas.
    pub areas: [u32; MAX_OBJECTS],
    /// The largest 9:16 crop, aligned to 2.
    pub crop: [u16; 4],
    /// That shape around the best object, with a margin of 10 %.
    pub window: [u16; 4],
    /// 4×4 weights of 4 bits.
    pub zones: [u16; 16],
}

impl Decisions {
    /// Fills `out`, which starts as zeros.
    #[inline(never)]
    pub fn make(map: &Map<'_>, scratch: &mut [u8], out: &mut Self) -> Result<(), Error> {
        let words = |Rect { x, y, width, height }| [x, y, width, height];
        let (objects, shape) = (decide::objects(map, scratch)?, Crop::new(9, 16)?.aligned(2)?);
        for ((object, fields), area) in objects.iter().zip(&mut out.objects).zip(&mut out.areas) {
            let [x, y] = object.centroid;
            *fields = [words(object.bounds), [x, y, object.degrees as u16, object.score.into()]];
            *area = object.area;
        }
        out.crop = words(shape.largest(map));
        if let Some(best) = objects.first() {
            out.window = words(shape.tight(map, best.bounds, 10));
        }
        decide::zone_weights(map, Size::new(4, 4), 4, &mut out.zones)
    }
}
