//! Where a file writes Helm values: as a whole, under a key such as `valuesObject`, as text
//! inside a string, as parameters, or in a JSON patch.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::Snapshot;
use super::release::{Release, parameter_key};
use crate::git::path;
use crate::manifest::{self, FieldPath, Node, NodeKind, Step, Style, Value, scalar_text};
use crate::patterns::fixed;

static ANCHOR: LazyLock<Regex> = LazyLock::new(|| fixed(r"[\s\[,]&[[:word:][:^ascii:]-]"));

pub struct ValuesFile {
    pub name: String,
    blocks: Vec<Block>,
}

/// Values that stand together.
struct Block {
    /// The name of the Application or HelmRelease that it is part of.
    owner: Option<String>,
    values: Value,
    keys: HashMap<FieldPath, WrittenKey>,
}

#[derive(Clone)]
pub struct WrittenKey {
    pub column: usize,
    /// From the key's own to the last of its value.
    pub lines: RangeInclusive<usize>,
    /// It holds an anchor or is part of one, so it may be read in another place.
    pub is_shared: bool,
    /// The key that is written above it, at the same level.
    pub follows: Option<String>,
    /// Its document and the path to the top of the values, if that is YAML and not text.
    pub top: Option<(usize, FieldPath)>,
}

/// The text that is being searched: the file, or a string in it.
#[derive(Clone, Copy)]
struct Page<'a> {
    text: &'a str,
    /// The file's lines above it.
    above: usize,
    is_patch: bool,
    /// `None` inside a string.
    document: Option<usize>,
    owner: Option<&'a str>,
    /// Where in the text each key starts, and how often aliases bring it.
    uses: &'a HashMap<usize, usize>,
}

impl Snapshot {
    /// `None` for a file whose keys a generator reads too.
    pub fn values_file(&self, name: &str) -> Option<ValuesFile> {
        let is_data = path::is_yaml(name) || name.ends_with(".json");
        if !is_data || self.deployment.consulted.contains(name) {
            return None;
        }
        let mut file = ValuesFile { name: name.into(), blocks: Vec::new() };
        file.add_text(&self.tree.text(name).ok()?, None, None);
        (!file.blocks.is_empty()).then_some(file)
    }
}

impl ValuesFile {
    pub fn gives_values_to(&self, release: &Release) -> bool {
        self.blocks.iter().any(|block| block.is_for(release))
    }

    /// Where it writes a key of the release, with the value that the release gets.
    pub fn find(&self, release: &Release, key: &FieldPath) -> Vec<&WrittenKey> {
        let Some(given) = key.get(&release.values) else { return Vec::new() };
        let holders = self.blocks.iter().filter(|block| block.keys.contains_key(key));
        holders
            .filter(|block| key.get(&block.values).is_some_and(|own| agree(own, given)))
            .filter(|block| block.is_for(release))
            .filter_map(|block| block.keys.get(key))
            .collect()
    }

    /// The keys under which the release gets what is written at this place.
    pub fn keys_at(&self, release: &Release, place: &WrittenKey) -> Vec<&FieldPath> {
        let is_here = |own: &WrittenKey| (&own.lines, own.column) == (&place.lines, place.column);
        let keys =
            self.blocks.iter().filter(|block| block.is_for(release)).flat_map(|own| &own.keys);
        keys.filter(|(key, own)| is_here(own) && key.get(&release.values).is_some())
            .map(|(key, _)| key)
            .collect()
    }

    /// For a string's text, `within` gives the file's lines above it, and whether it is a patch.
    fn add_text(&mut self, text: &str, within: Option<(usize, bool)>, owner: Option<&str>) {
        for (index, root) in manifest::parse(text).unwrap_or_default().iter().enumerate() {
            let mut uses = HashMap::new();
            count_keys(root, &mut uses);
            let text_at = |dotted| root.get(&FieldPath::of(dotted)).and_then(Node::as_str);
            let installs = matches!(text_at("kind"), Some("Application" | "HelmRelease"));
            let page = Page {
                text,
                above: within.unwrap_or_default().0,
                is_patch: within.unwrap_or_default().1,
                document: within.is_none().then_some(index),
                owner: text_at("metadata.name").filter(|_| installs).or(owner),
                uses: &uses,
            };
            if text_at("apiVersion").is_none() || text_at("kind").is_none() {
                self.add_map(page, root, &FieldPath::default(), &FieldPath::default());
            }
            self.search(page, root, &FieldPath::default());
        }
    }

    fn search(&mut self, page: Page, node: &Node, at: &FieldPath) {
        self.add_assignment(page, node, at);
        for (index, item) in node.items().iter().enumerate() {
            self.search(page, item, &at.index(index));
        }
        for entry in node.entries() {
            let (name, at) = (entry.key.to_lowercase(), at.key(&entry.key));
            let holds_values = name.contains("values");
            let holds_yaml = holds_values || name == "patch" || path::is_yaml(&name);
            // Values in a patch are as deep as it goes.
            let may_nest = page.document.is_some() || page.is_patch && name != "patch";
            match entry.value.as_str() {
                Some(text) if holds_yaml && may_nest && entry.value.style == Style::Block => {
                    let within = (page.above + entry.key_span.line, name == "patch");
                    self.add_text(text, Some(within), page.owner);
                }
                _ if holds_values => self.add_map(page, &entry.value, &at, &FieldPath::default()),
                _ => {}
            }
            self.search(page, &entry.value, &at);
        }
    }

    /// A parameter, or an operation of a JSON patch: one string names the key.
    fn add_assignment(&mut self, page: Page, node: &Node, at: &FieldPath) {
        let Some(value) = node.child("value") else { return };
        let named = |field| Some((node.entry(field)?.key_span, node.child(field)?.as_str()?));
        let parameter = named("name").filter(|_| at.last_key() == Some("parameters"));
        let patched = named("path").and_then(|(span, pointer)| {
            let steps = manifest::pointer_steps(pointer)?;
            let top = steps.iter().position(|step| step == "values" || step == "valuesObject")?;
            let keys = steps.into_iter().skip(top + 1).take(crate::limits::NESTING);
            Some((span, FieldPath(keys.map(Step::Key).collect())))
        });
        let parameter = parameter.and_then(|(span, name)| Some((span, parameter_key(name)?)));
        let Some((span, key)) = parameter.or(patched) else { return };
        let mut block = page.block(value, None, &key);
        let first = page.above + span.line;
        let last = first.max(*page.lines(value.span, value).end());
        let written = WrittenKey {
            column: span.column,
            lines: first..=last,
            is_shared: false,
            follows: None,
            top: None,
        };
        let paths = std::iter::successors(Some(key), FieldPath::parent);
        block.keys.extend(paths.map(|path| (path, written.clone())));
        self.blocks.push(block);
    }

    fn add_map(&mut self, page: Page, node: &Node, at: &FieldPath, key: &FieldPath) {
        if !node.entries().is_empty() {
            self.blocks.push(page.block(node, page.document.map(|own| (own, at.clone())), key));
        }
    }
}

impl Page<'_> {
    /// `key` is where in the values the node goes.
    fn block(&self, node: &Node, top: Option<(usize, FieldPath)>, key: &FieldPath) -> Block {
        let values = key.0.iter().rev().fold(node.to_value(), |below, step| match step {
            Step::Key(key) => [(key.clone(), below)].into_iter().collect(),
            Step::Index(index) => std::iter::repeat_n(Value::Null, *index).chain([below]).collect(),
        });
        let mut block = Block { owner: self.owner.map(String::from), values, keys: HashMap::new() };
        self.add_keys(node, key, &top, &mut block);
        block
    }

    fn add_keys(
        &self,
        node: &Node,
        key: &FieldPath,
        top: &Option<(usize, FieldPath)>,
        into: &mut Block,
    ) {
        for (index, item) in node.items().iter().enumerate() {
            self.add_keys(item, &key.index(index), top, into);
        }
        let mut follows = None;
        for entry in node.entries() {
            let (key, span) = (key.key(&entry.key), entry.key_span);
            let is_aliased = self.uses.get(&span.start).is_some_and(|uses| *uses > 1);
            let written = WrittenKey {
                column: span.column,
                lines: self.lines(span, &entry.value),
                is_shared: is_aliased || ANCHOR.is_match(self.source(span, &entry.value)),
                follows: follows.replace(entry.key.clone()),
                top: top.clone(),
            };
            self.add_keys(&entry.value, &key, top, into);
            into.keys.insert(key, written);
        }
    }

    fn source(&self, start: manifest::Span, value: &Node) -> &str {
        self.text.get(start.start..value.span.end).unwrap_or_default().trim_end()
    }

    fn lines(&self, start: manifest::Span, value: &Node) -> RangeInclusive<usize> {
        let first = self.above + start.line;
        first..=first + self.source(start, value).matches('\n').count()
    }
}

impl Block {
    fn is_for(&self, release: &Release) -> bool {
        let declared = &release.application.manifest()["metadata"]["name"];
        let may_be = |name: &String| {
            let is_pattern = name.contains(['{', '$', '*']);
            is_pattern || declared.as_str().is_none_or(|declared| declared.contains(name.as_str()))
        };
        let mut keys = self.values.as_object().into_iter().flatten();
        self.owner.as_ref().is_none_or(may_be)
            && keys.all(|(key, own)| {
                own.is_null() || key == "sops" || release.values.get(key).is_some()
            })
    }
}

fn count_keys(node: &Node, uses: &mut HashMap<usize, usize>) {
    match &node.kind {
        NodeKind::Scalar(_) => {}
        NodeKind::List(items) => items.iter().for_each(|item| count_keys(item, uses)),
        NodeKind::Map(entries) => entries.iter().for_each(|entry| {
            *uses.entry(entry.key_span.start).or_default() += 1;
            count_keys(&entry.value, uses);
        }),
    }
}

/// Whether anything of what is written arrives.
fn agree(written: &Value, given: &Value) -> bool {
    FieldPath::leaves(written).into_iter().any(|(path, leaf)| {
        path.get(given).is_some_and(|given| {
            let text = scalar_text(leaf);
            text == scalar_text(given) || text.is_some_and(|text| text.contains(['$', '{']))
        })
    })
}
