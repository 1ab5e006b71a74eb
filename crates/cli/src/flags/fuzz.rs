//! Fuzz targets for the command line of `bellows run`.

use std::net::SocketAddr;
use std::process::ExitCode;

use bellows_fuzz::Target;
use clap::error::ErrorKind;

use super::draft::Draft;
use super::{Run, checks, compound, read_value, respell, table};
use crate::command::Command;
use crate::failure::Failure;

/// The end of a URL's credentials, as the seeds have it.
const PASSWORD: &str = "hunter2@";

/// Whether reading it would ask a name server, which no test may do.
fn needs_a_lookup(name: &str, value: &str) -> bool {
    let host = value.rsplit_once(':').map_or("", |(host, _)| host);
    name.ends_with("address")
        && name != "prometheus-address"
        && !host.is_empty()
        && value.parse::<SocketAddr>().is_err()
}

fn assert_discreet(failure: &Failure) -> String {
    let message = failure.to_string();
    assert_eq!(failure.exit_code(), ExitCode::from(2), "{message}");
    assert!(!message.contains(PASSWORD), "{message}");
    message
}

/// `None` if it asks for help or the version.
fn read(arguments: &[String]) -> Result<Option<Run>, Failure> {
    match Command::read(&[&["run".to_owned()], arguments].concat())? {
        Command::Run(run) => Ok(Some(*run)),
        Command::Show(answer) => {
            let asked_for = [ErrorKind::DisplayHelp, ErrorKind::DisplayVersion];
            assert!(asked_for.contains(&answer.kind()), "{answer}");
            Ok(None)
        }
        _ => panic!("flags chose another command"),
    }
}

/// Each line of an input is an argument.
#[test]
fn a_command_line_means_the_same_respelled_or_its_error_names_the_flag() {
    Target::named("command-line").cases(100).text(|text| {
        let arguments: Vec<String> = text.split('\n').map(String::from).collect();
        let respelled = match respell(&arguments) {
            Ok(respelled) => respelled,
            Err(failure) => {
                assert!(assert_discreet(&failure).contains("--"), "{failure}");
                return false;
            }
        };
        assert_eq!(respell(&respelled).unwrap(), respelled);
        let flags: Vec<_> = respelled.iter().filter_map(|it| it.split_once('=')).collect();
        if flags.iter().any(|(name, value)| needs_a_lookup(&name[2..], value)) {
            return false;
        }
        match read(&arguments) {
            Ok(run) => {
                let public = run.map(|run| run.options.public_flags).unwrap_or_default();
                assert!(public.iter().all(|it| respelled.contains(it) && !it.contains("://")));
                true
            }
            Err(failure) => {
                let message = assert_discreet(&failure);
                let mut names = flags.iter().map(|(name, _)| *name).chain(["--cloud-provider"]);
                assert!(names.any(|name| message.contains(name)), "{message}");
                false
            }
        }
    });
}

/// Without clap, whose setup takes most of the time above.
#[test]
fn any_value_of_any_flag_is_taken_or_its_error_names_the_flag() {
    let seeds = table::SECTIONS.into_iter().flat_map(|(_, flags)| flags).flat_map(|flag| {
        [flag.default, "https://me:hunter2@example.test"].map(|it| format!("{}={it}", flag.name))
    });
    Target::named("flag").seeds(seeds).text(|text| {
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        assert_compounds_print_as_they_read(value);
        let Some(flag) = table::find(name).filter(|it| !needs_a_lookup(it.name, value)) else {
            return false;
        };
        let mut draft = Draft::default();
        draft.provider = Some("clusterapi".to_owned());
        let outcome = read_value(&flag, value, &mut draft)
            .and_then(|()| checks::refuse_conflicts(&draft).map_err(Failure::usage));
        if let Err(failure) = &outcome {
            assert!(assert_discreet(failure).contains(&format!("--{}", flag.name)), "{failure}");
        }
        outcome.is_ok()
    });
}

fn assert_compounds_print_as_they_read(text: &str) {
    if let Ok(group) = compound::group(text) {
        assert!(group.min <= group.max && text.trim_end().ends_with(&*group.id));
        let printed = format!("{}:{}:{}", group.min, group.max, group.id);
        assert_eq!(compound::group(&printed), Ok(group));
    }
    if let Ok((kind, bounds)) = compound::gpu_bounds(text) {
        assert!((0..=bounds.max).contains(&bounds.min));
        let printed = format!("{kind}:{}:{}", bounds.min, bounds.max);
        assert_eq!(compound::gpu_bounds(&printed), Ok((kind, bounds)));
    }
    if let Ok(steps) = compound::drain_steps(text) {
        assert!(steps.is_sorted_by(|a, b| a.0 < b.0));
        assert_eq!(steps.len(), text.matches(':').count());
    }
    if let Ok(url) = compound::base_url(text) {
        assert!(!url.contains(['@', '?', '#', ' ', '\r', '\n']));
        assert_eq!(compound::base_url(&url), Ok(url));
    }
}
