//! `pause`, `resume` and `cleanup`, and what they print.

use bellows_controller::Connection;
use bellows_engine::Pause;
use bellows_model::{Time, some_of};
use serde_json::json;

use crate::command::{Operation, Output, STATUS_NAME};
use crate::failure::Failure;
use crate::{print, program};

pub async fn operate(operation: Operation, now: Time) -> Result<(), Failure> {
    let answer = match operation {
        Operation::Pause { group, scale_down, length, target } => {
            let until = length.map(|length| now + length);
            let pause = Pause { group: group.clone(), scale_down_only: scale_down, until };
            let (connection, namespace) = (target.connection(), target.namespace(None).await?);
            let pauses = bellows_controller::pause(&connection, &namespace, pause).await?;
            warn_if_unheard(&connection, &namespace).await;
            if let Some(group) = group {
                warn_if_unknown(&connection, &namespace, &group).await;
            }
            show_pauses(&pauses, target.output)
        }
        Operation::Resume { group, target } => {
            let (connection, namespace) = (target.connection(), target.namespace(None).await?);
            let pauses =
                bellows_controller::resume(&connection, &namespace, group.as_deref()).await?;
            warn_if_unheard(&connection, &namespace).await;
            show_pauses(&pauses, target.output)
        }
        Operation::Cleanup { status_config_map_name, leader_elect_resource_name, wait, target } => {
            let (status, lease) = (&status_config_map_name, &leader_elect_resource_name);
            let (connection, namespace) =
                (target.connection(), target.namespace(Some(status)).await?);
            let changes = bellows_controller::cleanup(&connection, &namespace, status, lease, wait);
            show_changes(&changes.await?, target.output)
        }
        Operation::Keys(command) => command.run().await?,
    };
    print::text(&format!("{answer}\n"))
        .map_err(|error| Failure::failed(format!("done, but cannot print the result: {error}")))
}

async fn warn_if_unheard(connection: &Connection, namespace: &str) {
    if !bellows_controller::is_home(connection, namespace, STATUS_NAME).await {
        print::remark(&format!(
            "warning: no sign of Bellows can be seen in the namespace {namespace}, so this may \
             have no effect; if it runs in another, name that with --namespace"
        ));
    }
}

/// The pause stands all the same, since the group may be discovered later.
async fn warn_if_unknown(connection: &Connection, namespace: &str, group: &str) {
    let known = bellows_controller::published_groups(connection, namespace, STATUS_NAME).await;
    let known = known.unwrap_or_default();
    if !known.is_empty() && !known.iter().any(|id| id == group) {
        print::remark(&format!(
            "warning: Bellows knows no group {group}, so this pause holds nothing now; it has {}",
            some_of(&known)
        ));
    }
}

fn end(pause: &Pause) -> Option<String> {
    pause.until.map(|until| format!("{:.0}", until.timestamp()))
}

pub fn show_pause(pause: &Pause) -> String {
    let what = if pause.scale_down_only { "Scale-down" } else { "Scaling" };
    let whose = pause.group.as_ref().map_or("all groups".to_owned(), |id| format!("group {id}"));
    let end = end(pause).unwrap_or_else(|| program::in_hints("`bellows resume`"));
    format!("{what} of {whose} is paused until {end}.")
}

fn show_pauses(pauses: &[Pause], output: Output) -> String {
    let as_json = |pause: &Pause| {
        let group = pause.group.as_deref();
        json!({"group": group, "scaleDownOnly": pause.scale_down_only, "until": end(pause)})
    };
    match output {
        Output::Json => {
            json!({"pauses": pauses.iter().map(as_json).collect::<Vec<_>>()}).to_string()
        }
        Output::Text if pauses.is_empty() => "Nothing is paused now.".to_owned(),
        Output::Text => pauses.iter().map(show_pause).collect::<Vec<_>>().join("\n"),
    }
}

fn show_changes(changes: &[String], output: Output) -> String {
    match output {
        Output::Json => json!({"changes": changes}).to_string(),
        Output::Text if changes.is_empty() => "Nothing to clean up.".to_owned(),
        Output::Text => changes.join("\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_print_as_sentences_or_json() {
        let until = Some(Time::from_millis(7_200_250));
        let pauses =
            [Pause { group: Some("gpu".into()), scale_down_only: true, until }, Pause::default()];
        assert_eq!(
            show_pauses(&pauses, Output::Text),
            "Scale-down of group gpu is paused until 1970-01-01T02:00:00Z.\n\
             Scaling of all groups is paused until `bellows resume`."
        );
        assert_eq!(
            show_pauses(&pauses[..1], Output::Json),
            r#"{"pauses":[{"group":"gpu","scaleDownOnly":true,"until":"1970-01-01T02:00:00Z"}]}"#
        );
    }
}
