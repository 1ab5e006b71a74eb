//! Which headers pass between a client and a sandbox. A sandbox runs untrusted code, and all of
//! them share the API's origin.

use http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CONNECTION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, HOST,
    LOCATION, REFERRER_POLICY, TRANSFER_ENCODING, UPGRADE,
};
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::limits::Entrance;

/// In these lists, a name that ends in a dash stands for all that begin so.
const HOP_BY_HOP: [&str; 7] =
    ["connection", "keep-alive", "proxy-", "te", "trailer", "transfer-encoding", "upgrade"];
/// Credentials, and what a proxy in front says of the caller. A referrer can be a signed URL.
const NOT_FOR_SANDBOXES: [&str; 11] = [
    "authorization",
    "cookie",
    "expect",
    "forwarded",
    "referer",
    "x-amzn-oidc-",
    "x-auth-request-",
    "x-forwarded-",
    "x-goog-iap-",
    "x-original-",
    "x-real-ip",
];
/// What would act on the whole origin, or give orders to a proxy in front.
const NOT_FROM_SANDBOXES: [&str; 11] = [
    "alt-svc",
    "clear-site-data",
    "nel",
    "report-to",
    "service-worker-allowed",
    "set-cookie",
    "set-cookie2",
    "strict-transport-security",
    "www-authenticate",
    "x-accel-redirect",
    "x-sendfile",
];
/// Without `allow-same-origin`, a browser gives each page an origin of its own.
const OWN_ORIGIN: &str = "sandbox allow-downloads allow-forms allow-modals allow-pointer-lock allow-popups allow-scripts";

/// Where a service appears to its clients.
pub struct Mount {
    /// The service's name within the cluster.
    pub host: String,
    /// The path that stands for its root, with no slash at the end.
    pub root: String,
    pub entrance: Entrance,
}

impl Mount {
    pub fn to_sandbox(&self, headers: &mut HeaderMap) {
        strip(headers, &NOT_FOR_SANDBOXES);
        headers.remove(HOST);
        headers.extend(HeaderValue::from_str(&self.host).map(|host| (HOST, host)));
    }

    pub fn to_client(&self, headers: &mut HeaderMap) {
        strip(headers, &NOT_FROM_SANDBOXES);
        if let Some(location) = headers.get(LOCATION).and_then(|it| self.relocated(it.as_bytes())) {
            headers.insert(LOCATION, location);
        }
        headers.append(CONTENT_SECURITY_POLICY, HeaderValue::from_static(OWN_ORIGIN));
        headers.insert(REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        if self.entrance == Entrance::SignedUrl {
            // To a page with its own origin, its own scripts are foreign. The URL is what guards them.
            headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
        }
    }

    /// A location that begins at the service's root. Relative ones are right as they are.
    fn relocated(&self, location: &[u8]) -> Option<HeaderValue> {
        let own = format!("http://{}", self.host);
        let path = match location.strip_prefix(own.as_bytes()) {
            Some(b"") => b"/",
            Some(path) => path,
            None if location.starts_with(b"//") => return None,
            None => location,
        };
        let whole = [self.root.as_bytes(), path].concat();
        HeaderValue::from_bytes(&whole).ok().filter(|_| path.starts_with(b"/"))
    }
}

fn words(headers: &HeaderMap, name: HeaderName) -> Vec<String> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(|word| word.trim().to_ascii_lowercase()).collect()
}

pub fn is_websocket(headers: &HeaderMap) -> bool {
    words(headers, CONNECTION).iter().any(|word| word == "upgrade")
        && words(headers, UPGRADE) == ["websocket"]
}

pub fn mark_websocket(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
}

fn strip(headers: &mut HeaderMap, unwanted: &[&str]) {
    if headers.contains_key(TRANSFER_ENCODING) {
        headers.remove(CONTENT_LENGTH);
    }
    let of_this_hop = words(headers, CONNECTION);
    let goes = |name: &&HeaderName| {
        let name = name.as_str();
        let is_meant = |it: &&str| name == *it || (it.ends_with('-') && name.starts_with(it));
        HOP_BY_HOP.iter().chain(unwanted).any(is_meant) || of_this_hop.iter().any(|it| it == name)
    };
    for name in headers.keys().filter(goes).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
}
