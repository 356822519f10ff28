//! Replaces files of the working tree, each whole or not at all.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

/// A file that holds what it was thought to, and what it is to hold.
pub struct Replacement {
    name: String,
    file: PathBuf,
    old: String,
    new: String,
}

impl Replacement {
    /// `before` and `after` are as `Tree::text` gives a file. An error says why it must stay as it is.
    pub fn of(top: &Path, name: &str, before: &str, after: &str) -> Result<Self> {
        const MOVED: &str = "it is not the text that the fix was proved on; if the base branch has changed it, merge that first";
        let file = top.canonicalize()?.join(name);
        ensure!(file.canonicalize().is_ok_and(|real| real == file), MOVED);
        let old = String::from_utf8(fs::read(&file)?).ok().context("it is not UTF-8")?;
        let text = super::decode(&old);
        let mark = old.strip_suffix(&text).unwrap_or_default();
        // Git may check a file out with other line ends than it stores.
        let line_end = ["\n", "\r\n"].into_iter().find(|end| before.replace('\n', end) == text);
        let new = line_end.map(|end| [mark, &after.replace('\n', end)].concat());
        Ok(Self { name: name.into(), file, new: new.context(MOVED)?, old })
    }

    pub fn texts(&self) -> (&str, &str) {
        (&self.old, &self.new)
    }

    /// The new content, on disk beside the file. Dropping it removes it.
    fn staged(&self) -> Result<NamedTempFile> {
        let about = self.file.metadata()?;
        let folder = self.file.parent().context("it is in no folder")?;
        let mut staged = tempfile::Builder::new().prefix(".presync-").tempfile_in(folder)?;
        staged.as_file_mut().write_all(self.new.as_bytes())?;
        // Only root may give a file away, and root in a container should.
        let _ = fchown(staged.as_file(), Some(about.uid()), Some(about.gid()));
        staged.as_file().set_permissions(about.permissions())?;
        staged.as_file().sync_all()?;
        Ok(staged)
    }
}

/// No file is touched until the new content of all is on disk.
pub fn replace_files(replacements: &[Replacement]) -> Result<()> {
    let failed =
        |own: &Replacement| format!("{} cannot be written, and is left as it is", own.name);
    let staged = replacements.iter().map(|own| own.staged().with_context(|| failed(own)));
    let staged = staged.collect::<Result<Vec<_>>>()?;
    let is_edited =
        |own: &&Replacement| fs::read(&own.file).ok().as_deref() != Some(own.old.as_bytes());
    if let Some(edited) = replacements.iter().find(is_edited) {
        bail!("{} was edited meanwhile, and is left as it is", edited.name);
    }
    replacements.iter().zip(staged).try_for_each(|(own, staged)| {
        staged.persist(&own.file).map(drop).with_context(|| failed(own))
    })
}
