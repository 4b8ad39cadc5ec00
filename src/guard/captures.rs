//! Masks the files into which a harness copies a command's output, or a browser a page's text. One may still be growing.

use super::disk::RealDisk;
use super::secrets::Secrets;
use crate::json::Json;
use crate::scrub::{self, Finding};
use crate::shell::Disk;
use crate::text::path::{Access, absolute};
use crate::tools::{Plan, Trait};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// How much of a growing file is read again, for a secret that had only partly been written.
const OVERLAP: u64 = 16 << 10;

/// The folder into which Playwright's server saves snapshots and console logs.
const PLAYWRIGHT: &str = ".playwright-mcp/";
const MAX_SAVED: usize = 8;

/// The files on this machine into which a browser's call has put the text of a page, in place of its `result`.
pub fn saved_by_browser(plan: &Plan, result: &Json) -> Vec<PathBuf> {
    if !plan.is_browser() {
        return Vec::new();
    }
    let named = plan.paths.iter().filter(|path| plan.tool.is(Trait::SavesText) && path.access == [Access::Write]);
    let mut names: Vec<&str> = named.map(|path| &*path.written).collect();
    result.each_string("", &mut |_, text| {
        let words = text
            .value
            .split([' ', '\n', '(', ')', '#'])
            .filter(|word| word.ends_with(".yml") || word.ends_with(".log"));
        // A page can put any path into a result, so only the folder's own files count.
        names.extend(
            words.filter(|word| word.split_once(PLAYWRIGHT).is_some_and(|(_, name)| !name.contains(['/', '\\']))),
        );
    });
    let places =
        names.into_iter().take(MAX_SAVED).flat_map(|name| plan.bases.iter().map(move |base| absolute(name, base)));
    places.filter(|path| RealDisk.is_file(path) && RealDisk.link(path).is_none()).collect()
}

/// Masks what the file has gained since it was `masked` bytes long. Each secret is overwritten where it is, so that
/// the length stays the same.
pub fn mask(path: &Path, masked: u64, secrets: &Secrets) -> io::Result<()> {
    // A link planted among the captures must not have the guard overwrite a real secret.
    if RealDisk.link(path).is_some() || RealDisk.stat(path).is_some_and(|stat| stat.has_other_names) {
        return Ok(());
    }
    let (mut file, from) = (File::options().read(true).write(true).open(path)?, masked.saturating_sub(OVERLAP));
    let mut text = zeroize::Zeroizing::new(Vec::new());
    file.seek(SeekFrom::Start(from))?;
    file.read_to_end(&mut text)?;
    for Finding { kind, range, .. } in secrets.find_afresh(&text) {
        let placeholder = scrub::placeholder(kind, &text[range.clone()]);
        let mut cover = if placeholder.len() <= range.len() { placeholder.into_bytes() } else { Vec::new() };
        cover.resize(range.len(), b'*');
        file.seek(SeekFrom::Start(from + range.start as u64))?;
        file.write_all(&cover)?;
    }
    Ok(())
}
