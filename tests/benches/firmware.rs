//! Prints the firmware's costs: `cargo bench --bench firmware [-- BOARD...]`.

use salient::Method;
use salient::emulator::{Board, Run, protocol::Stage};
use salient_core::{Format, Sensor};
use salient_tests::costs::{
    self, Costs, count_multiply_adds, list_benchmark_cases, load_sample_frames,
    load_typical_frames, measure_intake,
};
use salient_tests::cycles::estimate_cycles_per_instruction;
use salient_tests::firmware::{build_harness, build_harness_without_neon};
use salient_tests::frames::QVGA;

fn main() {
    let names: Vec<_> = std::env::args().skip(1).filter(|name| !name.starts_with('-')).collect();
    let photos = load_typical_frames();
    println!(
        "Emulated instructions, not cycles, in thousands. The median is of {} photos.",
        photos.len()
    );
    for &board in Board::all()
        .iter()
        .filter(|board| names.is_empty() || names.iter().any(|name| name == board.name()))
    {
        println!("\n## {} ({})\n", board.processor(), board.name());
        print_methods(board, &photos);
        print_formats(board);
        print_chunk_costs(board);
    }
}

fn round_to_thousands(count: u32) -> u32 {
    (count + 500) / 1000
}

fn format_stages(run: &Run) -> String {
    let counts = Stage::ALL.into_iter().zip(run.reply.instructions).filter(|&(_, count)| count > 0);
    Vec::from_iter(counts.map(|(stage, count)| format!("{stage:?} {}", round_to_thousands(count))))
        .join(", ")
}

fn print_methods(board: Board, photos: &[salient::input::Frame]) {
    let harness = build_harness(board);
    for case @ (method, pipeline) in &list_benchmark_cases() {
        let Costs { median, worst: (name, worst), worst_decisions, stack_bytes, flash_bytes } =
            Costs::measure(&harness, board, case, photos);
        println!(
            "{method}: RAM {}, stack {stack_bytes}, flash {flash_bytes} bytes",
            median.reply.scratch_bytes
        );
        println!(
            "  median {}: {}",
            round_to_thousands(median.instructions()),
            format_stages(&median)
        );
        println!(
            "  worst {} ({name}): {}",
            round_to_thousands(worst.instructions()),
            format_stages(&worst)
        );
        println!(
            "  decisions {}, worst {}, stack {}",
            round_to_thousands(median.reply.decision_instructions),
            round_to_thousands(worst_decisions),
            median.reply.decision_stack_bytes
        );
        if pipeline.method == Method::Fused {
            let (cost, terms) = (
                median.reply.instructions[Stage::Prior as usize],
                count_multiply_adds(pipeline.fused),
            );
            println!(
                "  {:.2} for each of {terms} multiply-adds",
                f64::from(cost) / f64::from(terms)
            );
        }
        if board == Board::Mps2An386 {
            let cycles_per_instruction =
                estimate_cycles_per_instruction(pipeline, &load_sample_frames()[0]);
            let cycles = cycles_per_instruction * f64::from(median.instructions());
            println!(
                "  an estimated {cycles_per_instruction:.2} cycles an instruction: {:.1} million, or {:.0} frames a second at 168 MHz",
                cycles / 1e6,
                168e6 / cycles
            );
        }
        if board == Board::VirtAarch64 && pipeline.method == Method::Fused {
            let run = costs::find_median_run(&build_harness_without_neon(), pipeline, photos);
            println!("  median without NEON kernels {}", round_to_thousands(run.instructions()));
        }
    }
}

fn print_formats(board: Board) {
    let (harness, sizes) =
        (build_harness(board), [(160, 120), (320, 240), (640, 480), (1600, 1200)]);
    println!("\nIntake, a row a chunk, at {sizes:?}:");
    for &format in Format::ALL {
        let costs = sizes.map(|(width, height)| {
            let sensor = Sensor::new(format, width, height);
            round_to_thousands(measure_intake(&harness, sensor, sensor.stride).0)
        });
        println!("  {format:?} {costs:?}");
    }
}

fn print_chunk_costs(board: Board) {
    let harness = build_harness(board);
    println!(
        "\nIntake of QVGA RGB565 by chunk length, and its most expensive push in instructions:"
    );
    for chunk_bytes in [32, 255, 640, 4096, QVGA.frame_bytes().unwrap()] {
        let (total, longest) = measure_intake(&harness, QVGA, chunk_bytes);
        println!("  {chunk_bytes} bytes: {}, {longest}", round_to_thousands(total));
    }
}
