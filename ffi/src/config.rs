//! A detector's options. The header's macros turn each into a reference to a stage function, so
//! that the linker drops the code of the others.

use salient_core::{Config, Fused, Method, Sensor};

use crate::{Failure, SALIENT_ERROR_SETTING};

/// No scorer, for video in which only motion matters.
pub const SALIENT_METHOD_NONE: u32 = 0x00;
/// The fused method with the built-in `medium` model: the most accurate. The built-in models were
/// trained on research data that states no licence.
pub const SALIENT_METHOD_FUSED: u32 = 0x01;
/// The fused method with the built-in `small` model.
pub const SALIENT_METHOD_FUSED_SMALL: u32 = 0x02;
/// Regional histograms.
pub const SALIENT_METHOD_REGIONAL: u32 = 0x04;
/// Background contrast.
pub const SALIENT_METHOD_BACKGROUND: u32 = 0x08;
/// The frames are one camera's video: adds motion, ids and events.
pub const SALIENT_OPTION_VIDEO: u32 = 0x100;
/// Links the JPEG decoder instead of the raw intake. Set it if and only if the sensor's format is
/// `SALIENT_FORMAT_JPEG`.
pub const SALIENT_OPTION_JPEG: u32 = 0x200;
/// Adds a second grid, so that an interrupt can capture one frame while the last is processed.
pub const SALIENT_OPTION_DOUBLE_BUFFER: u32 = 0x400;
/// Adds a second pass over a still image's subject. It needs `salient_detector_detect`, and excludes
/// video and a double buffer.
pub const SALIENT_OPTION_REFINE: u32 = 0x800;

const METHOD_MASK: u32 = 0x0f;
const OPTION_MASK: u32 = SALIENT_OPTION_VIDEO
    | SALIENT_OPTION_JPEG
    | SALIENT_OPTION_DOUBLE_BUFFER
    | SALIENT_OPTION_REFINE;

/// Private: a configuration under construction.
#[derive(Debug)]
pub struct salient_builder_t {
    sensor: Sensor,
    weights: Option<Fused<'static>>,
    config: Option<Config<'static>>,
}

/// Private: one of the `salient_stage_` functions, or null.
pub type salient_stage_t = Option<extern "C" fn(&mut salient_builder_t)>;

impl salient_builder_t {
    #[inline(always)]
    fn update(&mut self, change: impl FnOnce(Config<'static>) -> Config<'static>) {
        self.config = self.config.map(change);
    }
}

pub(crate) fn build_config(
    sensor: Sensor,
    options: u32,
    weights: Option<Fused<'static>>,
    stages: &[salient_stage_t],
) -> Result<Config<'static>, Failure> {
    let mut builder = salient_builder_t { sensor, weights, config: None };
    stages.iter().flatten().for_each(|stage| stage(&mut builder));
    if options & SALIENT_OPTION_DOUBLE_BUFFER != 0 {
        builder.update(Config::with_double_buffer);
    }
    let method = options & METHOD_MASK;
    let is_valid = (method == 0 || method.is_power_of_two()) && options & !OPTION_MASK == method;
    // Video and refinement share one stage argument.
    let modes = SALIENT_OPTION_VIDEO | SALIENT_OPTION_REFINE;
    builder
        .config
        .filter(|_| is_valid && options & modes != modes)
        .ok_or(Failure(SALIENT_ERROR_SETTING))
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_raw(builder: &mut salient_builder_t) {
    builder.config = Some(Config::new(builder.sensor, Method::NONE).with_raw_intake());
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_jpeg(builder: &mut salient_builder_t) {
    builder.config = Some(Config::new(builder.sensor, Method::NONE).with_jpeg_intake());
}

/// Private.
#[cfg(feature = "weights")]
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_fused(builder: &mut salient_builder_t) {
    builder.update(|config| config.with_method(Method::FUSED));
}

/// Private.
#[cfg(feature = "weights")]
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_fused_small(builder: &mut salient_builder_t) {
    builder.update(|config| config.with_method(Method::FUSED_SMALL));
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_weights(builder: &mut salient_builder_t) {
    let arguments = builder.config.zip(builder.weights);
    builder.config = arguments.map(|(config, weights)| config.with_method(Method::fused(weights)));
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_regional(builder: &mut salient_builder_t) {
    builder.update(|config| config.with_method(Method::REGIONAL));
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_background(builder: &mut salient_builder_t) {
    builder.update(|config| config.with_method(Method::BACKGROUND));
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_video(builder: &mut salient_builder_t) {
    builder.update(Config::with_video);
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_refine_raw(builder: &mut salient_builder_t) {
    builder.update(|config| config.with_raw_intake().with_refinement());
}

/// Private.
#[unsafe(no_mangle)]
pub extern "C" fn salient_stage_refine_jpeg(builder: &mut salient_builder_t) {
    builder.update(|config| config.with_jpeg_intake().with_refinement());
}
