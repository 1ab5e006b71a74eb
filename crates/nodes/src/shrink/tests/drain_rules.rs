//! Which pods keep their node.

use std::time::Duration;

use bellows_model::{
    Budget, Key, Kind, Object, PodSelector, Resources, Role, SafeToEvict, Selector, Unmodelled,
    Workload,
};

use super::{keep, roomy};
use crate::fixtures::{Fixture, NAMESPACE, NOW, PodBuilder, pod};
use crate::{Blocker, DrainRules, Keep};

const HOUR: Duration = Duration::from_secs(3600);

fn blocker(cluster: Fixture, pod: PodBuilder) -> Option<Blocker> {
    match keep(&cluster.running("n", pod), "n")? {
        Keep::Blocked(_, blocker) => Some(blocker),
        other => panic!("not about a pod: {other}"),
    }
}

fn under(change: impl FnOnce(&mut DrainRules)) -> Fixture {
    roomy().with(|it| change(&mut it.shrink.drain))
}

fn annotated(pod: PodBuilder, value: SafeToEvict) -> PodBuilder {
    pod.with(|pod| pod.safe_to_evict = value)
}

fn with_scratch(pod: PodBuilder) -> PodBuilder {
    pod.with(|pod| pod.local_volume = Some("scratch".into()))
}

fn system() -> PodBuilder {
    pod().namespace("kube-system")
}

fn deleted(pod: PodBuilder, seconds_ago: u64) -> PodBuilder {
    pod.with(|pod| pod.deleted = Some(NOW - Duration::from_secs(seconds_ago)))
}

fn budget_over(namespace: &str, allowed: u32) -> Object {
    let selector = PodSelector::within(namespace.into(), Selector::default());
    Object::Budget(Budget { key: Key::new(namespace, "all"), selector, allowed })
}

fn replica_set(replicas: u32) -> Object {
    Object::Workload(Workload {
        kind: Kind::ReplicaSet,
        key: Key::new(NAMESPACE, "web"),
        uid: "web".into(),
        generation: 1,
        owner: None,
        replicas,
        held: false,
        makes_claims: false,
        template: None,
        template_limits: Resources::default(),
        priority_class: None,
    })
}

#[test]
fn pods_of_the_known_controllers_and_of_the_node_itself_pass() {
    for kind in ["ReplicaSet", "ReplicationController", "StatefulSet", "Job"] {
        assert_eq!(blocker(roomy(), pod().owned_by(kind, "x")), None);
    }
    assert_eq!(blocker(roomy(), with_scratch(system().daemon("agent"))), None);
    assert_eq!(blocker(roomy(), with_scratch(system().unowned().role(Role::Mirror))), None);
}

#[test]
fn a_pod_without_a_controller_blocks_under_any_flag() {
    let lenient = under(|rules| rules.keep_custom_controllers = false);
    assert_eq!(blocker(lenient, pod().unowned()), Some(Blocker::Unowned));
}

#[test]
fn a_custom_controllers_pod_blocks_unless_the_flag_is_off() {
    let custom = || pod().owned_by("Rollout", "x");
    assert_eq!(blocker(roomy(), custom()), Some(Blocker::CustomController("Rollout".into())));
    assert_eq!(blocker(under(|rules| rules.keep_custom_controllers = false), custom()), None);
}

#[test]
fn a_missing_controller_blocks_if_its_kind_can_be_read() {
    let seeing = || roomy().with(|it| it.visible_kinds = vec![Kind::ReplicaSet]);
    let missing = Some(Blocker::MissingController("ReplicaSet".into(), "web".into()));
    assert_eq!(blocker(seeing(), pod().app("web")), missing);
    assert_eq!(blocker(seeing(), annotated(pod().app("web"), SafeToEvict::Yes)), missing);
    assert_eq!(blocker(seeing().object(replica_set(1)), pod().app("web")), None);
    assert_eq!(blocker(seeing(), pod().owned_by("Job", "unseen")), None);
}

#[test]
fn a_replica_set_under_the_least_count_blocks() {
    let of_size = |replicas| {
        let cluster = under(|rules| rules.min_replicas = 2).object(replica_set(replicas));
        blocker(cluster.with(|it| it.visible_kinds = vec![Kind::ReplicaSet]), pod().app("web"))
    };
    assert_eq!([of_size(1), of_size(2)], [Some(Blocker::FewReplicas(2)), None]);
}

#[test]
fn safe_to_evict_false_always_blocks() {
    let lenient = || under(|rules| rules.system_pod_timeout = Some(HOUR));
    for pod in [pod(), system(), pod().daemon("agent"), pod().priority(-100)] {
        assert_eq!(blocker(lenient(), annotated(pod, SafeToEvict::No)), Some(Blocker::Annotated));
    }
}

#[test]
fn safe_to_evict_true_lifts_the_rules_but_not_a_budget() {
    let pod = || annotated(with_scratch(system().unowned()), SafeToEvict::Yes);
    assert_eq!(blocker(roomy(), pod()), None);
    let guarded = roomy().object(budget_over("kube-system", 0));
    assert_eq!(blocker(guarded, pod()), Some(Blocker::Budget("all".into())));
}

#[test]
fn on_completion_keeps_the_node_while_the_pod_runs() {
    let job = annotated(pod(), SafeToEvict::OnCompletion);
    assert_eq!(blocker(roomy(), job), Some(Blocker::UntilCompletion));
}

#[test]
fn a_system_pod_without_a_budget_blocks_however_old_it_is() {
    assert_eq!(blocker(roomy(), system()), Some(Blocker::SystemPod));
    assert_eq!(blocker(roomy().object(budget_over("kube-system", 1)), system()), None);
    assert_eq!(blocker(under(|rules| rules.keep_system_pods = false), system()), None);
}

#[test]
fn a_timeout_frees_an_old_system_pod_and_the_later_rules_still_apply() {
    let timed = || under(|rules| rules.system_pod_timeout = Some(HOUR));
    let young = || system().with(|pod| pod.created = NOW);
    assert_eq!(blocker(timed(), young()), Some(Blocker::SystemPod));
    assert_eq!(timed().running("n", young()).scale_down().expires, Some(NOW + HOUR));
    assert_eq!(blocker(timed(), system()), None);
    let local = Some(Blocker::LocalStorage("scratch".into()));
    assert_eq!(blocker(timed(), with_scratch(system())), local);
}

#[test]
fn local_storage_blocks_unless_the_flag_is_off() {
    let local = Some(Blocker::LocalStorage("scratch".into()));
    assert_eq!(blocker(roomy(), with_scratch(pod())), local);
    assert_eq!(blocker(under(|rules| rules.keep_local_storage = false), with_scratch(pod())), None);
}

#[test]
fn a_budget_blocks_only_its_own_living_pods_and_only_when_it_is_spent() {
    let (web, spent) = (|| pod().app("web"), || roomy().budget("web", 0));
    assert_eq!(blocker(spent(), web()), Some(Blocker::Budget("web".into())));
    assert_eq!(blocker(spent(), web().namespace("other")), None);
    assert_eq!(blocker(spent(), deleted(web(), 0)), None);
    assert_eq!(blocker(roomy().budget("web", 1), web()), None);
}

#[test]
fn a_pod_under_two_budgets_cannot_be_evicted() {
    let cluster = roomy().budget("web", 5).object(budget_over(NAMESPACE, 5));
    let both = Blocker::SeveralBudgets("all".into(), "web".into());
    assert_eq!(blocker(cluster, pod().app("web")), Some(both));
}

#[test]
fn a_terminating_pod_blocks_until_half_a_minute_past_its_grace() {
    let precious = |seconds_ago| deleted(annotated(pod(), SafeToEvict::No), seconds_ago);
    assert_eq!(blocker(roomy(), precious(59)), Some(Blocker::Annotated));
    assert_eq!(blocker(roomy(), precious(60)), None);
    let expires = roomy().running("n", precious(59)).scale_down().expires;
    assert_eq!(expires, Some(NOW + Duration::from_secs(1)));
}

#[test]
fn an_expendable_pod_blocks_nothing_and_needs_no_seat() {
    assert_eq!(blocker(roomy(), pod().unowned().priority(-11).cores(4).selecting("x", "y")), None);
}

#[test]
fn an_expendable_pod_under_a_spent_budget_keeps_its_node() {
    let under_budget =
        |allowed| blocker(roomy().budget("web", allowed), pod().app("web").priority(-11));
    assert_eq!([under_budget(0), under_budget(1)], [Some(Blocker::Budget("web".into())), None]);
}

#[test]
fn a_pod_whose_needs_are_not_modelled_keeps_its_node() {
    let claiming = pod().shaped(|shape| shape.unmodelled = Some(Unmodelled::ResourceClaims));
    let unknown = Some(Blocker::Unmodelled(Unmodelled::ResourceClaims));
    assert_eq!(blocker(roomy(), claiming.clone()), unknown);
    assert_eq!(blocker(roomy(), annotated(claiming, SafeToEvict::Yes)), unknown);
}
