//! Where the values of a manifest came from.

use serde::Serialize;

/// One value, and what set it. The value is never a credential's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Origin {
    /// The object that has it, such as `Deployment shop--web`.
    pub object: String,
    /// What it is, such as `replicas` or `variable PORT`.
    pub what: String,
    /// The value, in short.
    pub value: String,
    /// What set it.
    pub from: String,
}

/// The origins within one object.
pub(crate) struct Trail<'a> {
    pub object: String,
    pub origins: &'a mut Vec<Origin>,
}

impl Trail<'_> {
    pub fn note(&mut self, what: impl ToString, value: impl ToString, from: impl ToString) {
        self.origins.push(Origin {
            object: self.object.clone(),
            what: what.to_string(),
            value: value.to_string(),
            from: from.to_string(),
        });
    }
}
