//! Containers' logs, kept after the kubelet has removed them with their pods.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

const LIVE: &str = "/var/log/pods";
/// On the same file system, since it holds hard links.
const KEPT: &str = "/var/log/kept";
const STEP: Duration = Duration::from_millis(100);
const LINES_SHOWN: usize = 30;

/// Shows the end of each log if the test fails.
pub struct Logs(());

impl Logs {
    pub fn keep() -> Self {
        fs::create_dir(KEPT).expect("a folder");
        tokio::spawn(async {
            loop {
                link_new_logs();
                tokio::time::sleep(STEP).await;
            }
        });
        Self(())
    }

    /// All that was logged by the pods of a namespace whose names begin so.
    pub fn of(&self, namespace: &str, prefix: &str) -> String {
        link_new_logs();
        let start = format!("{KEPT}/{namespace}_{prefix}");
        let logs = children(KEPT).filter(|log| log.to_string_lossy().starts_with(&start));
        logs.map(|log| read(&log)).collect()
    }
}

impl Drop for Logs {
    fn drop(&mut self) {
        for path in children(KEPT).filter(|_| std::thread::panicking()) {
            let log = read(&path);
            let skipped = log.lines().count().saturating_sub(LINES_SHOWN);
            eprintln!("---- end of {} ----", path.display());
            log.lines().skip(skipped).for_each(|line| eprintln!("{line}"));
        }
    }
}

/// `NAMESPACE_POD_UID/CONTAINER/0.log` is kept as `NAMESPACE_POD_UID_CONTAINER_0.log`.
fn link_new_logs() {
    for log in children(LIVE).flat_map(children).flat_map(children) {
        let name = log.to_string_lossy().replacen(&format!("{LIVE}/"), "", 1).replace('/', "_");
        // It fails for those that are kept already.
        let _ = fs::hard_link(&log, Path::new(KEPT).join(name));
    }
}

/// None if the folder is gone.
pub fn children(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn read(log: &Path) -> String {
    String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned()
}
