//! The provider that manages sandbox pools from Terraform and OpenTofu.
//!
//! ```text
//! tofu --gRPC--> plugin --> provider --> validate, plan   (pure)
//!                                    --> pool --> client --HTTP--> the Fleet API
//!
//! CRDs --> schema --> what is valid, the defaults, and where each attribute is in the objects
//! ```

mod client;
mod diagnostic;
mod objects;
mod plan;
mod plugin;
mod pool;
mod protocol;
mod provider;
mod schema;
mod settings;
#[cfg(test)]
mod testing;
mod validate;
mod value;

use std::process::ExitCode;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match plugin::serve().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("terraform-provider-fleets {}: {error:#}", env!("CARGO_PKG_VERSION"));
            ExitCode::FAILURE
        }
    }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs only a C compiler")]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
