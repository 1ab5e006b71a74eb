//! Every flag of `bellows run`, once: parsing, `--help` and the manual's test all read this.

pub mod apps;
mod autoscalers;
mod consolidation;
mod dashboard;
mod fleet;
mod health;
mod operation;
mod pools;
mod scale_down;
mod scale_up;
mod unsupported;

use super::draft::Draft;
use super::read::{self, Read};

/// Stores one value of a flag.
type Apply = fn(&mut Draft, &str) -> Read<()>;

/// What Bellows makes of a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Works,
    Own,
    NoEffect,
    Refused,
}

#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub standing: Standing,
    /// As a user would write it; empty if there is none.
    pub default: &'static str,
    pub help: &'static str,
    /// Whether every value counts, and not only the last.
    pub is_repeatable: bool,
    apply: Option<Apply>,
}

/// The flags that have an effect, under their headings.
pub const SECTIONS: [(&str, &[Flag]); 10] = [
    ("Cloud and cluster", operation::FLAGS),
    ("Scale-up", scale_up::FLAGS),
    ("Nodes and failures", health::FLAGS),
    ("Scale-down", scale_down::FLAGS),
    ("Consolidation", consolidation::FLAGS),
    ("Autoscalers", autoscalers::FLAGS),
    ("Sandbox pools", pools::FLAGS),
    ("Fleet API", fleet::FLAGS),
    ("Dashboard", dashboard::FLAGS),
    (apps::HEADING, apps::FLAGS),
];

/// The sections whose flags bear on decisions about nodes and replicas.
pub const DECIDING: [&[Flag]; 5] =
    [scale_up::FLAGS, health::FLAGS, scale_down::FLAGS, consolidation::FLAGS, autoscalers::FLAGS];

/// The flags that are refused or have no effect.
pub fn unsupported() -> impl Iterator<Item = Flag> {
    let idle = |names: &'static [&str], default| {
        names.iter().map(move |name| Flag::new(name, Standing::NoEffect, default, None))
    };
    (unsupported::REFUSED.iter().copied())
        .chain(idle(unsupported::IDLE_SWITCHES, "false"))
        .chain(idle(unsupported::IDLE_VALUES, ""))
}

pub fn all() -> impl Iterator<Item = Flag> {
    SECTIONS.into_iter().flat_map(|(_, flags)| flags).copied().chain(unsupported())
}

pub fn find(name: &str) -> Option<Flag> {
    all().find(|flag| flag.name == name || flag.alias == Some(name))
}

impl Flag {
    const fn new(
        name: &'static str,
        standing: Standing,
        default: &'static str,
        apply: Option<Apply>,
    ) -> Self {
        Self { name, alias: None, standing, default, help: "", is_repeatable: false, apply }
    }

    const fn works(name: &'static str, default: &'static str, apply: Apply) -> Self {
        Self::new(name, Standing::Works, default, Some(apply))
    }

    const fn own(name: &'static str, default: &'static str, apply: Apply) -> Self {
        Self::new(name, Standing::Own, default, Some(apply))
    }

    /// Its help is the reason for the refusal.
    const fn refused(name: &'static str, default: &'static str) -> Self {
        Self::new(name, Standing::Refused, default, None)
    }

    const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    const fn repeatable(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    const fn also(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    /// Whether it is a boolean, which takes a value only after `=`.
    pub fn is_switch(&self) -> bool {
        matches!(self.default, "true" | "false")
    }

    /// Its text in `--help` and the manual.
    pub fn meaning(&self) -> String {
        let repeatable = if self.is_repeatable { " Repeatable." } else { "" };
        let alias = self.alias.map(|alias| format!(" Also `--{alias}`.")).unwrap_or_default();
        format!("{}{repeatable}{alias}", self.help)
    }

    pub fn apply(&self, draft: &mut Draft, text: &str) -> Read<()> {
        if let Some(apply) = self.apply {
            return apply(draft, text);
        }
        let is_on = if self.is_switch() { read::switch(text)? } else { !text.is_empty() };
        match self.standing {
            Standing::Refused if is_on => return Err(self.help.to_owned()),
            Standing::NoEffect => draft.warn(format!("--{} has no effect in Bellows", self.name)),
            _ => {}
        }
        Ok(())
    }
}
