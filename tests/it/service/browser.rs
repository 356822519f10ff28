//! Headless Chromium, driven through the DevTools protocol on a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::process::eventually;

const FLAGS: [&str; 10] = [
    "--headless",
    "--hide-scrollbars",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
];

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    session: Value,
    sent: u64,
    /// The address of every request that a page made.
    pub requests: Vec<String>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut chromium = Command::new("sh");
        // The protocol runs on descriptors 3 and 4.
        chromium
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS);
        chromium.arg(format!("--user-data-dir={}", profile.path().display()));
        chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut child = chromium.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            answers,
            session: Value::Null,
            sent: 0,
            requests: Vec::new(),
            _profile: profile,
        };
        let target =
            browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"]
                .clone();
        browser.session = browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }))["sessionId"].clone();
        browser.call("Network.enable", json!({}));
        browser.resize(900);
        browser
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.sent += 1;
        let mut message = json!({ "id": self.sent, "method": method, "params": parameters });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert!(bytes.pop().is_some(), "chromium ended, or is not on PATH; use scripts/test");
            let mut answer: Value = serde_json::from_slice(&bytes).unwrap();
            if answer["method"] == "Network.requestWillBeSent" {
                self.requests.extend(answer["params"]["request"]["url"].as_str().map(String::from));
            } else if answer["id"] == self.sent {
                return answer["result"].take();
            }
        }
    }

    pub fn resize(&mut self, width: u32) {
        let screen =
            json!({ "width": width, "height": 560, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    /// The value of an expression, or of the exception that it throws.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value, String> {
        let mut answer = self.call(
            "Runtime.evaluate",
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true }),
        );
        match answer.get("exceptionDetails") {
            Some(thrown) => Err(thrown["exception"].to_string()),
            None => Ok(answer["result"]["value"].take()),
        }
    }

    /// Waits for a page that shows `words`, and returns all its text.
    #[track_caller]
    pub fn sees(&mut self, words: &str) -> String {
        eventually(words, || {
            let text = self
                .evaluate("document.readyState == 'complete' && document.body.innerText")
                .ok()?;
            text.as_str().filter(|text| text.contains(words)).map(String::from)
        })
    }

    pub fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url }));
    }

    pub fn fill(&mut self, name: &str, text: &str) {
        self.evaluate(&format!("document.querySelector('[name={name}]').select()")).unwrap();
        self.call("Input.insertText", json!({ "text": text }));
    }

    pub fn click(&mut self, selector: &str) {
        self.evaluate(&format!("document.querySelector('{selector}').click()")).unwrap();
    }

    pub fn scrolls_sideways(&mut self) -> bool {
        self.evaluate("document.documentElement.scrollWidth > innerWidth").unwrap() == true
    }

    /// Leaves a picture of the whole page in `target/tmp`.
    pub fn screenshot(&mut self, name: &str) {
        let mut clip = self.call("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
        clip["scale"] = json!(1);
        let picture = self
            .call("Page.captureScreenshot", json!({ "captureBeyondViewport": true, "clip": clip }));
        let png = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        std::fs::write(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR")), png).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It ends, with its helpers, when its pipe closes.
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
