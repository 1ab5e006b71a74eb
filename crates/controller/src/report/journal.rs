//! Log lines, events and decisions about custom resources.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::events::{Involved, Recent, Record, event_queue};
use super::{Board, Decision};
use crate::api::{Api, Bucket, Complaint};
use crate::clock::wall_time;
use crate::lock;

const SOURCE: &str = "bellows";
const EVENTS_A_SECOND: f64 = 50.0;
const BURST: u32 = 500;
const LONGEST_MESSAGE: usize = 1024;

/// Something to say about an object.
pub struct Entry {
    pub reason: Cow<'static, str>,
    pub is_warning: bool,
    pub message: String,
}

/// Deeds and findings have a queue each, so that a flood of warnings hides nothing that was done.
pub struct Journal {
    /// `None` in a dry run.
    queues: Option<Queues>,
    recent: Mutex<Recent>,
    board: Arc<Board>,
}

struct Queues {
    deeds: mpsc::Sender<Record>,
    findings: mpsc::Sender<Record>,
}

impl Journal {
    /// Without an API it writes no events.
    pub fn start(api: Option<&Api>, board: Arc<Board>, tasks: &mut JoinSet<()>) -> Self {
        let complaint = Arc::new(Complaint::default());
        let mut start = |api: &Api| {
            let budget = Bucket::new(EVENTS_A_SECOND, BURST);
            let (sender, writer) = event_queue(api.in_background(), budget, complaint.clone());
            tasks.spawn(writer);
            sender
        };
        let queues = api.map(|api| Queues { deeds: start(api), findings: start(api) });
        Self { queues, recent: Mutex::default(), board }
    }

    /// Records something that was done.
    pub fn deed(&self, about: &Involved, entry: Entry) {
        let record = record(about, entry);
        self.note(&record);
        if let Some(queues) = &self.queues {
            let _ = queues.deeds.try_send(record);
        }
    }

    /// Records something that was seen, unless the same was within five minutes.
    pub fn finding(&self, about: &Involved, entry: Entry) {
        let Ok(place) = self.queues.as_ref().map(|it| it.findings.try_reserve()).transpose() else {
            return;
        };
        let record = record(about, entry);
        if lock(&self.recent).admit(&record, Instant::now()) {
            self.note(&record);
            if let Some(place) = place {
                place.send(record);
            }
        }
    }

    fn note(&self, record: &Record) {
        log(record);
        self.board.record_decision(Decision::of_record(record));
    }
}

fn record(about: &Involved, Entry { reason, is_warning, message }: Entry) -> Record {
    let message = message.chars().take(LONGEST_MESSAGE).collect();
    Record { about: about.clone(), source: SOURCE, reason, is_warning, message, time: wall_time() }
}

fn log(record: &Record) {
    let Record { about: Involved { kind, key, .. }, reason, message, .. } = record;
    // Messages quote users' text, which must not start a line of its own.
    let message = message.replace(char::is_control, " ");
    let reason = &**reason;
    if record.is_warning {
        tracing::warn!(reason, "{kind} {key}: {message}");
    } else {
        tracing::info!(reason, "{kind} {key}: {message}");
    }
}
