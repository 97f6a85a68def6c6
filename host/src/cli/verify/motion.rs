//! Compares the motion network with the reference, over one clip.

use anyhow::{Context, Result};
use salient::Pipeline;
use salient::verify::MotionVerifier;
use serde_json::json;

use crate::console;
use crate::input::Input;
use crate::options::TrackingArgs;
use crate::origin::Origin;

/// Prints one record for `input`, and returns whether it passed.
pub fn verify_motion(
    pipeline: Pipeline<'_>,
    input: &Input,
    args: &TrackingArgs,
    as_json: bool,
) -> Result<bool> {
    let frames = input.open_frames()?;
    let settings = args.build_clip_settings(frames.metadata().frame_rate)?;
    // Bad frames have been reported by the checks of each frame.
    let mut frames = frames.flatten().peekable();
    let sensor = frames.peek().context("the video has no frame")?.sensor();
    let mut memory = Vec::new();
    let mut verifier = MotionVerifier::new(pipeline, sensor, &settings, &mut memory)?;
    let (mut frame_count, mut max_error, mut ok) = (0, 0.0_f64, true);
    for frame in frames {
        if let Some(check) = verifier.check_frame(&frame)? {
            frame_count += 1;
            max_error = max_error.max(check.error);
            ok &= check.ok();
        }
    }

    if !ok {
        console::mark_failed();
    }
    let origin = Origin { path: input.path(), frame: None };
    if as_json {
        console::print_line(origin.to_json(json!({
            "stage": "motion", "ok": ok, "checked_frames": frame_count, "error": max_error,
        })))?;
    } else {
        console::print_line(format_args!(
            "{:6} {:10} {origin}: the network ran in {frame_count} frames; maximum error {max_error}",
            if ok { "ok" } else { "FAILED" },
            "motion"
        ))?;
    }
    Ok(ok)
}
