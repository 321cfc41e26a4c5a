#!/bin/sh
# Usage: make-secrets.sh POSTGRES_FOLDER GRAFANA_FOLDER. Passwords that exist are kept.
set -eu
umask 077

for folder in "$1" "$2"; do
    [ -s "$folder/password" ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > "$folder/password"
done
printf '*:*:*:stash:%s\n' "$(cat "$1/password")" > "$1/pgpass"

# The users that the Stash and Grafana images run as.
chown 10001 "$1/pgpass"
chown 472 "$2/password"
