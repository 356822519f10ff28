//! The flag that sends requests to a site's own copies.

use std::collections::BTreeMap;

use crate::settings::Prefix;

#[derive(clap::Args)]
pub struct Mirrors {
    /// Fetch what starts like the first address from the second, besides the `mirrors` of the settings
    #[arg(long, value_name = "FROM=TO", env = "PRESYNC_MIRRORS", value_delimiter = ',', value_parser = pair)]
    mirror: Vec<(Prefix, Prefix)>,
}

fn pair(written: &str) -> Result<(Prefix, Prefix), String> {
    let (from, to) = written.split_once('=').ok_or("expected two addresses with `=` between")?;
    Ok((from.trim().parse()?, to.trim().parse()?))
}

impl Mirrors {
    pub fn by_prefix(&self) -> BTreeMap<Prefix, Prefix> {
        self.mirror.iter().cloned().collect()
    }
}
