//! Runs the script steps of `action.yml` as a runner would, with the environment that each declares.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::standin::Event;

pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

pub struct Runner {
    pub folder: TempDir,
    /// Of the workflow's step, as its `with`.
    pub inputs: Value,
    pub variables: Vec<(String, String)>,
}

pub fn action() -> Value {
    serde_yaml::from_str(include_str!("../../../action.yml")).unwrap()
}

impl Runner {
    pub fn new(inputs: Value) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), inputs, variables: Vec::new() }
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    pub fn on(self, Event { mut payload, .. }: Event) -> Self {
        payload.as_object_mut().unwrap().remove("installation");
        std::fs::write(self.path().join("event.json"), payload.to_string()).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Gives the exit status, and what the step printed.
    pub fn step(&self, name: &str) -> (i32, String) {
        let action = action();
        let mut steps = action["runs"]["steps"].as_array().unwrap().iter();
        let step =
            steps.find(|own| own["run"].as_str().is_some_and(|run| run.ends_with(name))).unwrap();
        let value_of = |expression: &Value| match expression
            .as_str()
            .unwrap()
            .trim_matches(['$', '{', '}', ' '])
        {
            "github.action_repository" => "owner/presync",
            other => {
                let input = other.strip_prefix("inputs.").unwrap();
                self.inputs[input].as_str().or(action["inputs"][input]["default"].as_str()).unwrap()
            }
        };
        let mut bash = Command::new("bash");
        bash.args(["-ec", step["run"].as_str().unwrap()]).current_dir(self.path()).env_clear();
        bash.env("PATH", std::env::var_os("PATH").unwrap()).env("PRESYNC_SCHEMA_LOCATIONS", "");
        bash.envs(["HOME", "RUNNER_TEMP"].map(|name| (name, self.path())));
        bash.envs([("GITHUB_EVENT_PATH", "event.json"), ("GITHUB_STEP_SUMMARY", "summary.md")]);
        bash.envs([("GITHUB_ACTION_PATH", SOURCE), ("GITHUB_OUTPUT", "output")]);
        bash.envs(
            step["env"].as_object().into_iter().flatten().map(|(name, own)| (name, value_of(own))),
        );
        let output = bash.envs(self.variables.clone()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (output.status.code().unwrap(), printed)
    }

    pub fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path().join(file)).unwrap_or_default()
    }
}
