//! The cosine tables of JPEG's inverse DCT.

use std::f64::consts::{PI, SQRT_2};

use libm::{cos, round};

/// The source of the tables.
pub fn generate_tables() -> String {
    let cosines: [[i32; 32]; 6] = tabulate(|u, x| 64.0 * evaluate_basis(u, (x + 0.5) / 32.0));
    let basis: [[i32; 8]; 64] = tabulate(|x, u| 4096.0 * evaluate_basis(u, x / 64.0));
    format!(
        "/// The basis by frequency, and by the centre of each 32nd of a block.
        pub(crate) static COSINES_Q6: [[i8; 32]; 6] = {cosines:?};
        /// The basis by position, in 64ths of a block, and by frequency.
        pub(crate) static BASIS_Q12: [[i16; 8]; 64] = {basis:?};\n"
    )
}

/// The DCT's basis function of `frequency` at `position`, which is 0 to 1 across a block. It is
/// scaled so that frequency 0 gives 1.
fn evaluate_basis(frequency: f64, position: f64) -> f64 {
    if frequency == 0.0 { 1.0 } else { SQRT_2 * cos(PI * frequency * position) }
}

fn tabulate<const ROWS: usize, const COLUMNS: usize>(
    formula: impl Fn(f64, f64) -> f64,
) -> [[i32; COLUMNS]; ROWS] {
    use std::array::from_fn;
    from_fn(|row| from_fn(|column| round(formula(row as f64, column as f64)) as i32))
}
