//! Which flags the controller publishes, so that `plan` and `explain` decide as it does.

use super::table;

/// A path and a URL.
const PRIVATE: [&str; 2] = ["prices", "prometheus-address"];

/// Those of the respelled flags that bear on decisions and name nothing outside the cluster.
pub fn public(respelled: &[String]) -> Vec<String> {
    let is_public = |argument: &&String| {
        let flag = argument.strip_prefix("--").and_then(|flag| flag.split_once('='));
        flag.is_some_and(|(name, value)| is_public(name) && !value.contains("://"))
    };
    respelled.iter().filter(is_public).cloned().collect()
}

fn is_public(name: &str) -> bool {
    !PRIVATE.contains(&name) && table::DECIDING.into_iter().flatten().any(|flag| flag.name == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_address_or_unknown_flag_is_public() {
        let given = "--kubeconfig=/k --cloud-config=/c --prices=/p --prometheus-address=p --dry-run=true \
                     --api-tls-key=/key --kubernetes=https://k --from-the-future=1 stray \
                     --expander=priority --status-taint=example.com/busy --consolidate=true";
        let given: Vec<String> = given.split(' ').map(String::from).collect();
        assert_eq!(public(&given), given[given.len() - 3..]);
    }
}
