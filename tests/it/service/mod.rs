//! The server, the store and GitHub.
