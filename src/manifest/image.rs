//! A container image's name, as runtimes read it.

use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::fixed;

static HOST: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r"^([A-Za-z0-9]([A-Za-z0-9.-]*[A-Za-z0-9])?|\[[0-9A-Fa-f:]+\])(:[0-9]+)?$")
});
static PART: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$"));
static TAG: LazyLock<Regex> = LazyLock::new(|| fixed(r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$"));
static DIGEST: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"^(sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128})$"));

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub host: String,
    pub repository: String,
    /// The digest, or else the tag.
    pub version: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadImage {
    #[error("its registry is no host name")]
    Host,
    #[error("its path has an empty part, a capital or a sign that is not allowed")]
    Path,
    #[error("its tag is empty, too long, or has other signs than `_`, `.` and `-`")]
    Tag,
    #[error("its digest is not `sha256:` and 64 hexadecimal digits")]
    Digest,
}

impl std::str::FromStr for Image {
    type Err = BadImage;

    fn from_str(text: &str) -> Result<Self, BadImage> {
        let (named, digest) =
            text.split_once('@').map_or((text, None), |(name, own)| (name, Some(own)));
        let (name, tag) = named
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .unwrap_or((named, "latest"));
        let is_host = |first: &str| {
            first == "localhost"
                || first.contains(|sign: char| ".:".contains(sign) || sign.is_uppercase())
        };
        let (host, path) = match name.split_once('/').filter(|(first, _)| is_host(first)) {
            Some(("index.docker.io", path)) => ("docker.io", path),
            given => given.unwrap_or(("docker.io", name)),
        };
        let checks = [
            (HOST.is_match(host), BadImage::Host),
            (path.len() <= 255 && path.split('/').all(|part| PART.is_match(part)), BadImage::Path),
            (tag.len() <= 128 && TAG.is_match(tag), BadImage::Tag),
            (digest.is_none_or(|digest| DIGEST.is_match(digest)), BadImage::Digest),
        ];
        checks.into_iter().try_for_each(|(holds, fault)| holds.then_some(()).ok_or(fault))?;
        let library = if host == "docker.io" && !path.contains('/') { "library/" } else { "" };
        let (repository, version) = (format!("{library}{path}"), digest.unwrap_or(tag).into());
        Ok(Self { host: host.into(), repository, version })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, BadImage> {
        text.parse().map(|own: Image| format!("{} {} {}", own.host, own.repository, own.version))
    }

    #[test]
    fn what_is_left_out_is_filled_in() {
        let digest = format!("sha256:{}", "a".repeat(64));
        assert_eq!(read("nginx").unwrap(), "docker.io library/nginx latest");
        assert_eq!(read("team/web:1.0").unwrap(), "docker.io team/web 1.0");
        assert_eq!(read("localhost:5000/web").unwrap(), "localhost:5000 web latest");
        assert_eq!(read(&format!("a.io/b/c:1@{digest}")).unwrap(), format!("a.io b/c {digest}"));
    }

    #[test]
    fn each_part_has_its_own_fault() {
        let faults = [
            "https://a.io/web",
            "a.io//web",
            "a.io/Web",
            "web:1:2",
            "web:",
            "web:1+2",
            "web@sha256:1",
        ];
        let expected = [
            BadImage::Host,
            BadImage::Path,
            BadImage::Path,
            BadImage::Path,
            BadImage::Tag,
            BadImage::Tag,
            BadImage::Digest,
        ];
        assert_eq!(faults.map(read), expected.map(Err));
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]
        #[test]
        fn a_name_that_parses_stays_inside_its_url(text in r"(a|io|B|1|[./:@_?#%é -]){0,10}") {
            if let Ok(Image { host, repository, version }) = text.parse() {
                let path = format!("/v2/{repository}/manifests/{version}");
                let url = url::Url::parse(&format!("https://{host}{path}"));
                proptest::prop_assert!(url.map_or(true, |url| url.path() == path && url.username().is_empty()));
            }
        }
    }
}
