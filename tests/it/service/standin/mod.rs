//! A GitHub Enterprise Server on loopback, as far as presync uses one. It serves git over HTTP,
//! verifies the App's JWT, grants only what `app.yml` asks for, and refuses what GitHub refuses.

mod api;
mod auth;
mod checks;
mod comments;
mod events;
mod faults;
pub mod git;
mod graphql;
mod http;
mod state;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use events::Event;
pub use faults::Fault;
pub use graphql::validate_graphql;
pub use state::{Call, Check, Pull, State};

pub const APP_ID: u64 = 7;
pub const BOT: &str = "presync[bot]";
pub const WEBHOOK_SECRET: &str = "a webhook secret";

/// A path and its content, or `None` to delete it.
pub type Files<'a> = &'a [(&'a str, Option<&'a str>)];

pub struct GitHub {
    pub url: String,
    shared: Arc<Mutex<State>>,
    runtime: Option<tokio::runtime::Runtime>,
    folder: tempfile::TempDir,
}

/// A repository of the stand-in, through which a test acts as its users do.
#[derive(Clone, Copy)]
pub struct Repo<'a> {
    github: &'a GitHub,
    pub id: u64,
}

impl GitHub {
    pub fn start() -> Self {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("key.pem"), &auth::key().pem).unwrap();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Mutex::new(State::new(&url, folder.path())));
        runtime.spawn(axum::serve(listener, http::router(shared.clone())).into_future());
        Self { url, shared, runtime: Some(runtime), folder }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        state::lock(&self.shared)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v3", self.url)
    }

    /// The settings that make a server this stand-in's App.
    pub fn app_settings(&self) -> [(&'static str, String); 3] {
        [
            ("PRESYNC_APP_ID", APP_ID.to_string()),
            ("PRESYNC_PRIVATE_KEY_FILE", self.folder().join("key.pem").display().to_string()),
            ("PRESYNC_WEBHOOK_SECRET", WEBHOOK_SECRET.to_owned()),
        ]
    }

    /// Creates `owner/name` with one commit on `main`, and installs the App on it.
    pub fn repository(&self, installation: u64, full_name: &str, files: Files) -> Repo<'_> {
        let id = self.state().add_repository(installation, full_name);
        let repo = Repo { github: self, id };
        repo.commit("refs/heads/main", None, files);
        repo
    }

    /// Waits until `look` finds something.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, look: impl Fn(&State) -> Option<T>) -> T {
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            if let Some(found) = look(&self.state()) {
                return found;
            }
            assert!(Instant::now() < deadline, "still waiting for {what}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Waits for the `nth` check run of a commit, counting from 1, to be completed.
    #[track_caller]
    pub fn finished_check(&self, head: &str, nth: usize) -> Value {
        self.wait_for("a finished check", |state| {
            state
                .checks_of(head)
                .into_iter()
                .nth(nth - 1)
                .filter(|check| check["status"] == "completed")
        })
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
        // presync carries on without a GraphQL call that is refused, so a test could miss this.
        let invalid = std::mem::take(&mut self.state().invalid_graphql);
        assert!(invalid.is_empty() || std::thread::panicking(), "{invalid:#?}");
    }
}

impl Repo<'_> {
    pub fn git_dir(&self) -> PathBuf {
        self.github.state().repositories[&self.id].git_dir.clone()
    }

    /// Points `reference` at a new commit on top of `parent`.
    pub fn commit(&self, reference: &str, parent: Option<&str>, files: Files) -> String {
        git::commit(&self.git_dir(), reference, parent, files)
    }

    pub fn pull(&self, number: u64) -> Pull {
        self.github.state().pulls[&(self.id, number)].clone()
    }

    pub fn edit_pull(&self, number: u64, edit: impl FnOnce(&mut Pull)) {
        let mut state = self.github.state();
        let updated_at = state.tick();
        let pull = state.pulls.get_mut(&(self.id, number)).unwrap();
        edit(pull);
        pull.updated_at = updated_at;
    }

    /// Opens a pull request against `main`, without telling the App.
    pub fn propose(&self, files: Files) -> u64 {
        let number = self.github.state().add_pull(self.id);
        self.rewrite(number, "refs/heads/main", files);
        number
    }

    /// Proposes the head of another pull request to `base` as well, and tells the App.
    pub fn open_again(&self, other: u64, base: &str) -> u64 {
        let head = self.pull(other).head;
        let number = self.github.state().add_pull(self.id);
        git::point(&self.git_dir(), &format!("refs/pull/{number}/head"), &head);
        self.edit_pull(number, |pull| (pull.head, pull.base) = (head, base.to_owned()));
        self.github.send(&self.pull_event("opened", number));
        number
    }

    /// The former name redirects, until another repository takes it.
    pub fn rename(&self, full_name: &str) {
        let mut state = self.github.state();
        let name = &mut state.repositories.get_mut(&self.id).unwrap().full_name;
        let former = std::mem::replace(name, full_name.to_owned());
        state.former_names.insert(former, self.id);
    }

    /// A new one is private.
    pub fn set_visibility(&self, visibility: &'static str) {
        self.github.state().repositories.get_mut(&self.id).unwrap().visibility = visibility;
    }

    /// Takes the repository from its installation, without telling the App.
    pub fn withdraw(&self) {
        self.github.state().repositories.get_mut(&self.id).unwrap().installation = 0;
    }

    /// Replaces a pull request's head with a commit on top of `parent`, without telling the App.
    pub fn rewrite(&self, number: u64, parent: &str, files: Files) -> String {
        let head = self.commit(&format!("refs/pull/{number}/head"), Some(parent), files);
        let git_dir = self.git_dir();
        self.edit_pull(number, |pull| {
            pull.head.clone_from(&head);
            comments::follow_lines(&git_dir, pull);
        });
        head
    }

    pub fn open(&self, files: Files) -> Pull {
        let number = self.propose(files);
        self.github.send(&self.pull_event("opened", number));
        self.pull(number)
    }

    pub fn push(&self, number: u64, files: Files) -> String {
        self.force_push(number, &self.pull(number).head, files)
    }

    pub fn force_push(&self, number: u64, parent: &str, files: Files) -> String {
        let head = self.rewrite(number, parent, files);
        self.github.send(&self.pull_event("synchronize", number));
        head
    }
}

/// A file that `scripts/test` fetched.
pub fn fetched(name: &str) -> PathBuf {
    let home = || Path::new(&std::env::var_os("HOME").unwrap()).join(".cache");
    let file = std::env::var_os("XDG_CACHE_HOME")
        .map_or_else(home, PathBuf::from)
        .join("presync-tools/share")
        .join(name);
    assert!(file.exists(), "{name} is missing; run the tests with scripts/test");
    file
}

pub fn routes() -> impl Iterator<Item = &'static str> {
    api::ROUTES.iter().map(|route| route.0)
}
