//! Users who act at the worst moment, which chance alone would seldom hit.

use std::time::Duration;

use bellows_model::{Key, Name, Object, Pod, Verdict};
use bellows_nodes::fixtures::{NAMESPACE, pod};
use bellows_pools::{Kind, Seen};
use serde_json::json;

use super::storm::Storm;
use super::watches::Feed;
use super::weather::Fault;

const STAY: Duration = Duration::from_secs(40);
/// How long the calls from a drain's inspection to its evictions take.
const NARROW_GAP: Duration = Duration::from_millis(30);

impl Storm {
    /// A node is about to be tainted for its removal.
    pub fn ambush(&mut self, node: &Name) {
        let pods = self.world.inspect(node).map(|it| it.pods).unwrap_or_default();
        let has_idle_sandbox = pods.iter().any(|pod| pod.idle_in().is_some());
        if has_idle_sandbox && self.weather.has(Fault::LastMomentClaim) {
            self.suffer(Fault::LastMomentClaim, node);
            self.claim_as_drain_begins();
        } else if self.weather.strikes(Fault::LastMomentPod, 0.1) {
            self.suffer(Fault::LastMomentPod, node);
            self.land_unseen_on(node);
        }
    }

    fn land_unseen_on(&mut self, node: &Name) {
        self.lag_watch(Feed::Engine(bellows_model::Kind::Pod), self.blind_spell());
        let name = format!("intruder-{}", self.world.next_serial());
        let bare = pod().named(&name).unowned().on(node).build();
        let (key, created) = (bare.key(), self.now());
        self.world.put(Object::Pod(Pod {
            ready: true,
            verdict: Verdict::Untried,
            created,
            ..bare
        }));
        self.after(STAY, move |storm| storm.world.end_pod(&key));
    }

    /// Pools have not heard of the taint by then, and so may bind a sandbox on that node.
    fn claim_as_drain_begins(&mut self) {
        self.lag_watch(Feed::Hosts, self.blind_spell());
        let delay = self.settings.removal.delay_after_taint + self.weather.dice.up_to(NARROW_GAP);
        self.after(delay, |storm| {
            let Some((_, Seen::Pool(pool))) = storm.mirror.all_seen(Kind::Pool).next() else {
                return;
            };
            let spec = json!({"sandboxTemplateRef": pool.spec.sandbox_template_ref});
            let spec = serde_json::from_value(spec).expect("a claim's spec");
            let key = Key::new(NAMESPACE, format!("rival-{}", storm.world.next_serial()));
            storm.world.make_claim(&key, spec, STAY);
        });
    }

    /// Long enough for a drain to act on what a watch showed before its taint.
    fn blind_spell(&self) -> Duration {
        2 * self.settings.removal.delay_after_taint
    }
}
