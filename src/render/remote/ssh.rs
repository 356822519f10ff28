//! Lets git use one key, and nothing else of this machine's SSH set-up.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::process::Command;

use secrecy::ExposeSecret;
use tempfile::NamedTempFile;
use url::Url;

use super::SshKey;

/// git hands this to a shell, so all that varies is in the environment.
const COMMAND: &str = "ssh -F /dev/null -o BatchMode=yes -o ConnectTimeout=10 \
    -o IdentitiesOnly=yes -i \"$KEY\" -o StrictHostKeyChecking=yes \
    -o \"UserKnownHostsFile=\\\"$KNOWN_HOSTS\\\"\" -o \"HostName=$HOST\" -o \"HostKeyAlias=$ALIAS\"";

/// The files must outlive the command. `checked` is the address to connect to, if it had to be checked.
pub fn log_in(
    git: &mut Command,
    url: &Url,
    key: &SshKey,
    checked: Option<&SocketAddr>,
) -> io::Result<[NamedTempFile; 2]> {
    let host = url.host_str().unwrap_or_default().to_lowercase();
    let alias = match url.port() {
        None | Some(22) => host.clone(),
        Some(port) => format!("[{host}]:{port}"),
    };
    let files = [file_of(key.private.expose_secret())?, file_of(&key.known_hosts)?];
    git.envs([("GIT_ALLOW_PROTOCOL", "ssh"), ("GIT_SSH_COMMAND", COMMAND), ("ALIAS", &alias)]);
    git.env("HOST", checked.map_or(host, |address| address.ip().to_string()));
    git.env("KEY", files[0].path()).env("KNOWN_HOSTS", files[1].path());
    Ok(files)
}

/// Readable by its owner alone. ssh refuses a key with CRLF, or without a last line end.
fn file_of(text: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    text.trim().lines().try_for_each(|line| writeln!(file, "{line}"))?;
    Ok(file)
}
