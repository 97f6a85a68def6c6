//! The 17 filters of Winn, Criminisi and Minka.

use std::array::from_fn;

use super::{Color, Plane};

/// Gaussians of σ, 2σ and 4σ on L, on a and on b. Then, on L, Laplacians of Gaussian of σ, 2σ, 4σ
/// and 8σ, and the x and y derivatives of Gaussian of 2σ and of 4σ.
pub type Responses = [f64; 17];

/// Every cell's responses. A Laplacian is multiplied by the square of its own σ and a derivative by
/// its σ, which makes scales comparable. Beyond the frame, the edge is replicated.
pub fn filter_bank(lab: &Plane<Color>, sigma: f64) -> Plane<Responses> {
    let channel = |i: usize| lab.map(|color| color[i]);
    let l: [_; 4] = from_fn(|octave| gaussian(&channel(0), sigma * 2_f64.powi(octave as i32)));
    let [a, b] = [1, 2].map(|i| [1.0, 2.0, 4.0].map(|scale| gaussian(&channel(i), sigma * scale)));
    let width = [1.0, 2.0, 4.0, 8.0].map(|scale| scale * sigma);
    Plane::from_fn(lab.size, |x, y| {
        let center = |blurred: &Plane<f64>| *blurred.get_clamped(x, y);
        let laplacian = |g: &Plane<f64>| {
            g.get_clamped(x - 1, y)
                + g.get_clamped(x + 1, y)
                + g.get_clamped(x, y - 1)
                + g.get_clamped(x, y + 1)
                - 4.0 * g.get_clamped(x, y)
        };
        let gradient = |g: &Plane<f64>, dx, dy| {
            (g.get_clamped(x + dx, y + dy) - g.get_clamped(x - dx, y - dy)) / 2.0
        };
        from_fn(|filter| match filter {
            0..3 => center(&l[filter]),
            3..6 => center(&a[filter - 3]),
            6..9 => center(&b[filter - 6]),
            9..13 => laplacian(&l[filter - 9]) * width[filter - 9].powi(2),
            13 | 15 => gradient(&l[(filter - 11) / 2], 1, 0) * width[(filter - 11) / 2],
            _ => gradient(&l[(filter - 12) / 2], 0, 1) * width[(filter - 12) / 2],
        })
    })
}

/// A separable Gaussian blur, truncated at 3σ.
fn gaussian(plane: &Plane<f64>, sigma: f64) -> Plane<f64> {
    // The epsilon rounds a half up despite floating-point error.
    let radius = (3.0 * sigma + 1e-9).round() as isize;
    let taps =
        Vec::from_iter((-radius..=radius).map(|i| (-(i as f64 / sigma).powi(2) / 2.0).exp()));
    let total: f64 = taps.iter().sum();
    let convolve_rows = |plane: &Plane<f64>| {
        let (width, mut cells) = (plane.size.width as isize, Vec::new());
        for y in 0..plane.size.height as isize {
            let row = Vec::from_iter((-radius..width + radius).map(|x| *plane.get_clamped(x, y)));
            let weighted = |window: &[f64]| {
                window.iter().zip(&taps).map(|(v, tap)| v * tap).sum::<f64>() / total
            };
            cells.extend(row.windows(taps.len()).map(weighted));
        }
        Plane::new(plane.size, cells)
    };
    convolve_rows(&convolve_rows(plane).transposed()).transposed()
}
