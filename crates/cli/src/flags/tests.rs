mod manual;
mod refusals;
mod settings;

use std::net::SocketAddr;
use std::time::Duration;

use bellows_engine::{GroupSpec, Settings};
use bellows_nodes::Expander;

use super::Run;
use super::draft::Draft;
use super::table::{self, Standing};
use crate::command::Command;

const BASE: &str = "--cloud-provider=baiducloud --nodes=1:5:workers";

fn parse(line: &str) -> Result<Run, String> {
    let arguments: Vec<String> = line.split_whitespace().map(String::from).collect();
    match Command::read(&arguments).map_err(|failure| failure.to_string())? {
        Command::Run(mut run) => {
            // They repeat the arguments, and these tests compare what the arguments mean.
            run.options.public_flags.clear();
            Ok(*run)
        }
        Command::Show(answer) => Err(answer.to_string()),
        Command::Operate(operation) => Err(format!("{operation:?}")),
        Command::Offline(command) => Err(format!("{command:?}")),
        Command::Inquire(inquiry) => Err(format!("{inquiry:?}")),
    }
}

fn with(flags: &str) -> Run {
    parse(&format!("{BASE} {flags}")).unwrap()
}

fn group(min: u32, max: u32, id: &str) -> GroupSpec {
    GroupSpec { id: id.into(), min, max, ..GroupSpec::default() }
}

#[test]
fn the_helm_charts_flags_give_the_defaults_without_a_warning() {
    let run = with("--namespace=kube-system --logtostderr=true --stderrthreshold=info --v=4");
    let groups = vec![group(1, 5, "workers")];
    assert_eq!(run.options.settings, Settings { groups, ..Settings::default() });
    assert_eq!((run.logging.verbosity, run.warnings.len()), (4, 0));
    assert_eq!(run.options.connection.rate_limit, None);
    assert!(run.options.address.ip().is_unspecified() && run.options.address.port() == 8085);
}

#[test]
fn the_flags_of_baidus_manifests_are_read() {
    let run = parse(
        "--v=4 --stderrthreshold=info --cloud-provider=baiducloud --nodes=1:10:ig-1 \
         --skip-nodes-with-local-storage=false --cloud-config=/etc/kubernetes/cloud.config \
         --kubeconfig=/root/.kube/config",
    )
    .unwrap();
    assert_eq!(run.cloud_config, Some("/etc/kubernetes/cloud.config".into()));
    assert_eq!(run.options.connection.kubeconfig, Some("/root/.kube/config".into()));
    assert!(!run.options.settings.scale_down.rules.drain.keep_local_storage);
    assert!(run.warnings.is_empty());
}

#[test]
fn gos_spellings_mean_the_same() {
    for (plain, others) in [
        ("--v=7", &["-v=7", "-v 7", "-v7", "--v 7", "--v=1 --v=7"][..]),
        (
            "--force-ds=true",
            &["--force-ds", "-force_ds", "--force-ds=T", "--force-ds=0 --force-ds"],
        ),
        ("--steer-pods=false", &["--steer-pods=0", "--steer-pods=f", "--steer_pods=FALSE"]),
        ("--expendable-pods-priority-cutoff=-5", &["--expendable-pods-priority-cutoff -5"]),
        (
            "--scale-down-delay-after-add=90s",
            &["--scale-down-delay 1m30s", "--scale_down_delay=1.5m"],
        ),
        ("--startup-taint=a_b --startup-taint=c", &["--ignore_taint a_b --startup-taint c"]),
    ] {
        assert_ne!(with(plain), with(""));
        others.iter().for_each(|other| assert_eq!(with(other), with(plain), "{other}"));
    }
    assert_eq!(parse(&format!("run {BASE} -logtostderr")), parse(BASE));
}

#[test]
fn every_stated_default_is_the_real_one() {
    let flags = table::all().filter(|flag| flag.standing != Standing::NoEffect);
    for flag in flags.filter(|flag| !flag.default.is_empty()) {
        let mut draft = Draft::default();
        flag.apply(&mut draft, flag.default).unwrap();
        assert_eq!(draft, Draft::default(), "{}", flag.name);
    }
}

#[test]
fn flags_without_effect_change_nothing_and_say_so() {
    let plain = with("");
    for flag in table::all().filter(|flag| flag.standing == Standing::NoEffect) {
        let value = if flag.is_switch() { "" } else { "1" };
        let warnings = vec![format!("--{} has no effect in Bellows", flag.name)];
        assert_eq!(with(&format!("--{} {value}", flag.name)), Run { warnings, ..plain.clone() });
    }
}

#[test]
fn a_flag_that_needs_another_warns_when_alone() {
    for (flag, reason) in [
        ("--consolidation-budget=3", "without --consolidate"),
        ("--kube-client-burst=30", "without --kube-client-qps"),
        ("--tenant-max-cores=8", "without --api-address"),
        ("--balancing-label=pool", "without --balance-similar-node-groups"),
        ("--logtostderr=false", "standard error"),
    ] {
        let run = with(flag);
        assert!(matches!(&run.warnings[..], [only] if only.contains(reason)), "{:?}", run.warnings);
        assert_eq!(run.options, with("").options);
    }
}

#[test]
fn groups_may_reach_zero_hold_colons_and_be_many() {
    let many: String = (0..300).map(|number| format!(" --nodes=0:1:g{number}")).collect();
    let groups = with(&format!("--nodes 0:0:a:b {many}")).options.settings.groups;
    assert_eq!((groups.len(), &groups[1]), (302, &group(0, 0, "a:b")));
}

#[test]
fn lists_are_split_at_commas_and_only_repeatable_ones_add_up() {
    let flags = "--expander=random --expander=priority,least-waste \
                 --bypassed-scheduler-names=a,b --bypassed-scheduler-names=c";
    let scale_up = with(flags).options.settings.scale_up;
    assert_eq!(scale_up.rules.expanders, [Expander::Priority, Expander::LeastWaste]);
    assert_eq!(scale_up.bypassed_schedulers, ["a".into(), "b".into(), "c".into()]);
}

#[test]
fn no_provider_means_no_groups() {
    let run = with("--cloud-provider=none");
    assert!(run.provider.is_none() && run.options.settings.groups.is_empty());
    assert_eq!(run.warnings, ["--nodes has no effect with --cloud-provider=none"]);
}

#[test]
fn the_lease_lives_in_the_namespace_and_a_dry_run_takes_none() {
    let election = with("--namespace=ops").options.election.unwrap();
    assert_eq!((&*election.namespace, election.lease_duration), ("ops", Duration::from_secs(15)));
    assert_eq!(with("--dry-run").options.election, None);
}

#[test]
fn a_dry_run_serves_no_fleet_api() {
    let run = with("--dry-run --api-address=127.0.0.1:7");
    assert_eq!(run.api.address, None);
    assert!(matches!(&run.warnings[..], [only] if only.contains("--api-address has no effect")));
}

#[test]
fn the_new_name_of_a_flag_wins_over_the_old() {
    let run = with("--max-scale-down-parallelism=3 --max-empty-bulk-delete=7");
    assert_eq!(run.options.settings.scale_down.parallelism, 3);
}

#[test]
fn an_address_may_name_a_host() {
    assert!(with("--address=localhost:9").options.address.ip().is_loopback());
    assert_eq!(with("--address=[::1]:9").options.address, "[::1]:9".parse::<SocketAddr>().unwrap());
}
