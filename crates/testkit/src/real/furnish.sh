# The first process of new namespaces. It furnishes them, and then runs a program in them.
# Arguments: the controllers and the mount point of each cgroup hierarchy, --, and the program.
set -eu

# Whatever is written goes to memory that only these namespaces hold.
mount -t tmpfs -o mode=755 tmpfs /run
mount -t tmpfs tmpfs /var/log
mkdir -p /run/tmp /run/lib/upper /run/lib/work /run/sysctls
mount -t overlay -o lowerdir=/var/lib,upperdir=/run/lib/upper,workdir=/run/lib/work overlay /var/lib
export TMPDIR=/run/tmp

# Only the network's sysctls are ours. The kubelet insists on some others, and is shown copies.
mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys
for name in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    copy="/run/sysctls/${name##*/}"
    cat "/proc/sys/$name" > "$copy"
    mount --bind "$copy" "/proc/sys/$name"
done

# Mounted anew, /sys shows our links, and each hierarchy begins at our cgroup.
umount --lazy /sys
mount -t sysfs -o ro sysfs /sys
[ "$2" = /sys/fs/cgroup ] || mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
while [ "$1" != -- ]; do
    mkdir -p "$2"
    if [ -n "$1" ]; then
        mount -t cgroup -o "$1" cgroup "$2"
    else
        mount -t cgroup2 cgroup2 "$2"
        # Only a cgroup without processes passes controllers down.
        mkdir "$2/init"
        echo 0 > "$2/init/cgroup.procs"
    fi
    shift 2
done
shift

# Shared with containers only: unshare has cut the tie to the host's mounts.
mount --make-rshared /
ip link set lo up

# Not exec, since this shell must stay to reap orphans.
"$@"
exit
