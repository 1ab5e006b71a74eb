//! Fuzz targets for what a request says of where it goes, and for the headers that pass.

use bellows_api::Identity;
use bellows_fuzz::Target;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Uri};

use super::forward::at_sandbox;
use super::headers::Mount;
use crate::cluster::{PODS, collection, member};
use crate::limits::Entrance;
use crate::names::Name;
use crate::route::{self, Action, Route};

/// A name must not be able to leave its place in a path to the API server.
fn segment(name: &Name) -> &Name {
    let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
    assert!(name.bytes().all(is_plain) && !name.split('.').any(str::is_empty), "{name:?}");
    name
}

/// The only request that may mean this route. A proxy takes any method.
fn spelling(route: &Route) -> (Option<Method>, String) {
    let (method, path) = match route {
        Route::Discover(path) => (Method::GET, format!("k8s{path}")),
        Route::ListNamespaces => (Method::GET, "namespaces".to_owned()),
        Route::CreateNamespace => (Method::POST, "namespaces".to_owned()),
        Route::GetNamespace(name) => (Method::GET, format!("namespaces/{}", segment(name))),
        Route::DeleteNamespace(name) => (Method::DELETE, format!("namespaces/{}", segment(name))),
        Route::ListKeys => (Method::GET, "user-keys".to_owned()),
        Route::CreateKey => (Method::POST, "user-keys".to_owned()),
        Route::DeleteKey(id) => (Method::DELETE, format!("user-keys/{}", segment(id))),
        Route::In(namespace, action) => return spelling_within(segment(namespace), action),
    };
    (Some(method), path)
}

fn spelling_within(namespace: &Name, action: &Action) -> (Option<Method>, String) {
    let all = |kind: Identity| format!("k8s{}", collection(kind, namespace));
    let one = |kind: Identity, name| format!("k8s{}", member(kind, namespace, segment(name)));
    let urls = format!("signed-service-urls/{namespace}");
    let (method, path) = match action {
        Action::List(kind) => (Method::GET, all(*kind)),
        Action::Get(kind, name) => (Method::GET, one(*kind, name)),
        Action::Log(name) => (Method::GET, one(PODS, name) + "/log"),
        Action::Create(kind) => (Method::POST, all(kind.identity())),
        Action::Patch(kind, name) => (Method::PATCH, one(kind.identity(), name)),
        Action::Delete(kind, name) => (Method::DELETE, one(kind.identity(), name)),
        Action::ListUrls => (Method::GET, urls),
        Action::SignUrl => (Method::POST, urls),
        Action::RevokeUrl(id) => (Method::DELETE, format!("{urls}/{}", segment(id))),
        Action::Proxy { service, path } => {
            return (None, format!("svc/{namespace}/{}{path}", segment(service)));
        }
    };
    (Some(method), path)
}

fn assert_stays_at_the_sandbox(path: &str, asked: &Uri) {
    let Ok(sent) = at_sandbox(path, asked) else { return };
    assert_eq!((sent.scheme(), sent.authority()), (None, None));
    assert_eq!((sent.path(), sent.query()), (path, asked.query()));
    assert!(path.starts_with('/') && !sent.to_string().contains([' ', '\r', '\n', '\0']));
}

#[test]
fn a_route_has_one_spelling_and_a_proxied_path_stays_at_its_service() {
    Target::named("route").text(|line| {
        let (method, target) = line.split_once(' ').unwrap_or(("GET", line));
        let (Ok(method), Ok(uri)) = (method.parse::<Method>(), target.parse::<Uri>()) else {
            return false;
        };
        let route = match route::parse(&method, uri.path()) {
            Ok(route) => route,
            Err(refusal) => {
                assert!(refusal.status.is_client_error(), "{refusal:?}");
                return false;
            }
        };
        let (only_method, path) = spelling(&route);
        assert!(only_method.is_none_or(|it| it == method), "{route:?}");
        let mut asked = uri.path().to_owned();
        if let Route::In(_, Action::Proxy { path, .. }) = &route {
            assert_stays_at_the_sandbox(path, &uri);
            // A service's root may go without its slash.
            asked.extend((asked.matches('/').count() == 4).then_some('/'));
        }
        assert_eq!(format!("/api/{path}"), asked);
        true
    });
}

fn headers(text: &str) -> Option<HeaderMap> {
    let header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((name.parse::<HeaderName>().ok()?, HeaderValue::from_bytes(value.as_bytes()).ok()?))
    };
    text.split('\n').map(header).collect()
}

fn assert_lacks(headers: &HeaderMap, names: &[&str]) {
    for name in names.iter().chain(&["connection", "transfer-encoding", "upgrade"]) {
        assert!(!headers.contains_key(*name), "{name} passed");
    }
}

#[test]
fn no_headers_take_credentials_to_a_sandbox_or_the_origin_from_a_client() {
    let (host, root) = ("web.ns.svc.cluster.local", "/api/svc/ns/web");
    Target::named("headers").text(|text| {
        let Some(given) = headers(text) else { return false };
        let mount = Mount { host: host.into(), root: root.into(), entrance: Entrance::SignedUrl };
        let (mut request, mut response) = (given.clone(), given.clone());

        mount.to_sandbox(&mut request);
        assert_lacks(&request, &["authorization", "cookie", "referer", "x-forwarded-for"]);
        assert!(request.get_all("host").iter().eq([host]));
        if given.contains_key("transfer-encoding") {
            assert_lacks(&request, &["content-length"]);
        }

        mount.to_client(&mut response);
        assert_lacks(&response, &["set-cookie", "clear-site-data", "service-worker-allowed"]);
        let policy = response.get_all("content-security-policy").iter().next_back().unwrap();
        assert!(policy.to_str().unwrap().starts_with("sandbox "));
        if let Some(moved) = response.get("location").filter(|it| *it != given["location"]) {
            let path = moved.as_bytes().strip_prefix(root.as_bytes()).unwrap();
            let is_given = given["location"].as_bytes().ends_with(path);
            assert!(path == b"/" || (path.starts_with(b"/") && is_given), "{moved:?}");
        }
        true
    });
}
