//! From a method and a path to what is asked for. A path has one spelling: nothing is decoded or
//! tidied, so whatever is not exactly a route is refused.

use bellows_api::Identity;
use bellows_api::osgym::{CLAIMS, POOLS, TEMPLATES};
use http::{Method, StatusCode};

use crate::cluster::{PODS, SERVICES, kind};
use crate::names::Name;
use crate::refusal::{Refusal, Result};

pub const TOKEN_PATH: &str = "/oauth/token";
pub const PROXY_PATH: &str = "/api/svc/";
pub const SIGNED_PATH: &str = "/api/signed-svc/";

const READ_ONLY: [Identity; 5] = [
    PODS,
    SERVICES,
    kind("metrics.k8s.io", "v1beta1", "PodMetrics", "pods"),
    kind("kubevirt.io", "v1", "VirtualMachine", "virtualmachines"),
    kind("kubevirt.io", "v1", "VirtualMachineInstance", "virtualmachineinstances"),
];
const DISCOVERY: [&str; 8] = [
    "/version",
    "/api",
    "/api/v1",
    "/apis",
    "/apis/osgym.cua.ai",
    "/apis/osgym.cua.ai/v1alpha1",
    "/apis/kubevirt.io/v1",
    "/apis/metrics.k8s.io/v1beta1",
];

/// A kind that tenants may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writable {
    Template,
    Pool,
    Claim,
}

impl Writable {
    const ALL: [Self; 3] = [Self::Template, Self::Pool, Self::Claim];

    pub fn identity(self) -> Identity {
        match self {
            Self::Template => TEMPLATES,
            Self::Pool => POOLS,
            Self::Claim => CLAIMS,
        }
    }
}

/// What the holder of a token asks for.
#[derive(Debug, PartialEq)]
pub enum Route {
    Discover(&'static str),
    ListNamespaces,
    CreateNamespace,
    GetNamespace(Name),
    DeleteNamespace(Name),
    ListKeys,
    CreateKey,
    DeleteKey(Name),
    /// Anything within a namespace, which must be the caller's.
    In(Name, Action),
}

#[derive(Debug, PartialEq)]
pub enum Action {
    List(Identity),
    Get(Identity, Name),
    Log(Name),
    Create(Writable),
    Patch(Writable, Name),
    Delete(Writable, Name),
    ListUrls,
    SignUrl,
    RevokeUrl(Name),
    Proxy { service: Name, path: String },
}

/// A path's first segment, and the rest from its slash on.
pub fn split_first(path: &str) -> (&str, &str) {
    path.find('/').map_or((path, "/"), |slash| path.split_at(slash))
}

pub fn parse(method: &Method, path: &str) -> Result<Route> {
    if let Some(rest) = path.strip_prefix(PROXY_PATH) {
        let (namespace, rest) = rest.split_once('/').unwrap_or((rest, ""));
        let (service, path) = split_first(rest);
        let action = Action::Proxy { service: Name::new(service)?, path: path.to_owned() };
        return Ok(Route::In(Name::new(namespace)?, action));
    }
    if let Some(rest) = path.strip_prefix("/api/k8s").filter(|rest| rest.starts_with('/')) {
        return kubernetes(method, rest);
    }
    let segments: Vec<&str> = path.strip_prefix("/api/").unwrap_or_default().split('/').collect();
    let within = |namespace, action| Ok(Route::In(Name::new(namespace)?, action));
    match (method.as_str(), &segments[..]) {
        ("GET", ["namespaces"]) => Ok(Route::ListNamespaces),
        ("POST", ["namespaces"]) => Ok(Route::CreateNamespace),
        ("GET", ["namespaces", name]) => Name::new(name).map(Route::GetNamespace),
        ("DELETE", ["namespaces", name]) => Name::new(name).map(Route::DeleteNamespace),
        ("GET", ["user-keys"]) => Ok(Route::ListKeys),
        ("POST", ["user-keys"]) => Ok(Route::CreateKey),
        ("DELETE", ["user-keys", id]) => Name::new(id).map(Route::DeleteKey),
        ("GET", ["signed-service-urls", namespace]) => within(namespace, Action::ListUrls),
        ("POST", ["signed-service-urls", namespace]) => within(namespace, Action::SignUrl),
        ("DELETE", ["signed-service-urls", namespace, id]) => {
            within(namespace, Action::RevokeUrl(Name::new(id)?))
        }
        (_, ["namespaces" | "user-keys"] | ["namespaces" | "user-keys", _])
        | (_, ["signed-service-urls", _] | ["signed-service-urls", _, _]) => Err(wrong_method()),
        _ => Err(Refusal::not_found("there is no such route")),
    }
}

pub fn wrong_method() -> Refusal {
    Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method")
}

fn kubernetes(method: &Method, path: &str) -> Result<Route> {
    let not_allowed = || Refusal::forbidden("k8s request is not allowed");
    if let Some(known) = DISCOVERY.into_iter().find(|it| *it == path && method == Method::GET) {
        return Ok(Route::Discover(known));
    }
    let segments: Vec<&str> = path.split('/').skip(1).collect();
    let (group, rest) = match &segments[..] {
        ["api", rest @ ..] => ("", rest),
        ["apis", group, rest @ ..] if !group.is_empty() => (*group, rest),
        _ => return Err(not_allowed()),
    };
    let [version, "namespaces", namespace, plural, rest @ ..] = rest else {
        return Err(not_allowed());
    };
    let is_meant = |it: &Identity| (it.group, it.version, it.plural) == (group, *version, *plural);
    let writable = Writable::ALL.into_iter().find(|it| is_meant(&it.identity()));
    let readable = writable.map(Writable::identity).or(READ_ONLY.into_iter().find(is_meant));
    let kind = readable.ok_or_else(not_allowed)?;
    let action = match (method.as_str(), rest, writable) {
        ("GET", [], _) => Action::List(kind),
        ("GET", [name], _) => Action::Get(kind, Name::dotted(name)?),
        ("GET", [name, "log"], _) if kind == PODS => Action::Log(Name::dotted(name)?),
        ("POST", [], Some(kind)) => Action::Create(kind),
        ("PATCH", [name], Some(kind)) => Action::Patch(kind, Name::dotted(name)?),
        ("DELETE", [name], Some(kind)) => Action::Delete(kind, Name::dotted(name)?),
        _ => return Err(not_allowed()),
    };
    Ok(Route::In(Name::new(namespace)?, action))
}

#[cfg(test)]
mod tests {
    use bellows_testkit::Dice;

    use super::*;

    const CLAIM: &str = "/api/k8s/apis/osgym.cua.ai/v1alpha1/namespaces/a/osgymsandboxclaims/c";

    fn name(text: &str) -> Name {
        Name::new(text).unwrap()
    }

    #[test]
    fn a_sandboxs_path_is_left_as_it_is() {
        for (path, within) in [("", "/"), ("/", "/"), ("/x/../%2F", "/x/../%2F"), ("//x", "//x")] {
            let action = Action::Proxy { service: name("s"), path: within.to_owned() };
            assert_eq!(
                parse(&Method::PUT, &format!("/api/svc/a/s{path}")),
                Ok(Route::In(name("a"), action))
            );
        }
    }

    #[test]
    fn what_may_be_read_may_not_be_written() {
        for kind in READ_ONLY {
            let all = format!("/api/k8s{}", crate::cluster::collection(kind, &name("a")));
            assert_eq!(parse(&Method::GET, &all), Ok(Route::In(name("a"), Action::List(kind))));
            let one = format!("{all}/x");
            for (method, path) in
                [(Method::POST, &all), (Method::PATCH, &one), (Method::DELETE, &one)]
            {
                assert_eq!(parse(&method, path).unwrap_err().status, StatusCode::FORBIDDEN);
            }
        }
    }

    #[test]
    fn a_path_that_is_taken_is_the_one_spelling_of_what_it_reads() {
        let noise = [
            "/", "//", "/..", "/.", "%2f", "%2e", "%00", "\\", ";", "?", "#", ".", "-", "é", "A",
            "b", "/b",
        ];
        let mut taken = 0;
        for seed in 0..20_000 {
            let (mut dice, mut path) = (Dice::new(seed), CLAIM.to_owned());
            for _ in 0..dice.between(1, 2) {
                let at = path.floor_char_boundary(dice.between(0, 80) as usize);
                path.insert_str(at, dice.pick(&noise));
            }
            let Ok(route) = parse(&Method::GET, &path) else { continue };
            let Route::In(namespace, Action::Get(CLAIMS, claim)) = route else { panic!("{path}") };
            assert_eq!(
                path,
                format!("/api/k8s{}", crate::cluster::member(CLAIMS, &namespace, &claim))
            );
            let names = format!("{namespace}/{claim}");
            assert!(!names.contains(['%', '\\', ';', '?', '#']) && !names.contains(".."), "{path}");
            taken += 1;
        }
        assert!(taken > 50, "{taken}");
    }
}
