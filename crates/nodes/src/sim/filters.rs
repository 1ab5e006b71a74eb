//! The scheduler's filters.

use super::tally::TallyId;
use super::topology::Domain;
use super::{ClassId, Guest, HostId, Sim};
use crate::Misfit;

/// Which filter refused. Unlike a [`Misfit`] it costs nothing to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refused {
    Closed,
    Room,
    Node,
    Port(u16),
    Volumes,
    NoDomain(TallyId),
    /// By a rule that treats all hosts of the domain alike.
    Gate(Gate, Domain),
}

/// A rule about the pods in a domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gate {
    Near(TallyId),
    Apart(TallyId),
    /// The index of one of the class's spread rules.
    Spread(usize),
}

impl<'a> Sim<'a> {
    /// Whether every filter passes.
    pub(crate) fn fits(&mut self, class: ClassId, host: HostId) -> bool {
        self.check(class, host).is_ok()
    }

    /// Whether the filters pass that look at the host alone.
    pub(crate) fn suits(&mut self, class: ClassId, host: HostId) -> bool {
        self.check_host(class, host).is_ok()
    }

    /// Places a pod unless a filter refuses that no later placement could satisfy. Affinity and
    /// spread depend on the order of placing, so [`Self::confirm`] checks them at the end.
    pub(crate) fn place_on_trust(&mut self, guest: Guest<'a>, host: HostId) -> bool {
        let passes = self.suits(guest.class, host) && self.check_apart(guest.class, host).is_ok();
        if passes {
            self.place(guest, host);
        }
        passes
    }

    /// Checks a placed pod against all the others, and lifts it if it could not come last.
    pub(crate) fn confirm(&mut self, guest: Guest<'a>) -> bool {
        let Some(host) = self.location(guest.id) else { return false };
        if !self.depends_on_others(guest.class) {
            return true;
        }
        let mark = self.mark();
        self.lift(guest.id, guest.pod);
        let holds = self.check_near(guest.class, host).and(self.check_spread(guest.class, host));
        if holds.is_ok() {
            self.rollback(mark);
        }
        holds.is_ok()
    }

    pub(super) fn check(&mut self, class: ClassId, host: HostId) -> Result<(), Refused> {
        self.check_host(class, host)?;
        self.check_apart(class, host)?;
        self.check_near(class, host)?;
        self.check_spread(class, host)
    }

    fn check_host(&mut self, class: ClassId, id: HostId) -> Result<(), Refused> {
        let (host, shape) = (&self.layout.hosts[id], self.classes.get(class).shape);
        if host.closed {
            return Err(Refused::Closed);
        }
        if !self.classes.reaches(class, id, &host.node) {
            return Err(Refused::Node);
        }
        if shape.requests.short_in(&host.free).is_some() {
            return Err(Refused::Room);
        }
        for port in &shape.host_ports {
            let mut taken = self.layout.occupants(id).flat_map(|pod| &pod.shape.host_ports);
            if taken.any(|other| other.clashes_with(port)) {
                return Err(Refused::Port(port.port));
            }
        }
        self.volume_misfit(class, id).map_or(Ok(()), |_| Err(Refused::Volumes))
    }

    fn check_apart(&self, class: ClassId, host: HostId) -> Result<(), Refused> {
        for &tally in &self.classes.get(class).apart {
            if let Some(domain) = self.tallies.domain(tally, host) {
                self.pass(class, Gate::Apart(tally), domain)?;
            }
        }
        Ok(())
    }

    fn check_near(&self, class: ClassId, host: HostId) -> Result<(), Refused> {
        for &tally in &self.classes.get(class).near {
            let domain = self.tallies.domain(tally, host).ok_or(Refused::NoDomain(tally))?;
            self.pass(class, Gate::Near(tally), domain)?;
        }
        Ok(())
    }

    fn check_spread(&self, class: ClassId, host: HostId) -> Result<(), Refused> {
        for (number, rule) in self.classes.get(class).spread.iter().enumerate() {
            let domain = self.tallies.domain(rule.tally, host);
            self.pass(class, Gate::Spread(number), domain.ok_or(Refused::NoDomain(rule.tally))?)?;
        }
        Ok(())
    }

    fn pass(&self, class: ClassId, gate: Gate, domain: Domain) -> Result<(), Refused> {
        if self.is_open(class, gate, domain) { Ok(()) } else { Err(Refused::Gate(gate, domain)) }
    }

    pub(super) fn is_open(&self, class: ClassId, gate: Gate, domain: Domain) -> bool {
        let (class, tallies) = (self.classes.get(class), &self.tallies);
        match gate {
            Gate::Apart(tally) => tallies.count(tally, domain) == 0,
            Gate::Near(tally) => {
                tallies.count(tally, domain) > 0
                    || (class.may_go_first && class.near.iter().all(|&it| tallies.is_empty(it)))
            }
            Gate::Spread(number) => {
                let rule = class.spread[number];
                let count = tallies.count(rule.tally, domain) + u32::from(rule.counts_itself);
                count <= tallies.least(rule.tally, rule.min_domains).saturating_add(rule.max_skew)
            }
        }
    }

    /// Whether placing more pods of the class, or moving them off closed hosts, can open a gate.
    pub(super) fn may_open(&self, gate: Gate) -> bool {
        match gate {
            Gate::Near(tally) | Gate::Apart(tally) => !self.tallies.is_per_host(tally),
            Gate::Spread(_) => true,
        }
    }

    /// Why a class does not fit a host, if it does not.
    pub(crate) fn misfit(&mut self, class: ClassId, id: HostId) -> Option<Misfit> {
        let refused = self.check(class, id).err()?;
        let (host, needs) = (self.host(id), self.classes.get(class));
        let key = |tally: TallyId| self.tallies.key(tally).clone();
        Some(match refused {
            Refused::Closed => Misfit::Closed,
            Refused::Node => Misfit::of_node(needs.shape, &host.node)?,
            Refused::Room => {
                let resource = needs.shape.requests.short_in(&host.free)?;
                let (needs, free) = (needs.shape.requests.get(&resource), host.free.get(&resource));
                Misfit::Room { resource, needs, free }
            }
            Refused::Port(port) => Misfit::HostPort(port),
            Refused::Volumes => self.volume_misfit(class, id)?,
            Refused::NoDomain(tally) => Misfit::NoTopology(key(tally)),
            Refused::Gate(Gate::Near(tally), _) => Misfit::Affinity(key(tally)),
            Refused::Gate(Gate::Apart(tally), _) => Misfit::AntiAffinity(key(tally)),
            Refused::Gate(Gate::Spread(number), _) => {
                Misfit::Spread(key(needs.spread[number].tally))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Namespace, Object, Operator, PodTerm, Requirement, keys::HOSTNAME};

    use crate::fixtures::{PodBuilder, cluster, node, of_app, pod};
    use crate::verdicts;

    /// A term about `web` in every namespace but `shop`.
    fn outside_the_shop() -> PodTerm {
        let others = Requirement { operator: Operator::NotIn, ..Requirement::equals("is", "shop") };
        let mut selector = of_app("web");
        selector.namespaces.clear();
        selector.namespace_selector = Some([others].into_iter().collect());
        PodTerm { selector, topology_key: HOSTNAME.into() }
    }

    fn fits_beside(running: PodBuilder, new: PodBuilder) -> bool {
        let shop =
            Namespace { name: "shop".into(), labels: [("is", "shop")].into_iter().collect() };
        let fixture = cluster().object(Object::Namespace(shop)).node(node("n"));
        let fixture = fixture.running("n", running).pending(new.named("new"));
        verdicts(&fixture.cluster, fixture.pod_named("new").0) == [("n".into(), None)]
    }

    #[test]
    fn a_namespace_selector_that_only_excludes_works_only_once_its_pod_is_placed() {
        let web = || pod().namespace("shop").app("web");
        let shy = || pod().shaped(|shape| shape.anti_affinity.push(outside_the_shop()));
        let fond = pod().shaped(|shape| shape.affinity.push(outside_the_shop()));
        assert!(!fits_beside(web(), shy()));
        assert!(fits_beside(web(), fond));
        assert!(fits_beside(shy(), web()));
        assert!(!fits_beside(shy(), pod().app("web")));
    }
}
