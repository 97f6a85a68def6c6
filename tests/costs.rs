//! The budgets, and a gate on regressions. Instruction counts and byte sizes repeat exactly.

use std::fmt::Write;
use std::{env, fs};

use salient::emulator::Board;
use salient::emulator::protocol::Stage;
use salient_core::{Format, Sensor};
use salient_tests::costs::{
    Costs, count_multiply_adds, find_median_run, list_benchmark_cases, load_dataset_frames,
    load_sample_frames, load_typical_frames, measure_intake,
};
use salient_tests::firmware::{build_harness, build_harness_without_neon, get_compiler_version};
use salient_tests::get_repo_path;

const KIB: u32 = 1024;
/// For each of [`list_benchmark_cases`], on every Cortex-M.
const RAM_AND_FLASH: [[u32; 2]; 4] =
    [[32 * KIB, 44 * KIB], [32 * KIB, 44 * KIB], [48 * KIB, 168 * KIB], [32 * KIB, 80 * KIB]];
/// For each of [`list_benchmark_cases`] on Cortex-M4: the median photo, and the worst frame.
const M4_INSTRUCTIONS: [[u32; 2]; 4] = [
    [3_000_000, 6_000_000],
    [2_000_000, 4_500_000],
    [5_700_000, 12_000_000],
    [2_500_000, 4_000_000],
];
const STACK: u32 = 2 * KIB;

/// Prints each cost, and keeps those that are over their budgets.
#[derive(Default)]
struct Overruns(Vec<String>);

impl Overruns {
    fn check(&mut self, what: &str, cost: u32, budget: u32) {
        println!("{what} is {cost}");
        self.0.extend((cost > budget).then(|| format!("{what} is {cost}, over {budget}")));
    }

    fn assert_none(&self) {
        assert!(self.0.is_empty(), "{:#?}", self.0);
    }
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn cortex_m4_keeps_its_budgets() {
    let (harness, photos) = (build_harness(Board::Mps2An386), load_typical_frames());
    let mut over = Overruns::default();
    for (case @ (method, _), [_, worst]) in list_benchmark_cases().iter().zip(M4_INSTRUCTIONS) {
        let costs = Costs::measure(&harness, Board::Mps2An386, case, &photos);
        let mut within =
            |name, cost, budget| over.check(&format!("{method}: {name}"), cost, budget);
        within("the worst frame", costs.worst.1.instructions(), worst);
        within("the stack", costs.stack_bytes, STACK);
        within("deciding", costs.worst_decisions, 500_000);
    }
    for (&format, (width, height)) in
        Format::ALL.iter().flat_map(|format| [(format, (320, 240)), (format, (1600, 1200))])
    {
        let sensor = Sensor::new(format, width, height);
        let cost = measure_intake(&harness, sensor, sensor.stride).0;
        over.check(&format!("{format:?} at {width}"), cost, 1_200_000);
    }
    over.assert_none();
}

#[test]
#[ignore = "needs SALIENT_DATA, QEMU and the Arm targets"]
fn dataset_median_is_within_budget_on_cortex_m4() {
    let (harness, photos) = (build_harness(Board::Mps2An386), load_dataset_frames());
    let mut over = Overruns::default();
    for ((method, pipeline), [budget, _]) in list_benchmark_cases().iter().zip(M4_INSTRUCTIONS) {
        over.check(
            &format!("{method}: the median"),
            find_median_run(&harness, pipeline, &photos).instructions(),
            budget,
        );
    }
    over.assert_none();
}

#[test]
#[ignore = "needs SALIENT_DATA, QEMU and the Arm targets"]
fn dataset_median_of_fused_is_within_budget_on_each_processor() {
    let photos = load_dataset_frames();
    let [.., (_, medium), (_, small)] = list_benchmark_cases();
    let without_neon =
        find_median_run(&build_harness_without_neon(), &medium, &photos).instructions();
    let mut over = Overruns::default();
    for (board, pipeline, budget) in [
        (Board::Microbit, &small, 12_000_000),
        (Board::Mps3An547, &medium, 2_800_000),
        (Board::VirtRv32, &medium, 13_500_000),
        (Board::SimXtensa, &medium, 17_000_000),
        (Board::VirtAarch64, &medium, without_neon / 2),
    ] {
        let cost = find_median_run(&build_harness(board), pipeline, &photos).instructions();
        over.check(&format!("{}: the median", board.processor()), cost, budget);
    }
    let stages =
        find_median_run(&build_harness(Board::Mps2An386), &medium, &photos).reply.instructions;
    let budget = count_multiply_adds(medium.fused) * 3 / 2;
    over.check("cortex-m4: the network", stages[Stage::Prior as usize], budget);
    over.assert_none();
}

#[test]
#[ignore = "needs QEMU and the Arm targets: use tests/run"]
fn every_cortex_m_keeps_its_memory_budgets_and_no_cost_grows_by_3_percent() {
    let (mut table, photos) = (format!("{}\n", get_compiler_version()), load_sample_frames());
    let mut over = Overruns::default();
    for &board in Board::all() {
        let (harness, processor) = (build_harness(board), board.processor());
        for (case @ (method, _), [ram, flash]) in list_benchmark_cases().iter().zip(RAM_AND_FLASH) {
            let costs = Costs::measure(&harness, board, case, &photos);
            if processor.starts_with("cortex-m") {
                let stack = costs.stack_bytes.max(costs.median.reply.decision_stack_bytes);
                let what = |name| format!("{processor} {method}: {name}");
                over.check(&what("RAM"), costs.median.reply.scratch_bytes, ram);
                over.check(&what("the stack"), stack, STACK);
                over.check(&what("flash"), costs.flash_bytes, flash);
            }
            for (name, cost) in [
                ("photo", costs.median.instructions()),
                ("worst", costs.worst.1.instructions()),
                ("decisions", costs.worst_decisions),
                ("ram", costs.median.reply.scratch_bytes),
                ("stack", costs.stack_bytes),
                ("flash", costs.flash_bytes),
            ] {
                writeln!(table, "{processor} {method} {name}\t{cost}").unwrap();
            }
        }
        for format in [Format::Rgb565Be, Format::Yuyv, Format::Nv12, Format::Rgb888, Format::Rggb8]
        {
            writeln!(
                table,
                "{processor} {format:?} intake\t{}",
                measure_intake(&harness, Sensor::new(format, 320, 240), 255).0
            )
            .unwrap();
        }
    }
    let path = get_repo_path("tests/costs.tsv");
    if env::var_os("SALIENT_BLESS").is_some() {
        fs::write(&path, &table).unwrap();
    }
    over.assert_none();
    let baseline = fs::read_to_string(path).unwrap();
    assert_eq!(baseline.lines().count(), table.lines().count());
    // The first line names the compiler. Another one moves the costs, and only the budgets bind it.
    if baseline.lines().next() != table.lines().next() {
        return salient_tests::report_skipped(
            "growth is gated only with the compiler in tests/costs.tsv",
        );
    }
    let cost = |line: &str| line.rsplit('\t').next().unwrap().parse::<f64>().unwrap();
    let grown: Vec<_> = baseline
        .lines()
        .zip(table.lines())
        .skip(1)
        .filter(|(old, new)| cost(new) > 1.03 * cost(old))
        .collect();
    assert!(grown.is_empty(), "if these are meant, run again with SALIENT_BLESS=1: {grown:#?}");
}
