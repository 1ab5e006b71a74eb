//! One pool under the real controller's decisions, on a virtual clock.
//!
//! Every call succeeds at once, and every pod is ready one start time after its creation.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bellows_api::Object;
use bellows_api::osgym::{Claim, ClaimPhase, ClaimSpec, Pool, Sandbox, Template};
use bellows_api::{Metadata, Timestamp};
use bellows_model::{Host, Key, Name, Part, Time, earliest};
use bellows_pools::{Kind, Pools, Seen, Settings, Step};
use serde::Deserialize;
use serde_json::{Value, json};

use super::traffic::Arrival;

/// Of the namespace, the node, the template and the pool.
const NAME: &str = "replay";
/// No replay comes near it: it only catches a controller that never comes to rest.
const MOST_PLANS_AT_ONCE: usize = 1_000_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub claims: usize,
    /// The claims that were bound in the instant in which they came.
    pub warm: usize,
    /// Of sandboxes that no claim held, from the first claim until the last was released.
    pub idle: Duration,
    /// The pods that were created, for new sandboxes and for wiped ones.
    pub started: usize,
}

/// In the order in which those of one instant happen.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    PodReady { name: Name, uid: Name },
    Release(Name),
    Arrive(usize),
}

struct World<'a> {
    arrivals: &'a [Arrival],
    start: Duration,
    now: Time,
    events: BTreeMap<Time, Vec<Event>>,
    controller: Pools,
    namespace: Name,
    /// Numbers versions and UIDs.
    counter: u64,
    pool: Pool,
    claim_spec: ClaimSpec,
    sandboxes: HashMap<Name, Sandbox>,
    pods: HashMap<Name, Part>,
    claims: HashMap<Name, (Claim, Arrival)>,
    bound: usize,
    tally: Tally,
}

pub fn replay(arrivals: &[Arrival], start: Duration, autoscaling: &Value) -> Result<Tally> {
    let first = arrivals.first().context("there are no claims")?.at;
    let mut world = World::new(arrivals, start, autoscaling, first - start)?;
    loop {
        world.settle()?;
        if world.tally.claims == arrivals.len() && world.claims.is_empty() {
            return Ok(world.tally);
        }
        let next = earliest(world.events.keys().next().copied(), world.controller.due());
        let next = next.context("claims are waiting, and nothing is done for them")?;
        let idle = world.sandboxes.len().saturating_sub(world.bound);
        world.tally.idle += next.since(world.now.max(first)) * u32::try_from(idle)?;
        world.now = next;
        let mut events = world.events.remove(&next).unwrap_or_default();
        events.sort();
        for event in events {
            // A sandbox that turns ready in the instant of a claim is there for it.
            if matches!(event, Event::Arrive(_)) {
                world.settle()?;
            }
            world.happen(event);
        }
    }
}

impl<'a> World<'a> {
    fn new(
        arrivals: &'a [Arrival],
        start: Duration,
        autoscaling: &Value,
        now: Time,
    ) -> Result<Self> {
        let metadata =
            json!({"name": NAME, "namespace": NAME, "uid": NAME, "resourceVersion": "0"});
        let template = json!({"vmTemplate": {"containerDiskImage": NAME, "runtime": "gvisor"}});
        let template = Template::deserialize(json!({"metadata": metadata, "spec": template}))?;
        let reference = json!({"name": NAME});
        let mut spec =
            json!({"replicas": 0, "sandboxTemplateRef": reference, "autoscaling": autoscaling});
        spec["autoscaling"]["maxPoolSize"] = u32::MAX.into();
        let mut world = Self {
            arrivals,
            start,
            now,
            events: BTreeMap::new(),
            controller: Pools::new(Settings::default()),
            namespace: NAME.into(),
            counter: 0,
            pool: Pool::deserialize(json!({"metadata": metadata, "spec": spec}))?,
            claim_spec: ClaimSpec::deserialize(json!({"sandboxTemplateRef": reference}))?,
            sandboxes: HashMap::new(),
            pods: HashMap::new(),
            claims: HashMap::new(),
            bound: 0,
            tally: Tally::default(),
        };
        for (index, arrival) in arrivals.iter().enumerate() {
            world.schedule(arrival.at, Event::Arrive(index));
        }
        world.controller.set_host(&NAME.into(), Some(Host::default()));
        world.show(Seen::Template(Box::new(template)));
        world.show_pool();
        Ok(world)
    }

    fn schedule(&mut self, at: Time, event: Event) {
        self.events.entry(at).or_default().push(event);
    }

    fn happen(&mut self, event: Event) {
        match event {
            Event::PodReady { name, uid } => {
                if let Some(pod) = self.pods.get(&name).filter(|pod| pod.uid == uid) {
                    self.store_pod(Part { is_ready: true, ..pod.clone() });
                }
            }
            Event::Release(name) => {
                self.claims.remove(&name);
                self.bound -= 1;
                self.forget(Kind::Claim, &name);
            }
            Event::Arrive(index) => {
                let metadata = self.born(Metadata { name: format!("c{index}"), ..<_>::default() });
                let claim =
                    Object { metadata, spec: self.claim_spec.clone(), status: <_>::default() };
                self.tally.claims += 1;
                self.store_claim(claim, self.arrivals[index]);
            }
        }
    }

    /// Plans and carries out until there is nothing more to do in this instant.
    fn settle(&mut self) -> Result<()> {
        for _ in 0..MOST_PLANS_AT_ONCE {
            let jobs = self.controller.plan(self.now).jobs;
            if jobs.is_empty() {
                return Ok(());
            }
            for job in jobs {
                job.steps.iter().try_for_each(|step| self.perform(step))?;
                self.controller.answer(&job, None, self.now);
            }
        }
        bail!("the controller never came to rest at {}", self.now.timestamp())
    }

    fn perform(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Create(Kind::Sandbox, manifest) => {
                let sandbox = Sandbox::deserialize(manifest)?;
                let metadata = self.born(sandbox.metadata);
                self.store_sandbox(Sandbox { metadata, ..sandbox });
            }
            Step::Create(Kind::Pod, manifest) => self.start_pod(&manifest["metadata"])?,
            Step::SetStatus(at, status) => self.set_status(at.kind, &at.name, status)?,
            Step::Patch(at, patch) if at.kind == Kind::Pool => {
                self.pool.spec.replicas = u32::deserialize(&patch["spec"]["replicas"])?;
                self.show_pool();
            }
            Step::Patch(at, _) if at.kind == Kind::Pod => {
                let pod = self.pods.remove(&at.name).context("a missing pod was pinned")?;
                self.store_pod(Part { is_pinned: true, ..pod });
            }
            Step::Delete(at) if at.kind == Kind::Sandbox => {
                self.sandboxes.remove(&at.name);
                self.forget(at.kind, &at.name);
            }
            Step::Delete(at) if at.kind == Kind::Pod => {
                self.pods.remove(&at.name);
                self.forget(at.kind, &at.name);
            }
            Step::CheckGone(_) | Step::CheckCurrent(_) => {}
            _ => bail!("the replay cannot carry out {step:?}"),
        }
        Ok(())
    }

    fn start_pod(&mut self, metadata: &Value) -> Result<()> {
        let Metadata { name, uid, owner_references, .. } =
            self.born(Metadata::deserialize(metadata)?);
        let (name, uid) = (Name::from(name), Name::from(uid));
        let owner = owner_references.first().map(|owner| owner.uid.as_str().into());
        self.schedule(
            self.now + self.start,
            Event::PodReady { name: name.clone(), uid: uid.clone() },
        );
        self.store_pod(Part { name, uid, owner, node: Some(NAME.into()), ..Part::default() });
        self.tally.started += 1;
        Ok(())
    }

    fn set_status(&mut self, kind: Kind, name: &Name, status: &Value) -> Result<()> {
        let missing = || format!("the status of the missing {kind:?} {name} was written");
        match kind {
            Kind::Sandbox => {
                let sandbox = self.sandboxes.remove(name).with_context(missing)?;
                self.store_sandbox(Sandbox { status: <_>::deserialize(status)?, ..sandbox });
            }
            Kind::Claim => {
                let (claim, arrival) = self.claims.remove(name).with_context(missing)?;
                let claim = Claim { status: <_>::deserialize(status)?, ..claim };
                ensure!(claim.status.phase != Some(ClaimPhase::Failed), "a claim failed: {status}");
                if claim.status.phase == Some(ClaimPhase::Bound) {
                    self.bound += 1;
                    self.tally.warm += usize::from(arrival.at == self.now);
                    self.schedule(self.now + arrival.held, Event::Release(name.clone()));
                }
                self.store_claim(claim, arrival);
            }
            _ => {
                self.pool.status = <_>::deserialize(status)?;
                self.show_pool();
            }
        }
        Ok(())
    }

    fn next_number(&mut self) -> String {
        self.counter += 1;
        self.counter.to_string()
    }

    /// Fills in what the API server does at a creation.
    fn born(&mut self, metadata: Metadata) -> Metadata {
        let creation_timestamp = Some(Timestamp(self.now.to_the_second().timestamp()));
        Metadata { namespace: NAME.into(), uid: self.next_number(), creation_timestamp, ..metadata }
    }

    fn store_sandbox(&mut self, mut sandbox: Sandbox) {
        sandbox.metadata.resource_version = self.next_number();
        self.show(Seen::Sandbox(Box::new(sandbox.clone())));
        self.sandboxes.insert(sandbox.metadata.name.as_str().into(), sandbox);
    }

    fn store_claim(&mut self, mut claim: Claim, arrival: Arrival) {
        claim.metadata.resource_version = self.next_number();
        self.show(Seen::Claim(Box::new(claim.clone())));
        self.claims.insert(claim.metadata.name.as_str().into(), (claim, arrival));
    }

    fn store_pod(&mut self, mut pod: Part) {
        pod.version = self.next_number();
        self.show(Seen::Part(Kind::Pod, pod.clone()));
        self.pods.insert(pod.name.clone(), pod);
    }

    fn show_pool(&mut self) {
        self.pool.metadata.resource_version = self.next_number();
        self.show(Seen::Pool(Box::new(self.pool.clone())));
    }

    fn show(&mut self, seen: Seen) {
        self.controller.apply(&self.namespace, seen, self.now);
    }

    fn forget(&mut self, kind: Kind, name: &Name) {
        self.controller.remove(kind, &Key::new(self.namespace.clone(), name.clone()));
    }
}
