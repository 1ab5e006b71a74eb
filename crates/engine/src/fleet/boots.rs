//! How long a group's machines take from their order to a usable node.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::Time;

const ORDERS_REMEMBERED: usize = 5;

/// The boot times of the last orders' machines, by when each order was placed.
#[derive(Debug, Default)]
pub(crate) struct Boots(BTreeMap<Time, Vec<Duration>>);

impl Boots {
    pub(crate) fn record(&mut self, ordered_at: Time, usable_at: Time) {
        self.0.entry(ordered_at).or_default().push(usable_at.since(ordered_at));
        if self.0.len() > ORDERS_REMEMBERED {
            self.0.pop_first();
        }
    }

    /// The median of the orders' medians, so that neither a straggler nor one bad order decides.
    pub(crate) fn usual(&self) -> Option<Duration> {
        median(self.0.values().filter_map(|order| median(order.clone())).collect())
    }
}

/// The higher of two in the middle, since a machine that is late costs more than an early one.
fn median(mut times: Vec<Duration>) -> Option<Duration> {
    times.sort_unstable();
    times.get(times.len() / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usual(orders: &[&[i64]]) -> Option<u64> {
        let mut boots = Boots::default();
        for (placed, machines) in (0..).zip(orders) {
            for seconds in *machines {
                boots.record(Time::from_seconds(placed), Time::from_seconds(placed + seconds));
            }
        }
        boots.usual().map(|usual| usual.as_secs())
    }

    #[test]
    fn neither_a_straggler_nor_one_large_slow_order_moves_the_boot_time() {
        assert_eq!(usual(&[]), None);
        assert_eq!(usual(&[&[60, 61, 800]]), Some(61));
        assert_eq!(usual(&[&[60], &[500; 40], &[62]]), Some(62));
    }

    #[test]
    fn old_orders_are_forgotten() {
        let (slow, fast): (&[i64], &[i64]) = (&[300], &[40]);
        assert_eq!(usual(&[[slow; 20].as_slice(), &[fast; 3]].concat()), Some(40));
    }
}
