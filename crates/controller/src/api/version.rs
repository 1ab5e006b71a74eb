//! Whether the cluster is new enough.

use serde::Deserialize;

use crate::Error;

const OLDEST: (u32, u32) = (1, 25);

/// What `/version` answers.
#[derive(Deserialize)]
pub struct ServerVersion {
    #[serde(rename = "gitVersion")]
    pub name: String,
}

impl ServerVersion {
    /// A version that cannot be read passes: it says nothing about the server's age.
    pub fn check(&self) -> Result<(), Error> {
        match self.numbers() {
            Some(numbers) if numbers < OLDEST => Err(Error::failed(format!(
                "the cluster runs Kubernetes {}, and Bellows needs {}.{} or newer; upgrade it",
                self.name, OLDEST.0, OLDEST.1
            ))),
            _ => Ok(()),
        }
    }

    fn numbers(&self) -> Option<(u32, u32)> {
        let mut parts = self.name.trim_start_matches('v').split(|c: char| !c.is_ascii_digit());
        let numbers = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        // A server that was built without a version calls itself v0.0.0.
        (numbers != (0, 0)).then_some(numbers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_that_is_known_to_be_too_old_is_refused() {
        let check = |name: &str| ServerVersion { name: name.into() }.check();
        for name in ["v1.25.0", "v1.34.3-gke.1", "v2.0.0", "v0.0.0-master", "custom"] {
            assert!(check(name).is_ok(), "{name}");
        }
        assert!(check("v1.9.11").is_err());
        assert!(check("v1.24.17+k3s1").unwrap_err().to_string().contains("1.25 or newer"));
    }
}
