//! Processes many items in parallel, reports in order, and continues after a failure.

use std::collections::BTreeMap;
use std::sync::mpsc;

use anyhow::Result;
use rayon::prelude::*;

use crate::console;

/// How many results may wait for `emit`, so that a slow reader applies back pressure.
const MAX_QUEUED_RESULTS: usize = 64;

/// Runs `process` on each item, and passes the results to `emit` in the items' order. An error from
/// `process` is reported and skipped; one from `emit` ends the batch.
pub fn process_in_parallel<T: Send, R: Send>(
    items: impl Iterator<Item = T> + Send,
    process: impl Fn(T) -> Result<R> + Sync,
    mut emit: impl FnMut(R) -> Result<()>,
) -> Result<()> {
    let mut emit_or_report = |result: Result<R>| match result {
        Ok(result) => emit(result),
        Err(error) => {
            console::report_error(&error);
            Ok(())
        }
    };
    let item_count = items.size_hint().1;
    if item_count.is_some_and(|item_count| item_count < 2) {
        // Starting the thread pool would take longer than scoring one small image.
        return items.map(process).try_for_each(emit_or_report);
    }
    let bar = console::create_progress_bar(item_count);
    let (sender, results) = mpsc::sync_channel(MAX_QUEUED_RESULTS);
    std::thread::scope(|scope| {
        let indexed = items.enumerate().par_bridge();
        scope.spawn(|| {
            indexed.try_for_each_with(sender, |sender, (index, item)| {
                sender.send((index, process(item))).ok()
            })
        });
        let (mut pending, mut next_index) = (BTreeMap::new(), 0);
        for (index, result) in results {
            bar.inc(1);
            pending.insert(index, result);
            while let Some(result) = pending.remove(&next_index) {
                next_index += 1;
                emit_or_report(result)?;
            }
        }
        Ok(())
    })
}
