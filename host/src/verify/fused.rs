//! The stages of the fused method.

use salient_core::Size;

use super::checker::{StageChecker, max_difference};
use crate::Pipeline;
use crate::reference::color::Quantizer;
use crate::reference::network::Network;
use crate::reference::{Color, Plane, Precision, fused};

impl StageChecker<'_> {
    pub(super) fn check_fused(&mut self, pipeline: &Pipeline<'_>, grid: &Plane<Color>) {
        let (record, from_q4) = (self.record, |value: i8| f64::from(value) / 16.0);
        let view = record.plane(&record.view).map(|rgb| rgb.map(f64::from));
        let network = Network::new(pipeline.fused, Precision::FixedPoint);
        let (expected, mirrored) = fused::make_view(grid, pipeline.rotation, network.view);
        self.check("view", max_difference(&view.cells, &expected.cells), 2.0);
        self.check_lab(&view);
        let palette = self.check_palette(
            &Quantizer { precision: Precision::FixedPoint, ..fused::QUANTIZER }.quantize(&self.lab),
        );
        let features: Vec<_> =
            record.color_features.iter().map(|feature| feature.map(from_q4)).collect();
        if network.has_color_features {
            self.check(
                "cues",
                max_difference(&features, &fused::compute_color_features(&palette)),
                0.125,
            );
        }

        let (expected, presence) = network.prior(&view, &palette.entries, &features);
        let half = Size::new(view.size.width / 2, view.size.height / 2);
        let prior = Plane::new(half, record.prior_logits.iter().copied().map(from_q4));
        self.check(
            "prior",
            max_difference(prior.cells.as_chunks::<1>().0, expected.cells.as_chunks().0),
            0.0,
        );
        let inputs = record.plane(&record.refiner_inputs).map(|inputs| inputs.map(from_q4));
        let upsampled = inputs.map(|inputs| inputs[0]);
        self.check(
            "enlarged prior",
            max_difference(
                upsampled.cells.as_chunks::<1>().0,
                fused::upsample_2x(&prior).cells.as_chunks().0,
            ),
            0.032,
        );
        let (read, expected) = (
            network.get_refined_positions(&prior),
            fused::compute_refiner_inputs(&palette, &upsampled, &features),
        );
        let select_refined = |plane: &Plane<[f64; 4]>| {
            Vec::from_iter(read.iter().filter_map(|&(x, y)| plane.get(x, y).copied()))
        };
        self.check(
            "votes",
            max_difference(&select_refined(&inputs), &select_refined(&expected)),
            0.5,
        );

        let flat = palette.colors.len() == 1;
        let map = fused::make_map(
            &network.refine(&prior, &inputs),
            pipeline.rotation,
            mirrored,
            grid.size,
        );
        self.check_map(&if flat { map.map(|_| 0.0) } else { map });
        self.check(
            "strength",
            self.strength_error(if flat { 0.0 } else { fused::sigmoid(presence) }),
            2.0,
        );
    }
}
