//! The motion network: a small U-net that gives each cell's foreground logit.

use super::background_model::{BackgroundModel, Rgb};
use super::features::{FeatureExtractor, Features, Lines};
use crate::invariant::DebugUnwrap;
use crate::kernel::{self, Dense};
use crate::memory::{alloc_slice, bytes_for, const_max};
use crate::nn::weights::{Aligned, LayerReader, split_header};
use crate::nn::{Architecture, Network, Tensor, accumulate_dense, alloc_batches};
use crate::{Error, Rect, Size};

/// The weights file of the motion network. It was trained on procedural images alone.
pub const MOTION_WEIGHTS: &[u8] = &Aligned([], *include_bytes!("../../../weights/motion.bin")).1;

/// The file's descriptor has 8 bytes about `fused`'s view, then the levels, then a reserved byte.
const BODY: (&[u8], &[u8]) = split_header(MOTION_WEIGHTS).1.split_at(24);
const ARCHITECTURE: Architecture =
    bytemuck::must_cast(*BODY.0.split_at(8).1.first_chunk::<15>().unwrap());
const CHANNELS: usize = ARCHITECTURE.finest_channels();
const FEATURE_COUNT: usize = size_of::<Features>();
/// The side of a cell of the coarsest level, in the grid's cells.
const COARSEST_STRIDE: usize = 2 * ARCHITECTURE.downsampling_factor();
/// The kernels need every level to be a multiple of 4 wide, so lines are padded to this many cells.
const LINE_MULTIPLE: usize = 4 * COARSEST_STRIDE;
/// The network sees at least this many cells around what has changed, along lines.
const MARGIN_ALONG: u16 = 5;
/// The network sees at least this many cells around what has changed, across lines.
const MARGIN_ACROSS: u16 = 6;

/// One run of the motion network, for a comparison with a reference.
#[derive(Clone, Copy, Debug)]
pub struct MotionTrace<'a> {
    /// For each cell of the background model: red, green, blue, the deviation in quarters of a
    /// code, and the previous luma.
    pub model: &'a [[u8; 5]],
    /// The number of frames that the model has learned from, up to 255.
    pub model_age: u8,
    /// The time since the previous frame.
    pub interval_ms: u32,
    /// The cells that the network ran on.
    pub window: Rect,
    /// Each cell's foreground logit in 16ths, plus 128. It is 0 outside `window`.
    pub mask: &'a [u8],
    /// The logit of a scene cut, in 16ths.
    pub cut_logit_q4: i8,
}

/// The size of the finest level.
const fn get_tensor_size(lines: Lines) -> Size {
    Size::new(
        (lines.length.next_multiple_of(LINE_MULTIPLE) / 2) as u16,
        lines.count.div_ceil(2) as u16,
    )
}

const fn get_max_tensor_size(grid: Size) -> Size {
    get_tensor_size(Lines::new(grid, Rect::whole(grid)))
}

/// The memory for the finest level, which is too large for the scratch. It is at least a mask's.
pub(super) const fn workspace_bytes(grid: Size) -> usize {
    Tensor::bytes(CHANNELS, get_max_tensor_size(grid))
}

pub(super) const fn scratch_bytes(grid: Size) -> usize {
    let size = get_max_tensor_size(grid);
    let width = size.width as usize;
    let stem = bytes_for::<Features>(width)
        + bytes_for::<i16>(FEATURE_COUNT * width)
        + FeatureExtractor::scratch_bytes(width);
    let head = bytes_for::<i8>(4 * size.area())
        + bytes_for::<i16>(CHANNELS * width)
        + bytes_for::<i8>(4 * width);
    const_max([stem, ARCHITECTURE.scratch_bytes(size), head])
}

/// The window around `area` to run the network on. Cells that would be padding are used too.
pub(super) fn fit_window(grid: Size, area: Rect) -> Rect {
    let fit = |start: u16, length: u16, limit: u16, is_along_lines: bool| {
        let padded = match is_along_lines {
            true => (length + 2 * MARGIN_ALONG).next_multiple_of(LINE_MULTIPLE as u16),
            false => (length + 2 * MARGIN_ACROSS).next_multiple_of(2),
        };
        // An even start keeps each cell in the same block from frame to frame.
        let centered = start.saturating_sub((padded - length) / 2);
        let start = centered.min(limit.saturating_sub(padded - 1)) & !1;
        (start, padded.min(limit - start))
    };
    let (x, width) = fit(area.x, area.width, grid.width, grid.width >= grid.height);
    let (y, height) = fit(area.y, area.height, grid.height, grid.width < grid.height);
    Rect { x, y, width, height }
}

/// Runs the network on `window`, and leaves the mask at the start of `workspace`: each
/// cell's logit in 16ths, plus 128. Returns the logit of a scene cut.
pub(super) fn segment(
    model: &BackgroundModel<'_>,
    frame: &[Rgb],
    window: Rect,
    interval_ms: u32,
    workspace: &mut [u8],
    mut scratch: &mut [u8],
    probe: &mut dyn FnMut(MotionTrace<'_>),
) -> Result<i8, Error> {
    let lines = Lines::new(model.size, window);
    let size = get_tensor_size(lines);
    let mut spare_memory = &mut *workspace;
    let mut finest = Tensor::new(&mut spare_memory, CHANNELS, size)?;
    let mut network = Network { layers: LayerReader::new(BODY.1), transposed: false, spare_memory };
    {
        let mut scratch = &mut *scratch;
        let features = alloc_slice(&mut scratch, finest.width)?;
        let batches = alloc_batches(&mut scratch, FEATURE_COUNT * finest.width)?;
        let mut extractor =
            FeatureExtractor::new(model, frame, lines, finest.width, interval_ms, &mut scratch)?;
        let matrix = network.layers.read_dense(FEATURE_COUNT, CHANNELS)?.with_relu();
        let mut stem = Dense::with_workspace(matrix, &mut scratch);
        for y in 0..finest.height {
            extractor.extract_next_row(features);
            accumulate_dense(
                &mut stem,
                bytemuck::must_cast_slice(features),
                batches,
                finest.row_mut(y),
            );
        }
    }
    let cut_logit_q4 = network.run_u_net(&ARCHITECTURE, &mut finest, scratch)?;
    let logits = alloc_slice(&mut scratch, 4 * size.area())?;
    network.run_head(4, &mut finest, scratch, logits)?;

    let mask = workspace.get_mut(..frame.len()).debug_unwrap();
    mask.fill(0);
    let logits: &mut [u8] = bytemuck::must_cast_slice_mut(logits);
    logits.iter_mut().for_each(|logit| *logit ^= 0x80);
    for (y, row) in (0..lines.count).zip(logits.chunks_exact(2 * size.dimensions().0)) {
        let (first, step) = lines.locate(y);
        kernel::write_strided(row.get(..lines.length).debug_unwrap(), mask, first, step as isize);
    }
    let (model, model_age) = (bytemuck::must_cast_slice(model.cells), model.age);
    probe(MotionTrace { model, model_age, interval_ms, window, mask, cut_logit_q4 });
    Ok(cut_logit_q4)
}
