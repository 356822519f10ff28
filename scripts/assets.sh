# shellcheck shell=bash
# What a release calls things, for the script that makes one and the one that installs it.
# Sourced after tools.sh, and used from the top of the repository.

version() { sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml; }

archive_name() { echo "presync-$(system)-$(processor).tar.gz"; }

# Commits between two releases have the same version, but not the same key.
source_key() {
  find .cargo Cargo.lock Cargo.toml app.yml askama.toml migrations scripts src -type f | LC_ALL=C sort |
    git hash-object --stdin-paths | git hash-object --stdin
}
