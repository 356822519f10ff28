mod engine;
mod families;
mod repo;
mod review;
mod service;
