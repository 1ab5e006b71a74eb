//! What Bellows needs from a cloud.

use async_trait::async_trait;
use bellows_model::{Blueprint, GroupSpec, Listing, Name};

use crate::CloudError;

/// A cloud that sells machines in groups. Calls have a deadline, and none that buys is retried
/// unless a repeat cannot buy twice. A group gets one change at a time.
#[async_trait]
pub trait Provider: Send + Sync {
    /// The label by which this cloud marks GPU nodes.
    fn gpu_label(&self) -> Option<Name>;

    /// What an operator should be told once, at the start.
    fn warnings(&self) -> Vec<String>;

    /// Whether [`Self::groups`] can change. It is then asked again from time to time.
    fn discovers(&self) -> bool;

    /// The groups to scale: those of `--nodes`, and those that are discovered. This is the first
    /// call, and a refusal of it ends the program, so it must refuse wrong credentials, an unknown
    /// group and a bad certificate.
    async fn groups(&self) -> Result<Vec<GroupSpec>, CloudError>;

    /// Every machine that counts towards a group's size, those without an id yet included. A reply
    /// that is known to be incomplete is an error.
    async fn list(&self, group: &str) -> Result<Listing, CloudError>;

    /// What a group's new machines look like.
    async fn describe(&self, group: &str) -> Result<Blueprint, CloudError>;

    /// Buys `count` more machines.
    async fn grow(&self, group: &str, count: u32) -> Result<(), CloudError>;

    /// Deletes exactly the machines with these ids, unnamed ones included. It may be repeated.
    async fn release(&self, group: &str, instances: &[Name]) -> Result<(), CloudError>;
}
