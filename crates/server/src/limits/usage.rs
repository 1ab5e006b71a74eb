//! The most that a namespace's objects can come to use, with no further request.

use std::collections::{BTreeMap, BTreeSet};

use bellows_api::osgym::{ClaimSpec, NO_POOL, PoolSpec, VmTemplate};
use bellows_model::Quantity;

use crate::admission::Spec;

/// Sandboxes, cores, bytes of memory and GPUs. No product of a count and a size overflows these.
pub type Amounts = [u128; 4];

/// A sandbox whose template does not exist yet. The rest is counted when that is created.
const UNSIZED: Amounts = [1, 0, 0, 0];

pub fn size_of(template: &VmTemplate) -> Amounts {
    // With memory that cannot be read, no sandbox starts.
    let memory = template.memory.parse().map_or(0, Quantity::units);
    let gpus = template.pod.as_ref().and_then(|pod| pod.gpus).unwrap_or(0);
    [1, template.cpu_cores.into(), memory.try_into().unwrap_or(0), gpus.into()]
}

pub fn sum(all: impl Iterator<Item = Amounts>) -> Amounts {
    all.fold([0; 4], |sum, next| std::array::from_fn(|it| sum[it].saturating_add(next[it])))
}

pub fn is_dedicated(claim: &ClaimSpec) -> bool {
    claim.warmpool == NO_POOL
}

fn ceiling(pool: &PoolSpec) -> u32 {
    pool.autoscaling.as_ref().map_or(pool.replicas, |it| it.max_pool_size)
}

/// Whether a change could raise the usage, whatever else the tenant has.
pub fn may_raise(old: Option<&Spec>, new: &Spec) -> bool {
    match (old, new) {
        (Some(Spec::Template(old)), Spec::Template(new)) => {
            size_of(old).into_iter().zip(size_of(new)).any(|(old, new)| new > old)
        }
        (Some(Spec::Pool(old)), Spec::Pool(new)) => {
            ceiling(new) > ceiling(old) || new.sandbox_template_ref != old.sandbox_template_ref
        }
        (Some(Spec::Claim(old)), Spec::Claim(new)) if is_dedicated(old) => {
            is_dedicated(new) && new.sandbox_template_ref != old.sandbox_template_ref
        }
        (_, Spec::Claim(new)) => is_dedicated(new),
        _ => true,
    }
}

/// What a sandbox is started for, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Pool(String),
    Claim(String),
    Nobody,
}

/// What counts of one namespace.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    pub templates: BTreeMap<String, Amounts>,
    /// The templates that an administrator has sized with a plan, whose amounts are unknown here.
    pub planned: BTreeSet<String>,
    /// How many sandboxes each may have, and of which template.
    pub demands: BTreeMap<Owner, (u32, String)>,
    pub sandboxes: BTreeMap<Owner, Vec<Amounts>>,
}

impl Inventory {
    /// Adds an object, or replaces its namesake.
    pub fn put(&mut self, name: &str, spec: &Spec) {
        let (owner, count, template) = match spec {
            Spec::Template(template) => {
                self.templates.insert(name.to_owned(), size_of(template));
                return;
            }
            Spec::Pool(pool) => {
                (Owner::Pool(name.to_owned()), ceiling(pool), &pool.sandbox_template_ref)
            }
            Spec::Claim(claim) => (
                Owner::Claim(name.to_owned()),
                is_dedicated(claim).into(),
                &claim.sandbox_template_ref,
            ),
        };
        self.demands.insert(owner, (count, template.name.clone()));
    }

    /// The template with a plan of which `changed` asks for more sandboxes than this does.
    pub fn more_of_planned(&self, changed: &Self) -> Option<String> {
        let had = |owner, template: &String| {
            self.demands
                .get(owner)
                .filter(|(_, old)| old == template)
                .map_or(0, |(count, _)| *count)
        };
        let mut raised = changed.demands.iter().filter(|(owner, (count, template))| {
            self.planned.contains(template) && *count > had(*owner, template)
        });
        raised.next().map(|(_, (_, template))| template.clone())
    }

    pub fn usage(&self) -> Amounts {
        let demanded = self.demands.iter().map(|(owner, (count, template))| {
            let size = self.templates.get(template).unwrap_or(&UNSIZED);
            let existing = self.sandboxes.get(owner).map_or(&[][..], Vec::as_slice);
            std::array::from_fn(|it| {
                peak(*count, size[it], existing.iter().map(|each| each[it]).collect())
            })
        });
        let left_over =
            self.sandboxes.iter().filter(|(owner, _)| !self.demands.contains_key(owner));
        sum(demanded.chain(left_over.flat_map(|(_, sandboxes)| sandboxes.iter().copied())))
    }
}

/// The most of one resource that an owner can hold. Any of its sandboxes may stay for good, since
/// it may be claimed, and new ones come only while it has fewer than `count`.
fn peak(count: u32, new: u128, mut existing: Vec<u128>) -> u128 {
    let now: u128 = existing.iter().sum();
    existing.retain(|size| *size > new);
    existing.sort_unstable_by(|a, b| b.cmp(a));
    existing.truncate(count as usize);
    let added = u128::from(count) - existing.len() as u128;
    now.max(existing.iter().sum::<u128>() + added * new)
}
