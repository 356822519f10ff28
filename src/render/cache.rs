//! Files under a key, each with a checksum. A damaged or unwritable entry is just a miss.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub const LISTINGS: &str = "listings";
pub const DOCS: &str = "docs";
pub const PLANS: &str = "plans";
pub const SURVEYS: &str = "surveys";
pub const INDEX: &str = "index";
pub const BODIES: &str = "bodies";
pub const OUTPUTS: &str = "outputs";
pub const DOWNLOADS: &str = "downloads";
pub const CLONES: &str = "clones";
pub const SCHEMAS: &str = "schemas";
const SHELVES: [&str; 10] =
    [LISTINGS, DOCS, PLANS, SURVEYS, INDEX, BODIES, OUTPUTS, DOWNLOADS, CLONES, SCHEMAS];

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const KEPT_BYTES: u64 = 2 << 30;

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

pub fn key_of(content: &[u8]) -> String {
    hex::encode(&blake3::hash(content).as_bytes()[..16])
}

/// Where each line of an entry stands, for what refers to it without a copy.
pub fn lines_of(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len() + 1);
        Some(start..start + line.len())
    })
}

impl Cache {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    pub fn path(&self, shelf: &str, key: &str) -> PathBuf {
        self.folder.join(shelf).join(key)
    }

    pub fn get(&self, shelf: &str, key: &str) -> Option<Vec<u8>> {
        let mut content = fs::read(self.path(shelf, key)).ok()?;
        let checksum = content.split_off(content.len().checked_sub(blake3::OUT_LEN)?);
        (blake3::hash(&content) == *checksum).then_some(content)
    }

    pub fn text(&self, shelf: &str, key: &str) -> Option<String> {
        String::from_utf8(self.get(shelf, key)?).ok()
    }

    pub fn age(&self, shelf: &str, key: &str) -> Option<Duration> {
        self.path(shelf, key).metadata().ok()?.modified().ok()?.elapsed().ok()
    }

    pub fn put(&self, shelf: &str, key: &str, content: &[u8]) {
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(self.folder.join(shelf))?;
            // Readable by its owner alone, since renders hold Secrets.
            let mut file = tempfile::NamedTempFile::new_in(self.folder.join(shelf))?;
            file.write_all(content)?;
            file.write_all(blake3::hash(content).as_bytes())?;
            // A rename onto an entry has ext4 write the file out first.
            let _ = fs::remove_file(self.path(shelf, key));
            file.persist(self.path(shelf, key))?;
            Ok(())
        };
        let _ = write();
    }

    /// At most once a day, deletes what is old, and then the oldest until the rest fits.
    pub fn trim(&self) {
        if self.age("marks", "trimmed").is_some_and(|age| age < DAY) {
            return;
        }
        self.put("marks", "trimmed", b"");
        let listed = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
        let entries = SHELVES.iter().flat_map(|shelf| listed(self.folder.join(shelf)));
        let mut entries: Vec<_> = entries
            .filter_map(|entry| {
                entry
                    .metadata()
                    .and_then(|about| Ok((about.modified()?, about.len(), entry.path())))
                    .ok()
            })
            .collect();
        entries.sort_by(|left, right| right.cmp(left));
        let mut kept = 0;
        for (modified, size, path) in entries {
            kept += size;
            if kept > KEPT_BYTES || modified + KEPT_FOR < SystemTime::now() {
                let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
            }
        }
    }
}
