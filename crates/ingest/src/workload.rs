//! The built-in controllers that make pods. Their fields overlap, so one struct reads them all.

use bellows_model::{Key, Kind, Object, Owner, Workload};
use serde::de::IgnoredAny;

use crate::Wire;
use crate::metadata::{Conditions, Identity, Metadata};
use crate::pod::Template;
use crate::wire::{Count, List, Nullable, Text, wire_structs};

/// Conditions after which a Job starts no more pods.
const JOB_ENDS: [&str; 4] = ["Complete", "Failed", "SuccessCriteriaMet", "FailureTarget"];

wire_structs! {
    pub(crate) struct WireWorkload<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<Spec<'a>>,
        status: Nullable<Status<'a>>,
    }

    struct Spec<'a> {
        replicas: Option<Count>,
        template: Option<Template<'a>>,
        paused: Nullable<bool>,
        pod_management_policy: Text<'a>,
        volume_claim_templates: List<Identity<'a>>,
        parallelism: Option<Count>,
        completions: Option<Count>,
        suspend: Nullable<bool>,
        managed_by: Text<'a>,
    }

    struct Status<'a> {
        conditions: Conditions<'a>,
        active: Count,
        succeeded: Count,
        uncounted_terminated_pods: Nullable<Uncounted>,
    }
}

/// A Job's pods that have ended and are not in its counters yet.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Uncounted {
    succeeded: List<IgnoredAny>,
}

impl WireWorkload<'_> {
    fn replicas(&self, kind: Kind) -> u32 {
        match kind {
            Kind::DaemonSet => 0,
            Kind::Job => self.job_replicas(),
            _ => self.spec.replicas.map_or(1, |count| count.0),
        }
    }

    fn job_has_ended(&self) -> bool {
        JOB_ENDS.iter().any(|end| self.status.conditions.holds(end))
    }

    fn job_replicas(&self) -> u32 {
        if self.job_has_ended() {
            return 0;
        }
        let uncounted = self.status.uncounted_terminated_pods.succeeded.len();
        let succeeded =
            self.status.succeeded.0.saturating_add(u32::try_from(uncounted).unwrap_or(u32::MAX));
        let parallelism = self.spec.parallelism.map_or(1, |count| count.0);
        match self.spec.completions {
            Some(completions) => parallelism.min(completions.0.saturating_sub(succeeded)),
            // A work queue is empty once any pod has succeeded; the others only run out.
            None if succeeded > 0 => parallelism.min(self.status.active.0),
            None => parallelism,
        }
    }

    fn is_held(&self, kind: Kind) -> bool {
        let spec = &self.spec;
        let managed_elsewhere =
            !matches!(spec.managed_by.as_str(), "" | "kubernetes.io/job-controller");
        self.metadata.deleted().is_some()
            || match kind {
                Kind::Job => *spec.suspend || managed_elsewhere || self.job_has_ended(),
                Kind::StatefulSet => spec.pod_management_policy.as_str() != "Parallel",
                _ => *spec.paused || self.status.conditions.holds("ReplicaFailure"),
            }
    }
}

impl<'a> Wire<'a> for WireWorkload<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, kind: Kind, key: Key) -> Option<Object> {
        let (replicas, held) = (self.replicas(kind), self.is_held(kind));
        let Spec { template, volume_claim_templates, .. } = self.spec.0;
        let dormant = replicas == 0 && matches!(kind, Kind::ReplicaSet | Kind::Job);
        let has_pod = template.is_some() && !dormant;
        let mut template = template.unwrap_or_default();
        // A claim template takes the place of a volume with its name.
        for claim in volume_claim_templates.iter() {
            template.remove_volume(&claim.key().name);
        }
        let uid = self.metadata.uid.name();
        let pod = has_pod.then(|| {
            let (kind, name) = (format!("{kind:?}").into(), key.name.clone());
            let itself = Owner { kind, name, uid: uid.clone(), built_in: true };
            Box::new(template.pod(key.clone(), Some(itself)))
        });
        Some(Object::Workload(Workload {
            kind,
            key,
            uid,
            generation: *self.metadata.generation,
            owner: self.metadata.controller(),
            replicas,
            held,
            makes_claims: !volume_claim_templates.is_empty() || template.has_ephemeral_volumes(),
            template: pod,
            template_limits: template.limits(),
            priority_class: template.priority_class(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Role, Taint, Verdict, keys};
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::{object, read_one};

    fn wants(kind: Kind, spec: Value, status: Value) -> (u32, bool) {
        match object(kind, json!({"spec": spec, "status": status})) {
            Some(Object::Workload(workload)) => (workload.replicas, workload.held),
            other => panic!("read as {other:?}"),
        }
    }

    fn condition(name: &str) -> Value {
        json!({"conditions": [{"type": name, "status": "True"}]})
    }

    #[test]
    fn a_job_wants_no_more_pods_than_it_has_work_for() {
        let job = |spec, status| wants(Kind::Job, spec, status);
        let batch = || json!({"parallelism": 5, "completions": 8});
        assert_eq!(job(json!({}), json!({})), (1, false));
        assert_eq!(job(batch(), json!({"succeeded": 1})), (5, false));
        let late = json!({"succeeded": 5, "uncountedTerminatedPods": {"succeeded": ["uid"]}});
        assert_eq!(job(batch(), late), (2, false));
        assert_eq!(job(batch(), condition("Failed")), (0, true));
        assert_eq!(job(json!({"parallelism": 5}), json!({"succeeded": 1, "active": 3})).0, 3);
    }

    #[test]
    fn a_workload_that_will_not_make_its_pods_at_once_is_held() {
        for (kind, spec, status, held) in [
            (Kind::Deployment, json!({}), condition("Available"), false),
            (Kind::Deployment, json!({"paused": true}), json!({}), true),
            (Kind::ReplicaSet, json!({}), condition("ReplicaFailure"), true),
            (Kind::StatefulSet, json!({}), json!({}), true),
            (Kind::StatefulSet, json!({"podManagementPolicy": "Parallel"}), json!({}), false),
            (Kind::Job, json!({"suspend": true}), json!({}), true),
            (Kind::Job, json!({"managedBy": "kueue.x-k8s.io/multikueue"}), json!({}), true),
        ] {
            assert_eq!(wants(kind, spec.clone(), status), (1, held), "{kind:?} {spec}");
        }
    }

    #[test]
    fn only_replica_sets_and_jobs_forget_their_template_at_zero() {
        let spec = json!({"replicas": 0, "template": {}});
        assert!(read_one!(ReplicaSet, Workload, { "spec": spec }).template.is_none());
        assert!(read_one!(Deployment, Workload, { "spec": spec }).template.is_some());
    }

    #[test]
    fn a_template_becomes_a_pod_without_the_claims_that_are_yet_to_be_made() {
        let set = read_one!(StatefulSet, Workload, {"spec": {
            "volumeClaimTemplates": [{"metadata": {"name": "data"}}],
            "template": {"spec": {
                "priorityClassName": "high",
                "schedulingGates": [{"name": "g"}],
                "containers": [{"resources": {"limits": {"cpu": 2}}}],
                "overhead": {"cpu": 1, "memory": 1},
                "volumes": [
                    {"name": "data", "persistentVolumeClaim": {"claimName": "replaced"}},
                    {"name": "scratch", "ephemeral": {}},
                    {"name": "shared", "persistentVolumeClaim": {"claimName": "shared"}},
                ],
            }},
        }});
        let pod = set.template.unwrap();
        assert!(set.makes_claims);
        assert_eq!(pod.claims.iter().map(|claim| &*claim.name).collect::<Vec<_>>(), ["shared"]);
        assert_eq!((pod.key(), pod.verdict), (set.key, Verdict::Gated));
        assert_eq!(Kind::of_owner(&pod.owner.unwrap()), Some(Kind::StatefulSet));
        assert_eq!((pod.shape.requests.cpu, pod.shape.tolerations.len()), (3000, 2));
        assert_eq!((set.template_limits.cpu, set.template_limits.memory), (3000, 0));
        assert_eq!(set.priority_class.as_deref(), Some("high"));
    }

    #[test]
    fn a_daemon_tolerates_a_missing_network_only_if_it_uses_the_hosts() {
        for host_network in [false, true] {
            let spec = json!({"template": {"spec": {"hostNetwork": host_network}}});
            let pod = read_one!(DaemonSet, Workload, { "spec": spec }).template.unwrap();
            let tolerates = |key| !Taint::no_schedule(key).repels(&pod.shape.tolerations);
            assert_eq!(pod.role, Role::Daemon);
            assert!(tolerates(keys::UNSCHEDULABLE));
            assert_eq!(tolerates("node.kubernetes.io/network-unavailable"), host_network);
        }
    }
}
