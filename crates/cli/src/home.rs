//! The controller's namespace, for commands that act beside it.

use std::collections::BTreeSet;

use bellows_controller::Connection;

use crate::command::NAMESPACE;
use crate::failure::Failure;

/// Whoever may write a Lease elsewhere can forge the signs of a Bellows, and would get its keys.
const TRUSTED: [&str; 2] = ["bellows", NAMESPACE];

/// The namespace given by `flag`, or the one with a Bellows, or else the controller's default.
/// With `status_name`, a Bellows that has stopped is found too.
pub async fn find(
    connection: &Connection,
    flag: &str,
    given: Option<&str>,
    status_name: Option<&str>,
) -> Result<String, Failure> {
    match given {
        Some(namespace) => Ok(namespace.to_owned()),
        None => choose(&bellows_controller::homes(connection, status_name).await?, flag),
    }
}

fn choose(homes: &BTreeSet<String>, flag: &str) -> Result<String, Failure> {
    let trusted: Vec<_> = TRUSTED.into_iter().filter(|it| homes.contains(*it)).collect();
    match trusted.as_slice() {
        [only] => Ok((*only).to_owned()),
        [] if homes.is_empty() => Ok(NAMESPACE.to_owned()),
        _ => Err(Failure::usage(format!(
            "there are signs of Bellows in {}; name its namespace with {flag}",
            bellows_model::some_of(homes)
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(homes: &str) -> Result<String, String> {
        let homes = homes.split_whitespace().map(String::from).collect();
        choose(&homes, "-n").map_err(|failure| failure.to_string())
    }

    #[test]
    fn a_lease_in_a_tenants_namespace_neither_draws_nor_blocks_a_command() {
        assert_eq!(among("").as_deref(), Ok("kube-system"));
        assert_eq!(among("bellows team").as_deref(), Ok("bellows"));
        assert_eq!(among("kube-system team").as_deref(), Ok("kube-system"));
        assert!(among("team").unwrap_err().contains("in team; name its namespace with -n"));
        assert!(among("bellows kube-system").unwrap_err().contains("bellows, kube-system"));
    }
}
