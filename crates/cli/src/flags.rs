//! The flags of `bellows run`.

mod apps;
mod borrowed;
mod checks;
mod compound;
mod draft;
#[cfg(test)]
mod fuzz;
mod public;
pub mod read;
mod spelling;
mod table;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use bellows_controller::Options;
use clap::{Arg, ArgAction, ArgMatches, Command};

use crate::failure::Failure;
use crate::logging::Logging;
pub use apps::AppFlags;
pub use borrowed::{BORROWED, hand_over, settings};
use draft::Draft;
pub use public::public;
pub use spelling::respell;
use table::Flag;

/// What the flags ask for.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub options: Options,
    pub api: bellows_server::Options,
    pub dashboard: bellows_server::DashboardOptions,
    /// `None` to run without node scaling.
    pub provider: Option<String>,
    pub cloud_config: Option<PathBuf>,
    pub discovery: Vec<String>,
    pub is_config_authoritative: bool,
    pub cluster_name: Option<String>,
    pub prices: Option<PathBuf>,
    pub logging: Logging,
    pub warnings: Vec<String>,
}

impl Run {
    pub fn cloud(&self) -> Option<bellows_cloud::Setup> {
        Some(bellows_cloud::Setup {
            provider: self.provider.clone()?,
            config: self.cloud_config.clone(),
            groups: self.options.settings.groups.clone(),
            discovery: self.discovery.clone(),
            defaults: self.options.settings.group_defaults(),
            is_config_authoritative: self.is_config_authoritative,
            management: None,
            workload: None,
        })
    }

    /// Reads what clap matched with the flags of [`declare`].
    pub fn read(matches: &ArgMatches) -> Result<Self, Failure> {
        let mut draft = draft_of(table::all(), matches)?;
        let given: Vec<&str> = matches.ids().map(clap::Id::as_str).collect();
        checks::refuse_conflicts(&draft).map_err(Failure::usage)?;
        checks::warn_of_idle_flags(&mut draft, &given);
        draft.options.public_flags = public(&spelled_out(matches));
        Ok(draft.finish())
    }
}

fn draft_of(flags: impl Iterator<Item = Flag>, matches: &ArgMatches) -> Result<Draft, Failure> {
    let mut draft = Draft::default();
    for flag in flags {
        let values = matches.get_many::<String>(flag.name).unwrap_or_default();
        let overridden = if flag.is_repeatable { 0 } else { values.len().saturating_sub(1) };
        for text in values.skip(overridden) {
            read_value(&flag, text, &mut draft)?;
        }
    }
    Ok(draft)
}

fn read_value(flag: &Flag, text: &str, draft: &mut Draft) -> Result<(), Failure> {
    let shown = quotable(text);
    let Err(mut reason) = flag.apply(draft, text) else { return Ok(()) };
    if shown != text {
        // A reason may quote any part of the value, so it is asked for again with what is shown.
        let of_shown = flag.apply(&mut Draft::default(), shown).err();
        reason = of_shown.unwrap_or_else(|| "`bellows run --help` says what it takes".to_owned());
    }
    Err(Failure::usage(format!("--{}={shown}: {reason}", flag.name)))
}

/// The flags that were given, as `--name=value`.
fn spelled_out(matches: &ArgMatches) -> Vec<String> {
    let given = |flag: Flag| {
        let values = matches.get_many::<String>(flag.name).unwrap_or_default();
        values.map(move |value| format!("--{}={value}", flag.name))
    };
    table::all().flat_map(given).collect()
}

/// An argument as an error may repeat it. A URL can hold a password before `@` or a token after `?`.
fn quotable(text: &str) -> &str {
    if text.contains(['@', '?']) { "(hidden)" } else { text }
}

/// Adds every flag to a command, which expects them as [`respell`] writes them.
pub fn declare(command: Command) -> Command {
    let shown = table::SECTIONS.into_iter().flat_map(|(heading, flags)| {
        flags.iter().map(move |flag| argument(flag).help_heading(heading))
    });
    command.args(shown).args(table::unsupported().map(|flag| argument(&flag).hide(true)))
}

fn argument(flag: &Flag) -> Arg {
    let mut help = flag.meaning();
    if !flag.default.is_empty() {
        help += &format!(" [default: {}]", flag.default);
    }
    let argument = Arg::new(flag.name).long(flag.name).action(ArgAction::Append).help(help);
    if flag.is_switch() {
        argument.value_name("BOOL").require_equals(true).num_args(0..=1)
    } else {
        argument.value_name("VALUE")
    }
}
