//! Finds and reads the system's and the projects' settings. The host reads the user's file, which also lists servers.

use crate::json::Json;
use crate::policy::Tier;
use crate::settings::{Layer, Profile};
use crate::store::user_file;
use crate::{Error, Result};
use serde_json::Value;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

const PROJECT_FILE: &str = "cofferdam.json";

/// Where the settings of the project around `folder` may be: there, and in each folder up to the top of its checkout.
pub fn project_files(folder: &Path) -> Vec<PathBuf> {
    let home = std::env::home_dir();
    let mut around = folder.ancestors().take_while(|it| Some(*it) != home.as_deref());
    let depth = around.position(|it| it.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(depth + 1).map(|it| it.join(PROJECT_FILE)).collect()
}

/// The settings in `file`; `None` if there is no such file. One that cannot be read is an error.
pub fn read_layer(file: &Path, tier: Tier) -> Result<Option<Layer>> {
    let is_absent = |error: std::io::Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
    if file.symlink_metadata().is_err_and(is_absent) {
        return Ok(None);
    }
    let name = file.display().to_string();
    let content = user_file::read(file)
        .map_err(|error| Error::config(&*name, error.to_string().replace(&format!("{name}:"), "at ")))?;
    // Through `Json`, so that a null counts as absent as it does in options.
    let Value::Object(mut options) = Json::parse(&content.to_string())?.to_value() else {
        return Err(Error::config(name, "expected an object"));
    };
    options.retain(|key, _| !key.starts_with(['$', '_', '/']));
    let layer = Layer { options, tier: Some(tier), file: Some(file.into()), ..Layer::default() };
    match ["root", "rulesFile", "projects"].into_iter().find(|it| tier == Tier::System && layer.get(it).is_some()) {
        Some(option) => Err(layer.blame(Error::config(option, "this is for a user's own file"))),
        None => Ok(Some(layer)),
    }
}

/// Puts the system's settings above the user's in `layers`, and the projects' below. Returns the files that it looked for.
pub fn surround(layers: &mut Vec<Layer>, profile: &Profile) -> Result<Vec<PathBuf>> {
    let is_users = |layer: &Layer| layer.tier == Some(Tier::User);
    let (Some(first), Some(last)) = (layers.iter().position(is_users), layers.iter().rposition(is_users)) else {
        return Ok(Vec::new());
    };
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
    let root = layers.iter().find_map(|layer| layer.get("root")?.as_str()).map(PathBuf::from);
    let folders = root.map_or_else(|| [&profile.project_folders[..], &[".".into()]].concat(), |root| vec![root]);
    let mut files: Vec<_> = folders.iter().flat_map(|folder| project_files(&real(folder))).collect();
    files.extend(profile.project_file.clone());
    files.sort();
    files.dedup();
    // `--config cofferdam.json` makes that file the user's own.
    files.retain(|file| !layers.iter().any(|layer| layer.file.as_deref().is_some_and(|own| real(own) == real(file))));

    for file in files.iter().rev() {
        layers.splice(last + 1..last + 1, read_layer(file, Tier::Project)?);
    }
    if let Some(file) = &profile.system_file {
        layers.splice(first..first, read_layer(file, Tier::System)?);
        files.push(file.clone());
    }
    Ok(files)
}
