//! Developer commands, run as `cargo xtask COMMAND`.

mod cargo;
mod checks;

use clap::Parser;

/// Developer commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run rustfmt, clippy and every test, as CI does.
    Test,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test => checks::run(),
    }
}
