//! The flags of `bellows run` that `bellows render` shares.

use bellows_apps::Settings;
use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::table::apps::{FLAGS, HEADING};
use super::{argument, draft_of};

#[derive(Debug)]
pub struct AppFlags(pub Settings);

impl Args for AppFlags {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.iter().map(|flag| argument(flag).help_heading(HEADING)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for AppFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let draft = draft_of(FLAGS.iter().copied(), matches)
            .map_err(|it| clap::Error::raw(ErrorKind::ValueValidation, format!("{it}\n")))?;
        Ok(Self(draft.options.apps))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}
