//! `bellows completions`, and the words that kubectl asks for.

use clap::{Arg, Args, Command};
use clap_complete::Shell;

use crate::command::grammar;
use crate::failure::Failure;
use crate::print;
use crate::program::OWN_NAME;

/// What kubectl reads from the last line of an answer.
const FILES_TOO: &str = ":0";
const NO_FILES: &str = ":4";

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  source <(bellows completions bash)
  bellows completions zsh > \"${fpath[1]}/_bellows\"
  bellows completions fish > ~/.config/fish/completions/bellows.fish
  bellows completions powershell | Out-String | Invoke-Expression")]
pub struct Completions {
    /// The shell that reads the script
    shell: Shell,
}

impl Completions {
    pub fn run(&self) -> Result<(), Failure> {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar(), OWN_NAME, &mut script);
        print::text(&String::from_utf8_lossy(&script)).map_err(print::unprinted)
    }
}

/// Prints what the last of the words after `kubectl bellows` may become.
pub fn for_kubectl(words: &[String]) -> Result<(), Failure> {
    let mut offers = offers(&grammar(), words);
    offers.push(if offers.is_empty() { FILES_TOO } else { NO_FILES }.to_owned());
    print::text(&(offers.join("\n") + "\n")).map_err(print::unprinted)
}

fn offers(program: &Command, words: &[String]) -> Vec<String> {
    let (begun, before) = words.split_last().map_or(("", words), |(last, rest)| (last, rest));
    let inner = before.iter().fold(program, |it, word| it.find_subcommand(word).unwrap_or(it));
    let shown = || inner.get_arguments().filter(|flag| !flag.is_hide_set());
    let takes_next = |flag: &&Arg| {
        flag.get_action().takes_values() && spellings(flag).any(|it| Some(&it) == before.last())
    };
    let mut offers: Vec<String> = match shown().find(takes_next) {
        Some(flag) => flag.get_possible_values().iter().map(|it| it.get_name().into()).collect(),
        None if begun.starts_with('-') => shown().flat_map(spellings).collect(),
        None => inner.get_subcommands().map(|it| it.get_name().into()).collect(),
    };
    offers.retain(|offer| offer.starts_with(begun));
    offers
}

fn spellings(flag: &Arg) -> impl Iterator<Item = String> {
    let long = flag.get_long().map(|long| format!("--{long}"));
    long.into_iter().chain(flag.get_short().map(|short| format!("-{short}")))
}
