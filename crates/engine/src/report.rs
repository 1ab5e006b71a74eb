//! Summing the engine's state up as a [`Status`].

use bellows_model::{Time, Verdict};

use crate::census::Census;
use crate::timing::Alarm;
use crate::{Activity, Engine, GroupStatus, Status};

impl Engine {
    /// What the status ConfigMap, the metrics and the health check show.
    pub fn status(&self, now: Time) -> Status {
        let census = self.census(&mut Alarm::at(now));
        let groups: Vec<GroupStatus> =
            self.fleet.offered().map(|(index, _)| self.group_status(&census, index, now)).collect();
        let waiting = |verdict: Verdict| {
            let pods = self.cluster.unbound_pods().map(|(_, pod)| pod);
            pods.filter(|pod| pod.verdict == verdict && !pod.is_virtual() && self.is_demand(pod))
                .count()
        };
        let total = |amount: fn(&bellows_model::Resources) -> i64| {
            self.cluster
                .nodes()
                .map(|(_, node)| amount(&node.capacity))
                .fold(0, i64::saturating_add)
        };
        let hourly_cost = self.hourly_cost();
        Status {
            running: self.is_running(),
            trouble: self.trouble(),
            message: self.message(now),
            cluster: Activity {
                healthy: census.counts.is_healthy(&self.settings.upkeep),
                nodes: census.counts,
                scaling_up: groups.iter().any(|group| group.activity.scaling_up),
                candidates: self.shrink.unneeded.len() as u32,
            },
            groups,
            unschedulable_pods: waiting(Verdict::Unschedulable) as u32,
            untried_pods: waiting(Verdict::Untried) as u32,
            cores: total(|capacity| capacity.cpu) / 1000,
            memory: total(|capacity| capacity.memory),
            hourly_cost,
            dry_run_hourly_cost: self.settings.dry_run.then(|| hourly_cost + self.dry_run_change()),
            unremovable: self.shrink.unremovable.clone(),
            in_cooldown: self.shrink.cooldowns.any_running(now),
            removals: self.shrink.removals.len() as u32,
            counters: self.out.counters.clone(),
        }
    }

    fn group_status(&self, census: &Census, index: usize, now: Time) -> GroupStatus {
        let (group, counted) = (&self.fleet.groups[index], &census.groups[index]);
        let members = counted.members.iter().filter_map(|id| self.cluster.node(*id));
        let candidates = members.filter(|node| self.shrink.unneeded.contains_key(&node.name));
        let backoff = group.backoff.left(&mut Alarm::at(now));
        GroupStatus {
            id: group.spec.id.clone(),
            min: group.spec.min,
            max: group.spec.max,
            target: counted.target,
            activity: Activity {
                healthy: counted.counts.is_healthy_group(&self.settings.upkeep),
                nodes: counted.counts,
                scaling_up: counted.upcoming > 0 || counted.counts.not_started > 0,
                candidates: candidates.count() as u32,
            },
            backoff: backoff.map(|_| (group.backoff.code.clone(), group.backoff.message.clone())),
        }
    }

    /// What stops all scaling. One group that cannot be read does not.
    fn trouble(&self) -> Option<String> {
        let errors = self.fleet.offered().map(|(_, group)| group.listing.error.as_ref());
        let cloud = errors.collect::<Option<Vec<_>>>().and_then(|errors| errors.first().copied());
        let cloud =
            cloud.or(self.fleet.discovery.error.as_ref().filter(|_| self.fleet.groups.is_empty()));
        self.sights
            .trouble()
            .or_else(|| cloud.map(|error| format!("the cloud cannot be read: {error}")))
            .or_else(|| {
                self.ledger.error.as_ref().map(|it| format!("orders cannot be stored: {it}"))
            })
    }

    fn message(&self, now: Time) -> Option<String> {
        let unread = self.fleet.offered().filter_map(|(_, group)| {
            Some(format!(
                "group {} cannot be read: {}",
                group.spec.id,
                group.listing.error.as_ref()?
            ))
        });
        let short = self.fleet.offered().filter(|(_, it)| it.listing.is_good() && !it.is_sure());
        let unread = unread.chain(short.map(|(_, group)| {
            format!("group {} is not shrunk while its listing leaves machines out", group.spec.id)
        }));
        let alike = self.fleet.offered().filter(|(_, it)| it.presumed.lookalikes > 0);
        let unread = unread.chain(alike.map(|(_, group)| {
            format!(
                "group {} lists no machine, but for now its size includes the Nodes that look \
                 like its own ({})",
                group.spec.id, group.presumed.lookalikes
            )
        }));
        let doubt = self.sights.doubt().map(|doubt| format!("no node is removed while {doubt}"));
        let no_pauses = (self.is_running() && self.brakes.0.is_none())
            .then(|| "nothing is scaled while the pauses cannot be read".to_owned());
        let lines = self
            .brakes
            .describe(now)
            .into_iter()
            .chain(no_pauses)
            .chain(doubt)
            .chain(unread.take(3));
        Some(lines.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }

    /// The hourly price of all managed machines, those on order included.
    pub(crate) fn hourly_cost(&self) -> f64 {
        let costs = self.fleet.groups.iter().map(|it| it.price() * f64::from(it.target()));
        costs.fold(0.0, |total, cost| total + cost)
    }

    /// By how much the hourly cost would change if what a dry run reports were done.
    fn dry_run_change(&self) -> f64 {
        let bought = self.growth.would_buy.iter();
        let bought: f64 =
            bought.map(|(&group, &count)| self.fleet.groups[group].price() * count as f64).sum();
        let swapped =
            self.shrink.consolidation.would.as_ref().map_or(0.0, |it| it.after - it.before);
        bought + swapped - self.shrink.would_remove.values().sum::<f64>()
    }
}
