//! What is kept for the dashboard alone, and when the engine is asked for an overview.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bellows_engine::{Engine, Overview, Status};
use bellows_model::Time;
use serde::Serialize;
use tokio::sync::Notify;

use super::Rows;
use super::costs::Costs;
use crate::clock::wall_time;
use crate::lock;

/// How long a viewer waits for a new overview before it is given the last one.
const PATIENCE: Duration = Duration::from_millis(250);
/// After an overview the engine rests from them for so many times as long as it took.
const REST: u32 = 50;

/// What this replica does.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Role {
    #[default]
    Starting,
    Standby {
        leader: String,
    },
    Leader {
        scales_nodes: bool,
    },
}

#[derive(Clone, Default)]
pub struct Scene {
    pub role: Role,
    /// What holds up the start.
    pub trouble: Option<String>,
    /// With the time when it was taken.
    pub overview: Option<Arc<(Time, Overview)>>,
    pub costs: Costs,
    is_overview_wanted: bool,
}

type Table = dyn Fn(&mut Rows) + Send + Sync;

#[derive(Default)]
pub struct Lookout {
    scene: Mutex<Scene>,
    asked: Notify,
    answered: Condvar,
    tables: Mutex<Vec<Box<Table>>>,
}

impl Lookout {
    pub fn set_role(&self, role: Role) {
        let mut scene = lock(&self.scene);
        (scene.role, scene.trouble) = (role, None);
    }

    pub fn set_trouble(&self, trouble: String) {
        lock(&self.scene).trouble = Some(trouble);
    }

    pub fn observe(&self, status: &Status) {
        let mut scene = lock(&self.scene);
        scene.trouble = None;
        if status.running {
            scene.costs.record(wall_time(), status.hourly_cost);
        }
    }

    /// Has a table read from `owner` at each look, for as long as that lives.
    pub fn list_from<Owner: Send + Sync + 'static, Row: Serialize + 'static>(
        &self,
        table: &'static str,
        owner: &Arc<Owner>,
        list: fn(&Owner) -> Vec<Row>,
    ) {
        let owner = Arc::downgrade(owner);
        lock(&self.tables).push(Box::new(move |rows| {
            rows.add(table, owner.upgrade().iter().flat_map(|owner| list(owner)));
        }));
    }

    /// Returns when a viewer has asked for an overview.
    pub async fn asked(&self) {
        self.asked.notified().await;
    }

    pub(super) fn add_tables_to(&self, rows: &mut Rows) {
        lock(&self.tables).iter().for_each(|table| table(rows));
    }

    pub(super) fn look(&self) -> Scene {
        let mut scene = lock(&self.scene);
        if scene.role != (Role::Leader { scales_nodes: true }) {
            return scene.clone();
        }
        scene.is_overview_wanted = true;
        self.asked.notify_one();
        let waited = self.answered.wait_timeout_while(scene, PATIENCE, |it| it.is_overview_wanted);
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }

    fn show(&self, taken_at: Time, overview: Overview) {
        let mut scene = lock(&self.scene);
        scene.overview = Some(Arc::new((taken_at, overview)));
        scene.is_overview_wanted = false;
        self.answered.notify_all();
    }
}

/// Keeps overviews out of the way of the engine's own work.
#[derive(Default)]
pub struct Pace {
    /// When the last one ended, and how long it took.
    last: Option<(Instant, Duration)>,
}

impl Pace {
    /// Takes an overview, if one is wanted and the engine has the time.
    pub fn offer(&mut self, lookout: &Lookout, engine: &Engine, now: Time, idle_for: Duration) {
        let began = Instant::now();
        if self.allows(began, idle_for) && lock(&lookout.scene).is_overview_wanted {
            lookout.show(now, engine.overview(now));
            self.last = Some((Instant::now(), began.elapsed()));
        }
    }

    fn allows(&self, now: Instant, idle_for: Duration) -> bool {
        self.last.is_none_or(|(ended, took)| {
            let rests = (now - ended).div_duration_f64(took * REST);
            // One that was slow by accident must not rule out all later ones.
            rests >= 1.0 && idle_for.as_secs_f64() * rests >= took.as_secs_f64()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overview_waits_for_a_rest_and_for_a_gap_that_it_fits() {
        let (ended, millis) = (Instant::now(), Duration::from_millis);
        let pace = Pace { last: Some((ended, millis(20))) };
        assert!(Pace::default().allows(ended, millis(1)));
        assert!(!pace.allows(ended + millis(999), millis(5000)));
        assert!(!pace.allows(ended + millis(1000), millis(19)));
        assert!(pace.allows(ended + millis(1000), millis(20)));
        assert!(pace.allows(ended + millis(30_000), millis(1)));
    }
}
