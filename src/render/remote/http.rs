//! Requests, with the policy applied to every hop.

use std::io::Read;
use std::time::Duration;

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{ACCEPT, LOCATION};
use secrecy::ExposeSecret;
use url::Url;

use super::policy::unreachable;
use super::{Account, Remote, once};
use crate::limits;
use crate::render::Gap;

const REDIRECTS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Login<'a> {
    /// Whichever of the operator's credentials covers the URL.
    ByUrl,
    Basic(&'a Account),
    Bearer(&'a str),
}

impl Remote {
    pub(super) fn download(&self, url: &Url) -> Result<Vec<u8>, Gap> {
        body_of(url, self.send(Method::GET, url, "*/*", Login::ByUrl)?)
    }

    pub(super) fn send(
        &self,
        method: Method,
        first: &Url,
        accept: &str,
        login: Login,
    ) -> Result<Response, Gap> {
        let mut url = first.clone();
        for _ in 0..=REDIRECTS {
            self.policy.permit(&url)?;
            let request = self
                .client(&url)?
                .request(method.clone(), url.clone())
                .header(ACCEPT, accept)
                .timeout(PATIENCE);
            // A login is for the host that was asked, not for wherever that sends us.
            let login = if url.origin() == first.origin() { login } else { Login::ByUrl };
            let as_user = |request: RequestBuilder, account: &Account| {
                request.basic_auth(&account.username, Some(account.password.expose_secret()))
            };
            let request = match login {
                Login::Bearer(token) => request.bearer_auth(token),
                Login::Basic(account) => as_user(request, account),
                Login::ByUrl => self.policy.account_for(&url)?.iter().fold(request, as_user),
            };
            let response = request.send().map_err(|error| {
                unreachable(&url, anyhow::Error::from(error.without_url()).root_cause())
            })?;
            let next =
                response.headers().get(LOCATION).filter(|_| response.status().is_redirection());
            match next.and_then(|next| url.join(next.to_str().ok()?).ok()) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
        Err(unreachable(first, &"too many redirects"))
    }

    fn client(&self, url: &Url) -> Result<Client, Gap> {
        let addresses = self.policy.checked_addresses(url)?;
        once(&self.clients, &format!("{:?} {addresses:?}", url.origin()), || {
            let mut builder = Client::builder()
                .user_agent("presync")
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(PATIENCE / 6);
            if let Some(domain) = url.domain().filter(|_| !addresses.is_empty()) {
                builder = builder.resolve_to_addrs(domain, &addresses);
            }
            builder.build().map_err(|error| unreachable(url, &error))
        })
    }
}

pub fn body_of(url: &Url, response: Response) -> Result<Vec<u8>, Gap> {
    if !response.status().is_success() {
        return Err(unreachable(url, &response.status()));
    }
    content_of(url, response)
}

/// Whatever its status.
pub fn content_of(url: &Url, response: Response) -> Result<Vec<u8>, Gap> {
    let mut content = Vec::new();
    response
        .take(limits::DOWNLOAD_BYTES as u64 + 1)
        .read_to_end(&mut content)
        .map_err(|error| unreachable(url, &error.kind()))?;
    if content.len() > limits::DOWNLOAD_BYTES {
        return Err(unreachable(
            url,
            &format!("it is larger than the limit of {} MiB", limits::DOWNLOAD_BYTES >> 20),
        ));
    }
    Ok(content)
}
