//! The GitHub App.
