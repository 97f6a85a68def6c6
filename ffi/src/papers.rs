//! The two papers' methods with a preset and parameters of the caller's choice.

use core::ffi::c_char;
use core::fmt::{self, Write};

use bytemuck::{CheckedBitPattern, checked};
use salient_core::score::{BackgroundParameters, RegionalParameters};
use salient_core::{Background, Error, Preset, Regional, Scorer};

use crate::score::score;
use crate::{
    Failure, pointer, read_sensor, run_to_status, salient_buffers_t, salient_intake_t,
    salient_map_t, salient_sensor_t, salient_status_t,
};

/// Samples and stops early, to fit a microcontroller.
pub const SALIENT_PRESET_CHIP: u16 = 0;
/// Every step as printed. It needs `SALIENT_..._PAPER_SCRATCH_BYTES`.
pub const SALIENT_PRESET_PAPER: u16 = 1;

/// One method's parameters. The header's structures are generated from the core's, with a
/// `uint16_t` for the preset.
trait Parameters: CheckedBitPattern {
    type Scorer: Scorer;
    fn from_preset(preset: Preset) -> Self;
    fn build_scorer(self) -> Result<Self::Scorer, Error>;
}

const UNKNOWN_PRESET: Error =
    Error::Setting { name: "the preset", min: SALIENT_PRESET_CHIP, max: SALIENT_PRESET_PAPER };

impl Parameters for RegionalParameters {
    type Scorer = Regional;

    fn from_preset(preset: Preset) -> Self {
        Self::of(preset)
    }

    fn build_scorer(self) -> Result<Regional, Error> {
        Regional::with(self)
    }
}

impl Parameters for BackgroundParameters {
    type Scorer = Background;

    fn from_preset(preset: Preset) -> Self {
        Self::of(preset)
    }

    fn build_scorer(self) -> Result<Background, Error> {
        Background::with(self)
    }
}

/// The outer error is the pointer's, and the inner one a parameter's.
unsafe fn read_scorer<P: Parameters>(
    parameters: *const P,
) -> Result<Result<P::Scorer, Error>, Failure> {
    pointer::check_pointer(parameters, 1)?;
    // SAFETY: the crate's contract. It is read as bytes, because C's preset may have any value.
    let bytes = unsafe { pointer::as_slice(parameters.cast::<u8>(), size_of::<P>())? };
    Ok(checked::try_pod_read_unaligned(bytes).or(Err(UNKNOWN_PRESET)).and_then(P::build_scorer))
}

unsafe fn write_defaults<P: Parameters>(preset: u16, parameters: *mut P) -> Result<(), Failure> {
    // SAFETY: the crate's contract.
    let parameters = unsafe { pointer::as_output(parameters)? };
    parameters.write(P::from_preset(checked::try_cast(preset).or(Err(UNKNOWN_PRESET))?));
    Ok(())
}

unsafe fn check_parameters(
    parameters: *const impl Parameters,
    message: *mut c_char,
    message_bytes: usize,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract. The parameters are copied before the message is borrowed.
    let (scorer, message) =
        unsafe { (read_scorer(parameters)?, pointer::as_slice_mut(message, message_bytes)?) };
    message.fill(0);
    scorer.map(drop).map_err(|error| {
        if let Some((_terminator, buffer)) = message.split_last_mut() {
            // `TruncatingWriter` never fails.
            let _ = write!(TruncatingWriter(buffer.iter_mut()), "{error}");
        }
        error.into()
    })
}

/// Discards the text that does not fit its buffer.
struct TruncatingWriter<'a>(core::slice::IterMut<'a, c_char>);

impl Write for TruncatingWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().zip(&mut self.0).for_each(|(byte, element)| *element = byte as c_char);
        Ok(())
    }
}

unsafe fn write_scratch_bytes(
    parameters: *const impl Parameters,
    sensor: *const salient_sensor_t,
    bytes: *mut usize,
) -> Result<(), Failure> {
    // SAFETY: the crate's contract.
    let (scorer, sensor, bytes) =
        unsafe { (read_scorer(parameters)??, read_sensor(sensor)?, pointer::as_output(bytes)?) };
    bytes.write(scorer.scratch_needed(sensor.grid_size()));
    Ok(())
}

/// Fills `parameters` with a preset's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_regional_defaults(
    preset: u16,
    parameters: *mut RegionalParameters,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { write_defaults(preset, parameters) })
}

/// Checks the parameters. `message` gets a string: empty, or the first that is out of range and
/// its range. It is truncated to fit; 96 bytes hold any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_regional_check(
    parameters: *const RegionalParameters,
    message: *mut c_char,
    message_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { check_parameters(parameters, message, message_bytes) })
}

/// Gives the scratch that these parameters need for this sensor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_regional_scratch_bytes(
    parameters: *const RegionalParameters,
    sensor: *const salient_sensor_t,
    bytes: *mut usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { write_scratch_bytes(parameters, sensor, bytes) })
}

/// As `salient_score_regional`, with your own parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_regional_with(
    parameters: *const RegionalParameters,
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { score(&read_scorer(parameters)??, intake, buffers, map) })
}

/// As `salient_regional_defaults`, for background contrast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_background_defaults(
    preset: u16,
    parameters: *mut BackgroundParameters,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { write_defaults(preset, parameters) })
}

/// As `salient_regional_check`, for background contrast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_background_check(
    parameters: *const BackgroundParameters,
    message: *mut c_char,
    message_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { check_parameters(parameters, message, message_bytes) })
}

/// As `salient_regional_scratch_bytes`, for background contrast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_background_scratch_bytes(
    parameters: *const BackgroundParameters,
    sensor: *const salient_sensor_t,
    bytes: *mut usize,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { write_scratch_bytes(parameters, sensor, bytes) })
}

/// As `salient_score_background`, with your own parameters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_score_background_with(
    parameters: *const BackgroundParameters,
    intake: *mut salient_intake_t,
    buffers: *const salient_buffers_t,
    map: *mut salient_map_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe { score(&read_scorer(parameters)??, intake, buffers, map) })
}
