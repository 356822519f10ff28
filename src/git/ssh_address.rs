//! The two ways to write an SSH address.

use url::Url;

/// `ssh://git@host/path`, also for `git@host:path`. Nothing in it can pass for an option of ssh.
pub fn ssh_url(address: &str) -> Option<Url> {
    let written = match address.split_once("://") {
        Some(_) => address.to_owned(),
        None if address.contains('@') => format!("ssh://{}", address.replacen(':', "/", 1)),
        None => return None,
    };
    let is_plain = |name: &str| {
        !name.starts_with('-')
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
    };
    Url::parse(&written).ok().filter(|url| {
        url.scheme() == "ssh"
            && url.password().is_none()
            && is_plain(url.username())
            && url.host_str().is_some_and(is_plain)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_user_and_host_make_an_ssh_address() {
        let url = |address| ssh_url(address).map(String::from);
        assert_eq!(url("git@git.example:Team/a.git").unwrap(), "ssh://git@git.example/Team/a.git");
        assert_eq!(url("ssh://git.example:2222/a").unwrap(), "ssh://git.example:2222/a");
        for other in ["https://git.example/a", "git.example/a", "ssh://-oX=y/a", "a$b@host:c"] {
            assert_eq!(url(other), None, "{other}");
        }
    }
}
