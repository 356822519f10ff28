mod engine;
mod families;
mod flux;
mod promises;
mod repo;
mod review;
mod service;
mod structure;
