//! Check runs: each POST makes another, and each PATCH appends its annotations.

use serde_json::{Value, json};

use super::api::{Access, NOT_FOUND, Refusal, Reply};
use super::git;
use super::state::{Check, State};

impl State {
    pub(super) fn create_check(&mut self, access: &Access) -> Reply {
        let body = &access.request.body;
        let repository = &self.repositories[&access.repository];
        if !git::has_commit(&repository.git_dir, body["head_sha"].as_str().unwrap_or_default()) {
            return Err((422, "No commit found for SHA"));
        }
        let runs = format!("{}/{}/runs", self.url, repository.full_name);
        let (id, now) = (self.next_id(), self.tick());
        let json = json!({
            "id": id, "name": body["name"], "head_sha": body["head_sha"], "external_id": body["external_id"],
            "html_url": format!("{runs}/{id}"), "status": "queued", "conclusion": null,
            "started_at": now, "completed_at": null,
            "output": { "annotations_count": 0 },
        });
        let mut check = Check {
            repository: access.repository,
            json,
            annotations: Vec::new(),
            statuses: Vec::new(),
        };
        check.update(body, &now)?;
        let created = check.json.clone();
        self.checks.push(check);
        Ok((201, created))
    }

    fn check_mut(&mut self, access: &Access) -> Result<&mut Check, Refusal> {
        let id = access.request.number(0)?;
        let named =
            |check: &&mut Check| check.json["id"] == id && check.repository == access.repository;
        self.checks.iter_mut().find(named).ok_or(NOT_FOUND)
    }

    pub(super) fn get_check(&mut self, access: &Access) -> Reply {
        Ok((200, self.check_mut(access)?.json.clone()))
    }

    pub(super) fn update_check(&mut self, access: &Access) -> Reply {
        let now = self.tick();
        let check = self.check_mut(access)?;
        check.update(&access.request.body, &now)?;
        Ok((200, check.json.clone()))
    }

    pub(super) fn list_checks(&mut self, access: &Access) -> Reply {
        let mut runs = self.checks_of(&access.request.parameters[0]);
        runs.retain(|run| {
            !self.check_list_lags
                && access.request.query("check_name").is_none_or(|name| run["name"] == name)
        });
        runs.reverse();
        if access.request.query("filter") != Some("all") {
            runs.truncate(1);
        }
        Ok((200, json!({ "total_count": runs.len(), "check_runs": runs })))
    }
}

impl Check {
    fn update(&mut self, body: &Value, now: &str) -> Result<(), Refusal> {
        if body["status"] == "completed" && body["conclusion"].is_null() {
            return Err((422, "A completed check run needs a conclusion"));
        }
        if let Some(output) = body.get("output") {
            let annotations = output["annotations"].as_array().cloned().unwrap_or_default();
            let length = |value: &Value| value.as_str().map(str::len);
            let valid = |note: &Value| {
                note["start_line"].as_u64() >= Some(1)
                    && length(&note["title"]) <= Some(255)
                    && matches!(length(&note["message"]), Some(1..=65_536))
            };
            if !matches!(
                (length(&output["title"]), length(&output["summary"])),
                (Some(_), Some(..=65_535))
            ) || length(&output["text"]) > Some(65_535)
                || annotations.len() > 50
                || !annotations.iter().all(valid)
            {
                return Err((422, "The output is incomplete or too large"));
            }
            self.annotations.extend(annotations);
            self.json["output"] = json!({
                "title": output["title"], "summary": output["summary"], "text": output["text"],
                "annotations_count": self.annotations.len(),
            });
        }
        if let Some(status) = body["status"].as_str() {
            self.json["status"] = json!(status);
            self.json["conclusion"] = body["conclusion"].clone();
            self.json["completed_at"] = json!((status == "completed").then_some(now));
            self.statuses.push(status.to_owned());
        }
        Ok(())
    }
}
