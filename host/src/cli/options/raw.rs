//! The options that describe a sensor's bytes.

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use salient_core::{Format, Matrix, Range, Rect, Sensor, Size};

use super::parse::{parse_numbers, parse_rect, parse_size};

#[derive(clap::Args)]
#[command(next_help_heading = "Raw frames")]
pub struct RawArgs {
    /// Reads the inputs as a sensor's bytes, in this pixel format
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = create_format_parser())]
    #[arg(requires_ifs = Format::ALL.iter().map(|format| (get_format_name(format), "size")))]
    raw: Option<Format>,
    /// The frame's size in pixels; for jpeg, by default the first valid frame's
    #[arg(long, value_name = "WxH", requires = "raw", value_parser = parse_size)]
    size: Option<Size>,
    /// The bytes from one row to the next [default: no padding]
    #[arg(long, value_name = "BYTES", requires = "raw")]
    stride: Option<u32>,
    /// The rows that the first plane occupies [default: the height]
    #[arg(long, value_name = "ROWS", requires = "raw")]
    padded_height: Option<u16>,
    /// Scores only this rectangle; results are still in the frame's pixels
    #[arg(long, value_name = "X,Y,W,H", requires = "raw", value_parser = parse_rect)]
    window: Option<Rect>,
    /// The code range of YUV and grey [default: full]
    #[arg(long, requires = "raw")]
    #[arg(value_parser = PossibleValuesParser::new(["full", "limited"])
        .map(|name| if name == "full" { Range::Full } else { Range::Limited }))]
    range: Option<Range>,
    /// The YUV matrix, of Y4M too [default: bt601; for Y4M of HD size, bt709]
    #[arg(long, ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(["bt601", "bt709"])
        .map(|name| if name.ends_with("601") { Matrix::Bt601 } else { Matrix::Bt709 }))]
    pub matrix: Option<Matrix>,
    /// Bayer: the code for no light [default: 0]
    #[arg(long, value_name = "CODE", requires = "raw")]
    black_level: Option<u16>,
    /// Bayer: the white balance, each gain under 16 [default: 1,1,1]
    #[arg(long, value_name = "R,G,B", requires = "raw", value_parser = parse_gains_q8)]
    gains: Option<[u16; 3]>,
}

fn get_format_name(format: &Format) -> &'static str {
    format!("{format:?}").to_lowercase().leak()
}

fn create_format_parser() -> impl TypedValueParser<Value = Format> {
    let formats = || Format::ALL.iter().chain([&Format::Jpeg]);
    PossibleValuesParser::new(formats().map(get_format_name)).try_map(move |text| {
        let is_named = |format: &Format| get_format_name(format).eq_ignore_ascii_case(&text);
        formats().copied().find(is_named).ok_or("unknown format")
    })
}

fn parse_gains_q8(text: &str) -> Result<[u16; 3]> {
    let gains: [f32; 3] =
        parse_numbers(text, &[',']).context("expected three gains, such as 1.8,1,1.5")?;
    ensure!(
        gains.iter().all(|gain| (0.0..16.0).contains(gain)),
        "each gain must be from 0 to under 16"
    );
    Ok(gains.map(|gain| ((256.0 * gain).round() as u16).min(4095)))
}

impl RawArgs {
    /// Returns the sensor, if `--raw` is given.
    pub fn build_sensor(&self) -> Result<Option<Sensor>> {
        let Some(format) = self.raw else { return Ok(None) };
        let Size { width, height } = self.size.unwrap_or_default();
        let defaults = Sensor::new(format, width, height);
        let sensor = Sensor {
            stride: self.stride.unwrap_or(defaults.stride),
            range: self.range.unwrap_or(defaults.range),
            matrix: self.matrix.unwrap_or(defaults.matrix),
            padded_height: self.padded_height,
            window: self.window,
            black_level: self.black_level.unwrap_or(defaults.black_level),
            gains_q8: self.gains.unwrap_or(defaults.gains_q8),
            ..defaults
        };
        if format == Format::Jpeg {
            ensure!(
                (self.stride, self.padded_height, self.black_level, self.gains)
                    == Default::default(),
                "--stride, --padded-height, --black-level and --gains do not apply to --raw jpeg"
            );
        }
        if self.size.is_some() {
            sensor.check()?;
        }
        Ok(Some(sensor))
    }
}
