//! What would change each outcome.

use bellows_model::keys::{DO_NOT_DISRUPT, SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT, SCALE_DOWN_DISABLED};
use bellows_model::{Key, Name};
use bellows_nodes::{Blocker, Hold, Keep, Limit, Misfit, Obstacle};

pub(super) fn for_obstacle(group: &Name, obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Misfit(misfit) => for_misfit(misfit),
        Obstacle::Hold(Hold::Backoff { .. }) => {
            format!("wait for the next try of {group}, or add a like group elsewhere")
        }
        Obstacle::Hold(Hold::Unhealthy) => format!("mend or delete the unready nodes of {group}"),
        Obstacle::Hold(Hold::Paused) => "run `bellows resume`".to_owned(),
        Obstacle::Hold(Hold::Unknown) => {
            format!("see why {group} cannot be read or has no template, in the log")
        }
        Obstacle::Hold(Hold::Empty) => "set --scale-up-from-zero".to_owned(),
        Obstacle::Limit(limit) => for_limit(group, limit),
        Obstacle::Useless => format!("compare a node of {group} with what its cloud says of it"),
        Obstacle::Unsettled => "wait until the pods before it have their nodes".to_owned(),
    }
}

fn for_misfit(misfit: &Misfit) -> String {
    match misfit {
        Misfit::Closed | Misfit::Cordoned => "uncordon or mend the group's nodes".to_owned(),
        Misfit::Taint(taint) => format!("let it tolerate {taint}"),
        Misfit::Selector(requirement) => {
            format!("add a group that matches {requirement}, or change its nodeSelector")
        }
        Misfit::NodeAffinity => {
            "add a group that matches its node affinity, or loosen that".to_owned()
        }
        Misfit::Room { resource, needs, .. } => {
            format!(
                "request less, or add a group whose machines have {} {resource} free",
                resource.show(*needs)
            )
        }
        Misfit::HostPort(port) => format!("use another host port than {port}, which a daemon has"),
        Misfit::NoTopology(key) => format!("give a group the label {key}"),
        Misfit::Affinity(key) | Misfit::AntiAffinity(key) | Misfit::Spread(key) => {
            format!("add a group in another {key}, or loosen its rule over that")
        }
        Misfit::Claim(claim, _) => {
            format!("see `kubectl describe pvc {claim}`, or add a group where its volume is")
        }
        Misfit::Attachments { driver, .. } => format!("mount fewer volumes of {driver}"),
    }
}

fn for_limit(group: &Name, limit: &Limit) -> String {
    match limit {
        Limit::GroupMax { max, .. } => format!("raise the maximum of {group} above {max}"),
        Limit::GroupMin(min) => format!("lower the minimum of {group} below {min}"),
        Limit::Nodes(_) => "raise --max-nodes-total".to_owned(),
        Limit::NodesAtOnce(_) => {
            "wait for the next order, or raise --max-nodes-per-scaleup".to_owned()
        }
        Limit::Cores(_) => "widen --cores-total".to_owned(),
        Limit::Memory(_) => "widen --memory-total".to_owned(),
        Limit::Gpus(..) => "widen --gpu-total".to_owned(),
        Limit::HourlyCost(_) => "raise --max-hourly-cost".to_owned(),
    }
}

pub(super) fn for_keep(group: &Name, keep: &Keep) -> String {
    match keep {
        Keep::Disabled => {
            format!("remove its annotation {SCALE_DOWN_DISABLED}")
        }
        Keep::Protected => "lift its protection in the cloud's console".to_owned(),
        Keep::Paused => "run `bellows resume`".to_owned(),
        Keep::Starting => "wait until it is ready".to_owned(),
        Keep::Unready => "set --scale-down-unready-enabled".to_owned(),
        Keep::Resting => "wait for --unremovable-node-recheck-timeout".to_owned(),
        Keep::Busy(used) => {
            let gpu = if used.resource == "gpu" { "gpu-" } else { "" };
            let share = (used.share * 100.0).ceil() / 100.0;
            format!(
                "lower its pods' requests, or raise --scale-down-{gpu}utilization-threshold to {share}"
            )
        }
        Keep::Limit(limit) => for_limit(group, limit),
        Keep::Blocked(pod, blocker) => for_blocker(pod, blocker),
        Keep::NoPlace(pod) => {
            format!("make room for {pod} elsewhere, or loosen what ties it to this node")
        }
    }
}

pub(super) fn for_blocker(pod: &Key, blocker: &Blocker) -> String {
    let allow = format!("annotate {pod} {SAFE_TO_EVICT}=true");
    match blocker {
        Blocker::Annotated => format!("remove the annotation {SAFE_TO_EVICT} from {pod}"),
        Blocker::UntilCompletion => format!("wait until {pod} has finished"),
        Blocker::Unmodelled(_) => format!("move {pod} by hand"),
        Blocker::Unowned | Blocker::MissingController(..) => {
            format!("give it a controller, or {allow}")
        }
        Blocker::CustomController(_) => {
            format!("set --skip-nodes-with-custom-controller-pods=false, or {allow}")
        }
        Blocker::FewReplicas(_) => format!("lower --min-replica-count, or {allow}"),
        Blocker::SystemPod => format!("give {pod} a PodDisruptionBudget"),
        Blocker::LocalStorage(volume) => {
            format!("annotate {pod} {SAFE_LOCAL_VOLUMES}={volume}")
        }
        Blocker::Budget(name) => format!("add a replica under the budget {name}, or loosen it"),
        Blocker::SeveralBudgets(first, second) => {
            format!("let only one of {first} and {second} select {pod}")
        }
        Blocker::DoNotDisrupt => {
            format!("remove the annotation {DO_NOT_DISRUPT} from {pod}")
        }
        Blocker::OnlyReady => "add a replica, or set --consolidation-evict-last-ready".to_owned(),
    }
}
