//! `presync serve` as a child process, with a cache and a log of its own.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::standin::GitHub;

pub struct Server {
    pub url: String,
    binary: PathBuf,
    settings: Vec<(String, String)>,
    child: Option<Child>,
    folder: tempfile::TempDir,
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(300);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

pub fn http() -> reqwest::blocking::Client {
    reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

impl Server {
    /// A server that knows where the stand-in is, but has no App and is not started.
    pub fn new(binary: &Path, github: &GitHub) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let server = Self {
            url: String::new(),
            binary: binary.into(),
            settings: Vec::new(),
            child: None,
            folder,
        };
        server
            .with("PRESYNC_GITHUB_API_URL", github.api_url())
            .with("PRESYNC_LISTEN", "127.0.0.1:0")
            // Public registries are HTTPS, so no test asks one about its images.
            .with("PRESYNC_ALLOW_REMOTE", "http://")
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.settings.push((name.into(), value.to_string()));
        self
    }

    pub fn with_app(self, github: &GitHub) -> Self {
        github
            .app_settings()
            .into_iter()
            .fold(self, |server, (name, value)| server.with(name, value))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// presync with this server's settings, database and cache.
    pub fn command(&self) -> Command {
        let mut presync = Command::new(&self.binary);
        presync.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        presync.env("PRESYNC_SCHEMA_LOCATIONS", "");
        presync.env("HOME", self.folder()).envs(self.settings.clone()).current_dir(self.folder());
        presync.stdin(Stdio::null());
        presync
    }

    /// Starts it, and has the stand-in send its webhooks here.
    pub fn start(mut self, github: &GitHub) -> Self {
        self.launch();
        github.state().server.clone_from(&self.url);
        self
    }

    /// After the first time, on the same address.
    pub fn launch(&mut self) {
        let earlier = self.log().len();
        let log =
            File::options().append(true).create(true).open(self.folder().join("log")).unwrap();
        let mut serve = self.command();
        serve.envs(self.url.strip_prefix("http://").map(|address| ("PRESYNC_LISTEN", address)));
        let mut child =
            serve.arg("serve").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        self.url = eventually("the server to listen", || {
            assert!(child.try_wait().unwrap().is_none(), "the server ended: {}", self.log());
            self.logged_after(earlier, "listening on ")
        });
        self.child = Some(child);
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder().join("log")).unwrap_or_default()
    }

    /// The word that follows `text` in the log, past its first `skipped` bytes.
    pub fn logged_after(&self, skipped: usize, text: &str) -> Option<String> {
        Some(self.log()[skipped..].split_once(text)?.1.split_once(['\n', ' ', '"'])?.0.to_owned())
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        let response = http().get(format!("{}{path}", self.url)).send().unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    pub fn metric(&self, name: &str) -> f64 {
        let (_, text) = self.get("/metrics");
        text.lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
            .unwrap_or(0.0)
    }

    /// Waits until the queue is empty.
    #[track_caller]
    pub fn settle(&self) {
        eventually("an empty queue", || {
            (self.get("/readyz").0 == 200 && self.metric("presync_queue_depth") == 0.0)
                .then_some(())
        });
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(self.child.as_ref().unwrap()), signal).unwrap();
    }

    /// Whether the process that was launched last is still there.
    pub fn is_running(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| child.try_wait().unwrap().is_none())
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.take().unwrap().wait().unwrap()
    }

    pub fn kill(&mut self) {
        if self.child.is_some() {
            self.signal(Signal::KILL);
            self.wait();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let last: Vec<&str> = log.lines().rev().take(40).collect();
            last.iter().rev().for_each(|line| eprintln!("{line}"));
        }
    }
}
