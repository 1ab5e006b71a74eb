//! What Bellows needs from a cloud.

use async_trait::async_trait;
use bellows_model::{Blueprint, Listing, Name};

/// A cloud that sells machines in groups. Calls have a deadline, and none that buys is retried.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The label by which this cloud marks GPU nodes.
    fn gpu_label(&self) -> Option<&'static str>;

    /// What an operator should be told once, at the start.
    fn warnings(&self) -> Vec<String>;

    /// Every machine of a group.
    async fn list(&self, group: &str) -> Result<Listing, CloudError>;

    /// What a group's new machines look like.
    async fn describe(&self, group: &str) -> Result<Blueprint, CloudError>;

    /// Buys `count` more machines.
    async fn grow(&self, group: &str, count: u32) -> Result<(), CloudError>;

    /// Deletes exactly the machines with these provider ids.
    async fn release(&self, group: &str, instances: &[Name]) -> Result<(), CloudError>;
}

/// Why a call failed, by what is known of its effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CloudError {
    /// It was certainly not carried out, and asking again soon would not help.
    #[error("{code}: {message}")]
    Refused {
        /// The cloud's error code.
        code: String,
        /// The cloud's message, with its request id.
        message: String,
    },
    /// It was certainly not carried out, for a passing reason: no connection, or throttling.
    #[error("{0}")]
    NotSent(String),
    /// It may have been carried out.
    #[error("{0}")]
    Doubtful(String),
}
