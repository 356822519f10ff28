//! The files that one run of a renderer may see. Its output is cached under their hash.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};

use super::cache::OUTPUTS;
use super::job::Job;
use super::{Gap, Limit, Tool, sandbox};
use crate::git::decode;
use crate::limits;
use crate::secrets::Secrets;

const IN_MEMORY_BYTES: usize = 1 << 20;
const MESSAGE_CHARACTERS: usize = 400;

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
pub fn folder_in_memory() -> std::path::PathBuf {
    std::env::var_os("XDG_RUNTIME_DIR").unwrap_or("/dev/shm".into()).into()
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

    pub fn run(&self, job: &mut Job, call: &Call) -> Result<Output, Gap> {
        let key = self.key(call);
        let outputs = job.outputs;
        if let Some(output) =
            outputs.cache.get(OUTPUTS, &key).and_then(|bytes| serde_json::from_slice(&bytes).ok())
        {
            outputs.hits.fetch_add(1, Ordering::Relaxed);
            return Ok(output);
        }
        if call.again == Some(true) {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        outputs.runs.fetch_add(1, Ordering::Relaxed);
        let output = self.run_in_sandbox(call).inspect_err(|_| job.render.volatile = true)?;
        outputs.cache.put(OUTPUTS, &key, &serde_json::to_vec(&output).unwrap_or_default());
        Ok(output)
    }

    fn key(&self, call: &Call) -> String {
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
        Ok(Output::Refused(complaint.replace(&format!("{}/", root.display()), "")))
    }

    /// In memory where the system offers that and it fits, since most are a few small files.
    fn write(&self) -> std::io::Result<tempfile::TempDir> {
        let in_memory =
            (self.bytes < IN_MEMORY_BYTES).then(|| self.write_in(&folder_in_memory()).ok());
        in_memory.flatten().map_or_else(|| self.write_in(&std::env::temp_dir()), Ok)
    }

    fn write_in(&self, parent: &std::path::Path) -> std::io::Result<tempfile::TempDir> {
        let folder = tempfile::Builder::new()
            .prefix("presync-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        for (path, content) in &self.files {
            let path = folder.path().join(path);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, content)?;
        }
        Ok(folder)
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
