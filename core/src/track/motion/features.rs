//! The motion network's inputs: 32 signed bytes for each block of 2×2 cells.
//! `training/salient_training/motion/features.py` computes the same integers.

use bytemuck::{Pod, Zeroable};

use super::background_model::{BackgroundModel, Rgb, compute_luma};
use crate::math::{COMPAND, LOG_CODE};
use crate::memory::{alloc_slice, bytes_for};
use crate::{Error, Rect, Size};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Features {
    /// Five planes, each with the block's four cells row by row.
    cells: [[i8; 4]; 5],
    block: [i8; 12],
}

/// A cell of the frame and of the model. Lumas are in the logarithmic code, in which a change of
/// illumination is nearly an offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sample {
    /// Red, green and blue in fields of 10 bits, so that a block's four add without a carry.
    frame_color: u32,
    model_color: u32,
    frame_luma: u8,
    model_luma: u8,
    previous_luma: u8,
    deviation_q2: u8,
}

/// The lines of a window that the network takes as its rows. They run along the grid's longer
/// side, which wastes the least on padding.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub length: usize,
    pub count: usize,
    first_index: usize,
    /// The index differences between two cells of a line, and between two lines.
    steps: [usize; 2],
}

impl Lines {
    pub const fn new(grid: Size, window: Rect) -> Self {
        let (width, height) = (window.width as usize, window.height as usize);
        let first_index = window.y as usize * grid.width as usize + window.x as usize;
        match grid.width < grid.height {
            true => {
                Self { length: height, count: width, first_index, steps: [grid.width as usize, 1] }
            }
            false => {
                Self { length: width, count: height, first_index, steps: [1, grid.width as usize] }
            }
        }
    }

    /// The index of a line's first cell, and the step to each next one.
    pub fn locate(self, line: usize) -> (usize, usize) {
        (self.first_index + line * self.steps[1], self.steps[0])
    }
}

/// Computes rows of blocks from the top down. Cells beyond the window repeat its edge.
pub(super) struct FeatureExtractor<'a> {
    model: &'a BackgroundModel<'a>,
    frame: &'a [Rgb],
    lines: Lines,
    /// A block's two rows and the row below, which gradients need. Each has one more column.
    rows: [&'a mut [Sample]; 3],
    next_y: usize,
    /// The two features that all blocks share: the model's youth, and the frame interval.
    constants: [i8; 2],
}

impl<'a> FeatureExtractor<'a> {
    pub const fn scratch_bytes(block_count: usize) -> usize {
        3 * bytes_for::<Sample>(2 * block_count + 1)
    }

    /// For rows of `block_count` blocks.
    pub fn new(
        model: &'a BackgroundModel<'a>,
        frame: &'a [Rgb],
        lines: Lines,
        block_count: usize,
        interval_ms: u32,
        scratch: &mut &'a mut [u8],
    ) -> Result<Self, Error> {
        let mut allocate = || alloc_slice(scratch, 2 * block_count + 1);
        let mut extractor = Self {
            model,
            frame,
            lines,
            rows: [allocate()?, allocate()?, allocate()?],
            next_y: 0,
            constants: [(64 / model.age.max(1)) as i8, compand(interval_ms / 8)],
        };
        extractor.load_next_row();
        Ok(extractor)
    }

    #[inline(never)]
    fn load_next_row(&mut self) {
        let lines = self.lines;
        let (mut index, step) = lines.locate(self.next_y.min(lines.count.saturating_sub(1)));
        self.next_y += 1;
        self.rows.swap(0, 1);
        self.rows.swap(1, 2);
        let cell_count = self.frame.len().min(self.model.cells.len());
        let (cells, colors) = (&self.model.cells[..cell_count], &self.frame[..cell_count]);
        let pack = |[red, green, blue]: Rgb| {
            u32::from(red) | u32::from(green) << 10 | u32::from(blue) << 20
        };
        for sample in self.rows[2].iter_mut().take(lines.length) {
            let (Some(cell), Some(&color)) = (cells.get(index), colors.get(index)) else { break };
            index += step;
            *sample = Sample {
                frame_color: pack(color),
                model_color: pack(cell.color),
                frame_luma: LOG_CODE[usize::from(compute_luma(color))],
                model_luma: LOG_CODE[usize::from(compute_luma(cell.color))],
                previous_luma: LOG_CODE[usize::from(cell.previous_luma)],
                deviation_q2: cell.deviation_q2,
            };
        }
        if let Some([edge, padding @ ..]) = self.rows[2].get_mut(lines.length.saturating_sub(1)..) {
            padding.fill(*edge);
        }
    }

    /// Fills `features` with the next row of blocks.
    pub fn extract_next_row(&mut self, features: &mut [Features]) {
        self.load_next_row();
        self.load_next_row();
        for (x, features) in features.iter_mut().enumerate() {
            let get_window = |y: usize| self.rows[y].get(2 * x..)?.first_chunk();
            if let (Some(top), Some(middle), Some(bottom)) =
                (get_window(0), get_window(1), get_window(2))
            {
                extract_block([top, middle, bottom], self.constants, features);
            }
        }
    }
}

/// 24 ln(1 + x / 2), which resolves small differences and still fits large ones.
fn compand(magnitude: u32) -> i8 {
    COMPAND[magnitude.min(255) as usize] as i8
}

fn compand_signed(value: i32) -> i8 {
    if value < 0 { -compand(value.unsigned_abs()) } else { compand(value as u32) }
}

/// The companded L1 norm of a vector.
fn compand_norm([a, b]: [i32; 2]) -> i8 {
    compand(a.unsigned_abs() + b.unsigned_abs())
}

/// Red and blue relative to green, in the logarithmic code, from the sum of four packed colours.
fn compute_chroma(sum: u32) -> [i32; 2] {
    let get_code = |shift: u32| i32::from(LOG_CODE[usize::from((sum >> (shift + 2)) as u8)]);
    [get_code(0) - get_code(10), get_code(20) - get_code(10)]
}

/// The companded change of R − G and B − G from a block's first row and column to the next block's.
#[inline(always)]
fn compute_chroma_gradient(window: [&[Sample; 3]; 3], get_color: impl Fn(&Sample) -> u32) -> i8 {
    let get = |x: usize, y: usize| get_color(&window[y][x]);
    let measure = |first: u32, second: u32| {
        // A bias of 512 in each field prevents a borrow, and cancels between two fields.
        let change = second + 0x2008_0200 - first;
        let green = change >> 10 & 0x3ff;
        (change & 0x3ff).abs_diff(green) + (change >> 20).abs_diff(green)
    };
    let dx = measure(get(0, 0) + get(0, 1), get(2, 0) + get(2, 1));
    let dy = measure(get(0, 0) + get(1, 0), get(0, 2) + get(1, 2));
    compand((dx + dy) / 2)
}

/// `window` holds the block at its top left.
#[inline(always)]
fn extract_block(
    window: [&[Sample; 3]; 3],
    [youth_q6, interval]: [i8; 2],
    features: &mut Features,
) {
    let [mut frame_color, mut model_color, mut frame_luma] = [0; 3];
    let [mut texture, mut previous_difference, mut deviation_q2] = [0; 3];
    crate::kernel::unrolled::<4>(
        #[inline(always)]
        |index| {
            let (x, y) = (index % 2, index / 2 % 2);
            let (own, right, below) = (&window[y][x], &window[y][x + 1], &window[y + 1][x]);
            let subtract = |a: u8, b: u8| i32::from(a) - i32::from(b);
            let frame = [
                subtract(right.frame_luma, own.frame_luma),
                subtract(below.frame_luma, own.frame_luma),
            ];
            let model = [
                subtract(right.model_luma, own.model_luma),
                subtract(below.model_luma, own.model_luma),
            ];
            let difference = compand_signed(subtract(own.frame_luma, own.model_luma));
            let [signed, magnitude, change, edge_excess, texture_difference] = &mut features.cells;
            (signed[index % 4], magnitude[index % 4]) = (difference, difference.wrapping_abs());
            change[index % 4] = compand(own.frame_luma.abs_diff(own.previous_luma).into());
            // An object's outline is in the frame, and a ghost's is in the model.
            edge_excess[index % 4] = compand_norm(frame) - compand_norm(model);
            // A shadow keeps the background's texture, and an object hides it.
            texture_difference[index % 4] =
                compand_norm([frame[0] - model[0], frame[1] - model[1]]);
            frame_color += own.frame_color;
            model_color += own.model_color;
            frame_luma += u32::from(own.frame_luma);
            texture += compand_norm(model) as u32;
            previous_difference +=
                compand(own.previous_luma.abs_diff(own.model_luma).into()) as u32;
            deviation_q2 += u32::from(own.deviation_q2);
        },
    );
    let (frame, model) = (compute_chroma(frame_color), compute_chroma(model_color));
    let difference = [frame[0] - model[0], frame[1] - model[1]];
    features.block = [
        compand_signed(difference[0]),
        compand_signed(difference[1]),
        compand_norm(difference),
        compand_norm(frame),
        compand_norm(model),
        // An outline may be in colour alone.
        compute_chroma_gradient(window, |sample| sample.frame_color)
            - compute_chroma_gradient(window, |sample| sample.model_color),
        (frame_luma / 8) as i8 - 64,
        (texture / 4) as i8,
        (previous_difference / 4) as i8,
        compand(deviation_q2 / 4),
        youth_q6,
        interval,
    ];
}
