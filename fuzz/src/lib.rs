//! presync's own parsers, compiled from its sources so that its library need not export them.

#[path = "../../src/budget.rs"]
pub mod budget;
#[path = "../../src/limits.rs"]
pub mod limits;
#[path = "../../src/manifest/mod.rs"]
pub mod manifest;
#[path = "../../src/patterns.rs"]
pub mod patterns;

#[path = "../../src/discover/appset"]
pub mod appset {
    pub mod go_template;
    pub mod sprig;
    pub mod template;
}

#[path = "../../src/git"]
pub mod git {
    pub mod address;
    pub mod path;
}

#[path = "../../src/prose"]
pub mod commands {
    pub mod kubectl;
    pub mod shell;
}

#[path = "../../src/prose/passages.rs"]
pub mod passages;
#[path = "../../src/predict/server/quantity.rs"]
pub mod quantity;
#[path = "../../src/secrets/mod.rs"]
pub mod secrets;
#[path = "../../src/github/commands.rs"]
pub mod slash;
#[path = "../../src/render/substitute/mod.rs"]
pub mod substitute;

pub fn read_quantity(text: &str) -> Option<String> {
    let read = quantity::Quantity::of(&text.into());
    read.map(|quantity| quantity.to_string()).or_else(|| quantity::Quantity::repair(text))
}
