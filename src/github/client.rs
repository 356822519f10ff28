//! Authenticated calls. Those that are safe to repeat are retried here; one that creates
//! something is sent once, and the caller looks at what is there before it tries again.

use std::sync::Arc;

use http::{Method, StatusCode};
use secrecy::SecretString;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Error;
use super::tokens::{Grant, Tokens};
use super::transport::{Answer, Transport, repeat};

#[derive(Clone)]
pub(super) enum Auth {
    App(Arc<Tokens>),
    Installation(Arc<Tokens>, Grant),
    Token(SecretString),
}

#[derive(Clone)]
pub(super) struct Client {
    pub transport: Transport,
    pub auth: Auth,
}

impl Client {
    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, Error> {
        self.send_repeatable(Method::GET, &self.path(route), None).await?.parse()
    }

    pub async fn list<T: DeserializeOwned>(&self, route: &str) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        self.pages(route, |page: Vec<T>| {
            items.extend(page);
            true
        })
        .await?;
        Ok(items)
    }

    /// Reads page after page for as long as `more` says so.
    pub async fn pages<Page: DeserializeOwned>(
        &self,
        route: &str,
        mut more: impl FnMut(Page) -> bool,
    ) -> Result<(), Error> {
        let separator = if route.contains('?') { '&' } else { '?' };
        let mut next = Some(self.path(&format!("{route}{separator}per_page=100")));
        while let Some(path) = next {
            let answer = self.send_repeatable(Method::GET, &path, None).await?;
            next = if more(answer.parse()?) { answer.next_page() } else { None };
        }
        Ok(())
    }

    pub async fn once<T: DeserializeOwned>(
        &self,
        method: Method,
        route: &str,
        body: &Value,
    ) -> Result<T, Error> {
        self.send(method, &self.path(route), Some(body)).await?.parse()
    }

    /// A change that has the same effect however often it arrives.
    pub async fn edit(&self, route: &str, body: &Value) -> Result<(), Error> {
        self.send_repeatable(Method::PATCH, &self.path(route), Some(body)).await.map(drop)
    }

    /// Every query and mutation that presync sends is safe to repeat.
    pub async fn graphql(&self, query: &str, variables: Value) -> Result<Value, Error> {
        let body = json!({ "query": query, "variables": variables });
        let path = self.transport.host().graphql_path();
        let answer = self.send_repeatable(Method::POST, &path, Some(&body)).await?;
        let content: Value = answer.parse()?;
        Error::of_graphql(&answer.headers, &content)
            .map_or_else(|| Ok(content["data"].clone()), Err)
    }

    fn path(&self, route: &str) -> String {
        self.transport.host().rest_path(route)
    }

    async fn send_repeatable(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Answer, Error> {
        repeat(|| self.send(method.clone(), path, body)).await
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Answer, Error> {
        let is_query =
            |body: &Value| body["query"].as_str().is_some_and(|text| text.starts_with("query"));
        if body.is_some_and(|body| !is_query(body)) {
            match &self.auth {
                Auth::App(_) => {}
                Auth::Installation(_, grant) => {
                    self.transport.wait_to_write(grant.installation()).await
                }
                Auth::Token(_) => self.transport.wait_to_write(0).await,
            }
        }
        let mut is_replaced = false;
        loop {
            let token = self.token().await?;
            let answer = self.transport.send(method.clone(), path, Some(&token), body).await;
            match (&answer, &self.auth) {
                // A refused call had no effect, so it may go again.
                (Err(error), Auth::Installation(tokens, grant))
                    if error.is(StatusCode::UNAUTHORIZED) =>
                {
                    match tokens.note_refusal(*grant) {
                        Some(refusals) => self.transport.wait(refusals).await,
                        None if is_replaced => return answer,
                        None => is_replaced = true,
                    }
                }
                _ => return answer,
            }
        }
    }

    async fn token(&self) -> Result<SecretString, Error> {
        match &self.auth {
            Auth::App(tokens) => tokens.jwt(),
            Auth::Installation(tokens, grant) => Ok(tokens.token(*grant).await?.secret),
            Auth::Token(token) => Ok(token.clone()),
        }
    }
}
