//! The one queue that leads to the engine.

use bellows_engine::Event;
use tokio::sync::mpsc;

use crate::Error;

/// Small, so that a list is read no faster than the engine takes it in.
const CAPACITY: usize = 512;

/// What the engine's thread is sent.
pub enum Input {
    /// Something that was seen.
    Seen(Event),
    /// Events between which no task may run.
    Together(Vec<Event>),
    /// The answer to a call that a shutdown waits for.
    Answer(Event),
    /// Stop at once.
    Abort(Error),
}

/// The sending end of the queue.
#[derive(Clone)]
pub struct Inbox(mpsc::Sender<Input>);

impl Inbox {
    pub fn new() -> (Self, mpsc::Receiver<Input>) {
        let (sender, receiver) = mpsc::channel(CAPACITY);
        (Self(sender), receiver)
    }

    pub async fn send(&self, input: Input) {
        // The queue closes only when the engine has stopped, and then nobody needs to know.
        let _ = self.0.send(input).await;
    }

    pub async fn tell(&self, event: Event) {
        self.send(Input::Seen(event)).await;
    }
}
