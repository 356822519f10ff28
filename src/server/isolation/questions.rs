//! While it runs, a review's process may ask the server for a sibling: a line out, and a line back.

use std::io::Write;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::git::Address;
use crate::locks::lock;
use crate::render::{Account, Sibling, Siblings};

/// No answer of a review starts with it.
const MARK: &str = "?";

#[derive(Serialize, Deserialize)]
enum Reply {
    Open { url: String, username: String, password: String },
    Closed,
}

/// `replies` are the lines of standard input.
pub fn asking(replies: Receiver<String>) -> Siblings {
    let replies = Mutex::new(replies);
    Siblings(Arc::new(move |address: &Address| {
        let replies = lock(&replies);
        writeln!(std::io::stdout(), "{MARK}{}", serde_json::Value::from(address.as_str())).ok()?;
        Some(match serde_json::from_str::<Option<Reply>>(&replies.recv().ok()?).ok()?? {
            Reply::Open { url, username, password } => {
                Sibling::Open { url, account: Account { username, password: password.into() } }
            }
            Reply::Closed => Sibling::Closed,
        })
    }))
}

/// The address that a line asks for.
pub fn question_in(line: &[u8]) -> Option<String> {
    serde_json::from_slice(line.strip_prefix(MARK.as_bytes())?).ok()
}

pub fn reply(sibling: Option<Sibling>) -> Result<String> {
    let reply = sibling.map(|sibling| match sibling {
        Sibling::Open { url, account: Account { username, password } } => {
            Reply::Open { url, username, password: password.expose_secret().into() }
        }
        Sibling::Closed => Reply::Closed,
    });
    Ok(serde_json::to_string(&reply)? + "\n")
}
