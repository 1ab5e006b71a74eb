//! The Fleet API, and what each of its tenants may have.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::own("api-address", "", |draft, text| {
        let address = (!text.is_empty()).then(|| compound::address(text)).transpose();
        address.map(|value| draft.api.address = value)
    })
    .help("Where the Fleet API is served, as `HOST:PORT`. Without it, the API is off."),
    Flag::own("api-url", "", |draft, text| {
        let mend = "write one URL like https://example.com/fleet, with no credentials or query";
        compound::base_url(text).map(|value| draft.api.url = Some(value)).or(Err(mend.to_owned()))
    })
    .help("The base URL that clients use, if it has a path or a proxy stands in front."),
    Flag::own("api-tls-cert", "", |draft, text| {
        read::optional(text).map(|value| draft.api.certificate = value)
    })
    .help("A PEM file of certificates, the server's first. With it, the API speaks only HTTPS."),
    Flag::own("api-tls-key", "", |draft, text| {
        read::optional(text).map(|value| draft.api.private_key = value)
    })
    .help("A PEM file with that certificate's key."),
    Flag::own("api-token-lifetime", "15m", |draft, text| {
        read::token_lifetime(text).map(|value| draft.api.token_lifetime = value)
    })
    .help("How long a token lasts, from 1s to 24h."),
    Flag::own("tenant-reserved-namespace", "", |draft, text| {
        read::namespace_pattern(text).map(|value| draft.api.reserved_names.push(value))
    })
    .help("One more name that tenants may not give a namespace. One `*` stands for any text.")
    .repeatable(),
    Flag::own("tenant-registry", "", |draft, text| {
        read::image_prefix(text).map(|value| draft.api.registries.push(value))
    })
    .help("A prefix such as `ghcr.io/acme`. If any is given, other images need a privilege.")
    .repeatable(),
    Flag::own("tenant-max-sandboxes", "500", |draft, text| {
        read::count(text).map(|value| draft.api.limits.sandboxes = value)
    })
    .help("A tenant's sandboxes, with each pool at its greatest size."),
    Flag::own("tenant-max-cores", "2000", |draft, text| {
        read::count(text).map(|value| draft.api.limits.cores = value)
    })
    .help("The cores of those sandboxes."),
    Flag::own("tenant-max-memory", "4000Gi", |draft, text| {
        read::bytes(text).map(|value| draft.api.limits.memory = value)
    })
    .help("Their memory, as a quantity."),
    Flag::own("tenant-max-gpus", "8", |draft, text| {
        read::count(text).map(|value| draft.api.limits.gpus = value)
    })
    .help("Their GPUs."),
    Flag::own("tenant-max-namespaces", "50", |draft, text| {
        read::count(text).map(|value| draft.api.limits.namespaces = value)
    })
    .help("A tenant's namespaces."),
    Flag::own("tenant-max-objects", "200", |draft, text| {
        read::count(text).map(|value| draft.api.limits.objects = value)
    })
    .help("A tenant's pools and templates together."),
    Flag::own("tenant-max-claims", "5000", |draft, text| {
        read::count(text).map(|value| draft.api.limits.claims = value)
    })
    .help("A tenant's claims, in any phase."),
    Flag::own("tenant-max-keys", "100", |draft, text| {
        read::count(text).map(|value| draft.api.limits.keys = value)
    })
    .help("A tenant's user keys."),
    Flag::own("tenant-max-signed-urls", "1000", |draft, text| {
        read::count(text).map(|value| draft.api.limits.signed_urls = value)
    })
    .help("A tenant's signed URLs that still work."),
    Flag::own("tenant-max-streams", "1000", |draft, text| {
        read::count(text).map(|value| draft.api.limits.streams = value)
    })
    .help("A tenant's open requests to sandboxes, on each replica."),
    Flag::own("tenant-max-body", "256Ki", |draft, text| {
        read::bytes(text).map(|value| draft.api.limits.body = value)
    })
    .help("The size of a request's body. Bodies for sandboxes are streamed, and have no limit."),
    Flag::own("tenant-max-rate", "200", |draft, text| {
        read::positive_count(text).map(|value| draft.api.limits.rate = value)
    })
    .help("A tenant's requests a second, on each replica. Claim reads get 15 times as many, the proxy 5."),
];
