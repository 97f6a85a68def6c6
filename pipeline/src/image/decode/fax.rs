//! Decodes a TIFF page with CCITT Group 4 compression.

use std::convert::Infallible;

use anyhow::{Context, Result, ensure};
use fax::Color;
use fax::decoder::{DecodeStatus, Group4Decoder, pels};
use image::GrayImage;
use tiff_reader::Ifd;

use crate::image::limits::{check_size, reserve_pixels};

/// The FillOrder tag's value for the least significant bit first, as scanners often write it.
const LSB_FIRST: u16 = 2;
/// The PhotometricInterpretation tag's value that inverts the fax's colours.
const BLACK_IS_ZERO: u16 = 1;

/// `file` is the whole TIFF.
pub(super) fn decode(file: &[u8], page: &Ifd) -> Result<GrayImage> {
    let (width, height) = (page.width(), page.height());
    let _reservation = reserve_pixels((width, height), 1)?;
    // A strip is a tile as wide as the page.
    let tile_width = page.tile_width().unwrap_or(width);
    let tile_height = page.tile_height().unwrap_or(page.rows_per_strip().min(height));
    check_size((tile_width, tile_height))?;
    let offsets = page.strip_offsets().or(page.tile_offsets()).unwrap_or_default();
    let lengths = page.strip_byte_counts().or(page.tile_byte_counts()).unwrap_or_default();
    let mut tiles = offsets.into_iter().zip(lengths).map(|(offset, length)| {
        file.get(offset.try_into().ok()?..)?.get(..length.try_into().ok()?)
    });
    let is_lsb_first = page.fill_order() == LSB_FIRST;
    let is_inverted = page.photometric_interpretation() == Some(BLACK_IS_ZERO);

    let mut image = GrayImage::new(width, height);
    for rows in image.chunks_mut(width as usize * tile_height as usize) {
        for left in (0..width as usize).step_by(tile_width as usize) {
            let tile = tiles.next().flatten().context("a fax strip or tile is missing")?;
            let bytes = tile.iter().map(|&byte| {
                Ok::<_, Infallible>(if is_lsb_first { byte.reverse_bits() } else { byte })
            });
            let mut decoder = Group4Decoder::new(bytes, tile_width)?;
            for row in rows.chunks_mut(width as usize) {
                let status = decoder.advance().ok().context("the fax data is damaged")?;
                ensure!(status != DecodeStatus::End, "the fax data ends before the last row");
                for (pixel, color) in
                    row[left..].iter_mut().zip(pels(decoder.transition(), tile_width))
                {
                    *pixel = if (color == Color::White) != is_inverted { 255 } else { 0 };
                }
            }
        }
    }
    Ok(image)
}
