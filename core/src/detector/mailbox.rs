//! A single-producer, single-consumer queue of one grid.
//!
//! It uses only atomic loads and stores, which Armv6-M and RV32IMC have.

#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicBool, Ordering};

use crate::memory::{alloc_slice, bytes_for};
use crate::{Error, Grid, Rect, Rotation, Size};

/// A frame on its way from the sender to the receiver.
#[derive(Debug)]
pub(super) struct Message<'a> {
    /// Valid only if `status` is `Ok`.
    pub(super) grid: Grid<'a>,
    pub(super) status: Result<(), Error>,
    pub(super) dropped_frame_count: u32,
}

#[derive(Debug)]
pub(super) struct Mailbox<'a> {
    /// While this is set the receiver owns `message`, and otherwise the sender.
    is_full: AtomicBool,
    message: UnsafeCell<Message<'a>>,
}

// SAFETY: `message` is `Send`, and `is_full` gives it to one end at a time.
unsafe impl Sync for Mailbox<'_> {}

#[derive(Debug)]
pub(super) struct Sender<'a>(&'a Mailbox<'a>);

#[derive(Debug)]
pub(super) struct Receiver<'a>(&'a Mailbox<'a>);

impl<'a> Mailbox<'a> {
    pub(super) const fn bytes(grid: Size) -> usize {
        bytes_for::<[u8; 3]>(grid.area())
    }

    /// Returns `None` if `memory` is empty.
    pub(super) fn new(mut memory: &'a mut [u8]) -> Option<Self> {
        let cell_count = memory.len().checked_sub(bytes_for::<[u8; 3]>(0))? / 3;
        let cells = alloc_slice(&mut memory, cell_count).ok()?;
        // The sender sets the other fields.
        let size = Size::default();
        let grid = Grid { cells, size, window: Rect::whole(size), rotation: Rotation::None };
        let message = Message { grid, status: Ok(()), dropped_frame_count: 0 };
        Some(Self { is_full: AtomicBool::new(false), message: UnsafeCell::new(message) })
    }

    /// The exclusive borrow ensures that there is one of each end.
    pub(super) fn split(&'a mut self) -> (Sender<'a>, Receiver<'a>) {
        (Sender(self), Receiver(self))
    }
}

impl<'a> Sender<'a> {
    /// Lets `write` fill the message and sends it. Returns `None` if the last one is still unread.
    pub(super) fn send<R>(&mut self, write: impl FnOnce(&mut Message<'a>) -> R) -> Option<R> {
        if self.0.is_full.load(Ordering::Acquire) {
            return None;
        }
        // SAFETY: the flag is clear, so the receiver has finished, and only this end sets it.
        let result = write(unsafe { &mut *self.0.message.get() });
        self.0.is_full.store(true, Ordering::Release);
        Some(result)
    }
}

impl<'a> Receiver<'a> {
    pub(super) fn is_full(&self) -> bool {
        self.0.is_full.load(Ordering::Acquire)
    }

    /// Lets `read` use the message, and then frees it. Returns `None` if there is none.
    pub(super) fn receive<R>(&mut self, read: impl FnOnce(&mut Message<'a>) -> R) -> Option<R> {
        if !self.is_full() {
            return None;
        }
        // SAFETY: the flag is set, so the sender has finished, and only this end clears it.
        let result = read(unsafe { &mut *self.0.message.get() });
        self.0.is_full.store(false, Ordering::Release);
        Some(result)
    }
}
