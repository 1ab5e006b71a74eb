//! Reads a paged list whole, or not at all.

use std::collections::HashSet;

use serde_json::Value;

use crate::CloudError;
use crate::baidu::client::Client;
use crate::baidu::config::object;
use crate::json::Fields;

/// Ends the reading of a server that invents entries.
const MOST_PAGES: u32 = 1000;

pub(super) struct Pages<'a, T> {
    pub client: &'a Client,
    pub path: &'a str,
    pub filter: Option<(&'a str, &'a str)>,
    pub size: u32,
    /// The key of the entries within `page`.
    pub entries: &'a str,
    pub parse: fn(Fields<'_>) -> Result<T, String>,
}

impl<T> Pages<'_, T> {
    /// If one entry goes and another comes between two pages, a third is skipped while the total
    /// stays. So a list of several pages must read the same twice.
    pub async fn all(&self, id: fn(&T) -> &str) -> Result<Vec<T>, CloudError> {
        let (first, pages) = self.pass(id).await?;
        if pages == 1 {
            return Ok(first);
        }
        let (second, _) = self.pass(id).await?;
        if !first.iter().map(id).eq(second.iter().map(id)) {
            return Err(self.unusable("it changed while it was read"));
        }
        Ok(second)
    }

    async fn pass(&self, id: fn(&T) -> &str) -> Result<(Vec<T>, u32), CloudError> {
        let (mut all, mut seen, mut first_total) = (Vec::new(), HashSet::new(), None);
        for number in 1..=MOST_PAGES {
            let (entries, total) = self.page(number).await?;
            if *first_total.get_or_insert(total) != total {
                return Err(self.unusable("its totalCount changed while it was read"));
            }
            if !entries.iter().all(|entry| seen.insert(id(entry).to_owned())) {
                return Err(self.unusable("it repeats an entry"));
            }
            let is_exhausted = entries.is_empty();
            all.extend(entries);
            if all.len() == total as usize {
                return Ok((all, number));
            }
            if is_exhausted || all.len() > total as usize {
                return Err(self.unusable(&format!("it has {} of {total} entries", all.len())));
            }
        }
        Err(self.unusable("it has too many pages"))
    }

    /// One page's entries, and the count on all pages.
    pub async fn page(&self, number: u32) -> Result<(Vec<T>, u32), CloudError> {
        let (number, size) = (number.to_string(), self.size.to_string());
        let mut query = vec![("pageNo", number.as_str()), ("pageSize", &size)];
        query.extend(self.filter);
        let reply = self.client.get(self.path, &query).await?;
        self.read(&reply).map_err(|problem| self.unusable(&problem))
    }

    fn read(&self, reply: &Value) -> Result<(Vec<T>, u32), String> {
        let page = object(reply)?.object("page")?;
        if !page.mentions("totalCount") {
            return Err("it has no totalCount".to_owned());
        }
        let entries = page.objects(self.entries)?.into_iter().map(self.parse);
        Ok((entries.collect::<Result<_, _>>()?, page.count("totalCount")?))
    }

    fn unusable(&self, problem: &str) -> CloudError {
        CloudError::Doubtful(format!("the cloud's list at {} is unusable: {problem}", self.path))
    }
}
