//! Which source file uses which. An item counts for the file that defines it, whoever re-exports it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The steps of a path such as `crate::git::Tree`.
type Steps = Vec<String>;

pub struct File {
    /// Under `src`.
    pub path: String,
    /// Without comments, literals and unit tests.
    pub tokens: Vec<String>,
    imports: BTreeMap<String, Steps>,
    mentions: Vec<Steps>,
}

pub struct Sources(BTreeMap<Steps, File>);

impl Sources {
    pub fn read(root: &Path) -> Self {
        let (mut folders, mut files) = (vec![root.to_owned()], Vec::new());
        while let Some(folder) = folders.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
                if path.is_dir() {
                    folders.push(path);
                } else if name.ends_with(".rs") && !name.ends_with("tests.rs") && name != "main.rs"
                {
                    files.push((name, std::fs::read_to_string(path).unwrap()));
                }
            }
        }
        Self::of(files.iter().map(|(path, text)| (path.as_str(), text.as_str())))
    }

    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module_of = |path: &str| {
            let steps = path.trim_end_matches(".rs").split('/');
            steps.filter(|step| !matches!(*step, "mod" | "lib")).map(String::from).collect()
        };
        Self(
            files.into_iter().map(|(path, text)| (module_of(path), File::of(path, text))).collect(),
        )
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.0.values()
    }

    /// For each pair of a user and a file that it uses, the names that it takes from there.
    pub fn uses(&self) -> BTreeMap<(&str, &str), BTreeSet<&str>> {
        let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
        for (module, file) in &self.0 {
            for steps in &file.mentions {
                if let Some((home, name)) = self.definition(module, steps)
                    && home.path != file.path
                {
                    uses.entry((file.path.as_str(), home.path.as_str())).or_default().insert(name);
                }
            }
        }
        uses
    }

    /// The file and name of the item that `steps` lead to from `module`.
    fn definition<'a>(
        &'a self,
        module: &[String],
        steps: &'a [String],
    ) -> Option<(&'a File, &'a str)> {
        self.follow(module, steps.iter().map(String::as_str).collect(), true)
    }

    fn follow<'a>(
        &'a self,
        module: &[String],
        steps: Vec<&'a str>,
        is_start: bool,
    ) -> Option<(&'a File, &'a str)> {
        let (&first, rest) = steps.split_first()?;
        let file = self.0.get(module)?;
        let child = [module, &[first.to_owned()]].concat();
        let import = file.imports.get(first).filter(|import| **import != [first]);
        match (first, import) {
            ("crate", _) => self.follow(&[], rest.to_vec(), false),
            ("self", _) => self.follow(module, rest.to_vec(), false),
            ("super", _) => self.follow(module.split_last()?.1, rest.to_vec(), false),
            // A module and a function may have one name.
            _ if self.0.contains_key(&child) && (import.is_none() || !rest.is_empty()) => {
                self.follow(&child, rest.to_vec(), false)
            }
            (_, Some(import)) if import[0] != first || self.0.contains_key(&child) => {
                let import = import.iter().map(String::as_str);
                self.follow(module, import.chain(rest.iter().copied()).collect(), true)
            }
            _ => (!is_start).then_some((file, first)),
        }
    }
}

impl File {
    fn of(path: &str, text: &str) -> Self {
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let tokens = tokens(code);
        let (mut imports, mut mentions) = (BTreeMap::new(), Vec::new());
        let mut rest = tokens.as_slice();
        let mut is_public = false;
        while let Some(first) = rest.first() {
            if first == "use" {
                rest = &rest[1..];
                for (name, steps) in use_tree(&mut rest, Vec::new()) {
                    // Passing an item on is no use of it.
                    mentions.extend((!is_public).then(|| steps.clone()));
                    imports.insert(name, steps);
                }
            } else if first == "pub" {
                is_public = true;
                rest = &rest[if rest[1] == "(" { 4 } else { 1 }..];
                continue;
            } else if matches!(first.as_str(), "mod" | "." | "fn") {
                rest = &rest[if is_word(&rest[1]) { 2 } else { 1 }..];
            } else if is_word(first) {
                let steps = path_at(&mut rest);
                let is_type = steps[0].starts_with(char::is_uppercase);
                if steps.len() > 1 || is_type || rest.first().is_some_and(|next| next == "(") {
                    mentions.push(steps);
                }
            } else {
                rest = &rest[1..];
            }
            is_public = false;
        }
        Self { path: path.to_owned(), tokens, imports, mentions }
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

fn take(rest: &mut &[String], token: &str) -> bool {
    let is_next = rest.first().is_some_and(|next| next == token);
    *rest = &rest[usize::from(is_next)..];
    is_next
}

fn path_at(rest: &mut &[String]) -> Steps {
    let mut steps = Vec::new();
    while let Some(word) = rest.first().filter(|token| is_word(token)) {
        steps.push(word.clone());
        *rest = &rest[1..];
        if !take(rest, "::") {
            break;
        }
    }
    steps
}

/// The names that a `use` brings in, each with its path.
fn use_tree(rest: &mut &[String], mut steps: Steps) -> Vec<(String, Steps)> {
    steps.extend(path_at(rest));
    if take(rest, "{") {
        let mut names = Vec::new();
        while !take(rest, "}") {
            names.extend(use_tree(rest, steps.clone()));
            take(rest, ",");
        }
        return names;
    }
    if take(rest, "*") {
        return Vec::new();
    }
    steps.pop_if(|last| last == "self");
    let name = if take(rest, "as") { path_at(rest).pop() } else { steps.last().cloned() };
    name.map(|name| (name, steps)).into_iter().collect()
}

fn tokens(mut code: &str) -> Vec<String> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        let word = code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len());
        let after_hashes = code[word..].trim_start_matches('#');
        let length = if code.starts_with("//") {
            code.find('\n').unwrap_or(code.len())
        } else if matches!(&code[..word], "r" | "br") && after_hashes.starts_with('"') {
            let start = code.len() - after_hashes.len();
            let end = format!("\"{}", &code[word..start]);
            start + 1 + code[start + 1..].find(&end).unwrap() + end.len()
        } else if first == '"' || code.starts_with("'\\") || is_character(code) {
            quoted_length(code, first)
        } else {
            let is_pair = code.starts_with("::") || code.starts_with("..");
            let length = if is_pair { 2 } else { word.max(first.len_utf8()) };
            tokens.extend((!first.is_whitespace()).then(|| code[..length].to_owned()));
            length
        };
        code = &code[length..];
    }
    tokens
}

/// As opposed to a lifetime.
fn is_character(code: &str) -> bool {
    code.starts_with('\'') && code.chars().nth(2) == Some('\'')
}

fn quoted_length(code: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let end = code[1..].find(|c| {
        let ends = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    });
    end.unwrap() + 2
}
