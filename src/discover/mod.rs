//! What deploys what.

mod application;

pub use application::{Application, ArgoSettings, Controller, Declaration, Deployment};
