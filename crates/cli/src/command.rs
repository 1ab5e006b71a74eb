//! The commands, and which one the arguments name.

use std::path::PathBuf;
use std::time::Duration;

use bellows_controller::Connection;
use bellows_model::Name;
use clap::{Args, FromArgMatches, Subcommand, ValueEnum};

use crate::failure::Failure;
use crate::flags::{self, Run, read};
use crate::inquiry::Inquiry;
use crate::keys::KeyCommand;
use crate::offline::Offline;
use crate::suggest::did_you_mean;
use crate::{help, home, program};

pub const NAMESPACE: &str = "kube-system";
pub const STATUS_NAME: &str = "cluster-autoscaler-status";
pub const LEASE_NAME: &str = "cluster-autoscaler";

const PROGRAM: &str = program::OWN_NAME;
const RUN: &str = "run";

pub enum Command {
    Run(Box<Run>),
    Operate(Operation),
    Inquire(Box<Inquiry>),
    Offline(Offline),
    /// Help, the version or clap's own complaint.
    Show(clap::Error),
}

// Commands that act on a cluster once, and end.
#[derive(Debug, PartialEq, Subcommand)]
pub enum Operation {
    /// Stops scaling until `bellows resume`, with no restart
    Pause {
        /// Only this group
        #[arg(long, value_name = "ID", value_parser = read::name)]
        group: Option<Name>,
        /// Stop only removals; machines are still bought
        #[arg(long)]
        scale_down: bool,
        /// End the pause after this long, such as 2h
        #[arg(long = "for", value_name = "DURATION", value_parser = read::positive_duration)]
        length: Option<Duration>,
        #[command(flatten)]
        target: Target,
    },
    /// Lifts pauses
    Resume {
        /// Only this group's
        #[arg(long, value_name = "ID", value_parser = read::name)]
        group: Option<Name>,
        #[command(flatten)]
        target: Target,
    },
    /// Removes Bellows's taints, hints and stored state, before a roll-back
    Cleanup {
        /// As given to the controller
        #[arg(long, value_name = "NAME", default_value = STATUS_NAME)]
        #[arg(value_parser = read::object_name)]
        status_config_map_name: String,
        /// As given to the controller
        #[arg(long, value_name = "NAME", default_value = LEASE_NAME)]
        #[arg(value_parser = read::object_name)]
        leader_elect_resource_name: String,
        /// How long to wait for a Bellows that is ending to give up the Lease
        #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = read::duration)]
        wait: Duration,
        #[command(flatten)]
        target: Target,
    },
    /// Manages the Fleet API's credentials
    #[command(subcommand)]
    Keys(KeyCommand),
}

// Where an operation acts, and how it answers.
#[derive(Debug, PartialEq, Args)]
pub struct Target {
    /// The kubeconfig file; otherwise $KUBECONFIG, ~/.kube/config or the pod's account
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The controller's --namespace; otherwise where Bellows is found, or kube-system
    #[arg(short, long, value_parser = read::namespace)]
    namespace: Option<String>,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Output {
    Text,
    Json,
}

impl Target {
    pub fn connection(&self) -> Connection {
        let (kubeconfig, context) = (self.kubeconfig.clone(), self.context.clone());
        Connection { kubeconfig, context, ..Connection::default() }
    }

    /// With `status_name`, a Bellows that has stopped is found too.
    pub async fn namespace(&self, status_name: Option<&str>) -> Result<String, Failure> {
        home::find(&self.connection(), "--namespace", self.namespace.as_deref(), status_name).await
    }
}

pub fn grammar() -> clap::Command {
    let version = env!("CARGO_PKG_VERSION");
    let run = clap::Command::new(RUN)
        .about("Runs the controller; the default when flags come first")
        .display_name(PROGRAM)
        .version(version)
        .after_help("Cluster Autoscaler's other flags are listed in docs/flags.md.");
    let usage = match program::is_plugin() {
        true => "kubectl bellows COMMAND [FLAGS]",
        false => "bellows [run] --cloud-provider=NAME [FLAGS]\n       bellows COMMAND [FLAGS]",
    };
    let program = clap::Command::new(PROGRAM).bin_name(program::name()).subcommand_required(true);
    let program = program.subcommand(flags::declare(run));
    let program = Inquiry::augment_subcommands(program);
    let program = Offline::augment_subcommands(Operation::augment_subcommands(program))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .version(version)
        .override_usage(usage)
        .after_help("`bellows run --help` lists the controller's flags.");
    help::with_examples(program)
}

impl Command {
    /// Reads the arguments after the program's name, which may be any: Deployments made for
    /// Cluster Autoscaler start `./cluster-autoscaler`.
    pub fn read(arguments: &[String]) -> Result<Self, Failure> {
        let grammar = grammar();
        let as_run =
            |flags| Ok::<_, Failure>([vec![RUN.to_owned()], flags::respell(flags)?].concat());
        let arguments = match arguments {
            [first, flags @ ..] if first == RUN => as_run(flags)?,
            [only] if ["-h", "--help", "-help"].contains(&only.as_str()) => {
                vec!["--help".to_owned()]
            }
            [first, ..] if !first.is_empty() && !first.starts_with('-') => {
                check_command(&grammar, first)?;
                flags::hand_over(arguments, &grammar)
            }
            // Nobody who tries out a plugin means to start a controller.
            [] if program::is_plugin() => vec!["--help".to_owned()],
            _ if program::is_plugin() => arguments.to_vec(),
            flags => as_run(flags)?,
        };
        let arguments = std::iter::once(PROGRAM.to_owned()).chain(arguments);
        let matches = match grammar.try_get_matches_from(arguments) {
            Ok(matches) => matches,
            Err(answer) => return Ok(Self::Show(answer)),
        };
        Ok(match matches.subcommand() {
            Some((RUN, flags)) => Self::Run(Box::new(Run::read(flags)?)),
            Some((name, _)) if Inquiry::has_subcommand(name) => {
                Box::from_arg_matches(&matches).map_or_else(Self::Show, Self::Inquire)
            }
            Some((name, _)) if Offline::has_subcommand(name) => {
                Offline::from_arg_matches(&matches).map_or_else(Self::Show, Self::Offline)
            }
            _ => Operation::from_arg_matches(&matches).map_or_else(Self::Show, Self::Operate),
        })
    }
}

fn check_command(grammar: &clap::Command, name: &str) -> Result<(), Failure> {
    let known: Vec<&str> = grammar.get_subcommands().map(clap::Command::get_name).collect();
    if name == "help" || known.contains(&name) {
        return Ok(());
    }
    let hint = did_you_mean(name, known.iter().copied(), "");
    let hint = hint.unwrap_or_else(|| format!("choose from {}", known.join(", ")));
    Err(Failure::usage(format!("unknown command {name:?}; {hint}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_is_consistent() {
        grammar().debug_assert();
    }

    #[test]
    fn a_pause_takes_its_scope_its_length_and_kubectls_flags() {
        let line = "pause --group gpu --scale-down --for 2h --context prod -n ops -o json";
        let arguments: Vec<String> = line.split(' ').map(String::from).collect();
        let Ok(Command::Operate(found)) = Command::read(&arguments) else { panic!("not read") };
        let (context, namespace) = (Some("prod".to_owned()), Some("ops".to_owned()));
        let target = Target { kubeconfig: None, context, namespace, output: Output::Json };
        let (group, length) = (Some("gpu".into()), Some(Duration::from_hours(2)));
        assert_eq!(found, Operation::Pause { group, scale_down: true, length, target });
    }
}
