//! A request that comes by a signed URL.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::response::Response;
use bellows_api::osgym::CLAIMS;
use http::StatusCode;
use jiff::Timestamp;

use super::record::{self, Record, Ticket};
use crate::cluster::{Bare, member};
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits::{Entrance, Lane};
use crate::names::Name;
use crate::proxy::{self, Passage};
use crate::refusal::{Refusal, Result};
use crate::route::{SIGNED_PATH, split_first};
use crate::{lock, namespaces};

const MOST_REMEMBERED: usize = 16_384;

/// URLs that were found to have ended, and that cost neither a call nor the tenant's rate again.
#[derive(Default)]
pub struct DeadUrls(Mutex<HashSet<Name>>);

impl DeadUrls {
    fn contains(&self, id: &Name) -> bool {
        lock(&self.0).contains(id)
    }

    fn add(&self, id: &Name) {
        let mut ids = lock(&self.0);
        if ids.len() >= MOST_REMEMBERED {
            ids.clear();
        }
        ids.insert(id.clone());
    }
}

/// `rest` is the path after [`SIGNED_PATH`].
pub async fn follow(fleet: Arc<Fleet>, rest: &str, request: Request) -> Result<Response> {
    let refused = || Refusal::forbidden("this URL is invalid, expired or revoked");
    let (segment, path) = split_first(rest);
    let ticket =
        Ticket::read(segment).filter(|it| !fleet.dead_urls.contains(&it.id)).ok_or_else(refused)?;
    let key = maker(&fleet, &ticket).await?.ok_or_else(refused)?;
    let fleet = fleet.admit(&key.tenant, Lane::SignedUrls).await?;
    let record = live_record(&fleet, &key, &ticket).await?.ok_or_else(refused)?;
    let passage = Passage {
        tenant: &key.tenant,
        entrance: Entrance::SignedUrl,
        namespace: &ticket.namespace,
        service: &record.service,
        claim: Some(&record.claim_uid),
        root: format!("{SIGNED_PATH}{segment}"),
        path,
    };
    let shared = (fleet.clone(), ticket.clone());
    let is_allowed = move || {
        let (fleet, ticket) = shared.clone();
        async move {
            let Some(key) = maker(&fleet, &ticket).await? else { return Ok(false) };
            Ok(live_record(&fleet, &key, &ticket).await?.is_some())
        }
    };
    proxy::pass(&fleet, passage, request, proxy::until_refused(is_allowed)).await
}

async fn maker(fleet: &Fleet, ticket: &Ticket) -> Result<Option<Arc<Key>>> {
    fleet.keyring.check(&ticket.key, |key| ticket.is_sealed_by(key)).await
}

async fn live_record(fleet: &Fleet, key: &Key, ticket: &Ticket) -> Result<Option<Record>> {
    let path = member(CLAIMS, &ticket.namespace, &ticket.claim);
    let read = tokio::try_join!(
        namespaces::enter(fleet, key, &ticket.namespace),
        fleet.cluster.find::<Bare>(&path)
    );
    let found = match read {
        Ok((space, Some(claim))) => record::read(&claim.metadata)
            .into_iter()
            .find(|it| it.id == ticket.id && it.key == ticket.key && it.namespace_uid == space.uid),
        Ok((_, None)) => None,
        Err(refusal) if matches!(refusal.status, StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => {
            None
        }
        Err(_) => return Err(Refusal::unavailable("this URL cannot be checked now; try again")),
    };
    let live = found.filter(|record| record.is_live(Timestamp::now()));
    if live.is_none() {
        fleet.dead_urls.add(&ticket.id);
    }
    Ok(live)
}
