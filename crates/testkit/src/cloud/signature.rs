//! Checks bce-auth-v1 signatures. It shares no code with the signer, so a mistake there shows.

use hmac::{Hmac, KeyInit, Mac};
use http::request::Parts;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::Sha256;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// How far a client's clock may run ahead.
const SKEW_SECONDS: i64 = 300;

pub(super) struct Keys {
    pub access: &'static str,
    pub secret: &'static str,
}

/// Gives the cloud's error code if the request is not properly signed.
pub(super) fn verify(request: &Parts, keys: &Keys, now: Timestamp) -> Result<(), &'static str> {
    let fields: Vec<_> = header(request, "authorization").split('/').collect();
    let ["bce-auth-v1", access_key, time, lifetime, names, signature] = fields[..] else {
        return Err("AccessDenied");
    };
    if access_key != keys.access {
        return Err("InvalidAccessKeyId");
    }
    let (Ok(signed_at), Ok(seconds)) = (time.parse::<Timestamp>(), lifetime.parse::<i64>()) else {
        return Err("AccessDenied");
    };
    if !(-SKEW_SECONDS..=seconds).contains(&(now.as_second() - signed_at.as_second())) {
        return Err("RequestExpired");
    }
    let key = sign(keys.secret, &format!("bce-auth-v1/{access_key}/{time}/{lifetime}"));
    let names = signed_names(request, names);
    if !names.contains(&"host") || signature != sign(&key, &canonical(request, &names)) {
        return Err("SignatureDoesNotMatch");
    }
    Ok(())
}

/// The query's decoded pairs. A plus sign is not a space here.
pub(super) fn query(request: &Parts) -> impl Iterator<Item = (String, String)> {
    let pairs = request.uri.query().unwrap_or_default().split('&').filter(|it| !it.is_empty());
    pairs.map(|pair| {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        (decode(key), decode(value))
    })
}

fn signed_names<'a>(request: &'a Parts, listed: &'a str) -> Vec<&'a str> {
    if !listed.is_empty() {
        return listed.split(';').collect();
    }
    let usual = ["host", "content-length", "content-type", "content-md5"];
    let sent = request.headers.keys().map(|name| name.as_str());
    sent.filter(|name| usual.contains(name) || name.starts_with("x-bce-")).collect()
}

fn canonical(request: &Parts, names: &[&str]) -> String {
    let path: Vec<_> = decode(request.uri.path()).split('/').map(encode).collect();
    let mut pairs: Vec<_> = query(request)
        .filter(|(key, _)| !key.eq_ignore_ascii_case("authorization"))
        .map(|(key, value)| format!("{}={}", encode(&key), encode(&value)))
        .collect();
    let mut headers: Vec<_> = names
        .iter()
        .filter(|name| !header(request, name).is_empty())
        .map(|name| format!("{}:{}", encode(name), encode(header(request, name))))
        .collect();
    pairs.sort();
    headers.sort();
    [request.method.to_string(), path.join("/"), pairs.join("&"), headers.join("\n")].join("\n")
}

fn header<'a>(request: &'a Parts, name: &str) -> &'a str {
    let bytes = request.headers.get(name).map(|value| value.as_bytes()).unwrap_or_default();
    str::from_utf8(bytes).unwrap_or_default().trim()
}

fn encode(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn sign(key: &str, message: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes any key length");
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

/// Signs as a client would, for the emulator's own tests.
#[cfg(test)]
pub(super) fn authorization(request: &Parts, keys: &Keys) -> String {
    let prefix = format!("bce-auth-v1/{}/{:.0}/1800", keys.access, Timestamp::now());
    format!("{prefix}/host/{}", sign(&sign(keys.secret, &prefix), &canonical(request, &["host"])))
}

#[cfg(test)]
mod tests {
    use super::*;

    // Baidu's Python SDK (bce-python-sdk 0.9.79) made this signature, with fake keys.
    const KEYS: Keys = Keys {
        access: "FAKEACCESSKEYID00000000000000000",
        secret: "fake-secret-key-for-tests-only00",
    };
    const TIME: &str = "2024-05-06T07:08:09Z";
    const SIGNATURE: &str = "81f4f1d7ae8866e00df0da7971a84486588747d03e350cda5ecc51407a33fefc";

    fn order(machines: u32) -> Parts {
        let names = "content-type;host;x-bce-date";
        let query = format!("num={machines}&groupId=g-fake0001&clusterUuid=c-fake0001");
        let request =
            http::Request::post(format!("/internal-api/v1/cluster/group/scaling_up?{query}"))
                .header("Host", "cce.bj.baidubce.com")
                .header("Content-Type", "application/json")
                .header("Content-Length", "0")
                .header("x-bce-date", TIME)
                .header(
                    "Authorization",
                    format!("bce-auth-v1/{}/{TIME}/1800/{names}/{SIGNATURE}", KEYS.access),
                );
        request.body(()).unwrap().into_parts().0
    }

    #[test]
    fn a_request_signed_by_baidus_sdk_is_accepted() {
        assert_eq!(verify(&order(3), &KEYS, TIME.parse().unwrap()), Ok(()));
    }

    #[test]
    fn a_changed_query_or_another_secret_does_not_match() {
        let now = TIME.parse().unwrap();
        assert_eq!(verify(&order(4), &KEYS, now), Err("SignatureDoesNotMatch"));
        let other = Keys { secret: "another", ..KEYS };
        assert_eq!(verify(&order(3), &other, now), Err("SignatureDoesNotMatch"));
    }

    #[test]
    fn a_signature_expires() {
        let late = "2024-05-06T07:38:10Z".parse().unwrap();
        assert_eq!(verify(&order(3), &KEYS, late), Err("RequestExpired"));
    }
}
