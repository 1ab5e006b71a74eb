//! Lists and watches, with an exact account of how well each set of objects can be seen.

mod config_map;
mod kinds;
mod objects;

use std::time::Duration;

use bellows_engine::Sight;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout_at};

pub use self::config_map::{Content, Reader, follow_config_map};
pub use self::kinds::{KINDS, follow_kinds};
pub use self::objects::{
    Keeper, View, await_news, follow_objects, follow_once_live, follow_once_open, open_gate,
};
use crate::api::{Api, ApiError, Backoff, Complaint, PageSize, Query, Resource, encode, parse};

/// The server is asked to end each watch after this, so one that outlasts it by far is dead.
const WATCH_LENGTH: Duration = Duration::from_secs(50);
const WATCH_DEADLINE: Duration = Duration::from_secs(60);
/// How long a watch that follows a failure gets to deliver what was missed, or to be refused.
const CATCH_UP: Duration = Duration::from_millis(500);
/// How long a watch that used to work must be refused before it counts as forbidden.
const DOUBT: Duration = Duration::from_secs(15);
/// The wait before asking again for what is forbidden.
const SLOW_RETRY: Duration = Duration::from_secs(30);
/// The wait before asking again whether a CRD has been installed.
const CRD_RETRY: Duration = Duration::from_secs(10);

/// A set of objects, and what is done with them.
trait Follower: Send {
    fn resource(&self) -> Resource;

    /// What goes missing if the role forbids the watch.
    fn loss(&self) -> &'static str;

    fn query(&self, api: &Api) -> impl Future<Output = Result<Query, ApiError>> + Send;

    /// `Listing` is told at the start of every list, the others only when they change.
    fn sight(&mut self, sight: Sight) -> impl Future<Output = ()> + Send;

    /// Takes an object, and returns its version if that can be read.
    fn applied(&mut self, json: &str) -> impl Future<Output = Option<String>> + Send;

    /// Takes an object's last state, and returns its version.
    fn deleted(&mut self, json: &str) -> impl Future<Output = Option<String>> + Send;
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    change: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Bookmark {
    metadata: crate::api::ListMeta,
}

struct Watch<F> {
    api: Api,
    follower: F,
    sight: Sight,
    backoff: Backoff,
    failing: Complaint,
    forbidden: Complaint,
    was_allowed: bool,
    refused_since: Option<Instant>,
}

/// Where a watch goes on from.
struct Position {
    query: Query,
    version: String,
}

/// Keeps the follower up to date, for ever.
async fn follow(api: Api, follower: impl Follower) {
    let mut watch = Watch {
        api,
        follower,
        sight: Sight::Listing,
        backoff: Backoff::new(),
        failing: Complaint::default(),
        forbidden: Complaint::default(),
        was_allowed: false,
        refused_since: None,
    };
    loop {
        let error = match watch.list().await {
            Ok(position) => watch.stay_current(position).await,
            Err(error) => error,
        };
        watch.recover(error).await;
    }
}

impl<F: Follower> Watch<F> {
    async fn list(&mut self) -> Result<Position, ApiError> {
        let query = self.follower.query(&self.api).await?;
        let (mut token, mut size) = (String::new(), PageSize::default());
        loop {
            let text = self.api.page(&query, &token, &mut size).await?;
            let page = text.parse()?;
            if token.is_empty() {
                self.sight = Sight::Listing;
                self.follower.sight(Sight::Listing).await;
            }
            let items: Vec<&str> = page.items().collect();
            for json in items {
                self.follower.applied(json).await;
            }
            token = page.metadata.next;
            if token.is_empty() {
                return Ok(Position { query, version: page.metadata.version });
            }
        }
    }

    /// Watches again and again, until an error that only a new list can mend.
    async fn stay_current(&mut self, mut position: Position) -> ApiError {
        loop {
            let began = Instant::now();
            let result = self.watch(&mut position).await;
            let was_brief = began.elapsed() < 2 * CATCH_UP;
            if !was_brief && self.sight == Sight::Live {
                self.backoff = Backoff::new();
            }
            match result {
                Ok(()) if was_brief => {
                    self.recover(ApiError::Transport("the watch ended at once".into())).await;
                }
                Ok(()) => {}
                // 504 is for a version from the future, as after etcd was restored.
                Err(error) if matches!(error.code(), Some(403 | 404 | 410 | 504)) => return error,
                Err(error) => self.recover(error).await,
            }
        }
    }

    async fn watch(&mut self, position: &mut Position) -> Result<(), ApiError> {
        let path = position.query.with(&format!(
            "watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
            WATCH_LENGTH.as_secs(),
            encode(&position.version)
        ));
        let mut body = self.api.stream(&path).await?;
        if self.sight == Sight::Listing {
            self.go_live().await;
        }
        let mut buffer = Vec::new();
        let mut heard_at = Instant::now();
        let caught_up_at = heard_at + CATCH_UP;
        loop {
            let is_live = self.sight == Sight::Live;
            if !is_live && Instant::now() >= caught_up_at {
                self.go_live().await;
                continue;
            }
            let searched = buffer.len();
            let deadline = if is_live { heard_at + WATCH_DEADLINE } else { caught_up_at };
            match timeout_at(deadline, self.api.read_on(&mut body, &mut buffer)).await {
                Ok(Ok(true)) => {}
                Ok(ended) => return ended.map(drop),
                Err(_) if is_live => return Err(self.api.silent(WATCH_DEADLINE)),
                Err(_) => continue,
            }
            let whole = whole_lines(&buffer, searched);
            let text = String::from_utf8_lossy(&buffer[..whole]);
            for line in text.lines().filter(|line| !line.is_empty()) {
                if let Some(version) = self.take(line).await? {
                    position.version = version;
                }
            }
            buffer.drain(..whole);
            heard_at = Instant::now();
        }
    }

    async fn take(&mut self, line: &str) -> Result<Option<String>, ApiError> {
        let line: Line = serde_json::from_str(line).map_err(ApiError::malformed)?;
        let json = line.object.get();
        match line.change {
            "ADDED" | "MODIFIED" => Ok(self.follower.applied(json).await),
            "DELETED" => Ok(self.follower.deleted(json).await),
            "BOOKMARK" => Ok(Some(parse::<Bookmark>(json.as_bytes())?.metadata.version)),
            _ => Err(ApiError::refusal(500, json.as_bytes())),
        }
    }

    async fn go_live(&mut self) {
        if self.failing.settle() | self.forbidden.settle() {
            tracing::info!("watching {} again", self.follower.resource().plural());
        }
        (self.was_allowed, self.refused_since) = (true, None);
        self.see(Sight::Live).await;
    }

    /// Reports a failure, and waits until it is time for the next try.
    async fn recover(&mut self, error: ApiError) {
        let resource = self.follower.resource();
        let plural = resource.plural();
        match error.code() {
            Some(403) if !self.refusal_may_pass() => {
                self.forbidden.raise(format_args!(
                    "the role does not allow watching {plural}, so {}; add the rule \
                     {{{resource}, verbs: [list, watch]}}",
                    self.follower.loss()
                ));
                self.see(Sight::Forbidden).await;
                sleep(SLOW_RETRY).await;
            }
            // For a built-in kind, a 404 comes from a proxy or a server that is starting.
            Some(404) if resource.is_custom() => {
                self.see(Sight::Absent).await;
                sleep(CRD_RETRY).await;
            }
            Some(410) => {
                tracing::debug!("listing {plural} again: {error}");
                self.see(Sight::Listing).await;
                self.backoff.wait().await;
            }
            _ => {
                self.failing.raise(format_args!("cannot watch {plural}, and will retry: {error}"));
                self.see(Sight::Stale(error.to_string())).await;
                self.backoff.wait().await;
            }
        }
    }

    /// A server that has just started forbids everything until it has loaded the roles, so a
    /// refusal of what was allowed before is believed only once it has lasted.
    fn refusal_may_pass(&mut self) -> bool {
        self.was_allowed && self.refused_since.get_or_insert_with(Instant::now).elapsed() < DOUBT
    }

    async fn see(&mut self, sight: Sight) {
        if self.sight != sight {
            self.sight = sight.clone();
            self.follower.sight(sight).await;
        }
    }
}

/// A problem that quotes an object, made fit for the log.
fn one_line(problem: &str) -> String {
    bellows_model::clipped(problem).replace(char::is_control, " ")
}

/// How many bytes form whole lines, given that the first `searched` hold no line break.
fn whole_lines(buffer: &[u8], searched: usize) -> usize {
    let fresh = buffer.get(searched..).unwrap_or_default();
    fresh.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| searched + last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_cut_short_waits_for_its_end() {
        assert_eq!(whole_lines(b"{\"a\"", 0), 0);
        assert_eq!(whole_lines(b"{\"a\":1}\n{}\n{\"b", 4), 11);
    }
}
