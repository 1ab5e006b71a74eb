//! A tenant's share of the calls to the API server, and of the memory that their answers take.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Bytes;
use tokio::sync::Semaphore;

use crate::refusal::{Refusal, Result};

const MOST_HELD: usize = 128 << 20;
/// An answer no larger than a connection's own buffer is never refused.
const SMALL: usize = 64 << 10;

#[derive(Clone)]
pub struct Share {
    pub slots: Arc<Semaphore>,
    pub memory: Memory,
}

/// Counts the bytes of answers that are still in memory.
#[derive(Clone, Default)]
pub struct Memory(Arc<AtomicUsize>);

impl Memory {
    pub fn buffer(&self) -> Buffer {
        Buffer { bytes: Vec::new(), memory: self.clone() }
    }
}

/// Bytes that count until they are dropped.
pub struct Buffer {
    bytes: Vec<u8>,
    memory: Memory,
}

impl Buffer {
    pub fn push(&mut self, bytes: &[u8]) {
        self.memory.0.fetch_add(bytes.len(), Ordering::Relaxed);
        self.bytes.extend_from_slice(bytes);
    }

    /// It does not wait for room, as answers that are half read would wait for each other.
    pub fn check_room(&self) -> Result<()> {
        if self.bytes.len() <= SMALL || self.memory.0.load(Ordering::Relaxed) <= MOST_HELD {
            return Ok(());
        }
        Err(Refusal::too_many(format!(
            "this tenant is over its limit of {} MiB of replies under way; read or close the \
             earlier ones, or ask for less with ?limit= or ?limitBytes=",
            MOST_HELD >> 20
        )))
    }

    pub fn freeze(mut self) -> Bytes {
        self.bytes.shrink_to_fit();
        Bytes::from_owner(self)
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.memory.0.fetch_sub(self.bytes.len(), Ordering::Relaxed);
    }
}
