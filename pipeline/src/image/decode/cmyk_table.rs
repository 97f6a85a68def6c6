//! A CMYK transform as a lookup table, with simplex interpolation.

use anyhow::Result;

/// The nodes on each axis. They are 15 codes apart, so each is an exact 8-bit code.
const NODE_COUNT: usize = 18;
/// The distance in the table between neighbouring nodes of each axis.
const STRIDES: [usize; 4] = [NODE_COUNT.pow(3), NODE_COUNT.pow(2), NODE_COUNT, 1];
const MAX_NODE: usize = NODE_COUNT - 1;

/// The RGB value of each node.
pub(super) struct CmykTable(Vec<[f32; 3]>);

impl CmykTable {
    /// Samples `transform`, which converts interleaved CMYK to RGB with 1 as full scale.
    pub(super) fn new(transform: impl FnOnce(&[f32], &mut [f32]) -> Result<()>) -> Result<Self> {
        let get_node = |index: usize| {
            STRIDES.map(|stride| (index / stride % NODE_COUNT) as f32 / MAX_NODE as f32)
        };
        let nodes = Vec::from_iter((0..NODE_COUNT.pow(4)).map(get_node));
        let mut table = vec![[0.0; 3]; nodes.len()];
        transform(nodes.as_flattened(), table.as_flattened_mut())?;
        Ok(Self(table))
    }

    /// Converts a colour whose channels are from 0 to 1.
    pub(super) fn interpolate(&self, cmyk: [f32; 4]) -> [f32; 3] {
        let mut index = 0;
        let mut axes = [0, 1, 2, 3].map(|axis| {
            let position = cmyk[axis] * MAX_NODE as f32;
            let node = (position as usize).min(MAX_NODE - 1);
            index += node * STRIDES[axis];
            (position - node as f32, STRIDES[axis])
        });
        // The simplex's vertices are reached by stepping along the axes in order of their fractions.
        axes.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut rgb = self.0[index];
        for (fraction, stride) in axes {
            let (from, to) = (self.0[index], self.0[index + stride]);
            rgb = [0, 1, 2].map(|i| rgb[i] + fraction * (to[i] - from[i]));
            index += stride;
        }
        rgb
    }
}

#[test]
fn a_linear_transform_is_reproduced_between_the_nodes() {
    let convert = |[c, m, y, k]: [f32; 4]| [1.0 - c / 2.0 - k / 3.0, m - y, y / 5.0 + k];
    let table = CmykTable::new(|cmyk, rgb| {
        for (rgb, &cmyk) in rgb.as_chunks_mut().0.iter_mut().zip(cmyk.as_chunks().0) {
            *rgb = convert(cmyk);
        }
        Ok(())
    });
    let table = table.unwrap();
    for seed in 0..=1000_u16 {
        let cmyk = [1, 7, 31, 59].map(|factor| f32::from(seed * factor % 101) / 100.0);
        let (actual, expected) = (table.interpolate(cmyk), convert(cmyk));
        assert!((0..3).all(|i| (actual[i] - expected[i]).abs() < 1e-5), "{cmyk:?}");
    }
}
