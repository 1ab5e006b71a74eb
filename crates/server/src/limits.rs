//! What keeps each tenant within its limits.

mod account;
mod claims;
mod holdings;
mod lease;
mod pace;
#[cfg(test)]
mod tests;
mod turn;
mod usage;

pub use self::account::{Accounts, Entrance};
pub use self::claims::{add_dedicated_claim, add_pooled_claim};
pub use self::holdings::Holdings;
pub use self::pace::Lane;
pub use self::turn::in_turn;
pub use self::usage::{is_dedicated, may_raise};

/// How many of a tenant's namespaces are read at once.
pub const NAMESPACES_AT_ONCE: usize = 4;
