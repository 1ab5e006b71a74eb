//! Why an app cannot be rendered.

use std::fmt;

use bellows_api::apps::SourceKind;

/// What is wrong, where, and the mend. It never quotes a Secret's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The cause, in one word.
    pub reason: Reason,
    /// The object to mend.
    pub subject: Subject,
    /// The place in it, such as `spec.processes[0].name` or `metadata.annotations["a.b/c"]`.
    pub field: String,
    /// What is wrong there, and the mend.
    pub message: String,
}

/// An object that may be at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// The app or the workload itself.
    App,
    /// A plan or a template that it uses.
    Source(SourceKind, String),
}

/// The cause of a problem, as a condition's reason gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Reason {
    InvalidSpec,
    InvalidAnnotation,
    PlanNotFound,
    InvalidPlan,
    TemplateNotFound,
    DigestNotFound,
    InvalidTemplate,
    NameClash,
    MountWithoutVolume,
    InvalidImageCredentials,
    ServiceNotFound,
    NoServicePlan,
    InsufficientResource,
    InvalidInstance,
}

impl Problem {
    pub(crate) fn new(
        reason: Reason,
        field: impl fmt::Display,
        message: impl Into<String>,
    ) -> Self {
        Self { reason, subject: Subject::App, field: field.to_string(), message: message.into() }
    }

    pub(crate) fn in_spec(field: impl fmt::Display, message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidSpec, field, message)
    }

    pub(crate) fn in_annotation(key: &str, message: impl Into<String>) -> Self {
        Self::new(Reason::InvalidAnnotation, annotation_field(key), message)
    }

    pub(crate) fn in_source(kind: SourceKind, name: &str, field: &str, message: String) -> Self {
        let reason = match kind {
            SourceKind::ResourcePlan => Reason::InvalidPlan,
            SourceKind::AddOnTemplate => Reason::InvalidTemplate,
        };
        Self {
            subject: Subject::Source(kind, name.to_owned()),
            ..Self::new(reason, field, message)
        }
    }
}

pub(crate) fn annotation_field(key: &str) -> String {
    format!("metadata.annotations[{key:?}]")
}

/// The first few of some names, for a message that offers a choice.
pub(crate) fn choices<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 8;
    let names: Vec<T> = names.into_iter().take(SHOWN + 1).collect();
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown.join(", "),
        _ => format!("{} and more", shown.join(", ")),
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Subject::Source(kind, name) = &self.subject {
            write!(f, "{kind:?} {name}: ")?;
        }
        write!(f, "{}: {}", self.field, self.message)
    }
}
