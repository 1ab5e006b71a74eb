//! Rewrites the many spellings that Go programs accept as `--name=value`.

use super::{quotable, read, table};
use crate::failure::Failure;
use crate::suggest::did_you_mean;

/// Respells the arguments of `bellows run`.
pub fn respell(arguments: &[String]) -> Result<Vec<String>, Failure> {
    let mut respelled = Vec::new();
    let mut arguments = arguments.iter().peekable();
    while let Some(argument) = arguments.next() {
        // Templates leave empty arguments behind, and Go programs pass over them.
        if argument.is_empty() || argument == "--" {
            continue;
        }
        let (name, value) = split(argument).ok_or_else(|| stray(argument))?;
        match name.as_str() {
            "h" | "help" => return Ok(vec!["--help".to_owned()]),
            "V" | "version" => return Ok(vec!["--version".to_owned()]),
            _ => {}
        }
        let flag = table::find(&name).ok_or_else(|| unknown(&name))?;
        let value = match value {
            Some(value) => value,
            None if flag.is_switch() => {
                // Go would take the flag as true and drop the word, whatever it says.
                if let Some(word) = arguments.next_if(|next| read::switch(next).is_ok()) {
                    let mend = format!("a boolean takes its value after `=`: --{name}={word}");
                    return Err(Failure::usage(format!("--{name} {word}: {mend}")));
                }
                "true"
            }
            None => arguments
                .next_if(|next| !next.starts_with("--"))
                .ok_or_else(|| Failure::usage(format!("--{name} needs a value: --{name}=VALUE")))?,
        };
        respelled.push(format!("--{}={value}", flag.name));
    }
    Ok(respelled)
}

/// A flag's name and the value joined to it; `None` if the argument is no flag.
pub(super) fn split(argument: &str) -> Option<(String, Option<&str>)> {
    if let Some(level) = argument.strip_prefix("-v").filter(|level| read::count(level).is_ok()) {
        return Some(("v".to_owned(), Some(level)));
    }
    let flag = argument.strip_prefix("--").or_else(|| argument.strip_prefix('-'))?;
    let (name, value) =
        flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    Some((if name == "n" { "namespace".to_owned() } else { name.replace('_', "-") }, value))
}

fn stray(argument: &str) -> Failure {
    let argument = quotable(argument);
    Failure::usage(format!(
        "unexpected argument {argument:?}; flags look like --name=value, and a command comes first"
    ))
}

fn unknown(name: &str) -> Failure {
    if let Some((name, _)) = name.split_once(char::is_whitespace) {
        let name = quotable(name);
        let mend = format!("write --{name}=VALUE, and give each flag an argument of its own");
        return Failure::usage(format!(
            "the argument that starts with --{name} holds a space; {mend}"
        ));
    }
    let known = table::all().flat_map(|flag| [Some(flag.name), flag.alias]).flatten();
    let hint = did_you_mean(name, known, "--");
    let hint = hint.unwrap_or_else(|| "`bellows run --help` lists the flags".to_owned());
    Failure::usage(format!("unknown flag --{}; {hint}", quotable(name)))
}
