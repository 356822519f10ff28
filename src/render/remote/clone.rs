//! One revision of another git repository, over HTTP(S) or SSH.

use std::fs::File;
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use url::Url;

use super::addresses::parse;
use super::mirrors::mirrored;
use super::policy::unreachable;
use super::{Account, CLONES, Credential, FRESH_FOR, Remote, Sibling, key_of, once, ssh};
use crate::git::{Address, Repository, Tree, fetching_git, ssh_url};
use crate::limits;
use crate::render::Gap;
use crate::render::sandbox::{wait_at_most, written_to};

const FETCHED: &str = "refs/presync/fetched";
const COMPLAINT_CHARACTERS: usize = 200;

/// Where a repository is fetched from, and as whom.
struct Route {
    url: Url,
    credential: Option<Credential>,
    is_sibling: bool,
}

impl Remote {
    pub fn git(&self, address: &str, revision: &str) -> Result<Tree, Gap> {
        let revision = if revision.is_empty() { "HEAD" } else { revision };
        if revision.starts_with(['-', '+'])
            || !revision.chars().all(|letter| letter.is_alphanumeric() || "._/-+@".contains(letter))
        {
            return Err(Gap::BadRevision(revision.into()));
        }
        let route = self.route(address)?;
        let url = &route.url;
        if self.is_online() {
            self.policy.permit_git(url)?;
        }
        let owner = route.credential.as_ref().map(Credential::owner);
        let key = key_of(format!("{owner:?} {url} {revision}").as_bytes());
        once(&self.clones, &key, || {
            let folder = self.cache.path(CLONES, &key);
            let open = || Repository::open(&folder)?.tree(Some(FETCHED));
            // A change to a sibling is often merged just before the one that needs it.
            let is_fresh =
                self.cache.age(CLONES, &format!("{key}/FETCH_HEAD")).is_some_and(|age| {
                    age < FRESH_FOR && !route.is_sibling
                        || revision.len() == 40
                        || self.policy.offline
                });
            if let Some(tree) = is_fresh.then(open).and_then(Result::ok) {
                return Ok(tree);
            }
            self.policy.permit_git(url)?;
            self.fetch(&route, revision, &folder)?;
            open().map_err(|error| unreachable(url, &error))
        })
    }

    /// Whether it may be read can change at any time.
    pub fn is_sibling(&self, address: &str) -> bool {
        self.sibling(address).is_some()
    }

    fn sibling(&self, address: &str) -> Option<Sibling> {
        let siblings = self.policy.siblings.as_ref().filter(|_| self.is_online())?;
        let address = Address::new(address);
        once(&self.siblings, address.as_str(), || siblings.0(&address))
    }

    fn route(&self, address: &str) -> Result<Route, Gap> {
        // Most hosts serve the path of an SSH address over HTTPS too.
        let over_http = |address: &str| match address.starts_with("http") {
            true => parse(address),
            false => parse(&format!("https://{}", Address::new(address).as_str())),
        };
        let spellings = ssh_url(address).into_iter().chain(over_http(address).ok());
        let moved = spellings.filter_map(|url| mirrored(&self.policy.mirrors, &url)).next();
        let address = moved.as_ref().map_or(address, Url::as_str);
        let has_key = |url: &Url| {
            self.policy.credential_for(url).is_some_and(|own| own.ssh_key().is_some())
                && (self.policy.offline || self.policy.permit_git(url).is_ok())
        };
        Ok(match self.sibling(address) {
            Some(Sibling::Open { url, account }) => Route {
                url: parse(&url)?,
                credential: Some(Credential::given(url, account)),
                is_sibling: true,
            },
            Some(Sibling::Closed) => {
                Route { url: over_http(address)?, credential: None, is_sibling: false }
            }
            None => {
                let url =
                    ssh_url(address).filter(has_key).map_or_else(|| over_http(address), Ok)?;
                let credential = self.policy.credential_for(&url).cloned();
                Route { url, credential, is_sibling: false }
            }
        })
    }

    fn fetch(&self, route: &Route, revision: &str, folder: &Path) -> Result<(), Gap> {
        let Route { url, credential, is_sibling } = route;
        // The host of the review itself may well be on a private network.
        let checked = if *is_sibling { Vec::new() } else { self.policy.checked_addresses(url)? };
        let account = credential.as_ref().map_or(Ok(None), Credential::account);
        let account = account.map_err(|cause| unreachable(url, &cause))?;
        let settings = http_settings(url, &checked, account);
        let git = |args: &[&str]| {
            let mut git = fetching_git(&settings);
            git.arg("--git-dir").arg(folder).args(args);
            git
        };
        let work = || {
            std::fs::create_dir_all(folder)?;
            let only_fetch = File::create(folder.join("fetching"))?;
            only_fetch.lock()?;
            run(&mut git(&["init", "--quiet", "--bare"]))?;
            let wanted = format!("+{revision}:{FETCHED}");
            let mut fetch =
                git(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", url.as_str(), &wanted]);
            let key = credential.as_ref().and_then(Credential::ssh_key);
            let _files =
                key.map(|key| ssh::log_in(&mut fetch, url, key, checked.first())).transpose()?;
            run(&mut fetch)
        };
        work().map_err(|error| {
            let cause = crate::secrets::hide(&error.to_string());
            unreachable(url, &format!("git could not fetch `{revision}` ({cause})"))
        })
    }
}

fn http_settings(
    url: &Url,
    checked: &[SocketAddr],
    account: Option<Account>,
) -> Vec<(&'static str, String)> {
    let mut settings = vec![
        ("http.followRedirects", "false".to_owned()),
        ("http.lowSpeedLimit", "1000".into()),
        ("http.lowSpeedTime", "30".into()),
    ];
    let addresses: Vec<_> = checked.iter().map(|address| address.ip().to_string()).collect();
    if let (Some(domain), Some(port), false) =
        (url.domain(), url.port_or_known_default(), addresses.is_empty())
    {
        settings.push(("http.curloptResolve", format!("{domain}:{port}:{}", addresses.join(","))));
    }
    if let Some(Account { username, password }) = account {
        let login = BASE64_STANDARD.encode(format!("{username}:{}", password.expose_secret()));
        settings.push(("http.extraHeader", format!("Authorization: Basic {login}")));
    }
    settings
}

/// An error has the first line that git or ssh complained in.
fn run(git: &mut Command) -> io::Result<()> {
    let complaints = tempfile::tempfile()?;
    git.stdout(Stdio::null()).stderr(complaints.try_clone()?);
    if wait_at_most(git, limits::RENDER_TIME)?.ok_or(io::ErrorKind::TimedOut)?.success() {
        return Ok(());
    }
    let text = written_to(complaints)?;
    let first = text.lines().find(|line| line.contains(char::is_alphabetic)).unwrap_or_default();
    let cause = first.trim_start_matches("fatal: ").trim_end().chars().take(COMPLAINT_CHARACTERS);
    Err(io::Error::other(String::from_iter(cause)))
}
