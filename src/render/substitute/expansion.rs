//! The grammar of Flux's `${…}`, which is a part of the shell's.

use super::operators;
use super::variables::{Fate, Variables};
use crate::budget::{Budget, steps_for};
use crate::manifest::UNKNOWN;

const DEPTH: usize = 8;
const SHOWN_CHARACTERS: usize = 80;
const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
/// Of two that start alike, the longer comes first.
const OTHERS: [&str; 13] = [":", ",,", ",", "^^", "^", "//", "/#", "/%", "/", "##", "#", "%%", "%"];

pub struct Expansion {
    pub text: String,
    pub fates: Vec<(String, Fate)>,
    /// The first expression.
    pub filled: Option<String>,
}

struct Reader<'a> {
    rest: &'a str,
    variables: &'a Variables,
    budget: &'a Budget,
    fates: Vec<(String, Fate)>,
}

impl Expansion {
    pub fn of(text: &str, variables: &Variables, budget: &Budget) -> Self {
        let mut reader = Reader { rest: text, variables, budget, fates: Vec::new() };
        let (mut done, mut filled) = (String::new(), None);
        while let Some(at) = reader.rest.find('$') {
            done.push_str(&reader.rest[..at]);
            reader.rest = &reader.rest[at..];
            let start = reader.rest;
            if !start.starts_with("${") {
                reader.take(&["$$", "$"]);
                done.push('$');
                continue;
            }
            match reader.expression(0) {
                Some(value) if budget.spend(steps_for(value.len())).is_ok() => done += &value,
                Some(_) => return Self { text: UNKNOWN.into(), fates: reader.fates, filled },
                None => {
                    let line = start.lines().next().unwrap_or_default();
                    let written = line.split_inclusive('}').next().unwrap_or_default();
                    reader.fates.push((shown(written), Fate::Unparsed));
                    reader.rest = &start[written.len()..];
                    done += UNKNOWN;
                }
            }
            filled.get_or_insert_with(|| shown(reader.since(start)));
        }
        Self { text: done + reader.rest, fates: reader.fates, filled }
    }
}

fn shown(expression: &str) -> String {
    let inside = expression.strip_suffix('}').unwrap_or(expression);
    inside.chars().take(SHOWN_CHARACTERS + "${".len()).chain(['}']).collect()
}

impl<'a> Reader<'a> {
    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn take(&mut self, signs: &[&'static str]) -> Option<&'static str> {
        let sign = signs.iter().find(|sign| self.rest.starts_with(**sign))?;
        self.rest = &self.rest[sign.len()..];
        Some(sign)
    }

    /// `None` if Flux cannot parse it.
    fn expression(&mut self, depth: usize) -> Option<String> {
        let start = self.rest;
        self.take(&["${"]).filter(|_| depth < DEPTH)?;
        let length = self.take(&["#"]);
        let after = self.rest.trim_start_matches(|own: char| own.is_alphanumeric() || own == '_');
        let name =
            Some(&self.rest[..self.rest.len() - after.len()]).filter(|own| !own.is_empty())?;
        self.rest = after;
        let sign = length.or_else(|| self.take(&DEFAULTS)).or_else(|| self.take(&OTHERS));
        let sign = sign.unwrap_or_default();
        let arguments = if length.is_some() { Vec::new() } else { self.arguments(sign, depth)? };
        self.take(&["}"])?;

        let (Variables { defined, open, overridable }, written) =
            (self.variables, self.since(start));
        let has_default = DEFAULTS.contains(&sign);
        let fate = match defined.contains_key(name) {
            true => overridable.contains(name).then_some(Fate::Overridable),
            false if has_default => None,
            false => Some(if *open { Fate::Unseen } else { Fate::Undefined }),
        };
        self.fates.extend(fate.map(|fate| (shown(written), fate)));
        let value = defined.get(name).map_or(if *open { UNKNOWN } else { "" }, String::as_str);
        let result = match has_default {
            _ if self.budget.check().is_err() => None,
            true if value.is_empty() => Some(arguments.concat()),
            true => Some(value.into()),
            false => operators::apply(sign, value, &arguments, self.budget),
        };
        Some(result.unwrap_or(UNKNOWN.into()))
    }

    fn arguments(&mut self, sign: &str, depth: usize) -> Option<Vec<String>> {
        let mut all = Vec::new();
        match sign {
            _ if DEFAULTS.contains(&sign) => {
                while !self.rest.starts_with('}') {
                    all.push(self.argument(&['}'], false, depth)?);
                }
            }
            ":" => {
                all.push(self.argument(&[':', '}'], false, depth)?);
                if self.take(&[":"]).is_some() {
                    all.push(self.argument(&['}'], false, depth)?);
                }
            }
            "#" | "##" | "%" | "%%" => all.push(self.argument(&['}'], false, depth)?),
            _ if sign.starts_with('/') => {
                all.push(self.argument(&['/'], true, depth)?);
                self.take(&["/"])?;
                self.rest = self.rest.trim_start_matches('/');
                if !self.rest.starts_with('}') {
                    all.push(self.argument(&['}'], true, depth)?);
                }
            }
            _ => {}
        }
        Some(all)
    }

    /// Either an expression or some text, never both.
    fn argument(&mut self, ends: &[char], has_escapes: bool, depth: usize) -> Option<String> {
        if self.rest.starts_with("${") {
            let value = self.expression(depth + 1)?;
            return Some(match self.budget.spend(steps_for(value.len())) {
                Ok(()) => value,
                Err(_) => UNKNOWN.into(),
            });
        }
        let mut text = String::new();
        while !self.rest.starts_with("${") && !self.rest.starts_with(ends) {
            if let Some(escape) = has_escapes.then(|| self.take(&["$$", "\\/", "\\\\"])).flatten() {
                text += &escape[1..];
                continue;
            }
            let mut letters = self.rest.chars();
            text.push(letters.next()?);
            self.rest = letters.as_str();
        }
        Some(text).filter(|text| !text.is_empty())
    }
}
