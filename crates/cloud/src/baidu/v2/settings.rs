//! The cloud config of the v2 API. No error quotes a secret.

use std::path::Path;
use std::sync::Arc;

use reqwest::Url;

use super::api::{Api, is_identifier};
use super::{Cce, Discovery};
use crate::baidu::DEADLINE;
use crate::baidu::client::Client;
use crate::baidu::config::{self, Config};
use crate::baidu::credentials::{Credentials, Source};
use crate::json::Fields;
use crate::{Provider, Setup, SetupError, config_file};

const RELEASES_DISKS: &str = "ReleaseDisksAndIP";

struct Settings {
    config: Config,
    source: Source,
    region: Option<String>,
    releases_disks: bool,
}

pub(in crate::baidu) fn connect(
    setup: &Setup,
    path: &Path,
    fields: Fields<'_>,
) -> Result<Arc<dyn Provider>, SetupError> {
    let Settings { config, source, region, releases_disks } = read(path, fields)
        .map_err(|problem| SetupError::Config { path: path.to_owned(), problem })?;
    Ok(Arc::new(Cce {
        discovery: Discovery::new(setup).map_err(SetupError::Flag)?,
        region,
        releases_disks,
        is_exposed: config.is_plain_http() && !config.is_loopback(),
        api: Api::new(config.cluster.clone(), Client::new(config, DEADLINE)?.for_v2(source)),
        shortfalls: Default::default(),
        memories: Default::default(),
    }))
}

fn read(path: &Path, fields: Fields<'_>) -> Result<Settings, String> {
    let cluster = config::identifier(fields, "ClusterId", "a ClusterID")?.to_owned();
    if !is_identifier(&cluster) {
        return Err("ClusterId may hold only letters, digits, - and _; copy it again".to_owned());
    }
    let region = Some(fields.text("Region")?.trim()).filter(|region| !region.is_empty());
    let endpoint = endpoint(fields.text("Endpoint")?.trim(), region)?;
    if !fields.states(RELEASES_DISKS) {
        return Err(format!(
            "{RELEASES_DISKS} is not set; write true to release a removed node's pay-as-you-go \
             disks and public IP, or false to keep them and go on paying"
        ));
    }
    let (file, credentials) = match fields.text("CredentialsFile")?.trim() {
        "" => (path.to_owned(), Credentials::from_fields(fields)?),
        named => {
            let file = path.with_file_name("").join(named);
            let credentials = config_file::read(&file)
                .and_then(|json| Credentials::from_fields(config::object(&json)?))
                .map_err(|problem| problem.replace("--cloud-config", "CredentialsFile"))
                .map_err(|problem| format!("CredentialsFile {}: {problem}", file.display()))?;
            (file, credentials)
        }
    };
    Ok(Settings {
        config: Config { cluster, endpoint, keys: credentials.keys.clone() },
        source: Source::file(file, credentials),
        region: region.map(str::to_owned),
        releases_disks: fields.flag(RELEASES_DISKS)?,
    })
}

pub(super) fn endpoint(stated: &str, region: Option<&str>) -> Result<Url, String> {
    match (stated, region) {
        (_, Some(region)) if !is_identifier(region) => {
            Err("Region is not a region's code; write one such as bj, gz or su".to_owned())
        }
        ("", None) => Err("it has no Region; set one such as \"bj\", or an Endpoint".to_owned()),
        ("", Some(region)) => config::endpoint(&format!("cce.{region}.baidubce.com"), "https://"),
        (stated, _) => config::endpoint(stated, "https://"),
    }
}
