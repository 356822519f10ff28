//! One revision of another git repository, over HTTP(S).

use std::path::Path;
use std::process::Stdio;

use base64::Engine;
use secrecy::ExposeSecret;
use url::Url;

use super::policy::unreachable;
use super::{CLONES, FRESH_FOR, Remote, once, parse};
use crate::git::{Address, Repository, Tree};
use crate::limits;
use crate::render::Gap;

const FETCHED: &str = "refs/presync/fetched";

impl Remote {
    pub fn git(&self, address: &str, revision: &str) -> Result<Tree, Gap> {
        // presync holds no SSH keys, and most hosts serve the same path over HTTPS.
        let url = if address.starts_with("http") {
            parse(address)?
        } else {
            parse(&format!("https://{}", Address::new(address).as_str()))?
        };
        let revision = if revision.is_empty() { "HEAD" } else { revision };
        if revision.starts_with(['-', '+'])
            || !revision.chars().all(|letter| letter.is_alphanumeric() || "._/-+@".contains(letter))
        {
            return Err(Gap::BadRevision(revision.into()));
        }
        if self.is_online() {
            self.policy.permit(&url)?;
        }
        let key = self.cache_key(&url, &format!("{url} {revision}"));
        once(&self.clones, &key, || {
            let folder = self.cache.path(CLONES, &key);
            let open = || Repository::open(&folder)?.tree(Some(FETCHED));
            let is_fresh = self
                .cache
                .age(CLONES, &format!("{key}/FETCH_HEAD"))
                .is_some_and(|age| age < FRESH_FOR || revision.len() == 40 || self.policy.offline);
            if let Some(tree) = is_fresh.then(open).and_then(Result::ok) {
                return Ok(tree);
            }
            self.policy.permit(&url)?;
            self.fetch(&url, revision, &folder)?;
            open().map_err(|error| unreachable(&url, &error))
        })
    }

    fn fetch(&self, url: &Url, revision: &str, folder: &Path) -> Result<(), Gap> {
        let mut settings = vec![
            ("http.followRedirects", "false".to_owned()),
            ("http.lowSpeedLimit", "1000".into()),
            ("http.lowSpeedTime", "30".into()),
        ];
        let addresses: Vec<_> = self
            .policy
            .checked_addresses(url)?
            .iter()
            .map(|address| address.ip().to_string())
            .collect();
        if let (Some(domain), Some(port), false) =
            (url.domain(), url.port_or_known_default(), addresses.is_empty())
        {
            settings
                .push(("http.curloptResolve", format!("{domain}:{port}:{}", addresses.join(","))));
        }
        if let Some(account) = self.policy.account_for(url)? {
            let login = base64::engine::general_purpose::STANDARD.encode(format!(
                "{}:{}",
                account.username,
                account.password.expose_secret()
            ));
            settings.push(("http.extraHeader", format!("Authorization: Basic {login}")));
        }
        let git = |args: &[&str]| {
            let mut git = crate::git::fetching_git(&settings);
            git.arg("--git-dir").arg(folder).args(args).stdout(Stdio::null()).stderr(Stdio::null());
            crate::render::sandbox::wait_at_most(&mut git, limits::RENDER_TIME)
                .is_ok_and(|status| status.is_some_and(|status| status.success()))
        };
        let is_fetched = std::fs::create_dir_all(folder).is_ok()
            && git(&["init", "--bare"])
            && git(&[
                "fetch",
                "--depth=1",
                "--no-tags",
                "--",
                url.as_str(),
                &format!("+{revision}:{FETCHED}"),
            ]);
        if is_fetched {
            Ok(())
        } else {
            Err(unreachable(url, &format!("git could not fetch `{revision}`")))
        }
    }
}
