//! The part of the `semihosting` crate's API that the harness uses, over Tensilica's `simcall`.
//! That crate needs inline assembly, and implements a protocol that QEMU's Xtensa cores do not.

#![no_std]

use core::ffi::CStr;

const EXIT: u32 = 1;
const READ: u32 = 3;
const WRITE: u32 = 4;
const OPEN: u32 = 5;

unsafe extern "C" {
    /// In `start.s`. Returns a negative value on an error.
    fn invoke_simcall(operation: u32, first: usize, second: usize, third: usize) -> isize;
}

pub mod io {
    #[derive(Debug)]
    pub struct Error;

    pub trait Read {
        fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error>;

        fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), Error> {
            // A regular file gives a short read only at its end.
            (self.read(buffer)? == buffer.len()).then_some(()).ok_or(Error)
        }
    }

    pub trait Write {
        fn write_all(&mut self, bytes: &[u8]) -> Result<(), Error>;
    }
}

pub mod fs {
    use super::io::{Error, Read, Write};
    use super::{CStr, OPEN, READ, WRITE, invoke_simcall};

    /// A file descriptor of the emulator's. It stays open until the emulator exits.
    pub struct File(usize);

    impl File {
        pub const STDERR: Self = Self(2);

        pub fn open(path: &CStr) -> Result<Self, Error> {
            Self::open_with_flags(path, 0)
        }

        pub fn create(path: &CStr) -> Result<Self, Error> {
            // O_WRONLY | O_CREAT | O_TRUNC on Linux: QEMU passes the flags to the host unchanged.
            Self::open_with_flags(path, 0o1101)
        }

        fn open_with_flags(path: &CStr, flags: usize) -> Result<Self, Error> {
            // SAFETY: the emulator reads `path` up to its terminator.
            let result = unsafe { invoke_simcall(OPEN, path.as_ptr() as usize, flags, 0o644) };
            usize::try_from(result).map(Self).or(Err(Error))
        }
    }

    impl Read for File {
        fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
            let address = buffer.as_mut_ptr() as usize;
            // SAFETY: the emulator writes at most `buffer.len()` bytes.
            usize::try_from(unsafe { invoke_simcall(READ, self.0, address, buffer.len()) })
                .or(Err(Error))
        }
    }

    impl Write for File {
        fn write_all(&mut self, bytes: &[u8]) -> Result<(), Error> {
            let address = bytes.as_ptr() as usize;
            // SAFETY: the emulator reads `bytes.len()` bytes.
            let byte_count = unsafe { invoke_simcall(WRITE, self.0, address, bytes.len()) };
            (byte_count == bytes.len() as isize).then_some(()).ok_or(Error)
        }
    }

    impl core::fmt::Write for File {
        fn write_str(&mut self, text: &str) -> core::fmt::Result {
            self.write_all(text.as_bytes()).or(Err(core::fmt::Error))
        }
    }
}

pub mod process {
    pub fn exit(status: i32) -> ! {
        loop {
            // SAFETY: the emulator accesses no memory.
            unsafe { super::invoke_simcall(super::EXIT, status as usize, 0, 0) };
        }
    }
}

#[macro_export]
macro_rules! eprintln {
    ($($argument:tt)*) => {{
        let mut stream = $crate::fs::File::STDERR;
        let _ = core::fmt::write(&mut stream, format_args!("{}\n", format_args!($($argument)*)));
    }};
}

#[panic_handler]
fn handle_panic(info: &core::panic::PanicInfo<'_>) -> ! {
    eprintln!("{info}");
    process::exit(101)
}
