//! `salient mask`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use salient::image::open_mask;
use salient::io::escape_path;
use salient::pipeline::rasterize_ignore_mask;
use salient_core::{Format, Rect, Sensor, Size};

use crate::console;
use crate::options::{parse_rect, parse_size};

const BYTES_PER_LINE: usize = 16;

/// Prints an ignore mask as an array for firmware, with the bits that `--ignore` uses
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  salient mask road.png --size 320x240 > ignore_mask.h
  salient mask road.png --size 320x240 --format rust > ignore_mask.rs")]
pub struct Args {
    /// An image, scaled to the frame, whose white part is ignored
    mask: PathBuf,
    /// The sensor's size in pixels [default: the mask's]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<Size>,
    /// The sensor's window, if it has one
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse_rect)]
    window: Option<Rect>,
    /// The cells on the grid's longer side
    #[arg(long, value_name = "N", default_value_t = Sensor::DEFAULT_GRID)]
    grid: u16,
    /// The array's language
    #[arg(long, value_enum, default_value_t = Language::C)]
    format: Language,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    C,
    Rust,
}

impl Args {
    pub fn run(&self) -> Result<()> {
        let mask = open_mask(&self.mask).with_context(|| escape_path(&self.mask))?;
        let Size { width, height } =
            self.size.unwrap_or(Size::new(mask.width().try_into()?, mask.height().try_into()?));
        let sensor = Sensor {
            window: self.window,
            grid: self.grid,
            ..Sensor::new(Format::Gray8, width, height)
        };
        sensor.check()?;
        let (bits, grid) = (rasterize_ignore_mask(&mask, &sensor), sensor.grid_size());
        let (length, summary) = (bits.len(), format!("{}x{} cells", grid.width, grid.height));
        let (opening, closing) = match self.format {
            Language::C => (format!("static const unsigned char ignore_mask[{length}] = {{"), "};"),
            Language::Rust => (format!("pub static IGNORE_MASK: [u8; {length}] = ["), "];"),
        };
        let lines = bits.chunks(BYTES_PER_LINE).map(|bytes| {
            format!("   {}\n", String::from_iter(bytes.iter().map(|byte| format!(" {byte:#04x},"))))
        });
        console::print_line(format_args!(
            "/* {summary} of a {width}x{height} frame, one bit each. */\n{opening}\n{}{closing}",
            String::from_iter(lines)
        ))
    }
}
