//! The cloud config: where the server is, and how to prove who we are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bellows_model::parse_duration;
use http::uri::Authority;
use serde_json::Value;

use crate::config_file;

const KEYS: [&str; 5] = ["address", "cert", "key", "cacert", "grpc_timeout"];
const USUAL_TIMEOUT: Duration = Duration::from_secs(5);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub(super) struct Config {
    pub address: Authority,
    /// Without them the connection is plaintext.
    pub tls: Option<TlsFiles>,
    pub timeout: Duration,
    pub has_unknown_keys: bool,
}

#[derive(Debug)]
pub(super) struct TlsFiles {
    pub cert: PathBuf,
    pub key: PathBuf,
    pub cacert: PathBuf,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, String> {
        Self::parse(&config_file::read_text(path)?)
    }

    fn parse(text: &str) -> Result<Self, String> {
        // The parser's own message would quote the file.
        let fields: BTreeMap<String, Value> = serde_saphyr::from_str(text).map_err(|error| {
            let line = error.location().map_or(1, |place| place.line());
            format!("line {line}: write a YAML mapping, such as `address: provider:8086`")
        })?;
        let field = |key: &str| match fields.get(key) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.trim()).filter(|it| !it.is_empty())),
            Some(_) if key == "grpc_timeout" => Err(format!("{key} needs a unit, as in 5s")),
            Some(_) => Err(format!("{key} must be text; put it in quotes")),
        };
        let tls = match (field("cert")?, field("key")?, field("cacert")?) {
            (None, None, None) => None,
            (Some(cert), Some(key), Some(cacert)) => {
                Some(TlsFiles { cert: cert.into(), key: key.into(), cacert: cacert.into() })
            }
            _ => return Err("set all of cert, key and cacert, or none for plaintext".to_owned()),
        };
        Ok(Self {
            address: field("address")?
                .and_then(address)
                .ok_or("address must be HOST:PORT without a scheme, such as provider:8086")?,
            tls,
            timeout: field("grpc_timeout")?
                .map_or(Some(USUAL_TIMEOUT), timeout)
                .ok_or("grpc_timeout must be a duration above zero and up to 2m, such as 5s")?,
            has_unknown_keys: fields.keys().any(|key| !KEYS.contains(&key.as_str())),
        })
    }

    /// The address's host, without the brackets of IPv6.
    pub fn host(&self) -> &str {
        self.address.host().trim_matches(['[', ']'])
    }

    pub fn warnings(&self) -> Vec<String> {
        let is_loopback = self.host() == "localhost"
            || self.host().parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
        let mut warnings = Vec::new();
        if self.tls.is_none() && !is_loopback {
            let address = &self.address;
            warnings.push(format!("calls to {address} are plaintext; set cert, key and cacert"));
        }
        if self.has_unknown_keys {
            let known = KEYS.join(", ");
            warnings.push(format!("the cloud config has keys with no effect; only {known} count"));
        }
        warnings
    }
}

fn address(text: &str) -> Option<Authority> {
    let address: Authority = text.strip_prefix("dns:///").unwrap_or(text).parse().ok()?;
    let is_plain = !address.host().is_empty() && !text.contains('@');
    (is_plain && address.port_u16().is_some_and(|port| port > 0)).then_some(address)
}

fn timeout(text: &str) -> Option<Duration> {
    parse_duration(text).ok().filter(|time| !time.is_zero() && *time <= LONGEST_TIMEOUT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_alone_is_plaintext_and_is_warned_of_unless_it_is_loopback() {
        let local = Config::parse("address: '[::1]:8086'\r\ncert: ''\r\n").unwrap();
        assert_eq!((local.host(), local.timeout), ("::1", USUAL_TIMEOUT));
        assert!(local.tls.is_none() && local.warnings().is_empty());
        let remote = Config::parse("address: dns:///provider:8086\ncaCert: x").unwrap();
        assert_eq!((remote.host(), remote.warnings().len()), ("provider", 2));
    }

    #[test]
    fn a_mistake_names_its_key_and_never_quotes_the_file() {
        for (text, words) in [
            ("cert:", "address must be HOST:PORT"),
            ("address: https://hunter2:1", "without a scheme"),
            ("address: me:hunter2@a:1", "address must be"),
            ("address: a:99999", "address must be"),
            ("address: a:1\ncacert: hunter2", "all of cert, key and cacert"),
            ("address: a:1\ngrpc_timeout: 5", "needs a unit"),
            ("address: a:1\ngrpc_timeout: 0s", "above zero"),
            ("address: a:1\nkey: hunter2: x", "line 2"),
        ] {
            let message = Config::parse(text).unwrap_err();
            assert!(message.contains(words) && !message.contains("hunter2"), "{message}");
        }
    }
}
