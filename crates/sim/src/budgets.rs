//! PodDisruptionBudgets, kept as Kubernetes's disruption controller keeps them.

use std::collections::BTreeMap;

use bellows_model::{Budget, Error, Key, Kind, Object, Pod};
use serde_json::{Value, json};

use crate::world::{LATENCY, World};

#[derive(Default)]
pub(crate) struct Budgets {
    all: Vec<Followed>,
    is_recount_due: bool,
}

struct Followed {
    budget: Budget,
    rule: Rule,
    always_evicts_unready: bool,
    is_stale: bool,
}

#[derive(Clone, Copy)]
enum Rule {
    MinAvailable(Amount),
    MaxUnavailable(Amount),
}

#[derive(Clone, Copy)]
enum Amount {
    Pods(u64),
    Percent(u64),
}

impl Amount {
    fn read(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => {
                text.strip_suffix('%')?.parse().ok().filter(|it| *it <= 100).map(Self::Percent)
            }
            _ => value.as_u64().map(Self::Pods),
        }
    }

    fn of(self, expected: u64) -> u64 {
        match self {
            Self::Pods(count) => count,
            Self::Percent(share) => (expected * share).div_ceil(100),
        }
    }
}

impl Rule {
    fn read(spec: &Value) -> Result<Self, String> {
        let amount = |field: &str| {
            Amount::read(&spec[field])
                .ok_or_else(|| format!("spec.{field} must be a count, or a share such as 25%"))
        };
        match (spec["minAvailable"].is_null(), spec["maxUnavailable"].is_null()) {
            (false, true) => amount("minAvailable").map(Self::MinAvailable),
            (true, false) => amount("maxUnavailable").map(Self::MaxUnavailable),
            _ => Err("give exactly one of spec.minAvailable and spec.maxUnavailable".into()),
        }
    }
}

impl World {
    /// Takes over the budgets that have a spec. The others keep the allowance that they state.
    pub fn follow_budgets(&mut self, specs: Vec<(Key, Value)>) -> Result<(), Error> {
        for (key, spec) in BTreeMap::from_iter(specs) {
            let wrong = |problem| Error::bad_input(format!("PodDisruptionBudget {key}: {problem}"));
            let rule = Rule::read(&spec).map_err(wrong)?;
            let installed = self.cluster.budgets().find(|it| it.key == key).cloned();
            let budget = installed.map_or_else(|| read_budget(&key, &spec), Ok).map_err(wrong)?;
            let always_evicts_unready = spec["unhealthyPodEvictionPolicy"] == "AlwaysAllow";
            self.budgets.all.push(Followed { budget, rule, always_evicts_unready, is_stale: true });
        }
        self.recount_budgets();
        Ok(())
    }

    /// A pod has come, changed or gone.
    pub fn stir_budgets(&mut self, pod: &Pod) {
        for followed in &mut self.budgets.all {
            followed.is_stale |= self.cluster.selects(&followed.budget.selector, pod);
        }
        let is_stale = self.budgets.all.iter().any(|it| it.is_stale);
        if is_stale && !std::mem::replace(&mut self.budgets.is_recount_due, true) {
            self.after(LATENCY, Self::recount_budgets);
        }
    }

    fn recount_budgets(&mut self) {
        self.budgets.is_recount_due = false;
        for index in 0..self.budgets.all.len() {
            if std::mem::take(&mut self.budgets.all[index].is_stale) {
                let followed = &self.budgets.all[index];
                let allowed =
                    u32::try_from(self.surplus(followed).unwrap_or(0)).unwrap_or(u32::MAX);
                self.put(Object::Budget(Budget { allowed, ..followed.budget.clone() }));
            }
        }
    }

    /// How many more pods are ready than a budget asks for; `None` if fewer are.
    fn surplus(&self, followed: &Followed) -> Option<u64> {
        let (mut ready, mut unreplicated, mut wanted_by) = (0_u64, 0, BTreeMap::new());
        for (_, pod) in self.cluster.pods_matching(&followed.budget.selector) {
            ready += u64::from(pod.ready);
            match self.workload_of(pod) {
                Some(workload) => _ = wanted_by.insert(&workload.uid, u64::from(workload.replicas)),
                None => unreplicated += 1,
            }
        }
        let expected = wanted_by.values().sum::<u64>() + unreplicated;
        ready.checked_sub(match followed.rule {
            Rule::MinAvailable(amount) => amount.of(expected),
            Rule::MaxUnavailable(amount) => expected.saturating_sub(amount.of(expected)),
        })
    }

    /// Why the API server would refuse to evict a pod.
    pub fn budget_refusal(&self, pod: &Pod) -> Option<String> {
        pod.node.as_ref()?;
        let covers = |it: &&Followed| self.cluster.selects(&it.budget.selector, pod);
        let mut covering = self.budgets.all.iter().filter(covers);
        let followed = covering.next()?;
        if covering.next().is_some() {
            return Some("the pod has more than one PodDisruptionBudget".into());
        }
        let is_allowed = match (pod.ready, self.surplus(followed)) {
            (true, surplus) => surplus.is_some_and(|surplus| surplus > 0),
            (false, surplus) => surplus.is_some() || followed.always_evicts_unready,
        };
        (!is_allowed).then(|| format!("PodDisruptionBudget {} allows none", followed.budget.key))
    }
}

fn read_budget(key: &Key, spec: &Value) -> Result<Budget, String> {
    let manifest =
        json!({"metadata": {"namespace": *key.namespace, "name": *key.name}, "spec": spec});
    let reading = bellows_ingest::read(Kind::PodDisruptionBudget, &manifest.to_string());
    match reading.map_err(|error| error.to_string())?.object {
        Some(Object::Budget(budget)) => Ok(budget),
        _ => Err("it cannot be read".into()),
    }
}
