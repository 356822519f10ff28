mod engine;
mod families;
mod repo;
mod service;
