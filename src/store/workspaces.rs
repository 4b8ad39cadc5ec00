//! The folders that the user's guards have worked in lately, so that each can learn the secrets there for itself.
//!
//! Each folder has a file of its own, which holds its path and nothing from inside it.

use super::files;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

const FORMAT: u32 = 1;
/// A folder that no guard has named for this long is forgotten.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// How many folders a guard takes from the list, since each costs a scan.
const MAX_LISTED: usize = 16;

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    path: PathBuf,
}

/// Adds `folder` to the list in the folder `list`, or renews it there.
pub fn share(list: &Path, folder: &Path) -> io::Result<()> {
    let file = list.join(hex::encode(&Sha256::digest(folder.as_os_str().as_encoded_bytes())[..8]));
    files::create_folder(list)?;
    let text = serde_json::to_vec(&Entry { version: FORMAT, path: folder.into() })?;
    files::draft(&file, &text)?.persist(&file)?;
    Ok(())
}

/// The folders in `list` that still exist, the latest first.
pub fn shared(list: &Path) -> Vec<PathBuf> {
    let mut entries = Vec::new();
    for file in fs::read_dir(list).into_iter().flatten().flatten() {
        let Ok(named) = file.metadata().and_then(|it| it.modified()) else { continue };
        if named.elapsed().unwrap_or_default() > LIFETIME {
            // One that cannot be removed does no harm.
            let _ = fs::remove_file(file.path());
            continue;
        }
        let entry = fs::read(file.path()).ok().and_then(|text| serde_json::from_slice::<Entry>(&text).ok());
        entries.extend(entry.filter(|it| it.version == FORMAT && it.path.is_dir()).map(|it| (Reverse(named), it.path)));
    }
    entries.sort();
    entries.into_iter().take(MAX_LISTED).map(|(_, path)| path).collect()
}
