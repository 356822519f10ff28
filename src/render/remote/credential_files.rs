//! Reads logins from presync's own list, Docker's `config.json`, Helm's `repositories.yaml` or an SSH key.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::addresses::address_in;
use super::credentials::{Account, Credential, SshKey};
use crate::git::{read_text, ssh_url};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Listed {
    url: String,
    username: Option<String>,
    password: Option<SecretString>,
    ssh_key: Option<SecretString>,
    known_hosts: Option<String>,
}

/// The keys of Docker's file and of Helm's, which share none.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OfATool {
    auths: Option<BTreeMap<String, DockerLogin>>,
    creds_store: Option<String>,
    cred_helpers: Option<BTreeMap<String, String>>,
    repositories: Option<Vec<HelmRepository>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DockerLogin {
    auth: SecretString,
    identitytoken: SecretString,
    username: String,
    password: SecretString,
}

#[derive(Deserialize)]
struct HelmRepository {
    url: String,
    #[serde(default)]
    username: String,
    #[serde(default)]
    password: SecretString,
}

/// Of two for the same address, the later one holds. An error never quotes a secret.
pub fn read_credentials(files: &[impl AsRef<Path>]) -> Result<Vec<Credential>> {
    let all: Result<Vec<_>> = files.iter().map(|file| read(file.as_ref())).collect();
    Ok(all?.concat())
}

fn read(file: &Path) -> Result<Vec<Credential>> {
    let in_file = |error: &dyn std::fmt::Display| anyhow!("{}: {error}", file.display());
    let text = read_text(file).map_err(|error| in_file(&error))?;
    if text.trim_start().starts_with("-----BEGIN") && text.contains("PRIVATE KEY-----") {
        let known_hosts = read_text(&file.with_file_name("known_hosts")).unwrap_or_default();
        let key = SshKey { private: text.into(), known_hosts };
        return Ok(vec![Credential::of_key("ssh://".into(), key)]);
    }
    match serde_yaml::from_str::<Option<BTreeMap<String, IgnoredAny>>>(&text) {
        Ok(keys) if keys.iter().flatten().next().is_none() => Ok(Vec::new()),
        Ok(_) => {
            let expected = "Docker's `config.json` or Helm's `repositories.yaml`";
            parsed::<OfATool>(file, &text, expected)?.credentials()
        }
        Err(_) => {
            let expected = "a list of entries with `url`, `username` and `password`";
            let listed: Vec<Listed> = parsed(file, &text, expected)?;
            listed.into_iter().map(Listed::credential).collect()
        }
    }
    .map_err(|error| in_file(&error))
}

fn parsed<T: DeserializeOwned>(file: &Path, text: &str, expected: &str) -> Result<T> {
    serde_yaml::from_str(text).map_err(|error| {
        let line = error.location().map_or(1, |place| place.line());
        anyhow!("{}:{line}: expected {expected}", file.display())
    })
}

impl Listed {
    fn credential(self) -> Result<Credential> {
        let Self { url, username, password, ssh_key, known_hosts } = self;
        match (username.zip(password), ssh_key.zip(ssh_url(&url))) {
            (Some((username, password)), None) => {
                Ok(Credential::given(url, Account { username, password }))
            }
            (None, Some((private, url))) => {
                let key = SshKey { private, known_hosts: known_hosts.unwrap_or_default() };
                Ok(Credential::of_key(url.into(), key))
            }
            _ => bail!(
                "`{}` needs a `username` and a `password`, or as an SSH address an `sshKey`",
                crate::secrets::hide(&url)
            ),
        }
    }
}

impl OfATool {
    fn credentials(self) -> Result<Vec<Credential>> {
        let Self { auths, creds_store, cred_helpers, repositories } = self;
        ensure!(
            auths.is_some()
                || creds_store.is_some()
                || cred_helpers.is_some()
                || repositories.is_some(),
            "it is no list of logins, and has none of `auths`, `credHelpers` and `repositories`"
        );
        let store = creds_store.filter(|name| !name.is_empty());
        let mut all = Vec::new();
        for (server, login) in auths.into_iter().flatten() {
            match (
                login.account().with_context(|| {
                    format!("the `auth` of `{server}` is not `user:password` in base64")
                })?,
                &store,
            ) {
                (Some(account), _) => all.push(Credential::given(prefix_of(&server)?, account)),
                (None, Some(store)) => all.push(helped(&server, store)?),
                (None, None) => {}
            }
        }
        for (server, helper) in cred_helpers.into_iter().flatten().filter(|own| !own.1.is_empty()) {
            all.push(helped(&server, &helper)?);
        }
        let private = repositories.into_iter().flatten().filter(|own| !own.username.is_empty());
        all.extend(private.map(|HelmRepository { url, username, password }| {
            Credential::given(url, Account { username, password })
        }));
        Ok(all)
    }
}

impl DockerLogin {
    fn account(self) -> Result<Option<Account>> {
        let Self { auth, identitytoken, username, password } = self;
        if !identitytoken.expose_secret().is_empty() {
            return Ok(Some(Account::of_token(identitytoken)));
        }
        if auth.expose_secret().is_empty() {
            return Ok((!username.is_empty()).then_some(Account { username, password }));
        }
        let decoded = BASE64_STANDARD.decode(auth.expose_secret()).map(crate::git::decode);
        let pair = decoded.as_ref().ok().and_then(|own| own.split_once(':'));
        let (username, password) = pair.context("it cannot be decoded")?;
        Ok(Some(Account { username: username.into(), password: password.into() }))
    }
}

fn helped(server: &str, helper: &str) -> Result<Credential> {
    ensure!(!helper.contains('/'), "the helper of `{server}` must be a name, and not a path");
    Ok(Credential::from_helper(prefix_of(server)?, helper, server))
}

/// Docker writes a host, or a URL whose path means nothing. Podman may add a namespace to a host.
fn prefix_of(server: &str) -> Result<String> {
    let as_url = server.split_once("://").map(|(_, rest)| rest);
    let named = as_url.unwrap_or(server);
    let (host, namespace) = named.split_once('/').unwrap_or((named, ""));
    let host = if host == "index.docker.io" { "docker.io" } else { host };
    let url = address_in(host, if as_url.is_some() { "" } else { namespace }, "")
        .map_err(|_| anyhow!("`{}` is no registry", crate::secrets::hide(server)))?;
    Ok(url.as_str().trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_written(text: &str) -> Result<Vec<Credential>> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        read_credentials(&[file.path()])
    }

    #[test]
    fn each_way_to_name_a_registry_gives_its_address() {
        let docker = "\u{feff}{\r\n\t\"auths\": {\r\n\t\t\"https://index.docker.io/v1/\": {\"auth\": \"bWU6YTpi\"},
            \"a.example/team\": {\"username\": \"you\"}, \"b.example\": {}, \"c.example\": {\"identitytoken\": \"t\"}},
            \"credsStore\": \"pass\", \"credHelpers\": {\"d.example:5000\": \"ecr-login\"}, \"psFormat\": \"x\"}";
        let all = read_written(docker).unwrap();
        assert_eq!(
            Vec::from_iter(all.iter().map(Credential::owner)),
            [
                ("https://a.example/v2/team", "you"),
                ("https://b.example/v2", "docker-credential-pass"),
                ("https://c.example/v2", "00000000-0000-0000-0000-000000000000"),
                ("https://registry-1.docker.io/v2", "me"),
                ("https://d.example:5000/v2", "docker-credential-ecr-login"),
            ]
        );
        assert_eq!(all[3].account().unwrap().unwrap().password.expose_secret(), "a:b");
        assert!(read_written("{}").unwrap().is_empty());
    }

    #[test]
    fn a_fault_is_named_and_no_secret_is() {
        for (text, cause) in [
            ("- {url: a, username: b, pasword: hunter2}", ":1: expected a list"),
            ("auths:\n  a.example: hunter2", ":2: expected Docker's"),
            ("auths: {a.example: {auth: hunter2}}", "`auth` of `a.example`"),
            ("credHelpers: {a.example: ../x}", "not a path"),
            ("- {url: 'https://a.example', sshKey: hunter2}", "as an SSH address"),
            ("{url: a, username: b, password: hunter2}", "no list of logins"),
        ] {
            let error = format!("{:#}", read_written(text).unwrap_err());
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn a_login_stays_with_the_host_that_it_names(start in "(https?://)?", path in r"(/(a|\.\.|@b|\\|\?|#)?){0,4}") {
            let prefix = prefix_of(&format!("{start}a.example{path}")).unwrap();
            let url = url::Url::parse(&prefix).unwrap();
            proptest::prop_assert_eq!(url.host_str(), Some("a.example"));
        }
    }
}
