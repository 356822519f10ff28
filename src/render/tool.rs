//! The renderers on this machine.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tool {
    Kustomize,
    Helm,
}

impl Tool {
    pub const ALL: [Self; 2] = [Self::Kustomize, Self::Helm];

    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize",
            Self::Helm => "helm",
        }
    }

    pub fn path(self) -> Option<&'static Path> {
        static FOUND: LazyLock<[Option<PathBuf>; 2]> =
            LazyLock::new(|| Tool::ALL.map(|tool| on_path(tool.name())));
        FOUND[self as usize].as_deref()
    }

    /// Changes when the program is replaced. Asking it for its version would cost as much as a render.
    pub fn identity(self) -> Option<String> {
        identity_of(self.path()?)
    }
}

pub fn own_identity() -> Option<String> {
    identity_of(&std::env::current_exe().ok()?)
}

fn identity_of(program: &Path) -> Option<String> {
    let about = program.metadata().ok()?;
    Some(format!("{} {} {:?}", program.display(), about.len(), about.modified().ok()?))
}

fn on_path(name: &str) -> Option<PathBuf> {
    // A relative entry could name a program in the repository under review.
    let mut programs = std::env::split_paths(&std::env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .collect::<Vec<_>>()
        .into_iter();
    programs.find(|program| program.is_file())?.canonicalize().ok()
}
