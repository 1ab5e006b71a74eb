//! Amounts of CPU, memory and everything else that pods request.

use std::fmt;
use std::ops::{AddAssign, SubAssign};

use crate::{Name, Quantity};

/// Bytes in a mebibyte.
pub const MIB: i64 = 1 << 20;
/// Bytes in a gibibyte.
pub const GIB: i64 = 1 << 30;

/// No real amount is larger (32 PiB), and sums of 256 such amounts are still exact.
const LARGEST: i64 = 1 << 55;

/// One kind of resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Resource {
    /// Counted in thousandths of a core.
    Cpu,
    /// Counted in bytes.
    Memory,
    /// Ephemeral storage, counted in bytes.
    Storage,
    /// Places for pods.
    Pods,
    /// Anything else, such as GPUs or huge pages.
    Extended(Name),
}

impl Resource {
    /// The resource that Kubernetes calls by this name.
    pub fn named(name: &str) -> Self {
        match name {
            "cpu" => Self::Cpu,
            "memory" => Self::Memory,
            "ephemeral-storage" => Self::Storage,
            "pods" => Self::Pods,
            other => Self::Extended(other.into()),
        }
    }

    /// A quantity in the unit that this resource is counted in.
    pub fn amount(&self, quantity: Quantity) -> i64 {
        let amount = if *self == Self::Cpu { quantity.millis() } else { quantity.units() };
        amount.clamp(0, LARGEST)
    }

    /// An amount as people write it: `500m`, `2Gi`.
    pub fn show(&self, amount: i64) -> String {
        match self {
            Self::Cpu if amount % 1000 == 0 => (amount / 1000).to_string(),
            Self::Cpu => format!("{amount}m"),
            Self::Memory | Self::Storage if amount != 0 && amount % GIB == 0 => {
                format!("{}Gi", amount / GIB)
            }
            Self::Memory | Self::Storage if amount >= MIB => format!("{}Mi", amount / MIB),
            _ => amount.to_string(),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "cpu",
            Self::Memory => "memory",
            Self::Storage => "ephemeral-storage",
            Self::Pods => "pods",
            Self::Extended(name) => name,
        })
    }
}

/// An amount of each resource. What is absent is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Resources {
    /// Thousandths of a core.
    pub cpu: i64,
    /// Bytes.
    pub memory: i64,
    /// Bytes of ephemeral storage.
    pub storage: i64,
    /// Places for pods. A pod's own requests hold 1.
    pub pods: i64,
    /// Sorted by name, without zeros, so that equal amounts compare equal.
    extended: Vec<(Name, i64)>,
}

impl Resources {
    /// The amount of one resource.
    pub fn get(&self, resource: &Resource) -> i64 {
        match resource {
            Resource::Cpu => self.cpu,
            Resource::Memory => self.memory,
            Resource::Storage => self.storage,
            Resource::Pods => self.pods,
            Resource::Extended(name) => self.extended(name),
        }
    }

    /// The amount of the extended resource with this name.
    pub fn extended(&self, name: &str) -> i64 {
        self.extended.iter().find(|(known, _)| **known == *name).map_or(0, |(_, amount)| *amount)
    }

    /// Replaces the amount of one resource.
    pub fn set(&mut self, resource: &Resource, amount: i64) {
        match resource {
            Resource::Cpu => self.cpu = amount,
            Resource::Memory => self.memory = amount,
            Resource::Storage => self.storage = amount,
            Resource::Pods => self.pods = amount,
            Resource::Extended(name) => self.set_extended(name, amount),
        }
    }

    /// The same amounts, with one replaced.
    pub fn with(mut self, resource: Resource, amount: i64) -> Self {
        self.set(&resource, amount);
        self
    }

    fn set_extended(&mut self, name: &Name, amount: i64) {
        match (self.extended.binary_search_by(|(known, _)| known.cmp(name)), amount) {
            (Ok(at), 0) => drop(self.extended.remove(at)),
            (Ok(at), _) => self.extended[at].1 = amount,
            (Err(_), 0) => {}
            (Err(at), _) => self.extended.insert(at, (name.clone(), amount)),
        }
    }

    /// Every amount that is not zero.
    pub fn iter(&self) -> impl Iterator<Item = (Resource, i64)> + '_ {
        let basic = [
            (Resource::Cpu, self.cpu),
            (Resource::Memory, self.memory),
            (Resource::Storage, self.storage),
            (Resource::Pods, self.pods),
        ];
        let extended =
            self.extended.iter().map(|(name, amount)| (Resource::Extended(name.clone()), *amount));
        basic.into_iter().filter(|(_, amount)| *amount != 0).chain(extended)
    }

    /// The GPUs among these amounts, of any maker.
    pub fn gpus(&self) -> i64 {
        let gpus = self.extended.iter().filter(|(name, _)| name.ends_with("/gpu"));
        gpus.fold(0, |sum, (_, amount)| sum.saturating_add(*amount))
    }

    /// Raises each amount to the other's, where that is larger.
    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    /// The first resource of which `free` holds too little. A request of zero always fits.
    pub fn short_in(&self, free: &Self) -> Option<Resource> {
        let exceeds = |wanted: i64, free: i64| wanted > 0 && wanted > free;
        if exceeds(self.cpu, free.cpu) {
            return Some(Resource::Cpu);
        }
        if exceeds(self.memory, free.memory) {
            return Some(Resource::Memory);
        }
        if exceeds(self.pods, free.pods) {
            return Some(Resource::Pods);
        }
        if exceeds(self.storage, free.storage) {
            return Some(Resource::Storage);
        }
        let short =
            self.extended.iter().find(|(name, wanted)| exceeds(*wanted, free.extended(name)));
        short.map(|(name, _)| Resource::Extended(name.clone()))
    }

    /// How many times these amounts fit into `free`; `None` if they are all zero.
    pub fn times_in(&self, free: &Self) -> Option<i64> {
        let wanted = self.iter().filter(|(_, wanted)| *wanted > 0);
        wanted.map(|(resource, wanted)| free.get(&resource).max(0) / wanted).min()
    }

    fn combine(&mut self, other: &Self, merge: impl Fn(i64, i64) -> i64) {
        self.cpu = merge(self.cpu, other.cpu);
        self.memory = merge(self.memory, other.memory);
        self.storage = merge(self.storage, other.storage);
        self.pods = merge(self.pods, other.pods);
        for (name, amount) in &other.extended {
            self.set_extended(name, merge(self.extended(name), *amount));
        }
    }
}

impl AddAssign<&Self> for Resources {
    fn add_assign(&mut self, other: &Self) {
        self.combine(other, i64::saturating_add);
    }
}

impl SubAssign<&Self> for Resources {
    fn sub_assign(&mut self, other: &Self) {
        self.combine(other, i64::saturating_sub);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpus(count: i64) -> Resources {
        Resources::default().with(Resource::named("nvidia.com/gpu"), count)
    }

    #[test]
    fn taking_back_what_was_added_restores_equality() {
        let mut total = Resources::default();
        total += &gpus(2);
        total -= &gpus(2);
        assert_eq!(total, Resources::default());
    }

    #[test]
    fn a_zero_request_fits_an_overfull_node() {
        let overfull = gpus(0).with(Resource::Cpu, -500);
        assert_eq!(gpus(0).short_in(&overfull), None);
        assert_eq!(gpus(1).short_in(&overfull), Some(Resource::named("nvidia.com/gpu")));
    }

    #[test]
    fn the_scarcest_resource_says_how_many_fit() {
        let pod = gpus(2).with(Resource::Cpu, 1000);
        assert_eq!(pod.times_in(&gpus(7).with(Resource::Cpu, 64_000)), Some(3));
    }
}
