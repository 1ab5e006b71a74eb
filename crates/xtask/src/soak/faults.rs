//! What is done to the leader and the API server: first every fault in turn, then only those that
//! the leader outlives.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use bellows_model::Human;
use bellows_testkit::{Cluster, Component, Dice};
use tokio::time::sleep;

use super::calls::Act;
use super::record::{Blow, Fault, Recorder, Replica};
use super::replicas::Replicas;
use super::tap::{Caught, Tap};

const STEP: Duration = Duration::from_millis(100);
/// The longest that anything is waited for. A fail-over takes about 20 s.
const PATIENCE: Duration = Duration::from_secs(120);
/// With the 2 s between renewals, it is well within the renew deadline of 10 s.
const SHORT_PAUSE: Duration = Duration::from_secs(4);
/// A replica whose last renewal is older may be about to lose the Lease.
const FRESH: Duration = Duration::from_secs(1);
const AMBUSH: Duration = Duration::from_secs(15);

/// Calls after which a leader has something more to do at once.
const MOMENTS: [fn(&Act) -> bool; 5] = [
    |act| *act == Act::Intent,
    |act| matches!(act, Act::Commit(_)),
    |act| *act == Act::Bind,
    |act| *act == Act::Order,
    |act| matches!(act, Act::Taint(_) | Act::Evict(_)),
];

pub async fn inflict(
    cluster: &mut Cluster,
    replicas: &Replicas,
    recorder: &Recorder,
    length: Duration,
    dice: Dice,
) -> Result<()> {
    let mut faults = Faults { cluster, replicas, recorder, dice };
    faults.rest(10, 15).await;
    let mut dealt = 0;
    while dealt < Fault::ALL.len() || recorder.now() < length * 3 / 5 {
        faults.deal(Fault::ALL[dealt % Fault::ALL.len()]).await?;
        faults.rest(2, 12).await;
        dealt += 1;
    }

    faults.leader().await?;
    let began = recorder.now();
    // On a slow machine the run gets longer, so that this is still a third of it.
    let end = length.max(began * 3 / 2);
    for fault in [Fault::Expiry, Fault::ShortPause].into_iter().cycle() {
        faults.rest(10, 20).await;
        if recorder.now() >= end {
            break;
        }
        faults.deal(fault).await?;
    }
    recorder.write().calm = Some((began, recorder.now()));
    Ok(())
}

struct Faults<'a> {
    cluster: &'a mut Cluster,
    replicas: &'a Replicas,
    recorder: &'a Recorder,
    dice: Dice,
}

impl Faults<'_> {
    async fn deal(&mut self, fault: Fault) -> Result<()> {
        let (leader, tap) = self.leader().await?;
        let caught = match fault {
            Fault::Kill | Fault::LongPause | Fault::Terminate => self.ambush(fault, &tap).await,
            Fault::ShortPause | Fault::Restart | Fault::Expiry => None,
        };
        let (at, in_hand) = (self.recorder.now(), caught.as_ref().map(|it| it.act.clone()));
        let mut blow = Blow { fault, leader, at, until: at, in_hand };
        let signal = match fault {
            Fault::Kill => Some("KILL"),
            Fault::Terminate => Some("TERM"),
            Fault::LongPause | Fault::ShortPause => Some("STOP"),
            Fault::Restart | Fault::Expiry => None,
        };
        if signal.is_some_and(|name| !self.replicas.signal(leader, name)) {
            return Ok(());
        }
        // Now the reply lies in the socket of a stopped leader, for the moment that it wakes.
        drop(caught);
        self.recorder.write().blows.push(Blow { until: Duration::MAX, ..blow.clone() });

        match fault {
            Fault::Kill | Fault::Terminate | Fault::LongPause => {
                self.await_successor(&blow).await?
            }
            Fault::ShortPause => sleep(SHORT_PAUSE).await,
            Fault::Expiry => tap.expire_watches(),
            Fault::Restart => {
                self.cluster.stop(Component::ApiServer);
                // Some outages are as short as can be, and some outlast the Lease.
                sleep(Duration::from_secs(self.dice.pick(&[0, 0, 15]))).await;
                self.cluster.start(Component::ApiServer).await;
            }
        }
        blow.until = self.recorder.now();
        if signal == Some("STOP") {
            self.replicas.signal(leader, "CONT");
        }
        let mut record = self.recorder.write();
        record.blows.pop();
        record.blows.push(blow);
        Ok(())
    }

    /// Waits for the leader to be in the middle of something. Each fault meets each moment in turn.
    async fn ambush(&self, fault: Fault, tap: &Tap) -> Option<Caught> {
        let earlier = self.recorder.write().blows_of(fault).count();
        let first = if fault == Fault::LongPause { 0 } else { 3 };
        match tap.catch(MOMENTS[(first + earlier) % MOMENTS.len()], AMBUSH).await {
            None => tap.catch(Act::is_work, AMBUSH).await,
            caught => caught,
        }
    }

    /// Waits for a replica that has just renewed the Lease.
    async fn leader(&self) -> Result<(Replica, Rc<Tap>)> {
        let fresh = || {
            let (at, leader) = self.recorder.write().last_hold()?;
            let tap = self.replicas.tap(leader).filter(|_| self.recorder.now() - at < FRESH)?;
            Some((leader, tap))
        };
        self.until("a leader", fresh).await
    }

    async fn await_successor(&self, blow: &Blow) -> Result<()> {
        let acted = || self.recorder.write().next_action(blow);
        self.until(&format!("another replica to act after {:?}", blow.fault), acted).await.map(drop)
    }

    async fn until<T>(&self, what: &str, look: impl Fn() -> Option<T>) -> Result<T> {
        let began = self.recorder.now();
        while self.recorder.now() - began < PATIENCE {
            if let Some(found) = look() {
                return Ok(found);
            }
            sleep(STEP).await;
        }
        bail!("waited {} for {what}", Human(PATIENCE))
    }

    async fn rest(&mut self, least: u32, most: u32) {
        sleep(Duration::from_secs(self.dice.between(least, most).into())).await;
    }
}
