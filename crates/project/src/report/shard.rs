//! Splits the files of a check between machines.

use std::path::Path;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use usdlook_stage::Asset;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        parsed
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("write it as I/N with I from 1 to N, such as `2/4`")
    }
}

impl Shard {
    /// A merge that lacks a shard would pass the files that nobody checked.
    pub(crate) fn check_complete(mut shards: Vec<Self>) -> Result<(), String> {
        shards.sort();
        let Some(count) = shards.iter().map(|shard| shard.count).max() else { return Ok(()) };
        if let Some([twice, _]) = shards.array_windows().find(|[a, b]| a == b) {
            return Err(format!("shard {}/{} is given twice", twice.index, twice.count));
        }
        match (1..=count).find(|&index| shards.binary_search(&Self { index, count }).is_err()) {
            Some(index) => Err(format!("the report of shard {index}/{count} is missing")),
            None => Ok(()),
        }
    }

    /// A file's shard depends on its path in the project alone, so adding files moves no others.
    pub(crate) fn holds(self, asset: &Asset, root: &Path) -> bool {
        let path = asset.to_path();
        let name = pathdiff::diff_paths(&path, root).unwrap_or(path).to_string_lossy().replace('\\', "/");
        crc32fast::hash(name.as_bytes()) % self.count + 1 == self.index
    }
}
