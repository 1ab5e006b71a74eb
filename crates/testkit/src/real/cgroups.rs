//! A cgroup in each hierarchy, which goes with all beneath it when this process ends.
//!
//! Unlike mounts and links, cgroups do not go with the namespace that made them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use anyhow::{Context, Result};

use crate::process::watchdog;

const ROOT: &str = "/sys/fs/cgroup";

/// Waits for our pipe to close. A cgroup can go only once its processes have, and a frozen
/// process does not die.
const JANITOR: &str = r#"
read -r _
for folder; do
    for _ in $(seq 600); do
        find "$folder" -name freezer.state -exec sh -c 'echo THAWED > "$0"' {} \;
        find "$folder" -depth -type d -exec rmdir {} +
        [ -e "$folder" ] || break
        sleep 0.1
    done
done
"#;

pub(super) struct Hierarchy {
    /// Such as `cpu,cpuacct`. Version 2 has none.
    pub controllers: String,
    pub mount_point: String,
    /// The new cgroup.
    pub folder: PathBuf,
}

pub(super) struct Cgroups {
    pub hierarchies: Vec<Hierarchy>,
    janitor: Child,
}

impl Cgroups {
    pub fn create(name: &str) -> Result<Self> {
        let memberships = fs::read_to_string("/proc/self/cgroup")?;
        let mounts = fs::read_to_string("/proc/self/mountinfo")?;
        let hierarchies: Vec<_> =
            memberships.lines().filter_map(|line| hierarchy(line, &mounts, name)).collect();
        let mut janitor = watchdog(JANITOR);
        janitor.arg("janitor").args(hierarchies.iter().map(|it| &it.folder));
        let janitor = janitor.stdin(Stdio::piped()).stdout(Stdio::null()).spawn()?;
        let cgroups = Self { hierarchies, janitor };
        for hierarchy in &cgroups.hierarchies {
            hierarchy.create().with_context(|| {
                let folder = hierarchy.folder.display();
                format!("cannot create the cgroup {folder}; a container must be privileged")
            })?;
        }
        Ok(cgroups)
    }
}

impl Drop for Cgroups {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.janitor.wait();
    }
}

impl Hierarchy {
    fn create(&self) -> Result<()> {
        fs::create_dir(&self.folder)?;
        if self.controllers.split(',').any(|it| it == "cpuset") {
            // A new one has no cores and no memory, and so takes no process.
            for file in ["cpuset.cpus", "cpuset.mems"] {
                fs::write(self.folder.join(file), fs::read(self.folder.with_file_name(file))?)?;
            }
        }
        Ok(())
    }
}

/// Places a cgroup beneath the one that a line of /proc/self/cgroup names, whose limits then hold.
fn hierarchy(membership: &str, mounts: &str, name: &str) -> Option<Hierarchy> {
    let (controllers, own) = membership.split_once(':')?.1.split_once(':')?;
    let (root, mount_point) = mounts.lines().find_map(|line| mount_of(controllers, line))?;
    // Where version 2 has the controllers, a cgroup that holds processes cannot pass them down.
    let parent =
        if mount_point == ROOT { Path::new("") } else { Path::new(own).strip_prefix(root).ok()? };
    let folder = Path::new(mount_point).join(parent).join(name);
    Some(Hierarchy { controllers: controllers.into(), mount_point: mount_point.into(), folder })
}

/// The root and the mount point in a line of mountinfo, if it is that of these controllers.
fn mount_of<'a>(controllers: &str, line: &'a str) -> Option<(&'a str, &'a str)> {
    let (mount, file_system) = line.split_once(" - ")?;
    let mut paths = mount.split(' ').skip(3);
    let (root, mount_point) = (paths.next()?, paths.next()?);
    let is_theirs = match file_system.split(' ').collect::<Vec<_>>()[..] {
        ["cgroup2", ..] => controllers.is_empty(),
        ["cgroup", _, options] => {
            controllers.split(',').all(|wanted| options.split(',').any(|it| it == wanted))
        }
        _ => false,
    };
    (is_theirs && mount_point.starts_with(ROOT)).then_some((root, mount_point))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(membership: &str, mounts: &str) -> Option<PathBuf> {
        hierarchy(membership, mounts, "new").map(|it| it.folder)
    }

    #[test]
    fn a_cgroup_goes_beneath_our_own_unless_there_is_only_version_2() {
        let mixed = "1 0 0:1 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n\
                     2 0 0:2 /box /sys/fs/cgroup/cpu rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n\
                     3 0 0:3 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw";
        assert_eq!(folder("2:cpu,cpuacct:/box/a", mixed), Some("/sys/fs/cgroup/cpu/a/new".into()));
        assert_eq!(folder("0::/a", mixed), Some("/sys/fs/cgroup/unified/a/new".into()));
        assert_eq!(folder("4:rdma:/", mixed), None);
        let unified = "3 0 0:3 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw,nsdelegate";
        assert_eq!(folder("0::/user.slice/a", unified), Some("/sys/fs/cgroup/new".into()));
    }
}
