//! What keeps a token fresh in a VM.
//!
//! ```text
//! cloud-init disk: boot.sh --mounts--> the Secret's disk --------------.
//!                          '-mounts--> the settings' disk --starts--> refresh.sh --> the token
//! ```
//!
//! KubeVirt takes only 2 KiB of cloud-init data. So the settings and the longer script are
//! annotations, which it makes into files on a disk. That also keeps users' text out of any script.

use bellows_api::osgym::Oidc;
use serde_json::{Value, json};

const BOOT: &str = include_str!("oidc/boot.sh");
const REFRESH: &str = include_str!("oidc/refresh.sh");
const LONGEST_USER_DATA: usize = 2048;
const _: () = assert!(BOOT.len() <= LONGEST_USER_DATA);

/// The volumes to attach as disks. It adds the annotations that they read.
pub(super) fn volumes(oidc: &Oidc, annotations: &mut Value) -> [Value; 3] {
    let files = [
        ("refresh", REFRESH.to_owned()),
        ("url", oidc.token_url.clone()),
        ("seconds", oidc.refresh_interval_seconds.to_string()),
        ("role", oidc.aws_role_arn.clone().unwrap_or_default()),
        ("region", oidc.aws_region.clone()),
    ];
    let fields = files.map(|(file, text)| {
        let key = format!("oidc.bellows.dev/{file}");
        annotations[&key] = text.into();
        json!({"path": file, "fieldRef": {"fieldPath": format!("metadata.annotations['{key}']")}})
    });
    let secret = json!({"secretName": oidc.credentials_secret, "volumeLabel": "oidc-secret"});
    let settings = json!({"fields": fields, "volumeLabel": "oidc-settings"});
    [
        json!({"name": "cloud-init", "cloudInitNoCloud": {"userData": BOOT}}),
        json!({"name": "oidc-secret", "secret": secret}),
        json!({"name": "oidc-settings", "downwardAPI": settings}),
    ]
}

/// The role and the region end up in `/etc/environment`, which some programs read as shell.
pub(super) fn check(oidc: &Oidc) -> Result<(), String> {
    let url = &oidc.token_url;
    let is_http = url.starts_with("https://") || url.starts_with("http://");
    if !is_http || url.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err("oidc.tokenUrl: write a URL like https://HOST/PATH, without spaces".into());
    }
    let role = oidc.aws_role_arn.as_deref().unwrap_or_default();
    for (field, text) in [("awsRoleArn", role), ("awsRegion", &oidc.aws_region)] {
        if !text.chars().all(|c| c.is_ascii_alphanumeric() || "+=,.@_:/-".contains(c)) {
            return Err(format!("oidc.{field}: use only letters, digits and +=,.@_:/-"));
        }
    }
    Ok(())
}
