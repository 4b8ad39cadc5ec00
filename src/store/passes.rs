//! Lets an agent's hook tell the proxy behind it that the user has been asked about a call, so that they are asked once.
//!
//! A pass is a file whose name is a keyed hash of the call. It holds nothing of the call, and is used up by it.

use super::files;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

const CONTENT: &str = "{\"version\":1}\n";
/// A hook does not always hear of a no, so a pass lasts only about as long as a question may stay open.
const LIFETIME: Duration = Duration::from_secs(10 * 60);

/// The pass for one call, which may or may not have been left.
pub struct Pass(PathBuf);

impl Pass {
    /// The pass in the guard's folder `state` for the call with this `hash`.
    pub fn of(state: &Path, hash: &[u8]) -> Self {
        Self(state.join("passes").join(hex::encode(hash)))
    }

    /// Leaves it for the proxy, and clears away those that have run out.
    pub fn leave(&self) -> io::Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        files::create_folder(folder)?;
        for old in fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(|path| !is_fresh(path)) {
            // Another process may have been quicker.
            let _ = fs::remove_file(old);
        }
        fs::write(&self.0, CONTENT)
    }

    /// Uses it up, and returns whether it was there. Of two processes that try, one succeeds.
    pub fn take(&self) -> bool {
        let is_valid = is_fresh(&self.0) && fs::read(&self.0).is_ok_and(|content| content == CONTENT.as_bytes());
        is_valid && fs::remove_file(&self.0).is_ok()
    }
}

fn is_fresh(path: &Path) -> bool {
    fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFETIME)
}

#[test]
fn a_pass_counts_once_and_not_for_long() {
    let state = tempfile::tempdir().unwrap();
    let [pass, other] = [b"a", b"b"].map(|hash| Pass::of(state.path(), hash));
    pass.leave().unwrap();
    assert_eq!([other.take(), pass.take(), pass.take()], [false, true, false]);
    pass.leave().unwrap();
    fs::File::options()
        .write(true)
        .open(&pass.0)
        .unwrap()
        .set_modified(std::time::SystemTime::now() - LIFETIME)
        .unwrap();
    assert!(!pass.take());
}
