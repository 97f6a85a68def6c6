//! Keeps the background model at the frame's exposure and white balance.

use super::background_model::{BackgroundModel, Cell, Rgb, compute_luma};
use crate::kernel;
use crate::math::{div_round, log2_q12};

/// A darker luma says too little about a gain.
const MIN_LUMA: u8 = 8;
/// A brighter value may have been clipped.
const MAX_UNCLIPPED: u8 = 244;
/// The histogram of gains has 16 bins an octave, with unity in the middle.
const BIN_COUNT: usize = 128;
/// Votes for unity count this many times, so that neither flicker nor a plain visitor sets the gain.
const UNITY_WEIGHT: u32 = 2;
/// The model learns a smaller change of gain by itself.
const MIN_GAIN_CHANGE_Q8: u32 = 8;
/// A blank frame's values are within this many codes of each other, or of black or white.
const BLANK_RANGE: u8 = 6;

/// Scales each channel of the model by its gain.
pub(super) fn match_gain(model: &mut BackgroundModel<'_>, frame: &[Rgb]) {
    let gains_q8 = estimate_gains_q8(model, frame);
    if gains_q8.iter().all(|gain_q8| gain_q8.abs_diff(256) < MIN_GAIN_CHANGE_Q8) {
        return;
    }
    let scale = |value: u8, gain_q8: u32| ((u32::from(value) * gain_q8 + 128) >> 8).min(255) as u8;
    kernel::zip_apply(model.cells, frame, |cell, color| {
        // The light may change on part of the scene only, as on the ground and not the sky.
        let get_error = |green: u8| green.abs_diff(color[1]);
        if get_error(cell.color[1]) < get_error(scale(cell.color[1], gains_q8[1]))
            && cell.matches(color)
        {
            return;
        }
        cell.previous_luma = scale(cell.previous_luma, gains_q8[1]);
        for ((value, &current), gain_q8) in cell.color.iter_mut().zip(color).zip(gains_q8) {
            // A value that was clipped may be any brighter.
            let floor = if *value > MAX_UNCLIPPED { current } else { 0 };
            *value = scale(*value, gain_q8).max(floor);
        }
    });
}

/// The gains over the cells whose luma ratio is the most common one. Unlike the median, the mode
/// stays with the background when a visitor covers most of the frame.
fn estimate_gains_q8(model: &BackgroundModel<'_>, frame: &[Rgb]) -> [u32; 3] {
    let mut histogram = [0_u8; BIN_COUNT];
    model.sample(frame, [0, 0], |cell, color| {
        if let Some(count) = find_bin(cell, color).and_then(|bin| histogram.get_mut(bin)) {
            *count += 1;
        }
    });
    let mode = histogram.array_windows().zip(1..).max_by_key(|&(&[below, own, above], bin)| {
        (u32::from(below) + u32::from(own) + u32::from(above))
            * if bin == BIN_COUNT / 2 { UNITY_WEIGHT } else { 1 }
    });
    let mode = mode.map_or(BIN_COUNT / 2, |(_, bin)| bin);
    let mut sums = [[16; 2]; 3];
    model.sample(frame, [0, 0], |cell, color| {
        if find_bin(cell, color).is_some_and(|bin| bin.abs_diff(mode) <= 1) {
            for (([new, old], &current), &learned) in sums.iter_mut().zip(color).zip(&cell.color) {
                (*new, *old) = (*new + u32::from(current), *old + u32::from(learned));
            }
        }
    });
    sums.map(|[new, old]| div_round(new << 8, old).min(u16::MAX.into()))
}

#[inline(never)]
fn find_bin(cell: &Cell, color: &Rgb) -> Option<usize> {
    let (new, old) = (compute_luma(*color), compute_luma(cell.color));
    (new.min(old) >= MIN_LUMA && new.max(old) <= MAX_UNCLIPPED).then(|| {
        let ratio_q12 = log2_q12(new.into()) - log2_q12(old.into());
        (BIN_COUNT as i32 / 2 + ((ratio_q12 + 128) >> 8)) as usize
    })
}

/// Whether `frame` is uniform or saturated where the model is not, as after a dropout or a flash.
#[inline(never)]
pub(super) fn is_blank(model: &BackgroundModel<'_>, frame: &[Rgb]) -> bool {
    let reference = frame.get(frame.len() / 2).map_or(0, |color| color[1]);
    let [mut count, mut uniform_count, mut clipped_count, mut different_count] = [0; 4];
    model.sample(frame, [0, 0], |cell, &[_, green, _]| {
        count += 1;
        uniform_count += u32::from(green.abs_diff(reference) <= BLANK_RANGE);
        clipped_count += u32::from(green.min(255 - green) <= BLANK_RANGE / 2);
        different_count += u32::from(green.abs_diff(cell.color[1]) > 2 * BLANK_RANGE);
    });
    (uniform_count == count || 4 * clipped_count >= 3 * count) && 2 * different_count > count
}
