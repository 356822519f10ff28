//! The files that one run of a renderer may see. Its output is cached under their hash.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::cache::OUTPUTS;
use super::job::{Job, Outputs};
use super::{Gap, Limit, Tool, sandbox};
use crate::git::decode;
use crate::limits;
use crate::locks::{lock, once};
use crate::patterns::fixed;
use crate::secrets::Secrets;

const IN_MEMORY_BYTES: usize = 1 << 20;
const MESSAGE_CHARACTERS: usize = 400;

/// It differs from run to run, and would make an old fault look new.
static GO_POINTER: LazyLock<Regex> = LazyLock::new(|| fixed("0x[0-9a-f]{9,}"));

/// Only regular files are written, so no link leads out of it.
#[derive(Clone, Default)]
pub struct Workspace {
    pub files: BTreeMap<String, Vec<u8>>,
    bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Output {
    Printed(String),
    Refused(String),
}

/// One call of a renderer.
pub struct Call<'a> {
    pub tool: Tool,
    pub args: &'a [String],
    /// Set for the second render of a chart, which shows what is random. With `true` it waits
    /// for the clock to move.
    pub again: Option<bool>,
}

/// For small files. It may not exist.
pub fn folder_in_memory() -> PathBuf {
    std::env::var_os("XDG_RUNTIME_DIR").unwrap_or("/dev/shm".into()).into()
}

/// Where the benchmark wants each run's files and command, for its baseline to repeat.
pub fn kept_runs() -> Option<PathBuf> {
    std::env::var_os("PRESYNC_KEEP_RUNS").map(PathBuf::from)
}

/// The benchmark's baseline has no short cuts.
pub fn wants_plain_runs() -> bool {
    std::env::var_os("PRESYNC_PLAIN_RUNS").is_some()
}

/// Argo CD's settings bear on every application, and no outline shows a name that a chart computes.
pub fn may_configure_argo(content: &[u8]) -> bool {
    String::from_utf8_lossy(content).contains("argocd-cm")
}

impl Workspace {
    pub fn add(&mut self, path: String, content: Vec<u8>) -> Result<(), Gap> {
        self.bytes += content.len();
        self.files.insert(path, content);
        if self.bytes > limits::RENDER_BYTES || self.files.len() > limits::RENDER_FILES {
            return Err(Gap::Limit(Limit::Input));
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn run(&self, job: &mut Job, call: &Call) -> Result<Output, Gap> {
        self.run_for(job.outputs, call).inspect_err(|_| job.render.volatile = true)
    }

    pub fn run_for(&self, outputs: &Outputs, call: &Call) -> Result<Output, Gap> {
        let key = self.key(call);
        let output = self.recall_or_run(outputs, call, &key)?;
        if let (Some(folder), Output::Printed(_), None) = (kept_runs(), &output, call.again) {
            let broken = |error: std::io::Error| Gap::ToolBroken {
                tool: call.tool,
                cause: error.to_string(),
            };
            self.keep(call, &folder.join(key)).map_err(broken)?;
        }
        Ok(output)
    }

    fn keep(&self, call: &Call, folder: &Path) -> std::io::Result<()> {
        self.write_to(folder)?;
        let words = [&[call.tool.name().to_owned()], call.args].concat();
        fs::write(folder.join("command.json"), serde_json::to_vec(&words)?)
    }

    fn recall_or_run(&self, outputs: &Outputs, call: &Call, key: &str) -> Result<Output, Gap> {
        if let Some(share) = lock(&outputs.shares).get(key) {
            return Ok(Output::Printed(share.clone()));
        }
        // Whoever wants the same run meanwhile finds it in the cache afterwards.
        let turn = once(&outputs.turns, key, Arc::default);
        let mut earlier_gap = lock(&turn);
        if let Some(output) =
            outputs.cache.get(OUTPUTS, key).and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            outputs.hits.fetch_add(1, Ordering::Relaxed);
            return Ok(output);
        }
        let run = || {
            if call.again == Some(true) {
                std::thread::sleep(std::time::Duration::from_secs(1));
            }
            outputs.runs.fetch_add(1, Ordering::Relaxed);
            self.run_in_sandbox(call)
        };
        let output = earlier_gap
            .clone()
            .map_or_else(run, Err)
            .inspect_err(|gap| *earlier_gap = Some(gap.clone()))?;
        outputs.cache.put(OUTPUTS, key, &serde_json::to_vec(&output).unwrap_or_default());
        Ok(output)
    }

    pub fn key(&self, call: &Call) -> String {
        let mut hash = blake3::Hasher::new();
        let with_helm =
            call.tool == Tool::Helm || call.args.iter().any(|arg| arg == "--enable-helm");
        hash.update(
            format!(
                "{:?}",
                (
                    call.tool.identity(),
                    with_helm.then(|| Tool::Helm.identity()),
                    call.args,
                    call.again
                )
            )
            .as_bytes(),
        );
        for (path, content) in &self.files {
            hash.update(format!("{path:?} {}\n", content.len()).as_bytes()).update(content);
        }
        hash.finalize().to_hex().to_string()
    }

    fn run_in_sandbox(&self, call: &Call) -> Result<Output, Gap> {
        let broken =
            |cause: String| Gap::ToolBroken { tool: call.tool, cause: self.for_display(&cause) };
        let folder = self.write().map_err(|error| broken(error.to_string()))?;
        let root = folder.path().canonicalize().map_err(|error| broken(error.to_string()))?;
        let ended = sandbox::run(call.tool, call.args, &root)?;
        if ended.status == Some(0) {
            return Ok(Output::Printed(ended.stdout));
        }
        // Both tools begin a complaint about their input like this. Anything else is their own trouble.
        let complaint = ended.stderr.split_once("Error: ").filter(|_| ended.status == Some(1));
        let (_, complaint) = complaint.ok_or_else(|| broken(ended.stderr.clone()))?;
        let complaint = complaint.replace(&format!("{}/", root.display()), "");
        Ok(Output::Refused(GO_POINTER.replace_all(&complaint, "…").into()))
    }

    /// In memory where the system offers that and it fits, since most are a few small files.
    fn write(&self) -> std::io::Result<tempfile::TempDir> {
        let in_memory =
            (self.bytes < IN_MEMORY_BYTES).then(|| self.write_in(&folder_in_memory()).ok());
        in_memory.flatten().map_or_else(|| self.write_in(&std::env::temp_dir()), Ok)
    }

    fn write_in(&self, parent: &Path) -> std::io::Result<tempfile::TempDir> {
        let folder = tempfile::Builder::new()
            .prefix("presync-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        self.write_to(folder.path())?;
        Ok(folder)
    }

    fn write_to(&self, folder: &Path) -> std::io::Result<()> {
        self.files.iter().try_for_each(|(path, content)| {
            let path = folder.join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, content)
        })
    }

    /// A renderer's message on one line, cut to its end, where the cause is, and without secrets.
    pub fn for_display(&self, message: &str) -> String {
        let mut secrets = Secrets::default();
        for (path, content) in &self.files {
            secrets.learn(path, &decode(content));
        }
        let message = secrets.hide(message.split("Use --debug flag").next().unwrap_or(message));
        let line = message
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace("repo/", "")
            .replace('`', "'");
        match line.chars().count().checked_sub(MESSAGE_CHARACTERS) {
            Some(extra) => format!("…{}", line.chars().skip(extra).collect::<String>()),
            None => line,
        }
    }
}
