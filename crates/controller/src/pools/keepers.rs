//! From watched objects to what pools know.

use std::sync::Arc;

use bellows_ingest::{read, read_addresses, read_metadata, read_part};
use bellows_model::{Host, Key, Object};
use bellows_nodes::NodeRules;
use bellows_pools::{Kind, Seen, plan_of};

use super::World;
use crate::watch::{Keeper, open_gate};

const LOSS: &str = "sandbox pools cannot use them";

/// Keeps the objects of one kind.
pub struct Objects {
    pub world: Arc<World>,
    pub kind: Kind,
}

impl Objects {
    fn read(&self, json: &str) -> Result<Seen, Box<dyn std::error::Error>> {
        Ok(match self.kind {
            Kind::Template => Seen::Template(serde_json::from_str(json)?),
            Kind::Pool => Seen::Pool(serde_json::from_str(json)?),
            Kind::Sandbox => Seen::Sandbox(serde_json::from_str(json)?),
            Kind::Claim => Seen::Claim(serde_json::from_str(json)?),
            kind => Seen::Part(kind, read_part(json)?.1),
        })
    }
}

impl Keeper for Objects {
    const LOSS: &'static str = LOSS;

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        let (key, version) = read_metadata(json).map_err(|error| error.to_string())?;
        let seen = self.read(json).map_err(|error| error.to_string());
        if seen.is_err() && self.kind == Kind::Pool {
            self.world.change(|pools, _| pools.set_unreadable_pool(&key));
        }
        let seen = seen?;
        open_gate(&self.world.is_needed);
        if matches!(&seen, Seen::Template(it) if plan_of(&it.metadata).is_some()) {
            open_gate(&self.world.needs_plans);
        }
        self.world.change(|pools, now| pools.apply(&key.namespace, seen, now));
        Ok((key, version))
    }

    fn remove(&mut self, key: &Key) {
        self.world.change(|pools, _| pools.remove(self.kind, key));
    }
}

/// Keeps the resource plans.
pub struct Plans(pub Arc<World>);

impl Keeper for Plans {
    const LOSS: &'static str = "sandbox templates can name only the built-in plans";

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        let identity = read_metadata(json).map_err(|error| error.to_string())?;
        let plan = serde_json::from_str(json).map_err(|error| error.to_string())?;
        self.0.change(|pools, _| pools.set_plan(plan));
        Ok(identity)
    }

    fn remove(&mut self, key: &Key) {
        self.0.change(|pools, _| pools.remove_plan(&key.name));
    }
}

/// Keeps the nodes.
pub struct Hosts {
    pub world: Arc<World>,
    pub rules: NodeRules,
}

impl Keeper for Hosts {
    const LOSS: &'static str = LOSS;

    fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
        let reading = read(bellows_model::Kind::Node, json).map_err(|error| error.to_string())?;
        let Some(Object::Node(node)) = reading.object else { return Err("it is no node".into()) };
        let host = Host {
            is_closing: node.is_closing() || self.rules.is_interrupted(&node),
            addresses: read_addresses(json).map_err(|error| error.to_string())?,
        };
        self.world.change(|pools, _| pools.set_host(&node.name, Some(host)));
        Ok((reading.key, reading.version))
    }

    fn remove(&mut self, key: &Key) {
        self.world.change(|pools, _| pools.set_host(&key.name, None));
    }
}
