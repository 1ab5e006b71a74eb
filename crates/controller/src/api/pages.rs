//! Lists, a page at a time. A page is the largest thing held at once.

use std::string::FromUtf8Error;
use std::time::Duration;

use bellows_model::Key;
use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::{Api, ApiError, NOTHING, Query, Resource, encode, parse};

const DEADLINE: Duration = Duration::from_secs(60);
/// A page of pods is a megabyte or two. One of the largest objects would be 375.
const MOST_BYTES: usize = 16 << 20;

/// How many objects the pages of one list hold. It falls once they turn out to be large.
pub struct PageSize(u32);

impl Default for PageSize {
    fn default() -> Self {
        Self(250)
    }
}

impl Api {
    /// Reads one page of a list from the store. `token` is empty for the first.
    pub async fn page(
        &self,
        query: &Query,
        token: &str,
        PageSize(size): &mut PageSize,
    ) -> Result<PageText, ApiError> {
        loop {
            let path = query.with(&format!("limit={size}&continue={}", encode(token)));
            // The smallest page is taken whatever it weighs: the metrics API ignores the size.
            let most_bytes = if *size > 10 { MOST_BYTES } else { usize::MAX };
            self.wait_for_turn().await;
            let read = timeout(DEADLINE, self.read_within(&path, most_bytes)).await;
            match read.map_err(|_| self.silent(DEADLINE))?? {
                Some(bytes) => return Ok(PageText::of(bytes)),
                None => *size /= 5,
            }
        }
    }

    /// Reads one object by a list, for a role that may list it and not get it.
    pub async fn find_listed<T: DeserializeOwned>(
        &self,
        resource: Resource,
        key: &Key,
    ) -> Result<Option<T>, ApiError> {
        let text = self.page(&resource.only(key), "", &mut PageSize::default()).await?;
        text.parse()?.items().next().map(|json| parse(json.as_bytes())).transpose()
    }

    /// Shows every object of a list to `visit`, as JSON.
    pub async fn for_each(
        &self,
        query: &Query,
        mut visit: impl FnMut(&str) -> Result<(), ApiError>,
    ) -> Result<(), ApiError> {
        let (mut token, mut size) = (String::new(), PageSize::default());
        loop {
            let text = self.page(query, &token, &mut size).await?;
            let page = text.parse()?;
            page.items().try_for_each(&mut visit)?;
            token = page.metadata.next;
            if token.is_empty() {
                return Ok(());
            }
        }
    }

    /// `None` if the reply is longer.
    async fn read_within(&self, path: &str, most: usize) -> Result<Option<Vec<u8>>, ApiError> {
        let (mut body, mut bytes) = (self.send(Method::GET, path, NOTHING).await?, Vec::new());
        while self.read_on(&mut body, &mut bytes).await? {
            if bytes.len() > most {
                return Ok(None);
            }
        }
        Ok(Some(bytes))
    }
}

/// One page of a list, as it arrived.
pub struct PageText(String);

impl PageText {
    /// One object's stray byte must not cost the whole page.
    fn of(bytes: Vec<u8>) -> Self {
        let mended = |error: FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
        Self(String::from_utf8(bytes).unwrap_or_else(mended))
    }

    pub fn parse(&self) -> Result<Page<'_>, ApiError> {
        parse(self.0.as_bytes())
    }
}

/// One page of a list, whose objects are still text.
#[derive(Deserialize)]
pub struct Page<'a> {
    pub metadata: ListMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

impl Page<'_> {
    pub fn items(&self) -> impl Iterator<Item = &str> {
        self.items.as_deref().unwrap_or_default().iter().map(|item| item.get())
    }
}

#[derive(Deserialize)]
pub struct ListMeta {
    /// The metrics API states none.
    #[serde(rename = "resourceVersion", default)]
    pub version: String,
    /// The token for the next page; empty on the last.
    #[serde(rename = "continue", default)]
    pub next: String,
}

#[cfg(test)]
mod tests {
    use bellows_testkit::{config_map, json};

    use super::*;
    use crate::api::Resource;
    use crate::server_tests::cluster;

    #[test]
    fn no_object_spoils_its_page() {
        let deep = format!("{}{}", "[".repeat(9000), "]".repeat(9000));
        let start = format!(r#"{{"metadata": {{}}, "items": [{deep}, 1e999, "\ud800", ""#);
        let text = PageText::of([start.as_bytes(), b"\xff\", {}]}"].concat());
        assert_eq!(text.parse().unwrap().items().skip(4).collect::<Vec<_>>(), ["{}"]);
    }

    #[tokio::test]
    async fn large_objects_come_in_small_pages_and_none_is_lost() {
        let (cluster, api) = cluster().await;
        for number in 0..18 {
            let data = json!({"filling": "x".repeat(1_000_000)});
            cluster.create(config_map("kube-system", &format!("large-{number}"), data)).await;
        }
        let (query, mut large) = (Resource::CONFIG_MAPS.select("kube-system", ""), 0);

        let first = api.page(&query, "", &mut PageSize::default()).await.unwrap();
        let count = |json: &str| {
            large += usize::from(json.len() > 1_000_000);
            Ok(())
        };
        api.for_each(&query, count).await.unwrap();

        assert_eq!((first.parse().unwrap().items().count(), large), (10, 18));
    }
}
