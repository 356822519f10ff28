//! The server, the store and GitHub.

mod action;
mod browser;
mod commands;
mod database;
mod deploy;
mod faults;
mod fixtures;
mod guards;
mod openapi;
mod pages;
mod process;
mod resilience;
mod reviews;
mod schemas;
mod setup;
mod standin;
mod tls;
mod upgrade;

pub use fixtures::fetched;
