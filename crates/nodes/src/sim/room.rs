//! Finds the next host that may have room, skipping full ones in logarithmic time.

use bellows_model::Resources;

use super::{Host, HostId};

/// CPU, memory, places for pods and GPUs.
type Room = [i64; 4];

const NONE: Room = [i64::MIN; 4];

/// A binary tree whose every branch holds the most room of any host below it.
#[derive(Debug)]
pub(super) struct RoomTree {
    leaves: usize,
    most: Vec<Room>,
}

fn measure(resources: &Resources) -> Room {
    [resources.cpu, resources.memory, resources.pods, resources.gpus()]
}

/// Overfull counts as full, since a request of zero fits either.
fn room_on(host: Option<&Host<'_>>) -> Room {
    host.filter(|host| !host.closed).map_or(NONE, |host| measure(&host.free).map(|it| it.max(0)))
}

impl RoomTree {
    pub(super) fn over(hosts: &[Host<'_>]) -> Self {
        let leaves = (hosts.len() + 1).next_power_of_two();
        let mut tree = Self { leaves, most: vec![NONE; leaves * 2] };
        for (id, host) in hosts.iter().enumerate() {
            tree.most[leaves + id] = room_on(Some(host));
        }
        for branch in (1..leaves).rev() {
            tree.most[branch] = tree.most_below(branch);
        }
        tree
    }

    fn most_below(&self, branch: usize) -> Room {
        let (left, right) = (self.most[branch * 2], self.most[branch * 2 + 1]);
        std::array::from_fn(|at| left[at].max(right[at]))
    }

    /// Takes note that a host has changed, appeared or gone.
    pub(super) fn update(&mut self, id: HostId, hosts: &[Host<'_>]) {
        if id >= self.leaves {
            *self = Self::over(hosts);
            return;
        }
        let mut at = self.leaves + id;
        self.most[at] = room_on(hosts.get(id));
        while at > 1 {
            at /= 2;
            let most = self.most_below(at);
            if self.most[at] == most {
                break;
            }
            self.most[at] = most;
        }
    }

    /// The first open host from `start` on with enough of the four main resources.
    pub(super) fn first_from(&self, start: HostId, requests: &Resources) -> Option<HostId> {
        if start >= self.leaves {
            return None;
        }
        let wanted = measure(requests);
        let mut at = self.leaves + start;
        loop {
            if self.most[at].iter().zip(wanted).all(|(room, wanted)| *room >= wanted) {
                if at >= self.leaves {
                    return Some(at - self.leaves);
                }
                at *= 2;
            } else {
                // Climb while this is a right child, then step over to the next subtree.
                at >>= at.trailing_ones();
                if at == 0 {
                    return None;
                }
                at += 1;
            }
        }
    }
}
