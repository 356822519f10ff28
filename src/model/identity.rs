//! Which object of which cluster, with its namespace settled.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Namespace<'a> {
    ClusterScoped,
    Named(&'a str),
    /// Git names none, so only the objects of the application with this key are known to share it.
    OfApplication(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey<'a> {
    pub cluster: &'a str,
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: Namespace<'a>,
    pub name: &'a str,
}

impl<'a> Namespace<'a> {
    /// Empty unless it is named.
    pub fn name(self) -> &'a str {
        if let Self::Named(name) = self { name } else { "" }
    }
}

impl ObjectKey<'_> {
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group == group
    }
}

/// "Secret `login`".
impl std::fmt::Display for ObjectKey<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} `{}`", self.kind, self.name)
    }
}
