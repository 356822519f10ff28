//! The server, the store and GitHub.

mod action;
mod browser;
mod checks;
mod commands;
pub mod database;
mod deploy;
mod faults;
pub mod fixtures;
mod guards;
mod installations;
mod isolation;
mod limits;
mod openapi;
mod pages;
pub mod process;
mod resilience;
mod reviews;
mod schemas;
mod setup;
pub mod standin;
mod tls;
mod upgrade;

pub use fixtures::fetched;
