//! Estimates a Cortex-M4's cycles from QEMU's trace of one frame.
//!
//! The timings are those of the Cortex-M4 Technical Reference Manual (Arm 100166, table 3-1), for
//! memory with no wait states. Where it gives a range, this takes the midpoint. A trace shows no
//! addresses of data, so an unaligned access counts as an aligned one.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use salient::Pipeline;
use salient::emulator::Board;
use salient::emulator::protocol::{REQUEST_FILE, Request};
use salient::input::Frame;

use crate::firmware::build;
use crate::run_command;

/// What a taken branch adds: from 1 to 3.
const PIPELINE_REFILL_CYCLES: u64 = 2;
/// From 2 to 12.
const DIVISION_CYCLES: u64 = 7;

/// A QEMU translation block.
#[derive(Default)]
struct Block {
    instructions: u64,
    cycles: u64,
    /// The address after its last instruction.
    end: u32,
    ends_with_load: bool,
}

impl Block {
    fn add(&mut self, mnemonic: &str, operands: &str) {
        let has_prefix = |names: &[&str]| names.iter().any(|name| mnemonic.starts_with(name));
        // A single load or store overlaps the load before it.
        let access = 2 - u64::from(self.ends_with_load);
        let register_count =
            operands.split_once('{').map_or(0, |(_, list)| list.split(',').count());
        let register_offset = operands.split_once('[').is_some_and(|(_, address)| {
            address.split(", ").nth(1).is_some_and(|offset| !offset.starts_with('#'))
        });
        self.cycles += match () {
            () if has_prefix(&["ldm", "stm", "push", "pop"]) => 1 + register_count as u64,
            () if has_prefix(&["ldrd", "strd"]) => 3,
            () if has_prefix(&["ldr", "tbb", "tbh"]) => access,
            () if has_prefix(&["str"]) && register_offset => access,
            () if has_prefix(&["udiv", "sdiv"]) => DIVISION_CYCLES,
            () => 1,
        };
        self.instructions += 1;
        self.ends_with_load = has_prefix(&["ldr"]) && !has_prefix(&["ldrd"]);
    }
}

/// The mean cycles of an instruction, from a frame's first byte to its map.
pub fn estimate_cycles_per_instruction(pipeline: &Pipeline<'_>, frame: &Frame) -> f64 {
    let (board, directory) = (Board::Mps2An386, tempfile::tempdir().unwrap());
    let (sensor, weights) = (pipeline.configure_sensor(frame), pipeline.fused.file());
    let request =
        Request::new(&sensor, pipeline.method as u32, sensor.stride, weights.len() as u32)
            .with_parameters(pipeline.regional, pipeline.background);
    let request = [bytemuck::bytes_of(&request), weights, &frame.bytes()].concat();
    fs::write(directory.path().join(REQUEST_FILE.to_str().unwrap()), request).unwrap();
    run_command(
        Command::new("qemu-system-arm")
            .args(["-machine", board.name(), "-display", "none", "-nic", "none"])
            .args(["-semihosting-config", "enable=on,target=native"])
            .args(["-d", "in_asm,exec,nochain", "-D", "trace", "-kernel"])
            .arg(build("harness", board))
            .current_dir(&directory),
    );
    let (instructions, cycles) = count_trace(&directory.path().join("trace"));
    cycles as f64 / instructions as f64
}

/// The instructions and the cycles from the intake's first block until the decisions begin.
fn count_trace(trace: &Path) -> (u64, u64) {
    let address = |hex: &str| u32::from_str_radix(hex, 16).unwrap();
    let (mut blocks, mut translated) = (HashMap::new(), Block::default());
    let (mut instructions, mut cycles, mut next) = (0, 0, 0);
    for line in BufReader::new(File::open(trace).unwrap()).lines().map(Result::unwrap) {
        // `0x00000a2c:  f850 9b04  ldr      sb, [r0], #4`
        if let Some((hex_address, text)) =
            line.strip_prefix("0x").and_then(|line| line.split_once(":  "))
        {
            let (code, text) = text.split_once("  ").unwrap();
            let (mnemonic, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
            translated.add(mnemonic, operands);
            translated.end = address(hex_address) + 2 * code.split(' ').count() as u32;
        }
        // `Trace 0: 0x7f2a4c0 [00800400/00000a2c/00000110/ff200000] symbol`
        if line.starts_with("Trace") {
            let start = address(line.split('/').nth(1).unwrap());
            if translated.instructions > 0 {
                blocks.insert(start, std::mem::take(&mut translated));
            }
            if line.contains("Decisions") {
                return (instructions, cycles);
            }
            let block = &blocks[&start];
            if instructions > 0 || line.contains("Intake") {
                instructions += block.instructions;
                cycles += block.cycles + if start == next { 0 } else { PIPELINE_REFILL_CYCLES };
            }
            next = block.end;
        }
    }
    panic!("the trace ends before the decisions");
}
