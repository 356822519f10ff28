//! The settings that a review goes by: the base branch's, on top of the organisation's.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::{Request, elsewhere};
use crate::git::Tree;
use crate::manifest::Resource;
use crate::predict::admission;
use crate::render::{Cache, Remote};
use crate::report::gaps;
use crate::rules;
use crate::settings::{Invalid, Settings};

/// What a fault in the organisation's settings is filed under.
pub const ORGANISATION_FILE: &str = "the organisation's presync.yml";

pub struct Configured {
    pub settings: Settings,
    /// The objects of their policy files.
    pub policies: Vec<Arc<Resource>>,
    /// What was left out of either.
    pub faults: Vec<Invalid>,
}

impl Configured {
    pub fn in_tree(tree: &Tree) -> Self {
        let (settings, faults) = Settings::load(tree, &rules::ids());
        let (policies, in_policies) = settings.read_policies(tree, admission::is_readable);
        Self { settings, policies, faults: [faults, in_policies].concat() }
    }

    /// Without the organisation's, a review could pass what they forbid, so they must be in reach.
    pub fn of(request: &Request, base: &Tree, url: Option<&str>) -> Result<Self> {
        let own = Self::in_tree(base);
        let Some(organisation) = &request.organisation else { return Ok(own) };
        let remote = Remote::new(request.remote.clone(), &Cache::new(&request.cache));
        let (_, tree) = elsewhere::open(organisation, url, &remote)?.found.map_err(|gap| {
            anyhow!("the organisation's settings cannot be read: {}", gaps::reason(&gap))
        })?;
        let shared = Self::in_tree(&tree);
        let faults =
            shared.faults.into_iter().map(|own| Invalid { file: ORGANISATION_FILE, ..own });
        Ok(Self {
            settings: own.settings.extending(shared.settings, base),
            policies: [own.policies, shared.policies].concat(),
            faults: own.faults.into_iter().chain(faults).collect(),
        })
    }
}
