//! Label selectors and node selectors.
//!
//! An unknown operator is read in the direction that keeps nodes: a label selector picks more
//! pods (so a budget protects more), and a node selector picks fewer nodes.

use bellows_model::{NodeSelector, NodeTerm, Operator, Requirement};

use crate::wire::{List, Strings, Text, wire_structs};

/// The most keys and values that the selectors of one object may hold. It leaves room for naming
/// every node of the largest cluster.
pub(crate) const MOST_COMPARISONS: usize = 10_000;

wire_structs! {
    pub(crate) struct LabelSelector<'a> {
        match_labels: Strings<'a>,
        match_expressions: List<Expression<'a>>,
    }

    pub(crate) struct WireNodeSelector<'a> {
        node_selector_terms: List<WireNodeTerm<'a>>,
    }

    struct WireNodeTerm<'a> {
        match_expressions: List<Expression<'a>>,
        match_fields: List<Expression<'a>>,
    }

    pub(crate) struct Expression<'a> {
        key: Text<'a>,
        operator: Text<'a>,
        values: List<Text<'a>>,
    }
}

impl Expression<'_> {
    pub fn with_operator(&self, operator: Operator) -> Requirement {
        let values = self.values.iter().map(Text::name).collect();
        Requirement { key: self.key.name(), operator, values }
    }

    fn operator(&self) -> Option<Operator> {
        Some(match self.operator.as_str() {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            "Gt" => Operator::Gt,
            "Lt" => Operator::Lt,
            _ => return None,
        })
    }

    fn requirement(&self) -> Option<Requirement> {
        Some(self.with_operator(self.operator()?))
    }
}

fn comparisons(expressions: &[Expression<'_>]) -> usize {
    expressions.iter().map(|expression| 1 + expression.values.len()).sum()
}

/// Requires each of these labels.
pub(crate) fn equalities(labels: &Strings<'_>) -> Vec<Requirement> {
    labels.iter().map(|(key, value)| Requirement::equals(key, value.as_str())).collect()
}

impl LabelSelector<'_> {
    pub fn comparisons(&self) -> usize {
        self.match_labels.len() + comparisons(&self.match_expressions)
    }

    pub fn is_understood(&self) -> bool {
        self.match_expressions.iter().all(|expression| expression.operator().is_some())
    }

    /// The requirements that are understood.
    pub fn requirements(&self) -> Vec<Requirement> {
        let mut requirements = equalities(&self.match_labels);
        requirements.extend(self.match_expressions.iter().filter_map(Expression::requirement));
        requirements
    }
}

impl WireNodeSelector<'_> {
    pub fn comparisons(&self) -> usize {
        let terms = self.node_selector_terms.iter();
        terms.map(|it| 1 + comparisons(&it.match_expressions) + comparisons(&it.match_fields)).sum()
    }

    pub fn is_understood(&self) -> bool {
        self.node_selector_terms.iter().all(|term| term.term().is_some())
    }

    /// The terms that are understood.
    pub fn selector(&self) -> NodeSelector {
        NodeSelector(self.node_selector_terms.iter().filter_map(WireNodeTerm::term).collect())
    }
}

impl WireNodeTerm<'_> {
    fn term(&self) -> Option<NodeTerm> {
        let on_name = |field: &Expression<'_>| {
            field.requirement().filter(|_| field.key.as_str() == "metadata.name")
        };
        let labels = self.match_expressions.iter().map(Expression::requirement);
        Some(NodeTerm {
            labels: labels.collect::<Option<_>>()?,
            name: self.match_fields.iter().map(on_name).collect::<Option<_>>()?,
        })
    }
}
