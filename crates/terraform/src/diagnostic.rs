//! What the user is told.

use crate::protocol::{AttributePath, Diagnostic, Severity, Step};

impl Diagnostic {
    pub fn error(summary: &str, detail: impl ToString) -> Self {
        Self {
            severity: Severity::Error.into(),
            summary: summary.to_owned(),
            detail: detail.to_string(),
            attribute: None,
        }
    }

    pub fn warning(summary: &str, detail: impl ToString) -> Self {
        Self { severity: Severity::Warning.into(), ..Self::error(summary, detail) }
    }

    /// Makes Terraform show the line of this attribute.
    pub fn at(self, path: &[&str]) -> Self {
        Self { attribute: Some(AttributePath::of(path)), ..self }
    }
}

impl AttributePath {
    pub fn of(names: &[&str]) -> Self {
        let steps = names.iter().map(|name| Step { attribute_name: (*name).to_owned() });
        Self { steps: steps.collect() }
    }
}
