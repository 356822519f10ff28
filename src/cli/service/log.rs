//! The server's log, on standard error.

use std::io::{self, IsTerminal, Write};

use tracing::Metadata;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

use crate::server::SETUP_LOG;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Each write is one whole event.
struct Lines {
    is_masked: bool,
}

impl Write for Lines {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        let text = if self.is_masked { crate::secrets::hide(&text).into() } else { text };
        io::stderr().write_all(text.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl MakeWriter<'_> for Lines {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self { is_masked: true }
    }

    fn make_writer_for(&self, event: &Metadata) -> Self {
        Self { is_masked: event.target() != SETUP_LOG }
    }
}

pub fn start(level: LevelFilter, format: Format) {
    // Below warnings, other crates log statements and headers.
    let targets =
        Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("presync", level);
    let colour = io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let layer = tracing_subscriber::fmt::layer()
        .with_writer(Lines { is_masked: true })
        .with_target(false)
        .with_ansi(colour);
    let layer = match format {
        Format::Text => layer.boxed(),
        Format::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(layer).with(targets).init();
}
