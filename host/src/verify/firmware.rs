//! Compares the harness's results with the host's.

use anyhow::Result;
use bytemuck::Zeroable;
use salient_core::decide;
use salient_protocol::Decisions;

use super::map_dump::Mismatch;
use crate::Saliency;
use crate::emulator::Run;

/// How the firmware's map, strength or decisions differ from the host's, if they do.
pub fn against_firmware(host: &Saliency, run: &Run) -> Result<Option<String>> {
    let mut decisions = Decisions::zeroed();
    Decisions::make(
        &host.map()?,
        &mut vec![0; decide::objects_scratch_bytes(host.size)],
        &mut decisions,
    )?;
    Ok(if let Some(mismatch) = Mismatch::between(host, &run.cells) {
        Some(mismatch.to_string())
    } else if run.reply.strength != u32::from(host.strength) {
        Some(format!("the strength is {}, not {}", run.reply.strength, host.strength))
    } else {
        (run.reply.decisions != decisions)
            .then(|| format!("it decided {:?}, not {decisions:?}", run.reply.decisions))
    })
}
