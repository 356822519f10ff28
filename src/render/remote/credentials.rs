//! A login for some addresses: a password, a key, or one of Docker's credential helpers to ask.

use std::fmt;
use std::io::{self, Seek, Write};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use secrecy::SecretString;
use serde::Deserialize;

use crate::render::sandbox::{wait_at_most, written_to};

const HELPER_TIME: Duration = Duration::from_secs(30);
/// Azure's registry takes an identity token as this user's password.
const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

#[derive(Clone)]
pub struct Credential {
    /// Sent only with URLs that start like this.
    pub url: String,
    source: Source,
}

#[derive(Clone, Deserialize)]
pub struct Account {
    #[serde(rename = "Username")]
    pub username: String,
    #[serde(rename = "Secret")]
    pub password: SecretString,
}

#[derive(Clone)]
pub struct SshKey {
    pub private: SecretString,
    /// As in the file `known_hosts`. No other host is trusted, but for those of the machine's own list.
    pub known_hosts: String,
}

/// `None` if the helper has no login. An error says why it could not tell.
type Answer = Result<Option<Account>, String>;

#[derive(Clone)]
enum Source {
    Given(Account),
    Ssh(SshKey),
    /// A file may name dozens of hosts, so it is asked only when one is needed.
    Helper {
        program: String,
        server: String,
        answer: Arc<OnceLock<Answer>>,
    },
}

impl Account {
    pub(super) fn of_token(token: SecretString) -> Self {
        Self { username: TOKEN_USER.into(), password: token }
    }
}

impl Credential {
    pub fn given(url: String, account: Account) -> Self {
        Self { url, source: Source::Given(account) }
    }

    pub fn of_key(url: String, key: SshKey) -> Self {
        Self { url, source: Source::Ssh(key) }
    }

    pub(super) fn from_helper(url: String, helper: &str, server: &str) -> Self {
        let (program, server) = (format!("docker-credential-{helper}"), server.into());
        Self { url, source: Source::Helper { program, server, answer: Arc::default() } }
    }

    /// Tells logins apart, without a helper being run.
    pub(super) fn owner(&self) -> (&str, &str) {
        match &self.source {
            Source::Given(account) => (&self.url, &account.username),
            Source::Ssh(_) => (&self.url, "a key"),
            Source::Helper { program, .. } => (&self.url, program),
        }
    }

    pub fn ssh_key(&self) -> Option<&SshKey> {
        match &self.source {
            Source::Ssh(key) => Some(key),
            _ => None,
        }
    }

    pub fn account(&self) -> Answer {
        match &self.source {
            Source::Given(account) => Ok(Some(account.clone())),
            Source::Ssh(_) => Ok(None),
            Source::Helper { program, server, answer } => {
                let asked =
                    || ask(program, server).map_err(|error| format!("`{program}`: {error}"));
                answer.get_or_init(asked).clone()
            }
        }
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.owner().fmt(out)
    }
}

/// What the helper prints may hold a secret, so no error quotes it.
fn ask(program: &str, server: &str) -> io::Result<Option<Account>> {
    let (mut question, output) = (tempfile::tempfile()?, tempfile::tempfile()?);
    question.write_all(server.as_bytes())?;
    question.rewind()?;
    let mut helper = Command::new(program);
    helper.arg("get").stdin(question).stdout(output.try_clone()?).stderr(Stdio::null());
    let status = wait_at_most(&mut helper, HELPER_TIME)?.ok_or(io::ErrorKind::TimedOut)?;
    let text = written_to(output)?;
    match serde_json::from_str::<Account>(&text) {
        Ok(account) if account.username == "<token>" => {
            Ok(Some(Account::of_token(account.password)))
        }
        Ok(account) => Ok(Some(account).filter(|own| !own.username.is_empty())),
        Err(_) if text.starts_with("credentials not found") => Ok(None),
        Err(_) => Err(io::Error::other(format!("it gave no login for `{server}` ({status})"))),
    }
}
