//! `bellows keys`, and what it prints.

use std::collections::BTreeSet;

use bellows_server::{Key, Keys, NewKey, Privilege};
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use crate::command::{Output, Target};
use crate::failure::Failure;

#[derive(Debug, PartialEq, Subcommand)]
pub enum KeyCommand {
    /// Makes a new tenant with one key, and prints its secret, which is not stored
    Create {
        /// What to call the key. A name that is in use still makes a separate tenant
        name: String,
        /// Add the key to this tenant instead, by the id that `bellows keys list` shows
        #[arg(long, value_name = "ID")]
        tenant: Option<String>,
        /// Let the key's templates reach past a sandbox in these ways
        #[arg(long, value_name = "PRIVILEGE", value_delimiter = ',', value_parser = privilege())]
        allow: Vec<Privilege>,
        /// Allow every privilege, which is as good as root on the nodes
        #[arg(long, conflicts_with = "allow")]
        admin: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Lists all keys, without their secrets
    List {
        #[command(flatten)]
        target: Target,
    },
    /// Ends a key, with its tokens, user keys and signed URLs. The tenant's namespaces stay
    Revoke {
        /// Its client id, or its name if no other has that
        key: String,
        #[command(flatten)]
        target: Target,
    },
}

fn privilege() -> impl TypedValueParser<Value = Privilege> {
    let named = |name: String| Privilege::ALL.into_iter().find(|it| it.name() == name);
    PossibleValuesParser::new(Privilege::ALL.map(Privilege::name))
        .try_map(move |name| named(name).ok_or("there is no such privilege"))
}

impl KeyCommand {
    /// Gives what is to be printed.
    pub async fn run(self) -> Result<String, Failure> {
        let (Self::Create { target, .. } | Self::List { target } | Self::Revoke { target, .. }) =
            &self;
        let client = bellows_controller::client(&target.connection()).await?;
        let (keys, output) = (Keys::new(client, &target.namespace(None).await?)?, target.output);
        Ok(match self {
            Self::Create { name, tenant, allow, admin, .. } => {
                let privileges =
                    if admin { Privilege::ALL.into() } else { BTreeSet::from_iter(allow) };
                show_new(&keys.create(&name, tenant.as_deref(), privileges).await?, output)
            }
            Self::List { .. } => show_all(&keys.list().await?, output),
            Self::Revoke { key, .. } => show_revoked(&keys.revoke(&key).await?, output),
        })
    }
}

fn as_json(key: &Key) -> Value {
    json!({
        "client_id": key.client_id,
        "name": key.name,
        "tenant": key.tenant,
        "privileges": key.privileges,
        "parent": key.parent,
        "scope": key.scope.iter().map(|it| &it.name).collect::<Vec<_>>(),
        "created_at": format!("{:.0}", key.created_at),
    })
}

fn show_new(NewKey { key, secret }: &NewKey, output: Output) -> String {
    let secret = secret.expose_secret();
    match output {
        Output::Json => {
            let mut shown = as_json(key);
            shown["client_secret"] = secret.into();
            shown.to_string()
        }
        Output::Text => {
            format!("tenant: {}\nclient_id: {}\nclient_secret: {secret}", key.tenant, key.client_id)
        }
    }
}

fn show_all(keys: &[Key], output: Output) -> String {
    match output {
        Output::Json => json!({"keys": keys.iter().map(as_json).collect::<Value>()}).to_string(),
        Output::Text if keys.is_empty() => "There are no keys.".to_owned(),
        Output::Text => {
            let heading = ["CLIENT ID", "NAME", "TENANT", "PRIVILEGES", "SCOPE", "CREATED"];
            table(&[vec![heading.map(String::from)], keys.iter().map(row).collect()].concat())
        }
    }
}

fn row(key: &Key) -> [String; 6] {
    let joined = |words: Vec<&str>, if_none: &str| {
        if words.is_empty() { if_none.to_owned() } else { words.join(",") }
    };
    [
        key.client_id.to_string(),
        key.name.clone(),
        key.tenant.to_string(),
        joined(key.privileges.iter().map(|it| it.name()).collect(), "none"),
        joined(key.scope.iter().map(|it| &*it.name).collect(), "all"),
        format!("{:.0}", key.created_at),
    ]
}

fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; COLUMNS]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn show_revoked(keys: &[Key], output: Output) -> String {
    let sentence = |key: &Key| format!("Revoked {} of tenant {}.", key.client_id, key.tenant);
    match output {
        Output::Json => json!({"revoked": keys.iter().map(as_json).collect::<Value>()}).to_string(),
        Output::Text => keys.iter().map(sentence).collect::<Vec<_>>().join("\n"),
    }
}
