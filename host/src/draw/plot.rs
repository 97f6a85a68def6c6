//! Both papers' precision-recall curves.

use std::path::Path;
use std::sync::Once;

use anyhow::Result;
use image::RgbImage;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;

use crate::metrics::Scores;
use crate::output::{self, Target};

const SIZE: (u32, u32) = (720, 540);
const COLORS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(110, 110, 110),
];

/// Whether `path` names a format that [`save`] writes.
pub fn check_format(path: &Path) -> Result<()> {
    if is_svg(path) { Ok(()) } else { output::get_image_format(path).map(drop) }
}

/// Writes a named curve for each of `methods`, as SVG or a bitmap by the extension.
pub fn save(out: &Target, methods: &[(String, Scores)]) -> Result<()> {
    if is_svg(out.path()) {
        let mut text = String::new();
        draw(SVGBackend::with_string(&mut text, SIZE).into_drawing_area(), methods)?;
        return out.write(text.as_bytes());
    }
    let mut image = RgbImage::new(SIZE.0, SIZE.1);
    draw(BitMapBackend::with_buffer(&mut image, SIZE).into_drawing_area(), methods)?;
    out.save(&image.into(), None)
}

fn draw(
    area: DrawingArea<impl DrawingBackend<ErrorType: 'static>, Shift>,
    methods: &[(String, Scores)],
) -> Result<()> {
    let text = (font(), 18);
    area.fill(&WHITE)?;
    let mut builder = ChartBuilder::on(&area);
    builder.margin(16).x_label_area_size(48).y_label_area_size(56);
    let mut chart = builder.build_cartesian_2d(0.0..1.0, 0.0..1.0)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(text)
        .x_desc("recall")
        .y_desc("precision")
        .draw()?;
    for ((name, scores), color) in methods.iter().zip(COLORS.iter().cycle()) {
        let points = scores.curve.iter().map(|point| (point.recall, point.precision));
        let style = color.stroke_width(2);
        let line = chart.draw_series(LineSeries::new(points, style))?;
        line.label(format!("{name} (max F {:.3})", scores.max_f()));
        line.legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::LowerLeft)
        .label_font(text)
        .background_style(WHITE)
        .draw()?;
    Ok(area.present()?)
}

fn is_svg(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
}

/// Registers the one font with `plotters`, and names it. It is built in, so the host needs none.
pub fn font() -> &'static str {
    const NAME: &str = "sans-serif";
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        assert!(register_font(NAME, FontStyle::Normal, notosans::REGULAR_TTF).is_ok());
    });
    NAME
}
