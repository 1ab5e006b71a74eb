//! The ways in which the emulated cloud can be told to go wrong.

/// What a request is for, in any dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Call {
    /// Lists a group's machines.
    List,
    /// Describes a group's machine type.
    Describe,
    /// Orders machines.
    Order,
    /// Releases machines.
    Release,
}

/// What happens to a call instead of its proper answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Carried out, then answered with 500.
    LostReply,
    /// Carried out, then not answered until [`Cloud::mend`](super::Cloud::mend).
    Hang,
    /// Answered with 500, and not carried out.
    ServerError,
    /// Answered with 400, and not carried out.
    Refused,
    /// Answered with 429, and not carried out.
    Throttled,
    /// Answered with 200 and a list of no machines, and not carried out.
    EmptyList,
    /// A listing that leaves out the later half of the machines.
    Truncated,
    /// Answered with 200 and `{}`, and not carried out.
    EmptyReply,
}

/// What becomes of a group's machines when their boot time is over.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Supply {
    /// They run, and register as Nodes.
    #[default]
    Normal,
    /// They stay `CREATING` until the supply is changed.
    Held,
    /// They end as `CREATE_FAILED`.
    OutOfStock,
    /// They are listed as `RUNNING`, but no Node appears.
    NeverRegisters,
}

pub(super) struct Rule {
    pub call: Call,
    pub fault: Fault,
    /// Only this group's calls; a release belongs to the group of its first machine.
    pub group: Option<String>,
    /// Otherwise it lasts until it is mended.
    pub once: bool,
}

/// The fault that the first matching rule gives this call, if any.
pub(super) fn draw(rules: &mut Vec<Rule>, call: Call, group: &str) -> Option<Fault> {
    let (index, rule) = rules.iter().enumerate().find(|(_, rule)| {
        rule.call == call && rule.group.as_ref().is_none_or(|only| only == group)
    })?;
    Some(if rule.once { rules.remove(index).fault } else { rule.fault })
}
