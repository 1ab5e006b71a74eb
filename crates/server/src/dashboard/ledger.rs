//! Numbers rows as they come and go, so that a page gets only what it does not have.
//!
//! A row is known by its text alone: one that changes is removed, and another is added.

use std::collections::{HashMap, VecDeque};

use serde_json::value::RawValue;

/// A page that has missed more removals than these starts afresh.
const MOST_REMOVALS: usize = 20_000;

pub struct Ledger {
    /// Tells our cursors from those of another replica, or of an earlier run.
    run: String,
    /// Counts additions and removals.
    tick: u64,
    /// Each row's text and its id, which is the tick that added it.
    rows: HashMap<Box<str>, u64>,
    /// The tick of each removal, and the id that it removed.
    removals: VecDeque<(u64, u64)>,
    /// The tick of the newest removal that is no longer kept.
    forgotten: u64,
}

impl Ledger {
    pub fn new(run: String) -> Self {
        Self { run, tick: 0, rows: HashMap::new(), removals: VecDeque::new(), forgotten: 0 }
    }

    /// Takes all the rows that there are now.
    pub fn update(&mut self, rows: Vec<Box<RawValue>>) {
        let mut old = std::mem::replace(&mut self.rows, HashMap::with_capacity(rows.len()));
        for row in rows {
            self.rows.entry(row.into()).or_insert_with_key(|text| {
                old.remove(text).unwrap_or_else(|| {
                    self.tick += 1;
                    self.tick
                })
            });
        }
        for id in old.into_values() {
            self.tick += 1;
            self.removals.push_back((self.tick, id));
        }
        let excess = self.removals.len().saturating_sub(MOST_REMOVALS);
        if let Some((tick, _)) = self.removals.drain(..excess).next_back() {
            self.forgotten = tick;
        }
    }

    /// As JSON, what has happened since a cursor; or every row, if the cursor is of no use.
    pub fn since(&self, cursor: &str) -> String {
        let known = self.tick_of(cursor);
        let seen = known.unwrap_or(0);
        let added = self.rows.iter().filter(|(_, id)| **id > seen);
        let added: Vec<_> = added.map(|(text, id)| format!(r#""{id}":{text}"#)).collect();
        let removed = self.removals.iter().filter(|(tick, id)| *tick > seen && *id <= seen);
        let removed: Vec<_> = removed.map(|(_, id)| id.to_string()).collect();
        format!(
            r#"{{"cursor":"{}.{}","isWhole":{},"added":{{{}}},"removed":[{}]}}"#,
            self.run,
            self.tick,
            known.is_none(),
            added.join(","),
            removed.join(","),
        )
    }

    fn tick_of(&self, cursor: &str) -> Option<u64> {
        let (run, tick) = cursor.split_once('.')?;
        let tick = tick.parse().ok()?;
        (run == self.run && (self.forgotten..=self.tick).contains(&tick)).then_some(tick)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::value::to_raw_value;
    use serde_json::{Value, json};

    use super::*;

    fn show(ledger: &mut Ledger, rows: impl IntoIterator<Item = usize>) {
        ledger.update(rows.into_iter().map(|row| to_raw_value(&row).unwrap()).collect());
    }

    fn since(ledger: &Ledger, cursor: &str) -> Value {
        serde_json::from_str(&ledger.since(cursor)).unwrap()
    }

    #[test]
    fn a_page_gets_only_the_rows_that_came_and_went_since_its_cursor() {
        let mut ledger = Ledger::new("a".into());
        show(&mut ledger, [10, 20]);
        show(&mut ledger, [20, 30]);
        show(&mut ledger, [20, 40, 40]);
        assert_eq!(
            since(&ledger, "a.2"),
            json!({"cursor": "a.6", "isWhole": false, "added": {"5": 40}, "removed": [1]})
        );
        show(&mut ledger, [40, 20]);
        assert_eq!(
            since(&ledger, "a.6"),
            json!({"cursor": "a.6", "isWhole": false, "added": {}, "removed": []})
        );
    }

    #[test]
    fn a_cursor_that_is_foreign_broken_or_too_old_gets_everything() {
        let mut ledger = Ledger::new("a".into());
        show(&mut ledger, 0..MOST_REMOVALS + 2);
        let too_old = format!("a.{}", ledger.tick);
        show(&mut ledger, [0]);
        for cursor in ["", "b.30000", "a.x", "a.-1", "a.99999999", &too_old] {
            let changes = since(&ledger, cursor);
            assert_eq!(changes["isWhole"], true, "{cursor}");
            assert_eq!((&changes["added"], &changes["removed"]), (&json!({"1": 0}), &json!([])));
        }
    }
}
