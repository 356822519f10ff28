//! Reads the CRDs that `presync schemas import` is given.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use crate::cli::files::read_crds;
use crate::render::{Cache, Remote, RemotePolicy};
use crate::store::Bundle;

#[derive(clap::Args)]
pub struct Sources {
    /// A manifest or a folder of them, a chart's folder or archive, an `oci://` chart, or a URL
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<String>,
    /// The source is a Helm repository, and this is the chart in it
    #[arg(long, value_name = "NAME")]
    chart: Option<String>,
    /// The version of a chart in a repository or registry [default: the latest]
    #[arg(long, value_name = "VERSION")]
    chart_version: Option<String>,
    /// A value that makes a chart render its CRDs, such as `crds.enabled=true`
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Sources {
    /// Each source's CRDs, with the name to store them under.
    pub fn read(&self) -> Result<Vec<(String, Bundle)>> {
        self.sources.iter().map(|source| self.read_one(source)).collect()
    }

    fn read_one(&self, source: &str) -> Result<(String, Bundle)> {
        let url =
            Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "oci"));
        let mut name = match &url {
            // Without its user and query, either of which may hold a token.
            Some(url) => format!(
                "{}://{}",
                url.scheme(),
                &url[url::Position::BeforeHost..url::Position::AfterPath]
            ),
            None => std::path::absolute(source)?.display().to_string(),
        };
        if let Some(chart) = &self.chart {
            name = format!("{}/{chart}", name.trim_end_matches('/'));
        }
        let is_chart = self.chart.is_some()
            || name.starts_with("oci:")
            || name.ends_with(".tgz")
            || Path::new(source).join("Chart.yaml").exists();
        let fetched = tempfile::NamedTempFile::new()?;
        let mut crds = Vec::new();
        if is_chart || url.is_some() {
            let text = if is_chart { self.render_chart(source) } else { download(source) };
            std::fs::write(&fetched, text.with_context(|| format!("{name} cannot be read"))?)?;
            read_crds(fetched.path(), &mut crds).map_err(|error| {
                anyhow!(format!("{error:#}").replace(&*fetched.path().to_string_lossy(), &name))
            })?;
        } else {
            read_crds(Path::new(source), &mut crds)?;
        }
        let mut bundle = Bundle::default();
        crds.iter().for_each(|crd| bundle.add(crd.resource.body()));
        ensure!(bundle.len() > 0, "{name} holds no CustomResourceDefinition");
        Ok((name, bundle))
    }

    /// The operator chose this chart, so helm runs with the operator's own settings and logins.
    fn render_chart(&self, source: &str) -> Result<Vec<u8>> {
        let mut helm = Command::new("helm");
        helm.args(["template", "--include-crds"])
            .args(self.set.iter().map(|value| format!("--set={value}")));
        helm.args(self.chart_version.iter().map(|version| format!("--version={version}")));
        helm.args(self.chart.iter().map(|_| format!("--repo={source}")));
        let output = helm
            .args(["--", "release", self.chart.as_deref().unwrap_or(source)])
            .output()
            .context("helm cannot be run")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(output.stdout)
    }
}

fn download(address: &str) -> Result<Vec<u8>> {
    // An empty cache, since an import is asked for to see what is there now.
    let scratch = tempfile::tempdir()?;
    Remote::new(RemotePolicy::default(), &Cache::new(scratch.path()))
        .file(address)
        .map_err(|gap| anyhow!(crate::report::gaps::reason(&gap)))
}
