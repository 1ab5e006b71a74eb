//! Bad flags get an error that names the flag and the mend.

use super::{BASE, parse, with};

fn assert_refused(cases: &[(&str, &str)]) {
    for (flags, mend) in cases {
        let error = parse(&format!("{BASE} {flags}")).unwrap_err();
        let name = flags.split(['=', ' ']).next().unwrap();
        assert!(error.contains(name) && error.contains(mend), "{flags}: {error}");
    }
}

#[test]
fn a_wrong_group_is_named_with_its_mend() {
    assert_refused(&[
        ("--nodes=1:5", "--nodes=1:5: write MIN:MAX:ID"),
        ("--nodes=5:1:a", "minimum 5 is above the maximum 1"),
        ("--nodes=-1:1:a", "the minimum is \"-1\""),
        ("--nodes=1:99999999999:a", "the maximum is"),
        ("--nodes=1:5:", "id is missing"),
        ("--nodes=1:5:a,1:5:b", "its own --nodes"),
        ("--nodes=0:9:workers", "workers twice"),
    ]);
}

#[test]
fn a_wrong_flag_of_the_dashboard_is_named_with_its_mend() {
    assert_refused(&[
        ("--dashboard-address=8086", "HOST:PORT"),
        ("--dashboard-address=127.0.0.1:8080 --api-address=:8080", "choose another port"),
        ("--dashboard-tls-cert=a.pem", "give both or neither"),
    ]);
}

#[test]
fn a_wrong_flag_of_the_fleet_api_is_named_with_its_mend() {
    assert_refused(&[
        ("--api-address=8080", "HOST:PORT"),
        ("--api-url=example.com", "https://example.com/fleet"),
        ("--api-tls-cert=a", "give both or neither"),
        ("--api-token-lifetime=25h", "1s to 24h"),
        ("--tenant-max-memory=64", "with its unit"),
        ("--tenant-reserved-namespace=*a*", "at most one *"),
        ("--tenant-registry=https://a.test", "no scheme"),
        ("--tenant-registry=acme", "docker.io/library"),
        ("--tenant-max-rate=0", "1 or more"),
    ]);
}

#[test]
fn credentials_in_a_refused_address_are_not_repeated() {
    for flags in [
        "--prometheus-address=http://reader:hunter2@prometheus",
        "--prometheus-address reader:hunter2@prometheus",
        "--prometheus-address=http://prometheus?token=hunter2",
        "--prometheus-address= http://reader:hunter2@prometheus",
        "--prometheus-address:http://reader:hunter2@prometheus",
    ] {
        let error = parse(&format!("{BASE} {flags}")).unwrap_err();
        assert!(error.contains("(hidden)") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn values_out_of_range_are_refused() {
    assert_refused(&[
        ("--scale-down-utilization-threshold=50", "from 0 to 1"),
        ("--scale-down-gpu-utilization-threshold=NaN", "from 0 to 1"),
        ("--max-total-unready-percentage=101", "from 0 to 100"),
        ("--max-hourly-cost=inf", "plain number"),
        ("--kube-client-qps=NaN", "calls a second"),
        ("--scan-interval=0s", "1ms or more"),
        ("--scan-interval=10", "a number and a unit"),
        ("--max-drain-parallelism=0", "1 or more"),
        ("--max-empty-bulk-delete=0", "1 or more"),
        ("--consolidation-min-saving=10", "10%"),
        ("--consolidation-budget=101%", "10%"),
        ("--consolidation-window=nights", "Mon-Fri"),
        ("--cores-total=9", "MIN:MAX"),
        ("--gpu-total=0:9", "TYPE:MIN:MAX"),
        ("--drain-priority-config=10:x", "PRIORITY:SECONDS"),
        ("--drain-priority-config=1:1,1:2", "two steps"),
        ("--expander=price,random,price", "twice"),
        ("--expander=least-wast", "did you mean least-waste?"),
        ("--address=8085", "HOST:PORT"),
        ("--namespace=a/b", "lower-case"),
        ("--interruption-taint=spot:NoSchedule", "key alone"),
        ("--force-ds=yes", "true or false"),
        ("--cloud-provider=baidu", "choose baiducloud, "),
    ]);
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    assert_refused(&[
        ("--balancing-label=a --balancing-ignore-label=b", "--balancing-ignore-label"),
        ("--drain-priority-config=0:60 --max-graceful-termination-sec=30", "keep one"),
        ("--leader-elect-lease-duration=10s", "renew-deadline (10s)"),
        ("--leader-elect-retry-period=9s", "renew-deadline (10s)"),
        ("--bypassed-scheduler-names=a --allowed-scheduler-names=b", "both or in neither"),
        ("--gpu-total=a:0:1 --gpu-total=a:0:2", "twice"),
    ]);
}

#[test]
fn what_is_unsafe_to_ignore_is_refused_unless_it_is_off() {
    assert_refused(&[
        ("--capacity-quotas-enabled", "--cores-total"),
        ("--enable-provisioning-requests=true", "wait forever"),
        ("--enable-pod-group-support", "safe-to-evict"),
        ("--scheduler-config-file=a.yaml", "default scheduler"),
        ("--expander=grpc,random", "gRPC"),
        ("--leader-elect-resource-lock=endpoints", "write leases"),
    ]);
    assert_eq!(with("--capacity-quotas-enabled=false --scheduler-config-file="), with(""));
    let error = parse("--cloud-provider=aws --node-group-auto-discovery=a:b").unwrap_err();
    assert!(error.contains("--cloud-provider=externalgrpc"), "{error}");
}

#[test]
fn slips_in_spelling_are_explained() {
    assert_refused(&[
        ("--scale-down-uneeded-time=1m", "did you mean --scale-down-unneeded-time?"),
        ("--blocking-system-pod-disruption-timeout=1h", "distruption"),
        ("--zzz", "run --help"),
        ("--scale-down-enabled false", "--scale-down-enabled=false"),
        ("--kubeconfig --dry-run", "needs a value"),
        ("--kubeconfig", "needs a value"),
    ]);
    assert!(parse("-n ops pause").unwrap_err().contains("a command comes first"));
}

#[test]
fn a_url_given_to_the_wrong_flag_keeps_its_password_out_of_the_error() {
    for (flag, mend) in [
        ("--scan-interval", "is not a duration"),
        ("--expander", "is no expander"),
        ("--drain-priority-config", "PRIORITY:SECONDS"),
        ("--cloud-provider", "no such provider"),
        ("--interruption-taint", "--help"),
    ] {
        let error = parse(&format!("{BASE} {flag}=https://me:hunter2@example.test")).unwrap_err();
        assert!(error.starts_with(&format!("{flag}=(hidden): ")), "{error}");
        assert!(error.contains(mend) && !error.contains("hunter2"), "{error}");
    }
}
