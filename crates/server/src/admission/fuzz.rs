//! Images' names, against the host that a URL parser finds in them.

use std::net::IpAddr;

use bellows_fuzz::Target;
use http::Uri;

use super::images::is_open;

/// Where a runtime would pull it from. `None` if it could not.
fn pulled_from(image: &str) -> Option<Uri> {
    let first = image.split_once('/').map_or("", |(first, _)| first);
    let has_host =
        first == "localhost" || first.chars().any(|c| ".:".contains(c) || c.is_uppercase());
    format!("https://{}{image}", if has_host { "" } else { "docker.io/" }).parse().ok()
}

#[test]
fn an_open_image_comes_from_a_public_host_or_from_under_its_prefix() {
    let registries = ["example.test/acme", "a.test"].map(String::from);
    Target::named("image").text(|image| {
        let Some(url) = pulled_from(image) else { return false };
        let authority = url.authority().unwrap().as_str();
        if is_open(image, &registries) {
            let repository = url.path().split(['/', ':', '@']).nth(1);
            assert!(
                authority == "a.test" || (authority, repository) == ("example.test", Some("acme"))
            );
            assert!(!image.contains("/../"));
        }
        let is_public = is_open(image, &[]);
        if is_public {
            let host = url.host().unwrap().to_ascii_lowercase();
            let (_, last) = host.rsplit_once('.').unwrap();
            assert!(host.parse::<IpAddr>().is_err() && !authority.contains(['@', '[']));
            assert!(!["", "localhost", "local", "internal", "svc"].contains(&last));
        }
        is_public
    });
}
