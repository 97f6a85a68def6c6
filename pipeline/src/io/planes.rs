//! Planar YUV 4:2:0 frames for video output: conversion to and from RGB, cropping and scaling.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use image::{GrayImage, RgbImage};
use salient_core::{Format, Matrix, Range, Rect, Sensor, Size};

use crate::image::limits::reserve_memory;
use crate::input::Frame;

/// A frame as Y4M stores it: a luma plane, and two chroma planes of half its size, rounded up.
#[derive(Clone, Debug)]
pub struct Planes<'a> {
    pub(super) bytes: Cow<'a, [u8]>,
    pub(super) size: Size,
    pub(super) range: Range,
    pub(super) matrix: Matrix,
}

impl<'a> Planes<'a> {
    /// Borrows the planes of a frame that is unpadded I420.
    pub fn borrow_i420(frame: &'a Frame) -> Option<Self> {
        let Frame::Raw(sensor @ Sensor { size, range, matrix, window, .. }, bytes) = frame else {
            return None;
        };
        let (size, range, matrix, window) = (*size, *range, *matrix, *window);
        let unpadded =
            Sensor { range, matrix, window, ..Sensor::new(Format::I420, size.width, size.height) };
        (*sensor == unpadded).then(|| Self { bytes: bytes.into(), size, range, matrix })
    }

    /// Converts to limited range. Each chroma sample is the mean of 2×2 pixels.
    pub fn from_rgb(image: &RgbImage, matrix: Matrix) -> Result<Self> {
        let size = Size::new(image.width().try_into()?, image.height().try_into()?);
        let (width, mut bytes) = (usize::from(size.width), allocate_planes(size)?);
        let (luma, chroma) = bytes.split_at_mut(size.area());
        let [kr, kg, kb] = get_luma_weights(matrix);
        let get_luma = |[r, g, b]: [f32; 3]| kr * r + kg * g + kb * b;
        let pixels = image.as_chunks::<3>().0;
        for (code, pixel) in luma.iter_mut().zip(pixels) {
            *code = (16.5 + 219.0 / 255.0 * get_luma(pixel.map(f32::from))) as u8;
        }
        let (cb, cr) = chroma.split_at_mut(chroma.len() / 2);
        let chroma_rows = cb.chunks_mut(width.div_ceil(2)).zip(cr.chunks_mut(width.div_ceil(2)));
        for (rows, (cb, cr)) in pixels.chunks(2 * width).zip(chroma_rows) {
            let (top, bottom) = (&rows[..width], &rows[rows.len() - width..]);
            for (x, (cb, cr)) in cb.iter_mut().zip(cr).enumerate() {
                let [left, right] = [2 * x, (2 * x + 1).min(width - 1)];
                let block = [top[left], top[right], bottom[left], bottom[right]];
                let sum @ [r, _, b] = [0, 1, 2].map(|channel| {
                    f32::from(block.iter().map(|pixel| u16::from(pixel[channel])).sum::<u16>())
                });
                let (y, scale) = (get_luma(sum), 112.0 / 255.0 / 4.0);
                *cb = (128.5 + scale / (1.0 - kb) * (b - y)) as u8;
                *cr = (128.5 + scale / (1.0 - kr) * (r - y)) as u8;
            }
        }
        Ok(Self { bytes: bytes.into(), size, range: Range::Limited, matrix })
    }

    /// Takes `image` as full-range luma, which keeps every value.
    pub fn from_gray(image: &GrayImage, matrix: Matrix) -> Result<Self> {
        let size = Size::new(image.width().try_into()?, image.height().try_into()?);
        let mut bytes = allocate_planes(size)?;
        bytes[..size.area()].copy_from_slice(image);
        Ok(Self { bytes: bytes.into(), size, range: Range::Full, matrix })
    }

    /// Converts to RGB, repeating each chroma sample.
    pub fn to_rgb(&self) -> Result<RgbImage> {
        let _reservation = reserve_memory(3 * self.size.area() as u64)?;
        let mut image = RgbImage::new(self.size.width.into(), self.size.height.into());
        let [kr, kg, kb] = get_luma_weights(self.matrix);
        let (black, luma_scale, chroma_scale) = match self.range {
            Range::Limited => (16.0, 255.0 / 219.0, 255.0 / 112.0),
            Range::Full => (0.0, 1.0, 2.0),
        };
        let (width, [luma, cb, cr]) = (usize::from(self.size.width), self.get_planes());
        let rows = image.as_chunks_mut::<3>().0.chunks_mut(width).zip(luma.chunks(width));
        for (y, (pixels, luma)) in rows.enumerate() {
            let [cb, cr] = [cb, cr].map(|plane| &plane[y / 2 * width.div_ceil(2)..]);
            let pairs = pixels.chunks_mut(2).zip(luma.chunks(2));
            for ((pixels, luma), (&cb, &cr)) in pairs.zip(cb.iter().zip(cr)) {
                let blue = (f32::from(cb) - 128.0) * chroma_scale * (1.0 - kb);
                let red = (f32::from(cr) - 128.0) * chroma_scale * (1.0 - kr);
                let offsets = [red, -(kr * red + kb * blue) / kg, blue];
                for (pixel, &code) in pixels.iter_mut().zip(luma) {
                    let gray = (f32::from(code) - black) * luma_scale + 0.5;
                    *pixel = offsets.map(|offset| (gray + offset) as u8);
                }
            }
        }
        Ok(image)
    }

    /// Crops to `window`, whose corner should be even, and scales that to `size`. The fields of an
    /// interlaced frame are scaled separately, and its `window.y` should be a multiple of 4.
    pub fn crop(&self, window: Rect, size: Size, is_interlaced: bool) -> Result<Planes<'static>> {
        ensure!(Rect::whole(self.size).contains(window), "the window lies outside the frame");
        let mut bytes = allocate_planes(size)?;
        let mut outputs = &mut bytes[..];
        for (plane, step) in self.get_planes().into_iter().zip([1, 2, 2]) {
            let [stride, width, height, output_width, output_height] =
                [self.size.width, window.width, window.height, size.width, size.height]
                    .map(|length| usize::from(length).div_ceil(step));
            let origin = usize::from(window.y) / step * stride + usize::from(window.x) / step;
            let output;
            (output, outputs) = outputs.split_at_mut(output_width * output_height);
            let field_count = if is_interlaced && height.min(output_height) > 1 { 2 } else { 1 };
            for field in 0..field_count {
                let count_rows = |height: usize| (height - field).div_ceil(field_count);
                let (mut input, mut input_stride) =
                    (Cow::from(&plane[origin + field * stride..]), field_count * stride);
                if (width, height) != (output_width, output_height) {
                    let sizes =
                        [[width, count_rows(height)], [output_width, count_rows(output_height)]];
                    input = resample(&input, input_stride, sizes)?.into();
                    input_stride = output_width;
                }
                let rows = output.chunks_mut(output_width).skip(field).step_by(field_count);
                for (row, input) in rows.zip(input.chunks(input_stride)) {
                    row.copy_from_slice(&input[..output_width]);
                }
            }
        }
        Ok(Planes { bytes: bytes.into(), size, range: self.range, matrix: self.matrix })
    }

    fn get_planes(&self) -> [&[u8]; 3] {
        let (luma, chroma) = self.bytes.split_at(self.size.area());
        let (cb, cr) = chroma.split_at(chroma.len() / 2);
        [luma, cb, cr]
    }
}

/// Returns the weights of red, green and blue in luma.
fn get_luma_weights(matrix: Matrix) -> [f32; 3] {
    if matrix == Matrix::Bt709 { [0.2126, 0.7152, 0.0722] } else { [0.299, 0.587, 0.114] }
}

/// Allocates planes of neutral grey.
fn allocate_planes(size: Size) -> Result<Vec<u8>> {
    let length =
        size.area() + 2 * Size::new(size.width.div_ceil(2), size.height.div_ceil(2)).area();
    let _reservation = reserve_memory(length as u64)?;
    Ok(vec![128; length])
}

/// Scales a plane from the first of `sizes` to the second, with a Catmull-Rom filter.
fn resample(input: &[u8], stride: usize, sizes: [[usize; 2]; 2]) -> Result<Vec<u8>> {
    let [[width, height], [output_width, output_height]] = sizes;
    // The output, and the horizontal pass's floats.
    let _reservation = reserve_memory((output_width * (output_height + 4 * height)) as u64)?;
    let mut output = vec![0; output_width * output_height];
    let (format, filter) = (resize::Pixel::Gray8, resize::Type::Catrom);
    resize::new(width, height, output_width, output_height, format, filter)
        .and_then(|mut resizer| {
            resizer.resize_stride(cast_slice(input), stride, cast_slice_mut(&mut output))
        })
        .context("cannot resize the frame")?;
    Ok(output)
}
