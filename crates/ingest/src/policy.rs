//! Namespaces, and the budgets and quotas that apply within them.

use bellows_model::{Budget, Key, Kind, Name, Namespace, Object, PodSelector, Quantity, Quota};

use crate::Wire;
use crate::caution::{closed_budget, closed_quota};
use crate::metadata::Metadata;
use crate::selector::{LabelSelector, MOST_COMPARISONS};
use crate::wire::{Amounts, Count, Nullable, wire_structs};

/// The label that the API server gives to every namespace.
const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
/// Each is weighed for every workload of the namespace, in every plan.
const MOST_QUOTA_ENTRIES: usize = 1000;

wire_structs! {
    pub(crate) struct WireNamespace<'a> {
        metadata: Nullable<Metadata<'a>>,
    }

    pub(crate) struct WireBudget<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<BudgetSpec<'a>>,
        status: Nullable<BudgetStatus>,
    }

    struct BudgetSpec<'a> {
        selector: Option<LabelSelector<'a>>,
    }

    pub(crate) struct WireQuota<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<QuotaSpec<'a>>,
        status: Nullable<QuotaStatus<'a>>,
    }

    struct QuotaSpec<'a> {
        hard: Amounts<'a>,
    }

    struct QuotaStatus<'a> {
        used: Amounts<'a>,
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct BudgetStatus {
    observed_generation: Nullable<i64>,
    disruptions_allowed: Count,
}

impl<'a> Wire<'a> for WireNamespace<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let labels = self.metadata.labels.labels().with(NAMESPACE_NAME, &key.name);
        Some(Object::Namespace(Namespace { name: key.name, labels }))
    }
}

impl<'a> Wire<'a> for WireBudget<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        if self.spec.selector.as_ref().is_some_and(|it| it.comparisons() > MOST_COMPARISONS) {
            return Some(closed_budget(key));
        }
        let selector = self.spec.selector.as_ref().map_or_else(PodSelector::default, |labels| {
            PodSelector::within(key.namespace.clone(), labels.requirements().into_iter().collect())
        });
        // The API server refuses evictions until the status has caught up with the spec.
        let stale = *self.status.observed_generation < *self.metadata.generation;
        let allowed = if stale { 0 } else { self.status.disruptions_allowed.0 };
        Some(Object::Budget(Budget { key, selector, allowed }))
    }
}

impl<'a> Wire<'a> for WireQuota<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        if self.spec.hard.len() > MOST_QUOTA_ENTRIES {
            return Some(closed_quota(key));
        }
        let (hard, used) = (quantities(&self.spec.hard), quantities(&self.status.used));
        Some(Object::Quota(Quota { key, hard, used }))
    }
}

fn quantities(amounts: &Amounts<'_>) -> Vec<(Name, Quantity)> {
    amounts.iter().map(|(name, amount)| (name.into(), amount.0)).collect()
}

#[cfg(test)]
mod tests {
    use bellows_model::Selector;
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::read_one;

    #[test]
    fn an_enormous_budget_or_quota_is_taken_to_allow_nothing() {
        let entry = |number| (format!("k{number}"), serde_json::json!("1"));
        let many: serde_json::Map<_, _> = (0..=MOST_COMPARISONS).map(entry).collect();
        let budget = read_one!(PodDisruptionBudget, Budget, {
            "spec": {"selector": {"matchLabels": many}},
            "status": {"disruptionsAllowed": 5},
        });
        assert_eq!((budget.selector.labels.is_empty(), budget.allowed), (true, 0));
        let quota = read_one!(ResourceQuota, Quota, {"spec": {"hard": many}});
        assert_eq!(quota.hard, [("pods".into(), Quantity::default())]);
    }

    #[test]
    fn a_null_selector_picks_none_and_an_empty_or_unknown_one_the_whole_namespace() {
        let picked = |selector: Value| {
            read_one!(PodDisruptionBudget, Budget, {"spec": {"selector": selector}}).selector
        };
        let everyone = PodSelector::within("shop".into(), Selector::default());
        assert_eq!(picked(Value::Null), PodSelector::default());
        assert_eq!(picked(json!({})), everyone);
        assert_eq!(picked(json!({"matchExpressions": [{"operator": "Like"}]})), everyone);
    }

    #[test]
    fn a_budget_allows_nothing_until_its_status_is_current() {
        for (observed, allowed) in [(1, 0), (2, 3)] {
            let budget = read_one!(PodDisruptionBudget, Budget, {
                "metadata": {"generation": 2},
                "status": {"observedGeneration": observed, "disruptionsAllowed": 3},
            });
            assert_eq!(budget.allowed, allowed);
        }
    }

    #[test]
    fn a_namespace_is_labelled_with_its_name() {
        let namespace = read_one!(Namespace, Namespace, {});
        assert_eq!(namespace.labels.get(NAMESPACE_NAME), Some(&namespace.name));
    }

    #[test]
    fn a_quota_keeps_a_limit_of_zero() {
        let quota = read_one!(ResourceQuota, Quota, {
            "spec": {"hard": {"pods": 0}}, "status": {"used": {"requests.cpu": "500m"}},
        });
        assert_eq!(quota.hard, [("pods".into(), Quantity::default())]);
        assert_eq!(quota.used, [("requests.cpu".into(), "0.5".parse().unwrap())]);
    }
}
