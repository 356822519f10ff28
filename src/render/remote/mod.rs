//! Fetches charts, bases and files on a renderer's behalf, under a policy, through the cache.

mod addresses;
mod artifact;
mod clone;
mod credential_files;
mod credentials;
mod http;
mod image;
mod index;
mod mirrors;
mod policy;
mod registry;
mod schema;
mod siblings;
mod ssh;

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use credential_files::read_credentials;
pub use credentials::{Account, Credential, SshKey};
pub use policy::RemotePolicy;
use sha2::{Digest, Sha256};
pub use siblings::{Sibling, Siblings};
use url::Url;

use super::cache::{CLONES, DOWNLOADS, key_of};
use super::{Cache, Gap, Selector};
use crate::git::{Tree, path};
use crate::limits;
use crate::locks::{Done, once};

/// How long something that may move, such as an index or a branch, is taken from the cache.
const FRESH_FOR: Duration = Duration::from_secs(10 * 60);

type Once<T> = Done<Result<T, Gap>>;

pub struct Remote {
    policy: RemotePolicy,
    cache: Cache,
    clients: Once<reqwest::blocking::Client>,
    downloads: Once<Arc<[u8]>>,
    clones: Once<Tree>,
    siblings: Done<Option<Sibling>>,
    images: Once<bool>,
    /// The catalogs that gave no answer.
    silent_hosts: Mutex<HashMap<String, Gap>>,
}

impl Remote {
    pub fn new(policy: RemotePolicy, cache: &Cache) -> Self {
        Self {
            policy,
            cache: cache.clone(),
            clients: Mutex::default(),
            downloads: Mutex::default(),
            clones: Mutex::default(),
            siblings: Mutex::default(),
            images: Mutex::default(),
            silent_hosts: Mutex::default(),
        }
    }

    pub fn is_online(&self) -> bool {
        !self.policy.offline
    }

    /// Changes when a fetch could end differently.
    pub(super) fn identity(&self) -> String {
        let stocked = [DOWNLOADS, CLONES].map(|shelf| {
            self.cache
                .path(shelf, "")
                .metadata()
                .and_then(|about| about.modified())
                .ok()
                .filter(|_| self.policy.offline)
        });
        format!("{:?} {stocked:?}", self.policy)
    }

    /// What was fetched with credentials is kept apart from what anyone may read.
    fn cache_key(&self, url: &Url, name: &str) -> String {
        let owner = self.policy.credential_for(url).map(Credential::owner);
        key_of(format!("{owner:?} {name}").as_bytes())
    }

    /// From the cache if it is `fixed`, fresh, or all there is; otherwise from `fetch`.
    fn cached(
        &self,
        url: &Url,
        name: &str,
        fixed: bool,
        fetch: impl FnOnce() -> Result<Vec<u8>, Gap>,
    ) -> Result<Arc<[u8]>, Gap> {
        if self.is_online() {
            self.policy.permit(url)?;
        }
        let key = self.cache_key(url, name);
        once(&self.downloads, &key, || {
            let is_usable = fixed
                || self.policy.offline
                || self.cache.age(DOWNLOADS, &key).is_some_and(|age| age < FRESH_FOR);
            if let Some(content) = is_usable.then(|| self.cache.get(DOWNLOADS, &key)).flatten() {
                return Ok(content.into());
            }
            self.policy.permit(url)?;
            let content = fetch()?;
            self.cache.put(DOWNLOADS, &key, &content);
            Ok(content.into())
        })
    }

    fn url_of(&self, address: &str) -> Result<Url, Gap> {
        Ok(self.policy.mirrored(addresses::parse(address)?))
    }

    pub fn file(&self, address: &str) -> Result<Vec<u8>, Gap> {
        let url = self.url_of(address)?;
        Ok(self.cached(&url, url.as_str(), false, || self.download(&url))?.to_vec())
    }

    /// The unpacked archive: one folder, named after the chart.
    pub fn chart(&self, repository: &str, name: &str, version: &Selector) -> Result<Tree, Gap> {
        match repository.starts_with("oci://") {
            true => self.artifact(&format!("{}/{name}", repository.trim_end_matches('/')), version),
            false => self.chart_from_index(repository, name, version),
        }
    }

    /// Searches a list of what is published. Only a list that was fetched for this very search can
    /// show that something is missing: it may have been published since another was cached.
    fn find_in_list<T>(
        &self,
        url: &Url,
        name: &str,
        wanted: &Selector,
        fetch: impl Fn() -> Result<Vec<u8>, Gap>,
        find: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Gap> {
        let shared = format!("{url} ");
        if let Some(found) = find(&self.cached(url, &shared, wanted.is_fixed(), &fetch)?) {
            return Ok(Some(found));
        }
        if self.is_online() {
            let _ = std::fs::remove_file(self.cache.path(DOWNLOADS, &self.cache_key(url, &shared)));
        }
        Ok(find(&self.cached(url, &format!("{url} {name} {wanted}"), false, &fetch)?))
    }
}

fn verify(url: &Url, content: Vec<u8>, digest: Option<&str>) -> Result<Vec<u8>, Gap> {
    match digest.map(|digest| digest.trim_start_matches("sha256:")) {
        Some(digest) if digest != hex::encode(Sha256::digest(&content)) => {
            Err(policy::unreachable(url, &"its digest is not the published one"))
        }
        _ => Ok(content),
    }
}

/// The regular files of a `.tgz`.
pub(super) fn unpack(archive: &[u8]) -> Result<Tree, Gap> {
    let read = || -> std::io::Result<_> {
        let mut files = Vec::new();
        let mut unzipped = flate2::read::GzDecoder::new(archive).take(limits::RENDER_BYTES as u64);
        for entry in tar::Archive::new(&mut unzipped).entries()?.take(limits::RENDER_FILES) {
            let mut entry = entry?;
            if let Some(name) = path::join("", &entry.path()?.to_string_lossy())
                .filter(|_| entry.header().entry_type().is_file())
            {
                let mut content = Vec::new();
                entry.read_to_end(&mut content)?;
                files.push((name, content));
            }
        }
        if unzipped.limit() == 0 || files.len() == limits::RENDER_FILES {
            return Err(std::io::Error::other(format!(
                "it passes the limit of {} files or {} MiB",
                limits::RENDER_FILES,
                limits::RENDER_BYTES >> 20
            )));
        }
        Ok(files)
    };
    read().map(Tree::of_files).map_err(|error| Gap::BadArchive(error.to_string()))
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn the_server_refuses_a_private_address_after_a_redirect_too() {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let [allowed, private] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [allowed_url, private_url] = [&allowed, &private]
            .map(|listener| format!("http://{}/", listener.local_addr().unwrap()));
        let redirect =
            format!("HTTP/1.1 302 Found\r\nLocation: {private_url}\r\nContent-Length: 0\r\n\r\n");
        std::thread::spawn(move || {
            let (mut stream, _) = allowed.accept().unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            stream.write_all(redirect.as_bytes()).unwrap();
        });
        let folder = tempfile::tempdir().unwrap();
        let policy = RemotePolicy {
            allowed: vec!["http://".into(), allowed_url.clone()],
            public_only: true,
            ..RemotePolicy::default()
        };
        let remote = Remote::new(policy, &Cache::new(folder.path()));
        for gap in [
            remote.file(&private_url).err(),
            remote.git(&private_url, "main").err(),
            remote.file(&allowed_url).err(),
        ] {
            assert_eq!(
                gap.unwrap(),
                Gap::Remote {
                    address: private_url.clone(),
                    why: crate::render::Unreachable::NotPublic
                }
            );
        }
        private.set_nonblocking(true).unwrap();
        assert!(private.accept().is_err());
    }
}
