//! The remedies that refusals have offered, each in a file of its own until `cofferdam allow` saves it.

use super::pins::{NewPin, ServerPins};
use super::{files, user_file};
use crate::text::path::STATE_FOLDER;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};

const FORMAT: u32 = 1;
/// The length of an id, in hex digits.
const ID_LENGTH: usize = 10;
/// Past this many offers, the older half is deleted.
const MAX_OFFERS: usize = 1024;

/// A setting that would let one refused call through, or a tool's new definition.
#[derive(Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Offer {
    version: u32,
    /// The configuration, or the file of pins, that it goes into.
    pub file: PathBuf,
    /// The project that it is for, or `*`.
    pub project: String,
    /// The lists to add to that project's.
    pub setting: Map<String, Value>,
    /// The definition to pin, in place of a setting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pin: Option<NewPin>,
}

impl Offer {
    /// An offer of `setting` for `project`. Nothing is written before [`keep`](Self::keep).
    pub fn new(file: PathBuf, project: String, setting: Map<String, Value>) -> Self {
        Self { version: FORMAT, file, project, setting, pin: None }
    }

    /// The offer to add `pin` to the pins in `file`.
    pub fn of_pin(file: PathBuf, pin: NewPin) -> Self {
        Self { pin: Some(pin), ..Self::new(file, "*".into(), Map::new()) }
    }

    /// Keeps the offer in the user's home, and returns its id. The same offer always has the same one.
    pub fn keep(&self) -> Result<String> {
        let (folder, text) = (folder()?, serde_json::to_vec(self).map_err(|_| Error::Internal)?);
        let id = hex::encode(&Sha256::digest(&text)[..ID_LENGTH / 2]);
        let path = folder.join(format!("{id}.json"));
        if !path.exists() {
            let written = files::create_folder(&folder).and_then(|()| Ok(files::draft(&path, &text)?.persist(&path)?));
            written.map_err(|error| Error::file("cannot keep a remedy for \"cofferdam allow\"", error))?;
            prune(&folder);
        }
        Ok(id)
    }

    /// The offer `id`.
    pub fn find(id: &str) -> Result<Self> {
        let path = folder()?.join(format!("{}.json", id.to_lowercase()));
        if id.len() != ID_LENGTH || hex::decode(id).is_err() || !path.exists() {
            let problem =
                "no refusal has offered this id to this user; copy it from the refusal, or let the agent try again";
            return Err(Error::Argument(problem.into()));
        }
        let offer = serde_json::from_str::<Self>(&files::read_text(&path, "the offer")?).ok();
        offer
            .filter(|it| it.version == FORMAT)
            .ok_or_else(|| Error::File("the offer is damaged or from a later release".into()))
    }

    /// Adds the setting or the pin to its file.
    pub fn accept(&self) -> Result<()> {
        match self.pin.clone() {
            Some(pin) => ServerPins::update(&self.file, |pins| _ = pins.insert(pin.name, pin.definition)),
            None => user_file::add(&self.file, &self.project, &self.setting),
        }
    }
}

fn folder() -> Result<PathBuf> {
    let home = std::env::home_dir().ok_or_else(|| Error::File("there is no home folder".into()))?;
    Ok(home.join(STATE_FOLDER).join("offers"))
}

fn prune(folder: &Path) {
    let mut offers: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().collect();
    if offers.len() > MAX_OFFERS {
        offers.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
        for entry in offers.iter().take(MAX_OFFERS / 2) {
            // An offer that cannot be removed does no harm.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
