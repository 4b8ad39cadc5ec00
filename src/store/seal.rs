//! The key behind every fingerprint and every hash that is stored.

use super::files;
use crate::{Error, Result};
use hmac::{Hmac, KeyInit, Mac};
use rand::TryRng;
use std::path::Path;
use zeroize::Zeroizing;

/// Starts a key that we made. It is part of the key, so the file's line works in the variable too.
const FORMAT: &str = "cofferdam-seal-v1:";

/// The key. It has no `Debug`, and is wiped when dropped.
pub struct Seal {
    key: Zeroizing<Vec<u8>>,
    /// Whether a variable gave it, so that its file does not count.
    pub is_from_variable: bool,
}

impl Seal {
    fn of(key: &[u8]) -> Self {
        Self { key: key.to_vec().into(), is_from_variable: false }
    }

    /// The key in the variable `env`, else in the file at `path`, which is created if there is none.
    pub fn load(env: &str, path: &Path) -> Result<Self> {
        if let Some(key) = std::env::var(env).ok().map(Zeroizing::new).filter(|key| !key.trim().is_empty()) {
            return Ok(Self { is_from_variable: true, ..Self::of(key.trim().as_bytes()) });
        }
        if !path.exists() {
            Self::temporary()?.create(path)?;
        }
        Self::read(path)
    }

    /// The key in the file at `path`, which must be there.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::file("cannot read the seal key", error))?;
        let bytes = Zeroizing::new(bytes);
        let (text, _, is_binary) = encoding_rs::UTF_8.decode(&bytes);
        match if is_binary { &bytes[..] } else { text.trim().as_bytes() } {
            [] => Err(Error::File("the seal key's file is empty; restore it, or delete it to get a new key".into())),
            key => Ok(Self::of(key)),
        }
    }

    /// A key that is never stored, for what lives only in memory.
    pub fn temporary() -> Result<Self> {
        let mut bytes = Zeroizing::new([0; 32]);
        rand::rngs::SysRng.try_fill_bytes(&mut *bytes).map_err(|_| Error::Random)?;
        Ok(Self::of(Zeroizing::new(format!("{FORMAT}{}", hex::encode(bytes.as_slice()))).as_bytes()))
    }

    /// The first 16 hex digits of `value`'s HMAC-SHA256.
    pub fn fingerprint(&self, value: &[u8]) -> String {
        hex::encode(&self.mac(&[value])[..8])
    }

    /// A hash for one `purpose`. Its input starts with 0xff, which no UTF-8 text does, so no fingerprint can equal it.
    pub fn derive(&self, purpose: &str, value: &[u8]) -> [u8; 32] {
        self.mac(&[b"\xff", purpose.as_bytes(), b"\xff", value])
    }

    /// The key itself, so that it can be masked.
    pub fn expose(&self) -> &[u8] {
        &self.key
    }

    fn mac(&self, parts: &[&[u8]]) -> [u8; 32] {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&self.key).expect("HMAC takes a key of any length");
        parts.iter().fold(mac, |mac, part| mac.chain_update(part)).finalize().into_bytes().into()
    }

    /// Writes the key to `path` if that file has been deleted or emptied, and returns whether it did.
    pub fn restore(&self, path: &Path) -> bool {
        match std::fs::metadata(path) {
            // Replaced in one step: a process that found no file in between would make a new key.
            Ok(file) => file.len() == 0 && self.draft(path).is_ok_and(|draft| draft.persist(path).is_ok()),
            Err(_) => self.create(path).is_ok(),
        }
    }

    /// The file appears whole or not at all, and the first of two processes wins.
    fn create(&self, path: &Path) -> Result<()> {
        match self.draft(path).and_then(|draft| Ok(draft.persist_noclobber(path)?)) {
            Err(error) if !path.exists() => Err(Error::file("cannot create the seal key", error)),
            _ => Ok(()),
        }
    }

    fn draft(&self, path: &Path) -> std::io::Result<tempfile::NamedTempFile> {
        // A key that is no text is read back with all its bytes.
        let ending: &[u8] = if str::from_utf8(&self.key).is_ok() { b"\n" } else { b"" };
        files::create_folder(path.parent().unwrap_or(path))?;
        files::draft(path, &Zeroizing::new([self.expose(), ending].concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint(path: &Path) -> Result<String> {
        Ok(Seal::load("COFFERDAM_TEST_UNSET", path)?.fingerprint(b"value"))
    }

    #[test]
    fn racing_starts_agree_on_one_key() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/seal.key");
        let seen: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8).map(|_| scope.spawn(|| fingerprint(&path))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap().unwrap()).collect()
        });
        assert_eq!(seen, vec![fingerprint(&path).unwrap(); 8]);
        assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn racing_restorers_never_leave_room_for_a_new_key() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("seal.key");
        let (seal, expected) = (Seal::load("COFFERDAM_TEST_UNSET", &path).unwrap(), fingerprint(&path).unwrap());
        for _ in 0..50 {
            std::fs::write(&path, "").unwrap();
            std::thread::scope(|scope| {
                for _ in 0..4 {
                    scope.spawn(|| (seal.restore(&path), fingerprint(&path)));
                }
            });
            assert_eq!(fingerprint(&path).unwrap(), expected);
        }
    }

    #[test]
    fn an_editor_does_not_change_the_key_and_an_empty_file_is_kept() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(fingerprint(file.path()).unwrap_err().to_string().contains("empty"));
        assert_eq!(std::fs::read(&file).unwrap(), b"");
        let saved = [&b"k1"[..], b"\xef\xbb\xbfk1\r\n\r\n", b"\xff\xfek\x001\x00"].map(|bytes| {
            std::fs::write(&file, bytes).unwrap();
            fingerprint(file.path()).unwrap()
        });
        assert!(saved.iter().all(|one| *one == saved[0]));
    }
}
