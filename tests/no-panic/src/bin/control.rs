//! This one can panic, so it must fail to link.

#![no_std]
#![no_main]

use no_panic::{get_opaque, use_value};

#[unsafe(no_mangle)]
extern "C" fn _start() {
    use_value(get_opaque::<&[u8]>()[get_opaque::<usize>()]);
}
