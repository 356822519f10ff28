//! The flag that says where published schemas are.

use anyhow::{Error, Result};

use crate::settings::SchemaLocation;

#[derive(clap::Args)]
pub struct Catalogs {
    /// A URL template or folder with JSON schemas, in place of `schemaLocations` and the public catalogs; `""` for none
    #[arg(
        long,
        value_name = "LOCATION",
        env = "PRESYNC_SCHEMA_LOCATIONS",
        hide_env_values = true,
        value_delimiter = ','
    )]
    schema_location: Option<Vec<String>>,
}

impl Catalogs {
    pub fn locations(&self) -> Result<Option<Vec<SchemaLocation>>> {
        let read = |given: &Vec<String>| {
            let named = given.iter().filter(|own| !own.is_empty()).cloned();
            named.map(|own| SchemaLocation::try_from(own).map_err(Error::msg)).collect()
        };
        self.schema_location.as_ref().map(read).transpose()
    }
}
