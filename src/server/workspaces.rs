//! The server's cache on disk: a folder for each repository, under one for its installation.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::store::Scope;

const IN_USE: &str = "in-use";

#[derive(Clone)]
pub struct Workspaces {
    pub root: PathBuf,
}

/// A repository's folder, which is not evicted while this lives.
pub struct Workspace {
    pub folder: PathBuf,
    _in_use: File,
}

impl Workspaces {
    pub fn open(&self, scope: Scope) -> io::Result<Workspace> {
        let folder = self.folder(scope);
        loop {
            std::fs::create_dir_all(&folder)?;
            let in_use = File::create(folder.join(IN_USE))?;
            in_use.lock_shared()?;
            // It may have been evicted while this waited for the lock.
            if folder.join(IN_USE).exists() {
                in_use.set_modified(SystemTime::now())?;
                return Ok(Workspace { folder, _in_use: in_use });
            }
        }
    }

    pub fn folder(&self, scope: Scope) -> PathBuf {
        self.root.join(scope.installation.to_string()).join(scope.repository.to_string())
    }

    pub fn remove(&self, scope: Scope) {
        evict(&self.folder(scope));
    }

    /// Removes the folders of other installations, then the least recently used until the rest fits.
    pub fn trim(&self, installations: &[i64], most_bytes: u64) {
        let mut kept = Vec::new();
        for installation in children(&self.root) {
            let id = installation.file_name().and_then(|name| name.to_str()?.parse().ok());
            if id.is_some_and(|id| installations.contains(&id)) {
                kept.extend(children(&installation));
            } else {
                for folder in children(&installation) {
                    evict(&folder);
                }
                let _ = std::fs::remove_dir(installation);
            }
        }
        kept.sort_by_cached_key(|folder| {
            std::cmp::Reverse(folder.join(IN_USE).metadata().and_then(|file| file.modified()).ok())
        });
        let mut total = 0;
        for folder in kept {
            let bytes = size(&folder);
            if total + bytes <= most_bytes || !evict(&folder) {
                total += bytes;
            }
        }
    }
}

/// False if the folder is in use.
fn evict(folder: &Path) -> bool {
    let Ok(in_use) = File::options().append(true).create(true).open(folder.join(IN_USE)) else {
        return false;
    };
    // Moved aside first, so that nobody opens a folder that is half deleted.
    let doomed = folder.with_extension("evicted");
    in_use.try_lock().is_ok()
        && std::fs::rename(folder, &doomed).and_then(|()| std::fs::remove_dir_all(doomed)).is_ok()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(entry) if entry.is_dir() => children(path).map(|child| size(&child)).sum(),
        entry => entry.map_or(0, |file| file.len()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_spares_the_newest_and_those_in_use() {
        let root = tempfile::tempdir().unwrap();
        let workspaces = Workspaces { root: root.path().into() };
        let scopes = [(1, 1), (1, 2), (1, 3), (2, 4)]
            .map(|(installation, repository)| Scope { installation, repository });
        let mut open = Vec::new();
        for (age, scope) in (0..).zip(scopes) {
            let workspace = workspaces.open(scope).unwrap();
            std::fs::write(workspace.folder.join("data"), [0; 100]).unwrap();
            workspace
                ._in_use
                .set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(age))
                .unwrap();
            open.push(workspace);
        }
        open.truncate(1);
        workspaces.trim(&[1], 150);
        assert_eq!(
            scopes.map(|scope| workspaces.folder(scope).exists()),
            [true, false, true, false]
        );
    }
}
