//! A web server on loopback that answers from a function and records what it is asked.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Site {
    pub url: String,
    /// Each request's head, in lower case.
    heard: Arc<Mutex<Vec<String>>>,
}

/// The status with any header lines, and the body.
pub type Answer = (String, Vec<u8>);

pub fn found(body: impl Into<Vec<u8>>) -> Answer {
    ("200 OK".into(), body.into())
}

impl Site {
    /// `answer` gets the path and the request's head.
    pub fn new(answer: impl Fn(&str, &str) -> Option<Answer> + Send + 'static) -> Self {
        Self::with_bodies(move |path, head, _| answer(path, head))
    }

    pub fn with_bodies(
        answer: impl Fn(&str, &str, &[u8]) -> Option<Answer> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            heard: Arc::default(),
        };
        let heard = site.heard.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let head: Vec<_> = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
                let head = head.join("\n").to_lowercase();
                let mut sent = vec![
                    0;
                    head.lines()
                        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                        .unwrap_or(0)
                ];
                reader.read_exact(&mut sent).unwrap();
                let (status, body) =
                    answer(path, &head, &sent).unwrap_or(("404 Not Found".into(), Vec::new()));
                heard.lock().unwrap().push(head);
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                )
                .and_then(|()| stream.write_all(&body));
            }
        });
        site
    }

    pub fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }
}
