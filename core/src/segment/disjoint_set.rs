use core::hint::select_unpredictable;

use crate::invariant::DebugUnwrap;
use crate::memory::{alloc_slice, bytes_for};
use crate::{Error, kernel};

/// A disjoint set forest (union-find) over cells, with union by size.
///
/// An entry is a cell's parent or, if negative, minus its set's area.
///
/// The smaller set is always attached to the larger, so no path is longer than 15 steps.
pub(crate) struct DisjointSet<'a>(&'a mut [i16]);

/// A set, as it was when it was looked up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Set {
    pub(crate) root: usize,
    pub(crate) area: usize,
}

impl<'a> DisjointSet<'a> {
    pub(crate) const fn bytes(cells: usize) -> usize {
        bytes_for::<i16>(cells)
    }

    /// Every cell starts as a singleton set.
    pub(crate) fn new(memory: &mut &'a mut [u8], cells: usize) -> Result<Self, Error> {
        let entries = alloc_slice(memory, cells)?;
        bytemuck::must_cast_slice_mut::<i16, u8>(entries).fill(0xff);
        Ok(Self(entries))
    }

    #[inline(always)]
    pub(crate) fn find(&mut self, cell: usize) -> Set {
        let entry_of = |cell: usize| self.0.get(cell).copied().unwrap_or(-1);
        // Whether a cell is its own root is unpredictable, so the first step takes no branch.
        let mut root = select_unpredictable(entry_of(cell) < 0, cell, entry_of(cell) as usize);
        let mut entry = entry_of(root);
        // A negative entry is no valid index, so one check finds the root.
        while let Some(&next) = self.0.get(entry as usize) {
            (root, entry) = (entry as usize, next);
            self.set_entry(cell, root as i16);
        }
        Set { root, area: -i32::from(entry) as usize }
    }

    /// Unites two different sets.
    pub(crate) fn union(&mut self, a: Set, b: Set) -> Set {
        self.union_if(true, a, b)
    }

    /// Unites two sets if `condition` holds, and returns the larger. It takes no branch.
    pub(super) fn union_if(&mut self, condition: bool, a: Set, b: Set) -> Set {
        let (smaller, larger) = select_unpredictable(a.area < b.area, (a, b), (b, a));
        let area = larger.area + select_unpredictable(condition, smaller.area, 0);
        self.set_entry(
            smaller.root,
            select_unpredictable(condition, larger.root as i16, -(smaller.area as i16)),
        );
        self.set_entry(larger.root, -(area as i16));
        Set { root: larger.root, area }
    }

    /// Unites `cell`'s set with `set`, unless it is the same.
    pub(crate) fn union_with_cell(&mut self, set: Set, cell: usize) -> Set {
        let other = self.find(cell);
        if other.root == set.root { set } else { self.union(other, set) }
    }

    /// Unites the `len` singleton sets from cell `first` on.
    pub(crate) fn union_run(&mut self, first: usize, len: usize) -> Set {
        self.0.get_mut(first..first + len).debug_unwrap().fill(first as i16);
        self.set_entry(first, -(len as i16));
        Set { root: first, area: len }
    }

    pub(crate) fn get_by_root(&self, root: usize) -> Option<Set> {
        let entry = self.0.get(root).filter(|&&entry| entry < 0)?;
        Some(Set { root, area: -i32::from(*entry) as usize })
    }

    /// Writes each cell's label, for at most 256 sets, and returns their count.
    pub(crate) fn write_labels(mut self, labels: &mut [u8]) -> usize {
        // Each root keeps its label where its area was.
        let mut count = 0;
        for entry in &mut *self.0 {
            kernel::prevent_unroll();
            if *entry < 0 {
                count += 1;
                *entry = -count;
            }
        }
        // Neighbours mostly have one parent, and then one label.
        let mut previous = (i16::MIN, 0);
        for (cell, label) in labels.iter_mut().enumerate() {
            if let Some(&entry) = self.0.get(cell).filter(|&&entry| entry != previous.0) {
                previous = (entry, (self.find(cell).area - 1) as u8);
            }
            *label = previous.1;
        }
        count as usize
    }

    fn set_entry(&mut self, cell: usize, value: i16) {
        if let Some(entry) = self.0.get_mut(cell) {
            *entry = value;
        }
    }
}
