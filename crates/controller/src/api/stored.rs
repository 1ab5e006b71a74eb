//! What pools and apps read of an object that they have written, or are about to.

use bellows_api::Metadata;
use bellows_model::Key;
use serde::Deserialize;
use serde_json::Value;

use super::{Api, ApiError, Resource};

/// The mend where a CRD of the same name has another schema.
pub const INSTALL_CRDS: &str = "install the CRDs that `bellows crds` prints";

/// An object as the API server holds it, without its spec.
#[derive(Deserialize)]
pub struct Stored {
    pub metadata: Metadata,
    #[serde(default)]
    pub status: Value,
}

impl Api {
    /// `None` if the object does not exist. A kind that is not served now is an error.
    pub async fn metadata(
        &self,
        resource: Resource,
        key: &Key,
    ) -> Result<Option<Metadata>, ApiError> {
        match self.get::<Stored>(&resource.object(key)).await {
            Err(error) if error.says_missing(&key.name) => Ok(None),
            read => read.map(|object| Some(object.metadata)),
        }
    }
}
