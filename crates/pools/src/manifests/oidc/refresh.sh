#!/bin/sh
# Keeps a guest's token fresh. All that a user wrote comes in files, and is only ever an argument.
set -eu
root=${1:-}
secret=$root/run/bellows-oidc/secret
settings=$root/run/bellows-oidc/settings
token=/var/run/cua/oidc/token
umask 022

configure_aws() {
    role=$(cat "$settings/role")
    region=$(cat "$settings/region")
    [ -n "$role" ] || return 0
    grep -qs '^AWS_ROLE_ARN=' "$root/etc/environment" ||
        printf '\nAWS_ROLE_ARN=%s\nAWS_REGION=%s\nAWS_WEB_IDENTITY_TOKEN_FILE=%s\n' \
            "$role" "$region" "$token" >>"$root/etc/environment"
    for home in "$root/root" "$root"/home/*; do
        [ -d "$home" ] && [ ! -e "$home/.aws" ] && mkdir "$home/.aws" || continue
        printf '[default]\nrole_arn = %s\nregion = %s\nweb_identity_token_file = %s\n' \
            "$role" "$region" "$token" >"$home/.aws/config"
        chown -R "$(stat -c %u:%g "$home")" "$home/.aws"
    done
}

# The credentials go through a pipe, since anybody can read a command's arguments.
ask() {
    pair=$(printf '%s:%s' "$(cat "$secret/client_id")" "$(cat "$secret/client_secret")" | base64)
    printf 'Authorization: Basic %s\n' "$(printf %s "$pair" | tr -d '\n')" |
        curl --disable --silent --show-error --fail --globoff --proto =http,https --max-time 30 \
            --header @- --data grant_type=client_credentials --url "$(cat "$settings/url")"
}

# A failure leaves the last token in place.
refresh() {
    reply=$(ask) || return 1
    value=$(printf %s "$reply" | tr -d '\r\n' |
        sed -n 's|\\/|/|g; s|.*"access_token"[[:space:]]*:[[:space:]]*"\([^"\\]*\)".*|\1|p')
    [ -n "$value" ] || { echo 'the reply has no access_token' >&2; return 1; }
    printf %s "$value" >"$root$token.new" && mv "$root$token.new" "$root$token"
}

mkdir -p "$root${token%/*}"
configure_aws || echo 'AWS could not be configured' >&2
while :; do
    if refresh; then pause=$(cat "$settings/seconds"); else pause=5; fi
    sleep "$pause"
done
