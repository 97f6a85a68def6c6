/// The index of the first item with the maximum `key`, or `None` if every key is 0.
pub(crate) fn argmax<T>(items: &[T], key: impl Fn(&T) -> u32) -> Option<usize> {
    argmax_dyn(items.len(), &|index| items.get(index).map_or(0, &key))
}

/// One copy serves every item type, which saves flash.
#[inline(never)]
fn argmax_dyn(count: usize, key: &dyn Fn(usize) -> u32) -> Option<usize> {
    let (mut best, mut max) = (None, 0);
    for index in 0..count {
        let key = key(index);
        if key > max {
            (best, max) = (Some(index), key);
        }
    }
    best
}
