//! Reads a repository's files in this process, since starting git is much of a small review.
//! Whatever it does not find, git is asked.

use std::path::Path;
use std::sync::Mutex;

use gix::objs::Kind;
use gix::odb::pack::cache::lru::MemoryCappedHashmap;
use gix::{ObjectId, ThreadSafeRepository};

use crate::limits;
use crate::locks::lock;

/// With any other, such as reftable, gix would open the repository and misread it.
const EXTENSIONS: [&str; 5] =
    ["objectformat", "partialclone", "preciousobjects", "relativeworktrees", "worktreeconfig"];
/// For each thread that reads.
const DELTA_BASE_BYTES: usize = 8 << 20;

pub struct Store {
    shared: ThreadSafeRepository,
    idle: Mutex<Vec<gix::Repository>>,
}

pub struct Object {
    pub id: String,
    pub content: Vec<u8>,
}

impl Store {
    /// Only at the top of a repository: a search upwards would pass over one that gix cannot read.
    pub fn open(folder: &Path) -> Option<Self> {
        let limit = format!("gitoxide.objects.allocLimit={}", limits::FILE_BYTES);
        let options =
            gix::open::Options::default().bail_if_untrusted(true).config_overrides([limit]);
        let mut shared =
            ThreadSafeRepository::open_opts(folder.canonicalize().ok()?, options).ok()?;
        // Git heeds a namespace only when it fetches or pushes.
        shared.refs.namespace = None;
        let store = Self { shared, idle: Mutex::default() };
        store.with(has_known_format).then_some(store)
    }

    fn with<T>(&self, read: impl FnOnce(&gix::Repository) -> T) -> T {
        let idle = lock(&self.idle).pop();
        let repository = idle.unwrap_or_else(|| {
            let mut new = self.shared.to_thread_local();
            new.objects.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_BASE_BYTES)));
            new
        });
        let found = read(&repository);
        lock(&self.idle).push(repository);
        found
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.with(|repository| Some(repository.config_snapshot().string(key)?.to_string()))
    }

    pub fn object(&self, id: &str) -> Option<Object> {
        self.with(|repository| {
            let found = repository.find_object(whole_id(repository, id)?).ok()?.detach();
            let content = Some(found.data).filter(|own| own.len() <= limits::FILE_BYTES)?;
            Some(Object { id: found.id.to_string(), content })
        })
    }

    /// By a whole id or the name of a ref.
    pub fn commit(&self, name: &str) -> Option<Object> {
        self.with(|repository| {
            let id = whole_id(repository, name).or_else(|| Some(followed(repository, name)?.1))?;
            let found = repository.find_object(id).ok()?.peel_tags_to_end().ok()?.detach();
            let commit = Some(found).filter(|own| own.kind == Kind::Commit)?;
            Some(Object { id: commit.id.to_string(), content: commit.data })
        })
    }

    /// Of the ref that `name` leads to.
    pub fn full_name(&self, name: &str) -> Option<String> {
        self.with(|repository| Some(followed(repository, name)?.0))
    }

    pub fn lacks_ref(&self, full_name: &str) -> bool {
        matches!(self.shared.refs.try_find(full_name), Ok(None))
    }
}

fn has_known_format(repository: &gix::Repository) -> bool {
    let config = repository.config_snapshot();
    let mut sections = config.plumbing().sections_by_name("extensions").into_iter().flatten();
    sections.all(|own| own.value_names().all(|name| EXTENSIONS.contains(&&*name.to_lowercase())))
}

fn whole_id(repository: &gix::Repository, name: &str) -> Option<ObjectId> {
    ObjectId::from_hex(name.as_bytes()).ok().filter(|id| id.kind() == repository.object_hash())
}

/// The full name and the target of a ref, with symbolic ones followed.
fn followed(repository: &gix::Repository, name: &str) -> Option<(String, ObjectId)> {
    let mut reference = repository.find_reference(name).ok()?;
    let id = reference.follow_to_object().ok()?.detach();
    Some((reference.name().to_string(), id))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::objects::{Objects, run};

    fn git(folder: &Path, line: &str) -> String {
        let mut git = Objects::through_git(folder).command();
        git.env("GIT_ALLOW_PROTOCOL", "file");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        String::from_utf8(run(git.args(line.split(' '))).unwrap()).unwrap().trim().into()
    }

    /// Its files are alike enough to be packed as deltas, and some of its names mean two refs.
    fn make_repository(folder: &Path, format: &str) {
        git(folder, &format!("init -b main --object-format {format}"));
        for version in 0..6 {
            let text = format!("{}{version}", "a line\n".repeat(200));
            std::fs::write(folder.join("file"), text).unwrap();
            git(folder, "add file");
            git(folder, "commit --no-gpg-sign -m text");
        }
        for line in [
            "branch twice HEAD~1",
            "tag --no-sign -m text twice HEAD~2",
            "tag --no-sign -m text nested refs/tags/twice",
            "tag --no-sign folder HEAD^{tree}",
            "branch LOUD HEAD~3",
            "update-ref refs/remotes/origin/trunk HEAD~4",
            "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk",
            "replace HEAD~3 HEAD~5",
            "replace HEAD~1:file HEAD:file",
            "remote add origin https://example.com/first",
            "config --add remote.origin.url https://example.com/last",
        ] {
            git(folder, line);
        }
    }

    fn assert_read_as_by_git(folder: &Path) {
        let (store, through_git) = (Store::open(folder).unwrap(), Objects::through_git(folder));
        let parts = |object: Option<Object>| object.map(|own| (own.id, own.content));
        let ids = git(folder, "cat-file --batch-all-objects --batch-check=%(objectname)");
        assert!(ids.lines().count() >= 18);
        for id in ids.lines() {
            assert_eq!(parts(store.object(id)), parts(through_git.read(id).ok()), "{id}");
        }
        let refs = "HEAD main heads/twice refs/heads/main nested folder LOUD origin/HEAD";
        for name in refs.split(' ').chain(["twice", "none"]).chain(ids.lines()) {
            let commit = through_git.read(&format!("{name}^{{commit}}")).ok();
            assert_eq!(parts(store.commit(name)), parts(commit), "{name}");
        }
        for name in refs.split(' ') {
            let full = through_git.text(&["rev-parse", "--verify", "--symbolic-full-name", name]);
            assert_eq!(store.full_name(name), full.ok(), "{name}");
        }
        let key = "remote.origin.url";
        assert_eq!(store.setting(key).unwrap(), git(folder, &format!("config --get {key}")));
        assert!(store.lacks_ref("refs/heads/none") && !store.lacks_ref("refs/heads/main"));
    }

    #[test]
    fn objects_refs_and_settings_are_read_as_git_reads_them() {
        for format in ["sha1", "sha256"] {
            let scratch = tempfile::tempdir().unwrap();
            let own = scratch.path().join("own");
            std::fs::create_dir(&own).unwrap();
            make_repository(&own, format);
            assert_read_as_by_git(&own);
            git(&own, "gc");
            git(&own, "worktree add ../linked LOUD");
            git(&own, "clone --mirror --shared . ../borrowing");
            for name in ["own", "linked", "borrowing"] {
                assert_read_as_by_git(&scratch.path().join(name));
            }
        }
    }

    #[test]
    fn a_folder_inside_a_repository_and_an_unknown_format_are_left_to_git() {
        let scratch = tempfile::tempdir().unwrap();
        let (top, inside) = (scratch.path(), scratch.path().join("inside"));
        std::fs::create_dir(&inside).unwrap();
        git(top, "init");
        assert!(Store::open(top).is_some() && Store::open(&inside).is_none());
        git(top, "config core.repositoryFormatVersion 1");
        git(top, "config extensions.refStorage reftable");
        assert!(Store::open(top).is_none());
    }
}
