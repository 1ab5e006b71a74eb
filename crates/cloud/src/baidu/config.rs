//! The cloud config, as Cluster Autoscaler's provider spells it. No error quotes a value.

use std::net::IpAddr;

use reqwest::Url;
use serde_json::Value;

use super::signature::Keys;
use crate::json::Fields;

/// These have no effect, but a wrong type there hints at a damaged file.
const UNUSED_TEXTS: [&str; 4] = ["Region", "ClusterName", "VpcId", "NodeIP"];

#[derive(Debug)]
pub(super) struct Config {
    pub cluster: String,
    pub endpoint: Url,
    pub keys: Keys,
}

impl Config {
    pub fn from_json(json: &Value) -> Result<Self, String> {
        let fields = object(json)?;
        for key in UNUSED_TEXTS {
            fields.text(key)?;
        }
        fields.flag("Debug")?;
        required(fields, "MasterId", "a Master ID")?;
        let cluster = identifier(fields, "ClusterId", "a ClusterID")?.to_owned();
        let endpoint = endpoint(required(fields, "Endpoint", "a Endpoint")?, "http://")?;
        Ok(Self { cluster, endpoint, keys: keys(fields)? })
    }

    pub fn is_plain_http(&self) -> bool {
        self.endpoint.scheme() == "http"
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.endpoint.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
    }
}

pub(super) fn object(json: &Value) -> Result<Fields<'_>, String> {
    Fields::of(json).ok_or_else(|| "it is not a JSON object, such as {\"key\": ...}".to_owned())
}

/// Whether the config chooses the v2 API.
pub(super) fn is_v2(fields: Fields<'_>) -> Result<bool, String> {
    match fields.text("API")?.trim().to_ascii_lowercase().as_str() {
        "" | "legacy" => Ok(false),
        "v2" => Ok(true),
        _ => Err("API is unknown; write \"v2\" or \"legacy\"".to_owned()),
    }
}

pub(super) fn keys(fields: Fields<'_>) -> Result<Keys, String> {
    Ok(Keys {
        id: identifier(fields, "AccessKeyID", "an AccessKeyID")?.into(),
        secret: identifier(fields, "SecretAccessKey", "a SecretAccessKey")?.into(),
    })
}

/// The wording is Cluster Autoscaler's, so that runbooks that search for it still work.
fn required<'a>(fields: Fields<'a>, key: &str, called: &str) -> Result<&'a str, String> {
    match fields.text(key)?.trim() {
        "" => Err(format!("baiducloud: Cloud config must have {called}; set the key \"{key}\"")),
        value => Ok(value),
    }
}

pub(super) fn identifier<'a>(
    fields: Fields<'a>,
    key: &str,
    called: &str,
) -> Result<&'a str, String> {
    let value = required(fields, key, called)?;
    if value.chars().all(|character| character.is_ascii_graphic()) {
        Ok(value)
    } else {
        Err(format!("{key} holds a space, or an invisible or non-ASCII character; copy it again"))
    }
}

pub(super) fn endpoint(text: &str, usual_scheme: &str) -> Result<Url, String> {
    let wrong = |problem: &str| format!("Endpoint {problem}; write [https://]host[:port][/path]");
    let scheme = if text.contains("://") { "" } else { usual_scheme };
    let url = Url::parse(&format!("{scheme}{text}"))
        .map_err(|error| wrong(&format!("is not an address ({error})")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(wrong("is neither HTTP nor HTTPS"));
    }
    // `https:/host` and `https//host` would otherwise be read as a host named `https`.
    if matches!(url.host_str(), Some("http" | "https")) {
        return Err(wrong("has a mistyped scheme"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(wrong("holds a user name or password"));
    }
    if url.query().is_some() || url.fragment().is_some() {
        return Err(wrong("holds a ? or #"));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with(key: &str, value: Value) -> Result<Config, String> {
        let mut json = json!({
            "MasterId": "m", "ClusterId": "c-1", "Endpoint": "cce.example",
            "AccessKeyID": "key-id", "SecretAccessKey": "hunter2",
        });
        json[key] = value;
        Config::from_json(&json)
    }

    #[test]
    fn keys_match_in_any_case_and_unknown_ones_are_ignored() {
        let config = Config::from_json(&json!({
            "masterid": "m", "CLUSTERID": " c-1\n", "endpoint": "cce.example", "debug": null,
            "accessKeyId": "key-id", "secretaccesskey": "hunter2", "Extra": [1],
        }));
        let shown = format!("{config:?}");
        assert_eq!(config.unwrap().cluster, "c-1");
        assert!(!shown.contains("hunter2") && !shown.contains("key-id"), "{shown}");
    }

    #[test]
    fn a_missing_key_gets_the_familiar_message_and_the_mend() {
        for (key, called) in [
            ("MasterId", "a Master ID"),
            ("ClusterId", "a ClusterID"),
            ("Endpoint", "a Endpoint"),
            ("AccessKeyID", "an AccessKeyID"),
            ("SecretAccessKey", "a SecretAccessKey"),
        ] {
            let expected =
                format!("baiducloud: Cloud config must have {called}; set the key \"{key}\"");
            assert_eq!(with(key, json!("")).unwrap_err(), expected);
        }
    }

    #[test]
    fn a_bad_value_is_named_by_its_key_and_never_quoted() {
        for (key, value) in [
            ("SecretAccessKey", json!(["hunter2"])),
            ("SecretAccessKey", json!("hunter2\u{200b}")),
            ("secretaccesskey", json!("hunter2-again")),
            ("ClusterId", json!("hunter2\r\nHost: other")),
            ("AccessKeyID", json!("ｈｕｎｔｅｒ２")),
            ("Debug", json!("hunter2")),
            ("Region", json!(1)),
            ("Endpoint", json!("https://me:hunter2@cce.example")),
            ("Endpoint", json!("cce.example?hunter2")),
            ("Endpoint", json!("cce.example:hunter2")),
            ("Endpoint", json!("ftp://hunter2")),
            ("Endpoint", json!("https:/hunter2")),
        ] {
            let message = with(key, value).unwrap_err();
            assert!(message.contains(key) && !message.contains("hunter2"), "{message}");
        }
    }

    #[test]
    fn an_endpoint_needs_no_scheme() {
        for (text, url, loopback) in [
            ("localhost:80", "http://localhost/", true),
            ("[::1]:8080/", "http://[::1]:8080/", true),
            ("HTTPS://cce.example/", "https://cce.example/", false),
            ("127.0.0.1.example", "http://127.0.0.1.example/", false),
        ] {
            let config = with("Endpoint", json!(text)).unwrap();
            assert_eq!((config.endpoint.as_str(), config.is_loopback()), (url, loopback));
        }
    }
}
