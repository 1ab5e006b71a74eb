//! The groups as the planner sees them: each with its template, its price and what holds it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::sync::Arc;

use bellows_model::{Kind, NodeId};
use bellows_nodes::{Daemon, Group, Hold, NodeState, Scene, Template, Want};

use crate::Engine;
use crate::census::{Census, SETTLING};
use crate::timing::Alarm;

/// All of a [`Scene`] that the engine does not hold as it is.
#[derive(Debug)]
pub(crate) struct Outlook {
    pub(crate) census: Census,
    pub(crate) groups: Vec<Group>,
}

impl Engine {
    pub(crate) fn outlook(&mut self, alarm: &mut Alarm) -> Outlook {
        let census = self.census(alarm);
        let daemons = OnceCell::new();
        let groups = (0..self.fleet.groups.len()).map(|index| {
            let template = self.template(&census, index, &daemons);
            let group = &self.fleet.groups[index];
            let useless = group.useless_for.iter().filter(|(_, until)| !alarm.passed(*until));
            Group {
                id: group.spec.id.clone(),
                min: group.spec.min,
                max: group.spec.max,
                target: census.groups[index].target,
                price: group.price(),
                protected: group.protected.clone(),
                options: group.spec.options,
                useless_for: useless.map(|(shape, _)| shape.clone()).collect(),
                hold: self
                    .hold(&census, index, alarm)
                    .or(template.is_none().then_some(Hold::Unknown)),
                keeps_nodes: self.brakes.hold_shrinking(&group.spec.id, alarm),
                failed_at: group.backoff.failed_at,
                template,
            }
        });
        let groups = groups.collect();
        Outlook { census, groups }
    }

    pub(crate) fn scene<'a>(&'a self, outlook: &'a Outlook, wants: &'a [Want]) -> Scene<'a> {
        Scene {
            cluster: &self.cluster,
            groups: &outlook.groups,
            standings: &outlook.census.standings,
            upcoming: &outlook.census.upcoming,
            wants,
            rules: &self.settings.nodes,
            limits: &self.settings.limits,
            now: self.now,
        }
    }

    /// What keeps a group from growing.
    pub(crate) fn hold(&self, census: &Census, index: usize, alarm: &mut Alarm) -> Option<Hold> {
        let (group, counted) = (&self.fleet.groups[index], &census.groups[index]);
        if self.brakes.hold_growth(&group.spec.id, alarm) {
            Some(Hold::Paused)
        } else if let Some(left) = group.backoff.left(alarm) {
            Some(Hold::Backoff { cause: group.backoff.code.clone(), left })
        } else if group.listing.is_lost() || group.is_withdrawn {
            Some(Hold::Unknown)
        } else if !counted.counts.is_healthy_group(&self.settings.upkeep) {
            Some(Hold::Unhealthy)
        } else {
            (census.counts.ready == 0 && !self.settings.scale_up.from_zero).then_some(Hold::Empty)
        }
    }

    /// A group's next node: like a live member, else like the last one, else as the provider says.
    fn template(
        &mut self,
        census: &Census,
        index: usize,
        daemons: &OnceCell<Vec<Daemon>>,
    ) -> Option<Arc<Template>> {
        if self.fleet.groups[index].is_withdrawn {
            return None;
        }
        let (cluster, rules) = (&self.cluster, &self.settings.nodes);
        let declared = self.sights.is_live(Kind::DaemonSet);
        let daemons = || {
            daemons.get_or_init(|| {
                if declared { Daemon::declared(cluster) } else { Daemon::inferred(cluster) }
            })
        };
        if let Some((member, is_settled)) = self.model_member(census, index) {
            let mut template = Template::from_member(cluster, member, rules)?;
            if !is_settled || rules.force_daemons {
                template = template.with_daemons(daemons());
            } else if declared {
                template = template.with_daemons(daemons().iter().filter(|it| it.critical));
            }
            self.fleet.groups[index].learned = Some(Arc::new(template));
            return self.fleet.groups[index].learned.clone();
        }
        let group = &self.fleet.groups[index];
        let known = group.learned.as_deref().cloned();
        let known = known.or_else(|| group.blueprint.as_ref().map(Template::from_blueprint))?;
        Some(Arc::new(known.with_daemons(daemons())))
    }

    /// The member that says most about the next one, and whether it has settled.
    fn model_member(&self, census: &Census, index: usize) -> Option<(NodeId, bool)> {
        let members = census.groups[index].members.iter().filter_map(|&id| {
            let node = self.cluster.node(id).filter(|node| !node.cordoned)?;
            (census.state(id) == Some(NodeState::Ready)).then_some((id, node))
        });
        let ranked = members.map(|(id, node)| {
            // A taint that somebody put on one node must not pass for the group's.
            let lasting = node.taints.iter().filter(|it| !self.settings.nodes.is_passing(it));
            (node.ready_changed + SETTLING <= self.now, Reverse(lasting.count()), node.created, id)
        });
        ranked.max().map(|(is_settled, _, _, id)| (id, is_settled))
    }
}
