//! The many ways to write where a repository is.

/// Host and path, without scheme, user, port or `.git`, in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(String);

impl Address {
    pub fn new(url: &str) -> Self {
        let url = url.trim().to_lowercase();
        let (host, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
            None => url.split_once([':', '/']).unwrap_or((&url, "")),
        };
        let host = host.rsplit('@').next().unwrap_or(host);
        let host = host.split(':').next().unwrap_or(host);
        let host = host.strip_prefix("ssh.").or(host.strip_prefix("www.")).unwrap_or(host);
        Self(format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `owner/name` on most hosts.
    pub fn path(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, path)| path)
    }

    /// The revision and path, joined by `/`, that a URL of a raw file in this repository names.
    pub fn raw_file<'a>(&self, url: &'a str) -> Option<&'a str> {
        let url = url.split(['?', '#']).next()?.split_once("://")?.1;
        let host = self.0.split('/').next()?;
        let raw_host = if host == "github.com" {
            "raw.githubusercontent.com".into()
        } else {
            format!("raw.{host}")
        };
        let path = self.path();
        let starts = [
            format!("{raw_host}/{path}/"),
            format!("{host}/{path}/raw/"),
            format!("{host}/{path}/-/raw/"),
            format!("{host}/raw/{path}/"),
        ];
        let rest = starts
            .iter()
            .find_map(|start| {
                url.split_at_checked(start.len())
                    .filter(|(head, _)| head.eq_ignore_ascii_case(start))
            })?
            .1;
        Some(rest.strip_prefix("refs/heads/").or(rest.strip_prefix("refs/tags/")).unwrap_or(rest))
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn spellings_of_one_repository_are_equal() {
        let plain = Address::new("https://github.com/example/gitops");
        for url in [
            "git@github.com:Example/gitops.git",
            "ssh://git@github.com:22/example/gitops",
            "https://me:token@github.com/example/gitops.git/",
        ] {
            assert_eq!(Address::new(url), plain, "{url}");
        }
        assert_ne!(Address::new("https://github.com/example/gitops-two"), plain);
        assert_eq!(
            plain.raw_file(
                "https://raw.githubusercontent.com/example/gitops/refs/heads/main/a.yaml?v=2"
            ),
            Some("main/a.yaml")
        );
    }
}
