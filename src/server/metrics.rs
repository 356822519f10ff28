//! Prometheus metrics. No label names a repository or an installation.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

#[derive(Clone, Debug, Default)]
pub struct Outcomes(Family<[(&'static str, &'static str); 1], Counter>);

pub struct Metrics {
    registry: Registry,
    pub deliveries: Outcomes,
    pub jobs: Outcomes,
    pub queue_depth: Gauge,
    pub queue_age: Gauge,
    pub review_time: Histogram,
    pub cache_hits: Counter,
    pub renderer_runs: Counter,
    pub rate_limit: Gauge,
}

impl Outcomes {
    pub fn count(&self, outcome: &'static str) {
        self.0.get_or_create(&[("outcome", outcome)]).inc();
    }
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("presync");
        let all = &mut registry;
        let seconds = Histogram::new(exponential_buckets(0.05, 2.0, 14));
        let metrics = Self {
            deliveries: Outcomes(add(all, "deliveries", "Webhook deliveries", Family::default())),
            jobs: Outcomes(add(all, "jobs", "Runs of a job", Family::default())),
            queue_depth: add(all, "queue_depth", "Jobs waiting or running", Gauge::default()),
            queue_age: add(all, "queue_age_seconds", "Age of the oldest job", Gauge::default()),
            review_time: add(all, "review_seconds", "Time to fetch and review a change", seconds),
            cache_hits: add(
                all,
                "cache_hits",
                "Renders that the cache saved in reviews",
                Counter::default(),
            ),
            renderer_runs: add(
                all,
                "renderer_runs",
                "Runs of kustomize or helm in reviews",
                Counter::default(),
            ),
            rate_limit: add(
                all,
                "github_rate_limit_remaining",
                "The lowest remaining rate limit among recent calls, or -1 before any",
                Gauge::default(),
            ),
            registry,
        };
        metrics.rate_limit.set(-1);
        metrics
    }

    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}
