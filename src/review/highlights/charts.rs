//! The versions that charts move between, and the defaults that move with them.

use super::point::Point;
use crate::manifest::{FieldPath, Step, Value, scalar_text};
use crate::model::{ChartKeys, KeyUse, Release};
use crate::render::Chart;
use crate::report::Topic;
use crate::review::session::Session;
use crate::review::{Sides, probes};
use crate::secrets::is_sensitive_key;

const LONGEST_VALUE: usize = 40;

pub fn upgraded(session: &Session, sides: &Sides, key: &str) -> Vec<Point> {
    let releases = sides.after.application(key).map(|own| sides.after.releases_of(own));
    let mut points = Vec::new();
    for new in releases.unwrap_or_default() {
        let Some(old) = new.counterpart(sides.before).filter(|old| new.may_differ_from(old)) else {
            continue;
        };
        let charts = probes::keys_of(session, &old).zip(probes::keys_of(session, &new));
        let before = versions(&old, charts.as_ref().map(|charts| &*charts.0));
        for (name, after) in versions(&new, charts.as_ref().map(|charts| &*charts.1)) {
            let earlier = || before.iter().filter(|(own, _)| *own == name);
            if let Some((_, before)) = earlier().next()
                && earlier().all(|(_, before)| *before != after)
            {
                let text = format!("`{name}` from `{before}` to `{after}`");
                points.push(Point { topic: Topic::Chart, rank: 0, text });
            }
        }
        if let Some((before, after)) = &charts {
            let upgrade = Upgrade { given: &new.values, before, after };
            upgrade.defaults(&FieldPath::default(), &mut points);
        }
    }
    points
}

/// A chart that is out of sight has the version that it is asked for in.
fn versions(release: &Release, chart: Option<&ChartKeys>) -> Vec<(String, String)> {
    match (&release.helm.chart, chart.map(|chart| &chart.edition.versions)) {
        (Chart::Published { .. }, Some(all)) => Vec::from_iter(all.first().cloned()),
        (Chart::Published { name, version, .. }, None) => vec![(name.clone(), version.to_string())],
        (Chart::Folder(_), all) => all.cloned().unwrap_or_default(),
    }
}

struct Upgrade<'a> {
    given: &'a Value,
    before: &'a ChartKeys,
    after: &'a ChartKeys,
}

impl Upgrade<'_> {
    fn defaults(&self, key: &FieldPath, points: &mut Vec<Point>) {
        let (old, given) = (key.get(&self.before.edition.defaults), key.get(self.given));
        let Some(new) = key.get(&self.after.edition.defaults).filter(|new| old != Some(*new))
        else {
            return;
        };
        let is_overridden = given.is_some_and(|given| !given.is_object() || !new.is_object());
        // A key that is new to the chart had no default, unless it lies in a map that is copied whole.
        let is_novel = old.is_none() && self.before.use_of(key) != KeyUse::Covered;
        if is_overridden || is_novel || is_about_an_image(key) {
            return;
        }
        if let Some(map) = new.as_object().filter(|map| !map.is_empty()) {
            let is_on = |defaults: Option<&Value>| {
                let switches = [given, defaults].into_iter().flatten();
                switches.filter_map(|own| own.get("enabled")).next().is_none_or(|own| own != false)
            };
            if is_on(old) || is_on(Some(new)) {
                map.keys().for_each(|name| self.defaults(&key.key(name), points));
            }
            return;
        }
        let old = old.unwrap_or(&Value::Null);
        if is_empty(old) && is_empty(new) || self.after.use_of(key) == KeyUse::Unread {
            return;
        }
        let is_secret = |step: &Step| matches!(step, Step::Key(name) if is_sensitive_key(name));
        let is_switch = new.is_boolean() && (old.is_boolean() || old.is_null());
        let may_show = is_switch || !key.0.iter().any(is_secret);
        let (rank, text) = match shown(old).zip(shown(new)).filter(|_| may_show) {
            Some((old, new)) => (usize::from(!is_switch), format!("`{key}` from {old} to {new}")),
            None => (2, format!("`{key}`")),
        };
        points.push(Point { topic: Topic::Default, rank, text });
    }
}

/// The changed images are told as they are rendered.
fn is_about_an_image(key: &FieldPath) -> bool {
    let is_in_image = key.parent().is_some_and(|parent| {
        parent.last_key().is_some_and(|name| name.to_lowercase().ends_with("image"))
    });
    let name = key.last_key().unwrap_or_default();
    ["tag", "digest", "sha"].contains(&name) || is_in_image && !name.starts_with("pull")
}

fn is_empty(value: &Value) -> bool {
    let mut leaves = FieldPath::leaves(value).into_iter();
    leaves.all(|(_, leaf)| scalar_text(leaf).is_none_or(|text| text.is_empty()))
}

fn shown(value: &Value) -> Option<String> {
    let text = scalar_text(value).unwrap_or_else(|| value.to_string());
    match is_empty(value) {
        true => Some("nothing".into()),
        false => (text.len() <= LONGEST_VALUE && !text.contains('\n')).then(|| format!("`{text}`")),
    }
}
