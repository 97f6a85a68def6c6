//! Window/level mapping of 16-bit grey images whose codes span a narrow range, as a thermal
//! sensor's do. Dropping their low byte would leave one or two distinct values.

use image::DynamicImage;

/// From this span up, the 8 high bits hold enough contrast for the core's own normalization.
const MAX_SPAN: u16 = 8192;
/// The minimum window width, which limits the gain on an empty scene's noise.
const MIN_SPAN: u16 = 512;
/// One sample in this many may clip at each end, so that dead and hot pixels are ignored.
const OUTLIER_DIVISOR: usize = 1000;
/// A larger image is subsampled to about this many pixels.
const MAX_SAMPLE_COUNT: usize = 1 << 18;

/// A linear mapping from 16-bit codes to 8-bit ones.
#[derive(Clone, Copy, Debug)]
pub(super) struct WindowLevel {
    center: i32,
    span: i32,
}

impl WindowLevel {
    /// Returns `None` unless `image` is 16-bit, grey and of narrow range.
    pub(super) fn estimate(image: &DynamicImage) -> Option<Self> {
        let (color, samples) = (image.color(), image.as_flat_samples_u16()?.samples);
        let pixels = samples.chunks_exact(color.channel_count().into());
        // An odd step does not lock onto a few columns of an image of even width.
        let step = (pixels.len() / MAX_SAMPLE_COUNT) | 1;
        let visible =
            pixels.step_by(step).filter(|pixel| !color.has_alpha() || pixel.last() > Some(&0));
        let get_gray =
            |pixel: &[u16]| (!color.has_color() || pixel[..2] == pixel[1..3]).then_some(pixel[0]);
        let mut codes: Vec<_> = visible.map(get_gray).collect::<Option<_>>()?;
        // An 8-bit image that was widened has no information in its low byte.
        if codes.iter().all(|code| code % 257 == 0) || codes.iter().all(|code| code % 256 == 0) {
            return None;
        }
        let (rank, last) = (codes.len() / OUTLIER_DIVISOR, codes.len() - 1);
        let [low, high] = [rank, last - rank].map(|rank| *codes.select_nth_unstable(rank).1);
        (high - low < MAX_SPAN).then(|| Self {
            center: low.midpoint(high).into(),
            span: (high - low).max(MIN_SPAN).into(),
        })
    }

    /// Maps a 16-bit `code` to 8 bits, saturating outside the window.
    pub(super) fn apply(self, code: u16) -> u8 {
        (128 + (255 * (i32::from(code) - self.center)).div_euclid(self.span)).clamp(0, 255) as u8
    }
}
