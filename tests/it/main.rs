mod engine;
mod families;
mod promises;
mod repo;
mod review;
mod service;
mod structure;
