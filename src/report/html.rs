//! A report as one page that loads nothing and runs nothing.

use askama::Template;

use super::escape::pieces;
use super::{CONFLICT_NOTE, Report, counted};

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    report: &'a Report,
}

impl Page<'_> {
    fn line_class(&self, line: &str) -> &'static str {
        match line.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            _ => "",
        }
    }
}

pub fn render(report: &Report) -> String {
    Page { report }.to_string()
}
