use std::path::Path;

use plotters::prelude::*;

/// Name, time as a multiple of spectral residual's, and max F on ECSSD. `docs/performance.md`
/// says where these come from.
const PEERS: [(&str, f64, f64); 9] = [
    ("spectral residual", 1.0, 0.371),
    ("FASA", 3.5, 0.531),
    ("MDC", 5.0, 0.714),
    ("MDC at 96 px", 0.7, 0.706),
    ("HC", 12.0, 0.422),
    ("MB+", 22.0, 0.683),
    ("GMR", 100.0, 0.669),
    ("RC", 150.0, 0.685),
    ("CSNet", 280.0, 0.878),
];

/// Accuracy against cost.
pub fn draw(path: &Path, ours: &[(String, f64, f64)]) {
    let font = (salient::draw::font(), 17);
    let area = SVGBackend::new(path, (720, 440)).into_drawing_area();
    area.fill(&WHITE).unwrap();
    let mut builder = ChartBuilder::on(&area);
    builder.margin(16).x_label_area_size(48).y_label_area_size(56);
    let mut chart = builder.build_cartesian_2d((0.5..700.0).log_scale(), 0.3..0.95).unwrap();
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).label_style(font).y_desc("max F on ECSSD");
    mesh.x_desc("desktop time, as a multiple of spectral residual's").draw().unwrap();
    let peers = PEERS.map(|(name, time, f)| (name.to_owned(), time, f));
    for (points, color) in [(&peers[..], RGBColor(110, 110, 110)), (ours, RGBColor(213, 94, 0))] {
        let dots = points.iter().map(|(name, time, f)| {
            let label =
                Text::new(name.clone(), (6, if name == "regional" { 0 } else { -16 }), font);
            EmptyElement::at((*time, *f)) + Circle::new((0, 0), 4, color.filled()) + label
        });
        chart.draw_series(dots).unwrap();
    }
    area.present().unwrap();
}
