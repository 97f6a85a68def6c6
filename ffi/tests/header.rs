//! Generates `salient.h`, with size macros that are fitted to the core's own `const fn`s.

use std::fmt::Write;
use std::{env, fs};

use salient_core::decide::{Steadier, objects_scratch_bytes};
use salient_core::score::Refinement;
use salient_core::track::Tracker;
use salient_core::{
    Background, Config, Format, Fused, ImageFormat, ImageLayout, Method, Regional, Resampler,
    Sensor, Size,
};

fn list_grids() -> impl Iterator<Item = Size> {
    let list_lengths = || 1..=Sensor::MAX_GRID;
    list_lengths().flat_map(move |width| list_lengths().map(move |height| Size::new(width, height)))
}

fn create_sensor(format: Format, Size { width, height }: Size) -> Sensor {
    Sensor { grid: width.max(height), ..Sensor::new(format, width, height) }
}

fn compute_double_buffer_bytes(grid: Size) -> usize {
    let config = Config::new(create_sensor(Format::Gray8, grid), Method::NONE);
    config.with_double_buffer().bytes() - config.bytes()
}

/// A bound of the form `max(floor, a * cells + b * columns + c)`, in cells that are `step` wide.
fn create_size_macro(
    name: &str,
    bytes: fn(Size) -> usize,
    [step, per_cell, per_column]: [usize; 3],
) -> String {
    let compute_linear_term = |grid: Size| {
        let [columns, rows] =
            [grid.width, grid.height].map(|side| usize::from(side).div_ceil(step));
        columns * (per_cell * rows + per_column)
    };
    let default = Size::new(64, 48);
    let larger_grids = list_grids().filter(|&grid| bytes(grid) > bytes(default));
    let constant_term =
        larger_grids.map(|grid| bytes(grid) - compute_linear_term(grid)).max().unwrap_or(0);
    let floor = list_grids()
        .filter(|&grid| bytes(grid) > compute_linear_term(grid) + constant_term)
        .map(bytes)
        .max()
        .unwrap_or(1);
    assert_eq!(
        floor.max(compute_linear_term(default) + constant_term),
        bytes(default),
        "{name} wastes bytes"
    );
    format!(
        "#define SALIENT_{name}_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, {step}, {floor}, {per_cell}, {per_column}, {constant_term})"
    )
}

/// An exact size of the form `(cells * numerator + offset) / denominator`.
fn create_per_cell_macro(
    name: &str,
    bytes: fn(Size) -> usize,
    [numerator, denominator]: [usize; 2],
) -> String {
    let compute_offset =
        |grid: Size| (bytes(grid) * denominator).saturating_sub(grid.area() * numerator);
    let offset = list_grids().map(compute_offset).max().unwrap();
    assert!(
        list_grids().all(|grid| (grid.area() * numerator + offset) / denominator == bytes(grid)),
        "{name}"
    );
    format!(
        "#define SALIENT_{name}_BYTES(w, h, grid) ((SALIENT_MAP_BYTES(w, h, grid) * {numerator} + {offset}) / {denominator})"
    )
}

/// The constant that makes `variable_term` an upper bound of `bytes`, and exact on the default grid.
///
/// `variable_term` takes the grid's area, its longer side as the motion network pads it, and its
/// shorter side.
fn fit_tracker_constant(bytes: fn(Size) -> usize, variable_term: fn([usize; 3]) -> usize) -> usize {
    let compute_term = |grid @ Size { width, height }| {
        let padded = usize::from(width.max(height)).next_multiple_of(32);
        variable_term([grid.area(), padded, width.min(height).into()])
    };
    let excesses = list_grids().map(|grid| bytes(grid).saturating_sub(compute_term(grid)));
    let constant = excesses.max().unwrap();
    let default = Size::new(64, 48);
    assert_eq!(compute_term(default) + constant, bytes(default), "a tracker macro wastes bytes");
    constant
}

fn create_tracker_macros() -> String {
    let tracker_rest = fit_tracker_constant(Tracker::bytes, |[area, padded, shorter]| {
        8 * area + (8 * padded + 32) * (shorter.div_ceil(2) + 1)
    });
    let scratch_rest = fit_tracker_constant(Tracker::scratch_bytes, |[area, padded, shorter]| {
        ((20 * padded + 192) * shorter.div_ceil(8).max(2) + 44 * padded).max(3 * area)
    });
    format!(
        "#define SALIENT_SHORTER_(w, h, grid) SALIENT_SIDE_((w) < (h) ? (w) : (h), SALIENT_MAX_(w, h), grid, 1)
#define SALIENT_PADDED_(grid) (((size_t)(grid) + 31) / 32 * 32)
#define SALIENT_TRACKER_BYTES(w, h, grid) \\
  (8 * SALIENT_SHORTER_(w, h, grid) * (grid) + \\
   (8 * SALIENT_PADDED_(grid) + 32) * ((SALIENT_SHORTER_(w, h, grid) + 1) / 2 + 1) + {tracker_rest})
#define SALIENT_TRACKER_SCRATCH_BYTES(w, h, grid) \\
  (SALIENT_MAX_((20 * SALIENT_PADDED_(grid) + 192) * SALIENT_MAX_((SALIENT_SHORTER_(w, h, grid) + 7) / 8, 2) + \\
     44 * SALIENT_PADDED_(grid), 3 * SALIENT_SHORTER_(w, h, grid) * (grid)) + {scratch_rest})"
    )
}

fn create_size_macros() -> String {
    let mut text = format!(
        "
#define SALIENT_MAX_(a, b) ((a) > (b) ? (a) : (b))
#define SALIENT_SIDE_(side, longer, grid, step) \\
  ((SALIENT_MAX_(1, ((size_t)(side) * (grid) + (longer) / 2) / (longer)) + step - 1) / step)
#define SALIENT_BYTES_(w, h, grid, step, floor, per_cell, per_column, constant_term) \\
  SALIENT_MAX_(floor, SALIENT_SIDE_(w, SALIENT_MAX_(w, h), grid, step) * \\
    (SALIENT_SIDE_(h, SALIENT_MAX_(w, h), grid, step) * per_cell + per_column) + constant_term)

// The cells on the grid's longer side, unless the sensor says otherwise.
#define SALIENT_DEFAULT_GRID {}

// Enough for static buffers, for a frame of `w` by `h` pixels on a grid from 1 to 160.",
        Sensor::DEFAULT_GRID
    );
    for line in [
        create_size_macro(
            "INTAKE",
            |grid| create_sensor(Format::Gray8, grid).intake_bytes(),
            [1, 3, 8],
        ),
        create_size_macro(
            "JPEG_INTAKE",
            |grid| create_sensor(Format::Jpeg, grid).intake_bytes(),
            [1, 3, 6],
        ),
        create_size_macro("DOUBLE_BUFFER", compute_double_buffer_bytes, [1, 3, 0]),
        create_size_macro("MAP", Size::area, [1, 1, 0]),
        create_size_macro("REGIONAL_SCRATCH", Regional::scratch_bytes, [2, 16, 0]),
        create_size_macro(
            "REGIONAL_PAPER_SCRATCH",
            |grid| Regional::PAPER.scratch_bytes_for(grid),
            [1, 32, 0],
        ),
        create_size_macro("BACKGROUND_SCRATCH", Background::scratch_bytes, [2, 19, 18]),
        create_size_macro(
            "BACKGROUND_PAPER_SCRATCH",
            |grid| Background::PAPER.scratch_bytes_for(grid),
            [1, 58, 18],
        ),
        create_size_macro("FUSED_SCRATCH", Fused::scratch_bytes, [1, 0, 0]),
        create_size_macro("FUSED_SMALL_SCRATCH", |_| Fused::SMALL.model_scratch_bytes(), [1, 0, 0]),
        create_size_macro("OBJECTS_SCRATCH", objects_scratch_bytes, [1, 2, 0]),
        create_size_macro("STEADIER", Steadier::bytes, [1, 3, 0]),
        create_tracker_macros(),
        format!("#define SALIENT_REFINE_STATE_ {}", Refinement::BYTES),
        create_per_cell_macro("IGNORE_MASK", Tracker::ignore_mask_bytes, [1, 8]),
        create_per_cell_macro("SNAPSHOT", Tracker::snapshot_bytes, [17, 16]),
    ] {
        write!(text, "\n{line}").unwrap();
    }
    text + &generate_resampler_macros()
        + "\n\n"
        + include_str!("../detector_macros.h.in").trim_end()
}

/// Bounds that are linear in the frame's width and in the image's longer dimension.
fn generate_resampler_macros() -> String {
    let fit_constant = |formats: &[Format], [per_frame_column, per_image_column]: [usize; 2]| {
        let widths = (1..20).chain([640, 8192]);
        let cases = formats.iter().flat_map(|&format| widths.clone().map(move |w| (format, w)));
        let compute_excess = |(format, width): (Format, u16)| {
            let layout = ImageLayout::new(ImageFormat::Rgb888, width, 1);
            let bytes = Resampler::scratch_bytes(&Sensor::new(format, width, 2), layout);
            bytes.saturating_sub((per_frame_column + per_image_column) * usize::from(width))
        };
        cases.map(compute_excess).max().unwrap()
    };
    format!(
        "

// A resampler's scratch, from frames of `frame_w` columns to an image of `w` by `h` pixels.
#define SALIENT_RESAMPLER_SCRATCH_BYTES(frame_w, w, h) (4 * (size_t)(frame_w) + 11 * (size_t)SALIENT_MAX_(w, h) + {})
#define SALIENT_JPEG_RESAMPLER_SCRATCH_BYTES(w, h) (6 * (size_t)SALIENT_MAX_(w, h) + {})",
        fit_constant(Format::ALL, [4, 11]),
        fit_constant(&[Format::Jpeg], [0, 6])
    )
}

#[test]
fn the_header_is_up_to_date() {
    let mut config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    config.after_includes = Some(create_size_macros());
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/lib.rs")
        .with_src("../core/src/segment/parameters.rs")
        .generate()
        .unwrap()
        .write(&mut header);
    if env::var_os("SALIENT_BLESS").is_some() {
        fs::write("include/salient.h", &header).unwrap();
    }
    assert!(fs::read("include/salient.h").unwrap() == header, "run again with SALIENT_BLESS=1");
}

#[test]
fn the_header_numbers_the_formats_as_the_core_does() {
    let header = include_str!("../include/salient.h");
    for (index, &format) in Format::ALL.iter().enumerate() {
        assert_eq!(format as usize, index);
        assert!(
            header.contains(
                &format!("#define SALIENT_FORMAT_{format:?} {index}\n").to_uppercase()[7..]
            )
        );
    }
}
