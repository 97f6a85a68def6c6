use crate::error::require;
use crate::invariant::DebugUnwrap;
use crate::math::{div_round, ratio_q15};
use crate::memory::require_length;
use crate::{Error, Map, Size};

/// Cuts the frame into equal `zones` and writes each one's mean saliency to `weights`, row by
/// row. The most salient zone gets the greatest value of `bits` bits; with no subject, all do.
///
/// ```
/// use salient_core::{Map, Size, decide::zone_weights};
///
/// let map = Map::new(&[0, 0, 90, 30, 90, 90], Size::new(6, 1), Size::new(60, 10), 255)?;
/// let mut weights = [0; 3];
/// zone_weights(&map, Size::new(3, 1), 4, &mut weights)?;
/// assert_eq!(weights, [0, 10, 15]);
/// # Ok::<(), salient_core::Error>(())
/// ```
///
/// # Errors
/// Unless `bits` is 1 to 16, each side of `zones` is 1 to 4096, and `weights` has room.
pub fn zone_weights(
    map: &Map<'_>,
    zones: Size,
    bits: u8,
    weights: &mut [u16],
) -> Result<(), Error> {
    require!("the number of bits", bits, 1, 16);
    require!("the number of zones across", zones.width, 1, 4096);
    require!("the number of zones down", zones.height, 1, 4096);
    let weights = require_length(weights, zones.area())?;
    let mut max_mean = 0;
    for (y, weights) in (0..).zip(weights.chunks_exact_mut(zones.dimensions().0)) {
        let rows = Extent::of(y, zones.height, map.size().height);
        for (x, weight) in (0..).zip(weights) {
            *weight = mean_q15(map, Extent::of(x, zones.width, map.size().width), rows);
            max_mean = max_mean.max(*weight);
        }
    }
    let (max_weight, uniform) = ((1 << bits) - 1, !map.has_subject() || max_mean == 0);
    for weight in weights {
        *weight = if uniform {
            max_weight
        } else {
            div_round(u32::from(*weight) * max_weight, max_mean.into())
        } as u16;
    }
    Ok(())
}

/// A zone's extent along one axis, in 256ths of a cell.
#[derive(Clone, Copy)]
struct Extent {
    start_q8: u32,
    end_q8: u32,
}

impl Extent {
    fn of(zone: u32, zones: u16, cells: u16) -> Self {
        let edge_q8 = |zone: u32| ((zone * u32::from(cells)) << 8) / u32::from(zones).max(1);
        Self { start_q8: edge_q8(zone), end_q8: edge_q8(zone + 1).max(edge_q8(zone) + 1) }
    }

    fn cells(self) -> core::ops::Range<usize> {
        self.start_q8 as usize >> 8..(self.end_q8 as usize).div_ceil(256)
    }

    /// The sum of the values of its cells, each by the part of it that is inside.
    fn integrate_q8(self, values: impl Iterator<Item = u32>) -> u32 {
        let (mut sum, mut first, mut last) = (0, None, 0);
        for value in values {
            (sum, first, last) = (sum + value, first.or(Some(value)), value);
        }
        (sum << 8)
            - first.unwrap_or(0) * (self.start_q8 % 256)
            - last * (self.end_q8.wrapping_neg() % 256)
    }
}

/// As a ratio to 255.
fn mean_q15(map: &Map<'_>, columns: Extent, rows: Extent) -> u16 {
    let (width, columns_q8) = (map.size().dimensions().0, columns.end_q8 - columns.start_q8);
    let row_means_q8 = rows.cells().map(|y| {
        let row = map.cells().get(y * width..).and_then(|row| row.get(columns.cells()));
        let sum_q8 = columns.integrate_q8(row.debug_unwrap().iter().map(|&value| value.into()));
        div_round(sum_q8 << 8, columns_q8)
    });
    let full_q16 = (255 << 8) * (rows.end_q8 - rows.start_q8);
    ratio_q15(rows.integrate_q8(row_means_q8).into(), full_q16.into()) as u16
}
