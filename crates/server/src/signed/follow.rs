//! A request that comes by a signed URL.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::response::Response;
use bellows_api::osgym::CLAIMS;
use futures::FutureExt;
use http::StatusCode;
use jiff::Timestamp;

use super::record::{self, Record, Ticket};
use crate::cluster::{Bare, member};
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits::{Entrance, Lane};
use crate::namespaces::Space;
use crate::proxy::{self, Passage};
use crate::refusal::{Refusal, Result};
use crate::route::{SIGNED_PATH, split_first};
use crate::{lock, namespaces};

const MOST_REMEMBERED: usize = 16_384;

/// URLs that were found to have ended, and that cost neither a call nor the tenant's rate again.
#[derive(Default)]
pub struct DeadUrls(Mutex<HashSet<String>>);

impl DeadUrls {
    fn contains(&self, ticket: &Ticket) -> bool {
        lock(&self.0).contains(&ticket.text)
    }

    fn add(&self, ticket: &Ticket) {
        let mut texts = lock(&self.0);
        if texts.len() >= MOST_REMEMBERED {
            texts.clear();
        }
        texts.insert(ticket.text.clone());
    }
}

/// `rest` is the path after [`SIGNED_PATH`].
pub async fn follow(fleet: Arc<Fleet>, rest: &str, request: Request) -> Result<Response> {
    let refused = || Refusal::forbidden("this URL is invalid, expired or revoked");
    let (segment, path) = split_first(rest);
    let ticket =
        Ticket::read(segment).filter(|it| !fleet.dead_urls.contains(it)).ok_or_else(refused)?;
    let key = viewer(&fleet, &ticket).await?.ok_or_else(refused)?;
    let fleet = fleet.admit(&key.tenant, Lane::SignedUrls).await?;
    let record = live_record(&fleet, &key, &ticket).await?.ok_or_else(refused)?;
    let space = Space { name: ticket.namespace.clone(), uid: record.namespace_uid };
    let passage = Passage {
        tenant: &key.tenant,
        entrance: Entrance::SignedUrl,
        space: &space,
        service: &record.service,
        claim: Some(&record.claim_uid),
        root: format!("{SIGNED_PATH}{segment}"),
        path,
    };
    let shared = (fleet.clone(), ticket.clone());
    let is_allowed = move || {
        let (fleet, ticket) = shared.clone();
        async move {
            let Some(key) = viewer(&fleet, &ticket).await? else { return Ok(false) };
            Ok(live_record(&fleet, &key, &ticket).await?.is_some())
        }
    };
    let watch = proxy::until_refused(proxy::REVOCATION_PAUSE, is_allowed);
    let revoked = fleet.rechecks.share(format!("url {}", ticket.text), watch.boxed());
    proxy::pass(&fleet, passage, request, revoked).await
}

async fn viewer(fleet: &Fleet, ticket: &Ticket) -> Result<Option<Arc<Key>>> {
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
            .find(|it| it.id == ticket.id && it.namespace_uid == space.uid),
        Ok((_, None)) => None,
        Err(refusal) if matches!(refusal.status, StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => {
            None
        }
        Err(_) => return Err(Refusal::unavailable("this URL cannot be checked now; try again")),
    };
    let mut live = found.filter(|record| record.is_live(Timestamp::now()));
    if let Some(record) = live.as_ref().filter(|record| record.key != key.client_id) {
        let maker = fleet.keyring.check(&record.key, |maker| maker.tenant == key.tenant).await?;
        live = maker.and(live);
    }
    if live.is_none() {
        fleet.dead_urls.add(ticket);
    }
    Ok(live)
}
