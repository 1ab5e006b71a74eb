//! The controller's flags, as `plan`, `explain` and `simulate` take them among their own.

use bellows_cloud::PROVIDERS;
use clap::Command;

use super::{Run, checks, declare, draft_of, read, respell, spelling, table};
use crate::failure::Failure;
use crate::suggest::did_you_mean;

/// The hidden flag, `#[arg(long = flags::BORROWED, hide = true)]`, by which a command gets them.
pub const BORROWED: &str = "controller-flag";

/// Wraps the controller's flags in [`BORROWED`], if the command that comes first takes them.
pub fn hand_over(arguments: &[String], grammar: &Command) -> Vec<String> {
    let takes_them = |own: &&Command| own.get_arguments().any(|it| it.get_long() == Some(BORROWED));
    let Some((name, rest)) = arguments.split_first() else { return Vec::new() };
    let Some(own) = grammar.find_subcommand(name).filter(takes_them) else {
        return arguments.to_vec();
    };
    let (kept, borrowed) = split(rest, own);
    let wrapped = borrowed.iter().map(|flag| format!("--{BORROWED}={flag}"));
    [name.clone()].into_iter().chain(wrapped).chain(kept).collect()
}

/// Reads the controller's flags. No cloud is called, so any provider will do, or none.
pub fn settings(arguments: &[String]) -> Result<Run, Failure> {
    let grammar = declare(Command::new("bellows")).no_binary_name(true);
    let matches = grammar.try_get_matches_from(respell(arguments)?);
    let matches = matches.map_err(|error| Failure::usage(error.to_string()))?;
    let mut draft = draft_of(table::all(), &matches)?;
    draft.provider = PROVIDERS.first().map(|name| (*name).to_owned());
    let given: Vec<&str> = matches.ids().map(clap::Id::as_str).collect();
    checks::refuse_conflicts(&draft).map_err(Failure::usage)?;
    checks::warn_of_idle_flags(&mut draft, &given);
    Ok(Run { provider: None, ..draft.finish() })
}

/// A command's own arguments, and the controller's flags among them. Its own names come first.
pub fn split(arguments: &[String], own: &Command) -> (Vec<String>, Vec<String>) {
    let (mut kept, mut borrowed) = (Vec::new(), Vec::new());
    let mut arguments = arguments.iter().cloned().peekable();
    while let Some(argument) = arguments.next() {
        if argument == "--" {
            kept.push(argument);
            kept.extend(arguments.by_ref());
        } else if takes_flags(&argument, own) {
            kept.push(argument);
            kept.extend(arguments.next());
        } else if is_borrowed(&argument, own) {
            let value = arguments.next_if(|next| is_value_of(&argument, next));
            borrowed.push(argument);
            borrowed.extend(value);
        } else {
            kept.push(argument);
        }
    }
    (kept, borrowed)
}

/// Whether the next argument is this one's value even if it looks like a flag.
fn takes_flags(argument: &str, own: &Command) -> bool {
    let takers = own.get_arguments().filter(|it| it.is_allow_hyphen_values_set());
    takers.filter_map(clap::Arg::get_long).any(|name| argument.strip_prefix("--") == Some(name))
}

fn is_borrowed(argument: &str, own: &Command) -> bool {
    let Some((name, _)) = spelling::split(argument) else { return false };
    let own_names = || own.get_arguments().filter_map(clap::Arg::get_long).chain(["help"]);
    if own_names().any(|own| own == name) {
        return false;
    }
    if table::find(&name).is_some() {
        return true;
    }
    // A mistyped flag goes to the side that can suggest the right one.
    let every_name = own_names().chain(table::all().map(|flag| flag.name));
    let nearest = did_you_mean(&name, every_name, "");
    argument.starts_with("--")
        && nearest.is_some()
        && nearest != did_you_mean(&name, own_names(), "")
}

fn is_value_of(argument: &str, next: &str) -> bool {
    let Some((name, None)) = spelling::split(argument) else { return false };
    match table::find(&name) {
        Some(flag) if flag.is_switch() => read::switch(next).is_ok(),
        Some(_) => !next.starts_with("--"),
        None => !next.starts_with('-'),
    }
}

#[cfg(test)]
mod tests {
    use clap::Arg;

    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(String::from).collect()
    }

    #[test]
    fn a_commands_own_arguments_are_told_from_the_controllers() {
        let own =
            Command::new("plan").args(["groups", "kubeconfig"].map(|it| Arg::new(it).long(it)));
        let line = "-f a --consolidate b --expander price --kubeconfig k -nodes=0:1:x --gruops g \
                    --consolidat=true -o json -- --prices";
        let (kept, borrowed) = split(&words(line), &own);
        assert_eq!(kept, words("-f a b --kubeconfig k --gruops g -o json -- --prices"));
        assert_eq!(
            borrowed,
            words("--consolidate --expander price -nodes=0:1:x --consolidat=true")
        );
    }

    #[test]
    fn any_provider_will_do_and_the_other_checks_hold() {
        for provider in ["", "--cloud-provider=aws", "--cloud-provider=none"] {
            let run = settings(&words(&format!("{provider} --nodes 1:2:a"))).unwrap();
            assert_eq!(run.options.settings.groups.len(), 1);
        }
        assert!(settings(&words("--nodes=1:2:a --nodes=1:3:a")).is_err());
    }
}
