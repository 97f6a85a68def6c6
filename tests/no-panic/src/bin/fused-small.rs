#![no_std]
#![no_main]

#[unsafe(no_mangle)]
extern "C" fn _start() {
    no_panic::run_scorer(&salient_core::Fused::SMALL);
}
