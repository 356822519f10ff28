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
mod release;
mod resilience;
mod reviews;
mod rollout;
mod runner;
mod schemas;
mod setup;
mod siblings;
pub mod standin;
mod tls;
mod upgrade;

pub use fixtures::fetched;
