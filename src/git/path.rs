//! Paths inside a tree: `/`-separated, without `.` or `..`; the root is empty.

/// `relative` as seen from `folder`, or `None` if it leaves the repository.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// `name` inside `folder`.
pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The folders that hold `path`, nearest first, ending with the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path))).skip(1)
}

/// The same, and last `path` itself.
pub fn with_ancestors(path: &str) -> impl Iterator<Item = &str> {
    ancestors(path).chain([path])
}

/// `path` relative to `folder`, if it is that folder or inside it.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The way from `folder` to `path`.
pub fn relative(folder: &str, path: &str) -> String {
    match within(path, folder) {
        Some("") => ".".into(),
        Some(rest) => rest.into(),
        None => format!("../{}", relative(parent(folder), path)),
    }
}

pub fn is_yaml(path: &str) -> bool {
    path.ends_with(".yaml") || path.ends_with(".yml")
}

/// Whether the name is that of a file that may hold Kubernetes objects.
pub fn is_manifest(path: &str) -> bool {
    is_yaml(path) || path.ends_with(".json")
}

pub fn is_doc(file: &str) -> bool {
    let name = name(file);
    let is = |text: &str, word: &str| text.eq_ignore_ascii_case(word);
    let Some((_, ending)) = name.rsplit_once('.') else { return is(name, "readme") };
    let is_for_a_tool = || name.to_lowercase().contains("requirements") || is(name, "robots.txt");
    ["md", "markdown", "mdx", "rst", "adoc", "txt"].iter().any(|own| is(ending, own))
        && !is_for_a_tool()
}
