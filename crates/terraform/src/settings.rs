//! The provider's arguments.

use reqwest::Url;
use secrecy::SecretString;

use crate::protocol::Diagnostic;
use crate::schema::variable;
use crate::value::Value;

pub const INVALID: &str = "Invalid Fleets provider configuration";

pub struct Settings {
    pub endpoint: Url,
    pub credentials: Credentials,
}

pub enum Credentials {
    Token(SecretString),
    Key { id: String, secret: SecretString, token_url: Url },
}

impl Settings {
    /// An argument that is null or empty is taken from the environment.
    pub fn read(
        config: &Value,
        environment: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Diagnostic> {
        // A value that was read from a file often ends in a line break.
        let filled = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let argument = |name: &str| {
            let given = config.get(name).text().and_then(filled);
            given.or_else(|| filled(&environment(&variable(name))?))
        };
        let required = |name: &str, problem: &str| {
            argument(name).ok_or_else(|| {
                let detail = format!("{problem}. Neither {name} nor {} is set.", variable(name));
                Diagnostic::error(INVALID, detail).at(&[name])
            })
        };

        let endpoint = url("endpoint", &required("endpoint", "endpoint is required")?)?;
        let credentials = match argument("access_token") {
            Some(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Credentials::Token(token.into())
            }
            Some(_) => {
                let detail = "access_token must be the token alone, in ASCII and without spaces";
                return Err(Diagnostic::error(INVALID, detail).at(&["access_token"]));
            }
            None => {
                let problem = "set access_token or client_id, client_secret, and token_url";
                Credentials::Key {
                    id: required("client_id", problem)?,
                    secret: required("client_secret", problem)?.into(),
                    token_url: url("token_url", &required("token_url", problem)?)?,
                }
            }
        };
        Ok(Self { endpoint, credentials })
    }
}

/// What is wrong with the arguments that are given, whatever the environment holds.
pub fn validate(config: &Value) -> Vec<Diagnostic> {
    let error = |name| {
        let given = config.get(name).text().filter(|text| !text.trim().is_empty())?;
        url(name, given).err()
    };
    ["endpoint", "token_url"].into_iter().filter_map(error).collect()
}

/// The error does not repeat the text, which may hold a password.
fn url(name: &str, text: &str) -> Result<Url, Diagnostic> {
    let problem = match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            "must not hold a user or a password"
        }
        Ok(url) if name == "endpoint" && url.query().is_some() => "must not have a query",
        Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(url),
        _ => "must be a URL that begins with https:// or http://",
    };
    Err(Diagnostic::error(INVALID, format!("{name} {problem}")).at(&[name]))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::schema::SETTINGS;
    use crate::testing::path;

    fn read(config: Json, environment: Json) -> Result<Settings, Diagnostic> {
        let config = Value::from_state(&config, &SETTINGS).unwrap();
        Settings::read(&config, |name| environment[name].as_str().map(str::to_owned))
    }

    #[test]
    fn an_argument_wins_over_its_variable_unless_it_is_empty_and_a_token_over_a_key() {
        let environment = json!({
            "CYCLOPS_ENDPOINT": "http://a.test", "CYCLOPS_CLIENT_ID": "id",
            "CYCLOPS_CLIENT_SECRET": "secret", "CYCLOPS_TOKEN_URL": "http://a.test/token",
        });
        let settings = read(json!({"endpoint": ""}), environment.clone()).unwrap();
        assert_eq!(settings.endpoint.as_str(), "http://a.test/");
        assert!(matches!(settings.credentials, Credentials::Key { .. }));

        let given = json!({"endpoint": "http://b.test", "access_token": "token\n"});
        let settings = read(given, environment).unwrap();
        assert_eq!(settings.endpoint.as_str(), "http://b.test/");
        assert!(matches!(settings.credentials, Credentials::Token(_)));
    }

    #[test]
    fn a_wrong_argument_is_named_and_not_repeated() {
        let url = "http://a.test";
        for (config, name) in [
            (json!({}), "endpoint"),
            (json!({"endpoint": "a.test:80"}), "endpoint"),
            (json!({"endpoint": "http://me:hunter2@a.test"}), "endpoint"),
            (json!({"endpoint": url, "access_token": "Bearer hunter2"}), "access_token"),
            (json!({"endpoint": url, "client_id": "a"}), "client_secret"),
            (json!({"endpoint": url, "client_id": "a", "client_secret": "hunter2"}), "token_url"),
        ] {
            let error = read(config, json!({})).err().unwrap();
            assert_eq!(path(&error), name);
            assert!(!error.detail.contains("hunter2"), "{}", error.detail);
        }
    }
}
