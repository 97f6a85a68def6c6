//! The file of `--save-state` and `--load-state`: the tracker's snapshot, and then a trailer if
//! the last frame had a capture time. The core ignores bytes after a snapshot.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

/// Ends the trailer. Before it are the time and its complement, as little-endian `i64`.
const TRAILER_TAG: &[u8] = b"TIME";
/// Exceeds the length of any snapshot.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct StateFile {
    pub snapshot: Vec<u8>,
    pub capture_time_ms: Option<i64>,
}

impl StateFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut snapshot = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut snapshot)?;
        let mut capture_time_ms = None;
        if let Some(bytes) = snapshot.strip_suffix(TRAILER_TAG)
            && let Some((bytes, &complement)) = bytes.split_last_chunk()
            && let Some((bytes, &time)) = bytes.split_last_chunk()
        {
            let [time, complement] = [time, complement].map(i64::from_le_bytes);
            ensure!(time == !complement, "the capture time after the snapshot is damaged");
            capture_time_ms = Some(time);
            snapshot.truncate(bytes.len());
        }
        Ok(Self { snapshot, capture_time_ms })
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let Some(time) = self.capture_time_ms else { return self.snapshot };
        [&self.snapshot[..], &time.to_le_bytes(), &(!time).to_le_bytes(), TRAILER_TAG].concat()
    }
}
