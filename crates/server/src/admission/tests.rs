use bellows_testkit::Dice;

use super::*;

fn machine(fields: &Value) -> Value {
    json!({"spec": {"vmTemplate": fields}})
}

fn created(given: &Value, granted: &[Privilege]) -> Result<Value> {
    let mut whole = machine(&json!({"containerDiskImage": "i", "runtime": "gvisor"}));
    json_patch::merge(&mut whole, &json!({"metadata": {"name": "t"}}));
    json_patch::merge(&mut whole, given);
    let (namespace, granted) = (Name::new("a").unwrap(), granted.iter().copied().collect());
    let leave = Leave { privileges: &granted, registries: &[] };
    create(Writable::Template, &namespace, whole.as_object().unwrap(), leave).map(|it| it.object)
}

fn patched(old: &Value, change: &Value) -> Result<Value> {
    let leave = Leave { privileges: &BTreeSet::new(), registries: &[] };
    patch(Writable::Template, old, change.as_object().unwrap(), leave).map(|it| it.object)
}

fn privileged() -> Vec<(Privilege, Value)> {
    let volume =
        |source: &str, value| json!({"pod": {"volumes": [{"mountPath": "/m", source: value}]}});
    let variable =
        |source: &str| json!({"pod": {"env": [{"name": "A", source: {"name": "n", "key": "k"}}]}});
    let probe = |action: &str, fields| json!({"probes": {"livenessProbe": {action: fields}}});
    vec![
        (Privilege::AnyRuntime, json!({"runtimeClassName": "runc"})),
        (Privilege::AnyRuntime, json!({"runtimeClassName": ""})),
        (Privilege::AnyRuntime, json!({"runtimeClassName": "cua-macos-native"})),
        (Privilege::AnyRuntime, json!({"pod": {"plain": true}})),
        (Privilege::AnyRegistry, json!({"containerDiskImage": "localhost:5000/x"})),
        (Privilege::Macos, json!({"runtime": "macos"})),
        (Privilege::NestedVirtualization, json!({"nestedVirtualization": true})),
        (Privilege::Placement, json!({"nodeSelector": {}})),
        (Privilege::Placement, json!({"nodeSelector": {"cua.ai/macos": "true"}})),
        (Privilege::Placement, json!({"tolerations": [{"operator": "Exists"}]})),
        (Privilege::HostPath, volume("hostPath", json!("/data"))),
        (Privilege::References, volume("secret", json!({"name": "n"}))),
        (Privilege::References, volume("configMap", json!({"name": "n"}))),
        (Privilege::References, volume("persistentVolumeClaim", json!({"name": "n"}))),
        (Privilege::References, variable("secretKeyRef")),
        (Privilege::References, variable("configMapKeyRef")),
        (Privilege::References, json!({"imagePullSecret": "other"})),
        (Privilege::References, json!({"oidc": {"credentialsSecret": "s", "tokenUrl": "u"}})),
        (Privilege::AnyProbe, probe("tcpSocket", json!({"port": 1, "host": "192.0.2.1"}))),
        (Privilege::AnyProbe, probe("httpGet", json!({"port": 1, "Host": "192.0.2.1"}))),
        (Privilege::AnyProbe, probe("HTTPGet", json!({"port": 1}))),
        (Privilege::AnyProbe, probe("httpGet", json!({"path": "//example.test/"}))),
        (Privilege::AnyProbe, probe("httpGet", json!({"path": "http://example.test/"}))),
        (
            Privilege::AnyProbe,
            probe("httpGet", json!({"httpHeaders": [{"name": "hOst", "value": "a"}]})),
        ),
    ]
}

#[test]
fn each_field_that_reaches_past_the_sandbox_needs_its_own_privilege() {
    let tame = created(&json!({}), &[]).unwrap();
    for (privilege, fields) in privileged() {
        let others: Vec<_> = Privilege::ALL.into_iter().filter(|it| *it != privilege).collect();
        for refused in [created(&machine(&fields), &others), patched(&tame, &machine(&fields))] {
            let refusal = refused.unwrap_err();
            assert!(
                refusal.status == 403 && refusal.message.contains(privilege.name()),
                "{refusal:?}"
            );
        }
        created(&machine(&fields), &[privilege]).unwrap();
        assert_eq!(json!(privilege), privilege.name());
    }
}

#[test]
fn what_clients_usually_send_needs_no_privilege() {
    let usual = json!({
        "imagePullSecret": "ecr-credentials",
        "runtimeClassName": "gvisor",
        "nodeSelector": {"cua.ai/gvisor": "enabled"},
        "tolerations": [],
        "nestedVirtualization": false,
        "services": [{"name": "server", "targetPort": 8000, "protocol": null}],
        "probes": {
            "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 2},
            "livenessProbe": {"httpGet": {"path": "/a?b=c:d", "port": 1, "httpHeaders": [{"name": "A", "value": "b"}]}},
        },
        "pod": {"gpus": 1, "env": [{"name": "A", "value": "b"}], "volumes": [{"mountPath": "/m", "scratch": {}}]},
    });
    created(&machine(&usual), &[]).unwrap();
}

#[test]
fn a_kept_privilege_cannot_be_put_to_a_new_use() {
    let given = |fields| created(&machine(&fields), &Privilege::ALL).unwrap();
    let plain = given(json!({"pod": {"plain": true}, "nodeSelector": {"pool": "spare"}}));
    let placed = given(json!({"runtime": "kubevirt", "tolerations": [{"operator": "Exists"}]}));
    for (old, change, is_allowed) in [
        (&plain, json!({"memory": "1Gi", "imagePullSecret": "ecr-credentials"}), true),
        (&plain, json!({"pod": null, "nodeSelector": null, "command": ["sh"]}), true),
        (&plain, json!({"command": ["sh"]}), false),
        (&plain, json!({"nodeSelector": null}), false),
        (&plain, json!({"probes": {"readinessProbe": {"exec": {"command": ["sh"]}}}}), false),
        (&placed, json!({"containerDiskImage": "next"}), true),
        (&placed, json!({"runtime": "gvisor"}), false),
    ] {
        assert_eq!(patched(old, &machine(&change)).is_ok(), is_allowed, "{change}");
    }
}

#[test]
fn no_run_of_patches_makes_what_could_not_be_created() {
    let mut changes: Vec<Value> = privileged().into_iter().map(|(_, fields)| fields).collect();
    changes.extend([
        json!({"runtime": null}),
        json!({"runtime": "gvisor", "runtimeClassName": "gvisor"}),
        json!({"nodeSelector": {"cua.ai/gvisor": "enabled"}}),
        json!({"nodeSelector": {"cua.ai/gvisor": null}}),
        json!({"probes": {"livenessProbe": {"httpGet": {"port": 1, "host": ""}}}}),
        json!({"pod": {"plain": false}}),
    ]);
    for seed in 0..100 {
        let (mut dice, mut object) = (Dice::new(seed), created(&json!({}), &[]).unwrap());
        for _ in 0..40 {
            object = patched(&object, &machine(&dice.pick(&changes))).unwrap_or(object);
            assert!(
                created(&json!({"spec": object["spec"]}), &[]).is_ok(),
                "seed {seed}: {object}"
            );
        }
    }
}

#[test]
fn a_wrong_object_is_refused_with_the_place() {
    for (given, status, place) in [
        (json!({"kind": "Pod"}), 400, "kind"),
        (json!({"Spec": {}}), 422, "Spec"),
        (json!({"metadata": {"name": null}}), 422, "metadata.name"),
        (json!({"metadata": {"name": "a/b"}}), 400, "a/b"),
        (json!({"metadata": {"Finalizers": ["a"]}}), 422, "metadata.Finalizers"),
        (json!({"metadata": {"ownerReferences": [{}]}}), 403, "metadata.ownerReferences"),
        (json!({"metadata": {"annotations": {"x.Bellows.dev/a": ""}}}), 403, "reserved"),
        (
            json!({"metadata": {"annotations": {"a": "x".repeat(9000)}}}),
            413,
            "metadata.annotations",
        ),
        (json!({"metadata": {"labels": [1]}}), 422, "metadata.labels"),
        (machine(&json!({"pod": {"Plain": true}})), 422, "spec.vmTemplate.pod.Plain"),
        (machine(&json!({"tolerations": [{"key": [[1]]}]})), 422, "tolerations.key"),
        (machine(&json!({"cpuCores": -1})), 422, "spec.vmTemplate.cpuCores"),
        (machine(&json!({"memory": "-1Gi"})), 422, "spec.vmTemplate.memory"),
    ] {
        let refusal = created(&given, &Privilege::ALL).unwrap_err();
        assert!(refusal.status == status && refusal.message.contains(place), "{refusal:?}");
    }
}

#[test]
fn a_quantity_that_would_be_slow_to_work_out_is_refused() {
    let memory = |text: &str| json!({"memory": text});
    let scratch = |text: &str| {
        let volume = json!({"mountPath": "/m", "scratch": {"sizeLimit": text}});
        json!({"pod": {"volumes": [volume]}})
    };
    for text in ["1e-2000000000", "1E+2000000000 ", "1e19", "-1m", "lots", &"1".repeat(65)] {
        for (fields, place) in [(memory(text), "memory"), (scratch(text), "sizeLimit")] {
            let refusal = created(&machine(&fields), &[]).unwrap_err();
            assert!(refusal.status == 422 && refusal.message.contains(place), "{refusal:?}");
        }
    }
    for text in ["4Gi", "129e6", "1E", "1Ei"] {
        created(&machine(&memory(text)), &[]).unwrap();
        created(&machine(&scratch(text)), &[]).unwrap();
    }
}

#[test]
fn a_probes_values_must_have_their_types_whatever_the_privileges() {
    let lists = (0..120).fold(json!(1), |inner, _| json!([inner]));
    let objects = (0..120).fold(json!(1), |inner, _| json!({"a": inner}));
    for value in [lists, objects, json!(1.5), json!(true)] {
        for probe in [
            json!(value),
            json!({"periodSeconds": value}),
            json!({"unknown": value}),
            json!({"exec": {"command": value}}),
            json!({"grpc": {"service": value}}),
            json!({"tcpSocket": {"port": value}}),
            json!({"httpGet": {"httpHeaders": [{"name": "A", "value": value}]}}),
        ] {
            let given = machine(&json!({"probes": {"readinessProbe": probe}}));
            let refusal = created(&given, &Privilege::ALL).unwrap_err();
            let is_placed = refusal.message.contains("probes.readinessProbe");
            assert!(refusal.status == 422 && is_placed, "{refusal:?}");
        }
    }
}

#[test]
fn an_echo_of_an_object_keeps_its_version_and_writes_no_status() {
    let mut old = created(&json!({}), &[]).unwrap();
    let stored =
        json!({"resourceVersion": "7", "finalizers": ["a"], "labels": {"bellows.dev/a": "b"}});
    json_patch::merge(&mut old["metadata"], &stored);
    let mut echo = old.clone();
    echo["status"] = json!({"phase": "Bound"});
    assert_eq!(patched(&old, &echo).as_ref(), Ok(&old));
    let nulls = json!({"metadata": {"resourceVersion": null, "finalizers": null, "labels": null}});
    assert_eq!(patched(&old, &nulls).as_ref(), Ok(&old));
    let erasure = json!({"metadata": {"labels": {"bellows.dev/a": null}}});
    assert_eq!(patched(&old, &erasure).unwrap_err().status, 403);
}

#[test]
fn a_tenant_can_neither_name_a_plan_nor_change_what_one_has_sized() {
    let naming = |plan| json!({"metadata": {"annotations": {"bellows.dev/plan": plan}}});
    let mut planned = created(&json!({}), &[]).unwrap();
    assert_eq!(created(&naming(json!("4C4G")), &Privilege::ALL).unwrap_err().status, 403);
    assert_eq!(patched(&planned, &naming(json!("4C4G"))).unwrap_err().status, 403);
    let size = json!({"spec": {"size": {"limits": {"cpu": 48}, "requests": {}}}});
    assert!(created(&size, &[]).unwrap_err().message.contains("no such field"));

    json_patch::merge(&mut planned, &naming(json!("4C1G")));
    let lowered = [json!({"cpuCores": 1}), json!({"memory": "1Mi"})].map(|it| machine(&it));
    for change in [naming(json!("4C4G")), naming(Value::Null)].iter().chain(&lowered) {
        assert_eq!(patched(&planned, change).unwrap_err().status, 403, "{change}");
    }
    patched(&planned, &machine(&json!({"containerDiskImage": "next"}))).unwrap();
}
