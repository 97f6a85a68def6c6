//! The `salient` command.

mod batch;
mod command;
mod console;
mod crop;
mod eval;
mod explain;
mod find;
mod input;
mod map;
mod mask;
mod options;
mod origin;
mod rendering;
mod runner;
mod session;
mod state_file;
mod verify;
mod video;

use std::num::NonZero;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

/// Finds an image's subject, with the fixed-point core that runs on a camera's microcontroller.
#[derive(Parser)]
#[command(name = "salient", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads [default: one for each core]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZero<u16>>,
}

const EXAMPLES: &str = "\
Examples:
  salient map photo.jpg -o map.png
  salient find photos/ --json
  salient crop photo.jpg --aspect 9:16 -o story.jpg
  salient explain frame.bin --raw rgb565be --size 320x240 -o stages.png";

#[derive(Subcommand)]
enum Command {
    Map(map::Args),
    Find(find::Args),
    Crop(crop::Args),
    Mask(mask::Args),
    Explain(explain::Args),
    Eval(eval::Args),
    Verify(verify::Args),
    /// Prints a shell's completions
    #[command(after_help = "Example:\n  source <(salient completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    if let Err(error) = run(Cli::parse()) {
        console::report_error(&error);
    }
    console::get_exit_status().into()
}

fn run(cli: Cli) -> Result<()> {
    salient::io::interrupt::install_handler()?;
    if let Some(jobs) = cli.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.get().into()).build_global()?;
    }
    match cli.command {
        Command::Map(args) => args.run(),
        Command::Find(args) => args.run(),
        Command::Crop(args) => args.run(),
        Command::Mask(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::Eval(args) => args.run(),
        Command::Verify(args) => args.run(),
        Command::Completions { shell } => {
            // The generator panics on a closed pipe, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "salient", &mut script);
            console::print_line(String::from_utf8(script)?.trim_end())
        }
    }
}
