//! The dashboard.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::own("dashboard-address", "", |draft, text| {
        let address = (!text.is_empty()).then(|| compound::address(text)).transpose();
        address.map(|value| draft.dashboard.address = value)
    })
    .help("Where the dashboard is served, as `HOST:PORT`. Except on loopback, it asks for an administrator's key. Without it, the dashboard is off."),
    Flag::own("dashboard-tls-cert", "", |draft, text| {
        read::optional(text).map(|value| draft.dashboard.certificate = value)
    })
    .help("A PEM file of certificates, the server's first. With it, the dashboard speaks only HTTPS."),
    Flag::own("dashboard-tls-key", "", |draft, text| {
        read::optional(text).map(|value| draft.dashboard.private_key = value)
    })
    .help("A PEM file with that certificate's key."),
];
