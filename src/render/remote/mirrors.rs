//! Sends a request to the copy of its source that a site keeps.

use std::collections::BTreeMap;

use url::{Position, Url};

use super::addresses::address_in;
use crate::settings::Prefix;

/// `None` if no mirror covers it. Of several, the longest prefix holds.
pub fn mirrored(mirrors: &BTreeMap<Prefix, Prefix>, url: &Url) -> Option<Url> {
    let covering = mirrors
        .iter()
        .filter_map(|(from, to)| Some((below(url, &as_requested(from)?)?, as_requested(to)?)));
    let (rest, to) = covering.min_by_key(|(rest, _)| rest.len())?;
    // A mirror may lie below what it stands for, and its index names its own files.
    let moved = format!("{}{rest}", to.as_str().trim_end_matches('/'));
    Url::parse(&moved).ok().filter(|_| below(url, &to).is_none())
}

fn as_requested(Prefix(url): &Prefix) -> Option<Url> {
    let host = &url[Position::BeforeHost..Position::AfterPort];
    match url.scheme() {
        "oci" => address_in(host, url.path().trim_matches('/'), "").ok(),
        _ => Some(url.clone()),
    }
}

/// What follows the prefix, if that ends with a whole name.
fn below<'a>(url: &'a Url, prefix: &Url) -> Option<&'a str> {
    let wanted = prefix[Position::BeforeHost..].trim_end_matches('/');
    let (start, rest) = url[Position::BeforeHost..].split_at_checked(wanted.len())?;
    let is_whole = rest.is_empty() || rest.starts_with(['/', '?']) || rest == ".git";
    (url.scheme() == prefix.scheme() && start.eq_ignore_ascii_case(wanted) && is_whole)
        .then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moved(address: &str) -> Option<String> {
        let mirrors = [
            ("https://charts.example", "https://inside.example/helm/"),
            ("https://charts.example/team", "https://charts.example/team/copy"),
            ("docker.io", "oci://inside.example/hub"),
            ("git@git.example:Team", "https://inside.example/git"),
        ];
        let mirrors = mirrors.map(|(from, to)| (from.parse().unwrap(), to.parse().unwrap()));
        mirrored(&mirrors.into(), &address.parse().unwrap()).map(String::from)
    }

    #[test]
    fn the_longest_prefix_of_whole_names_is_replaced() {
        for (address, expected) in [
            ("https://charts.example/a.tgz?v=1", "https://inside.example/helm/a.tgz?v=1"),
            ("https://charts.example/team/a.tgz", "https://charts.example/team/copy/a.tgz"),
            ("https://charts.example/teams/a.tgz", "https://inside.example/helm/teams/a.tgz"),
            ("https://registry-1.docker.io/v2/a/tags", "https://inside.example/v2/hub/a/tags"),
            ("ssh://git@git.example/team/a.git", "https://inside.example/git/a.git"),
        ] {
            assert_eq!(moved(address).as_deref(), Some(expected));
        }
        for other in [
            "https://charts.example.test/a",
            "https://charts.example:8443/a",
            "https://charts.example/team/copy/a.tgz",
        ] {
            assert_eq!(moved(other), None, "{other}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn no_address_leads_out_of_its_mirror(rest in r"(/|a|\.\.|%2e|@b|\\|\?|#|é){0,6}") {
            let address = format!("https://charts.example/{rest}");
            proptest::prop_assert!(moved(&address).unwrap().starts_with("https://inside.example/helm/"));
        }
    }
}
