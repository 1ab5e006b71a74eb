#cloud-boothook
#!/bin/sh
# Runs at every boot of a guest. The argument is a folder to take for /; cloud-init gives none.
set -eu
root=${1:-}
disks=$root/run/bellows-oidc

# cloud-init may run this in more than one of its stages.
[ ! -e "$disks/settings/refresh" ] || exit 0
mkdir -p "$disks/secret" "$disks/settings"
chmod 700 "$disks"
mount -o ro LABEL=oidc-secret "$disks/secret"
mount -o ro LABEL=oidc-settings "$disks/settings"
exec systemd-run --no-block --unit=bellows-oidc --property=Restart=always --property=RestartSec=5 \
    /bin/sh "$disks/settings/refresh" "$root"
