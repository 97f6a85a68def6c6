//! The interface between `map`, `find` and `crop` and the code that runs them over their inputs.

use anyhow::Result;
use salient::Saliency;
use salient::io::y4m::Metadata;
use salient::pipeline::video::FrameResult;
use salient_core::Sensor;

use crate::origin::Origin;
use crate::rendering::Rendering;

/// What to print and write for one frame.
pub struct FrameOutput {
    pub lines: Vec<String>,
    pub rendering: Rendering,
}

/// A frame of a video or a sequence, once it is tracked.
pub struct TrackedFrame<'a> {
    pub origin: Origin<'a>,
    pub sensor: Sensor,
    pub metadata: Metadata,
    /// Whether the rendering goes to Y4M.
    pub writes_video: bool,
    pub result: FrameResult,
}

pub trait FrameCommand: Sync {
    /// What the command keeps from one frame of a video to the next.
    type VideoState: Default;

    /// The heading above the lines, if any.
    fn get_heading(&self) -> Option<&'static str> {
        None
    }

    /// The image format that the user chose for a directory or standard output.
    fn get_image_extension(&self) -> Option<&str> {
        None
    }

    /// Adjusts the header that a Y4M output inherits from its input.
    fn adjust_metadata(&self, metadata: Metadata) -> Metadata {
        metadata
    }

    fn process_still(&self, origin: Origin<'_>, saliency: Saliency) -> Result<FrameOutput>;

    fn process_tracked(
        &self,
        state: &mut Self::VideoState,
        frame: TrackedFrame<'_>,
    ) -> Result<FrameOutput>;
}
