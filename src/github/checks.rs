//! The check run.

use chrono::{DateTime, Utc};
use http::{Method, StatusCode};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Error, Repository};

/// Branch protection refers to the check by this name.
const NAME: &str = "presync";
const ANNOTATIONS_PER_CALL: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Queued,
    InProgress,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Success,
    Neutral,
    Cancelled,
    #[serde(other)]
    Failure,
}

#[derive(Deserialize)]
pub struct CheckRun {
    pub id: i64,
    #[serde(default)]
    status: String,
    pub conclusion: Option<Conclusion>,
    pub completed_at: Option<DateTime<Utc>>,
    external_id: Option<String>,
    pub html_url: Option<String>,
    output: Option<Progress>,
}

#[derive(Deserialize)]
struct Progress {
    title: Option<String>,
    annotations_count: Option<usize>,
}

#[derive(Serialize)]
pub struct Annotation {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    pub annotation_level: &'static str,
    pub title: String,
    pub message: String,
}

pub struct Verdict {
    pub conclusion: Conclusion,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub annotations: Vec<Annotation>,
}

impl Verdict {
    pub fn plain(conclusion: Conclusion, title: &str, summary: String) -> Self {
        Self {
            conclusion,
            title: title.to_owned(),
            summary,
            text: String::new(),
            annotations: Vec::new(),
        }
    }

    pub fn of_failure(cause: &str) -> Self {
        let cause: String = cause.chars().take(4000).collect();
        let summary = format!(
            "This says nothing about the change itself.\n\n{}\nTo try again, re-run this check or comment `/presync review`.",
            crate::report::escape::fenced("text", &cause)
        );
        Self::plain(Conclusion::Failure, "presync could not review this change", summary)
    }
}

impl CheckRun {
    pub fn is_completed(&self) -> bool {
        self.status == "completed"
    }

    pub fn title(&self) -> &str {
        self.output.as_ref().and_then(|output| output.title.as_deref()).unwrap_or_default()
    }

    pub fn annotations(&self) -> usize {
        self.output.as_ref().and_then(|output| output.annotations_count).unwrap_or(0)
    }
}

impl Repository {
    pub async fn create_check(
        &self,
        head: &str,
        external_id: &str,
        status: Status,
    ) -> Result<CheckRun, Error> {
        let run =
            json!({ "name": NAME, "head_sha": head, "external_id": external_id, "status": status });
        self.client.once(Method::POST, &self.route("check-runs"), &run).await
    }

    /// A run that is never open.
    pub async fn create_completed_check(&self, head: &str, verdict: &Verdict) -> Result<(), Error> {
        let run = json!({
            "name": NAME, "head_sha": head, "status": "completed", "conclusion": verdict.conclusion,
            "output": { "title": verdict.title, "summary": verdict.summary },
        });
        self.client.once(Method::POST, &self.route("check-runs"), &run).await.map(|IgnoredAny| ())
    }

    pub async fn check(&self, id: i64) -> Result<CheckRun, Error> {
        self.client.get(&self.route(&format!("check-runs/{id}"))).await
    }

    /// A new run may not be listed yet.
    pub async fn checks_of(&self, head: &str) -> Result<Vec<CheckRun>, Error> {
        #[derive(Deserialize)]
        struct Page {
            check_runs: Vec<CheckRun>,
        }
        let route = self.route(&format!("commits/{head}/check-runs?check_name={NAME}&filter=all"));
        let mut runs = Vec::new();
        let take = |page: Page| {
            runs.extend(page.check_runs);
            true
        };
        match self.client.pages(&route, take).await {
            // The commit itself is gone.
            Err(error) if error.is(StatusCode::UNPROCESSABLE_ENTITY) => Ok(Vec::new()),
            listed => listed.map(|()| runs),
        }
    }

    pub async fn find_check(
        &self,
        head: &str,
        external_id: &str,
    ) -> Result<Option<CheckRun>, Error> {
        let mut runs = self.checks_of(head).await?.into_iter();
        Ok(runs.find(|run| run.external_id.as_deref() == Some(external_id)))
    }

    pub async fn start_check(&self, run: &CheckRun) -> Result<(), Error> {
        if run.status != "queued" {
            return Ok(());
        }
        self.client.edit(&self.check_route(run), &json!({ "status": Status::InProgress })).await
    }

    /// GitHub appends annotations, so a run that already has some gets only the rest.
    pub async fn complete_check(&self, run: &CheckRun, verdict: &Verdict) -> Result<(), Error> {
        let route = self.check_route(run);
        let missing = verdict.annotations.get(run.annotations()..).unwrap_or_default();
        let mut batches = missing.chunks(ANNOTATIONS_PER_CALL);
        let last = batches.next_back().unwrap_or_default();
        let output = |batch: &[Annotation]| json!({ "title": verdict.title, "summary": verdict.summary, "annotations": batch });
        for batch in batches {
            self.append(&route, &json!({ "output": output(batch) })).await?;
        }
        let mut end = json!({ "status": "completed", "conclusion": verdict.conclusion, "output": output(last) });
        if !verdict.text.is_empty() {
            end["output"]["text"] = json!(verdict.text);
        }
        if last.is_empty() {
            self.client.edit(&route, &end).await
        } else {
            self.append(&route, &end).await
        }
    }

    async fn append(&self, route: &str, body: &Value) -> Result<(), Error> {
        self.client.once(Method::PATCH, route, body).await.map(|IgnoredAny| ())
    }

    fn check_route(&self, run: &CheckRun) -> String {
        self.route(&format!("check-runs/{}", run.id))
    }
}
