//! Reads that are passed on to the API server, and the query parameters that go with them.

use axum::response::{IntoResponse, Response};
use bellows_api::Identity;
use bellows_api::osgym::{CLAIMS, POOLS, SANDBOX_LABEL, TEMPLATES};

use crate::cluster::{Bare, Cluster, PODS, Reply, collection, member, with_query};
use crate::names::Name;
use crate::refusal::{Refusal, Result};

const OF_LISTS: [&str; 4] = ["labelSelector", "fieldSelector", "limit", "continue"];
const OF_LOGS: [&str; 7] =
    ["container", "previous", "timestamps", "tailLines", "sinceSeconds", "sinceTime", "limitBytes"];
/// Kubernetes clients add these of their own accord, and lose nothing without them.
const IGNORED: [&str; 4] = ["timeout", "pretty", "fieldManager", "fieldValidation"];
const LONGEST_LOG: u64 = 8 << 20;

/// The allowed parameters. Others are refused, since one such as `dryRun` must not be overlooked.
pub fn parameters(query: &str, allowed: &[&'static str]) -> Result<Vec<(&'static str, String)>> {
    let given = form_urlencoded::parse(query.as_bytes());
    let check = |(name, value): (std::borrow::Cow<'_, str>, std::borrow::Cow<'_, str>)| {
        let known = allowed.iter().find(|known| **known == name).ok_or_else(|| {
            Refusal::bad_request(format!(
                "the query parameter \"{name:.80}\" is not supported here"
            ))
        })?;
        Ok((*known, value.into_owned()))
    };
    given.filter(|(name, _)| !IGNORED.contains(&&**name)).map(check).collect()
}

/// Whether others than the tenant may have objects of this kind in its namespace. Of those, it
/// sees only the parts of sandboxes.
fn is_shared(kind: Identity) -> bool {
    ![TEMPLATES, POOLS, CLAIMS].contains(&kind)
}

pub async fn get(
    cluster: &Cluster,
    kind: Identity,
    namespace: &Name,
    name: &Name,
) -> Result<Reply> {
    let reply = cluster.get(&member(kind, namespace, name)).await?;
    if is_shared(kind) && !reply.parse::<Bare>()?.metadata.labels.contains_key(SANDBOX_LABEL) {
        return Err(Refusal::not_found(format!("no sandbox has the {} {name}", kind.kind)));
    }
    Ok(reply)
}

pub async fn list(
    cluster: &Cluster,
    kind: Identity,
    namespace: &Name,
    query: &str,
) -> Result<Response> {
    let mut pairs = parameters(query, &OF_LISTS)?;
    if is_shared(kind) {
        // A selector's terms must all hold, so the caller's can only narrow it.
        let asked = pairs.extract_if(.., |(name, _)| *name == "labelSelector");
        let terms = asked.map(|(_, terms)| terms).filter(|terms| !terms.trim().is_empty());
        let selector = terms.fold(SANDBOX_LABEL.to_owned(), |all, terms| format!("{all},{terms}"));
        pairs.push(("labelSelector", selector));
    }
    let path = with_query(&collection(kind, namespace), &pairs);
    Ok(cluster.get(&path).await?.into_response())
}

pub async fn log(cluster: &Cluster, namespace: &Name, pod: &Name, query: &str) -> Result<Response> {
    let mut pairs = parameters(query, &OF_LOGS)?;
    get(cluster, PODS, namespace, pod).await?;
    let asked = pairs.extract_if(.., |(name, _)| *name == "limitBytes");
    let most = asked.filter_map(|(_, bytes)| bytes.parse().ok()).fold(LONGEST_LOG, u64::min);
    pairs.push(("limitBytes", most.to_string()));
    let path = with_query(&format!("{}/log", member(PODS, namespace, pod)), &pairs);
    // A sandbox writes its own log, which no browser may take for a page.
    let plain = [("content-type", "text/plain"), ("x-content-type-options", "nosniff")];
    Ok((plain, cluster.get(&path).await?).into_response())
}
