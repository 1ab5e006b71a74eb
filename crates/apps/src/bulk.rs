//! Refuses an app that would take all memory to render. Every process repeats what they all share.

use bellows_api::apps::BkApp;

use crate::Problem;

const MOST_PROCESSES: usize = 256;
const MOST_MIB: usize = 2;

pub(crate) fn check_bulk(app: &BkApp) -> Result<(), Problem> {
    let processes = app.spec.processes.len();
    if processes > MOST_PROCESSES {
        let message = format!("there are more than {MOST_PROCESSES}; split the app");
        return Err(Problem::in_spec("spec.processes", message));
    }
    if shared_bytes(app).saturating_mul(processes) > MOST_MIB << 20 {
        let message = format!(
            "its variables, mounts and other settings come to over {MOST_MIB} MiB when each \
             process has them; move large values to a ConfigMap, or split the app"
        );
        return Err(Problem::in_spec("spec", message));
    }
    Ok(())
}

fn shared_bytes(app: &BkApp) -> usize {
    let spec = &app.spec;
    let overlaid = spec.env_overlay.iter().flat_map(|overlay| &overlay.mounts);
    let overlaid = overlaid.map(|it| (&it.mount_path, &it.sub_paths));
    let mounts = spec.mounts.iter().map(|it| (&it.mount_path, &it.sub_paths)).chain(overlaid);
    // Each entry is a mount of its own, which repeats the path.
    let repeats = mounts.map(|(path, entries)| path.len().saturating_mul(entries.len()));
    let shared = (
        (&spec.build.image, &spec.configuration, &spec.mounts),
        (&spec.schedule, &spec.domain_resolution, &spec.env_overlay),
    );
    let written = serde_json::to_vec(&shared).map_or(usize::MAX, |json| json.len());
    repeats.fold(written, usize::saturating_add)
}
