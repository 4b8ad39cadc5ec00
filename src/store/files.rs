//! Private files, locks between processes, and reading and changing text as people save it.

use crate::text::path::STATE_FOLDER;
use crate::{Error, Result};
use encoding_rs::{Encoding, UTF_8};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use zeroize::Zeroizing;

/// Settings and dotenv files are a few kilobytes.
const MAX_TEXT: u64 = 16 << 20;
/// A lock is held for microseconds, so one that is held this long belongs to a process that was suspended.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3);

/// Creates `folder` for the user alone. The state folder also gets a `.gitignore` that hides all of it.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    match folder.ancestors().find(|folder| folder.ends_with(STATE_FOLDER)).map(|state| state.join(".gitignore")) {
        // On a full disk it may have been created empty.
        Some(ignore) if !fs::metadata(&ignore).is_ok_and(|it| it.len() > 0) => fs::write(ignore, "*\n"),
        _ => Ok(()),
    }
}

/// The device and inode. Stable Rust does not give their like on Windows.
pub fn identity(_metadata: &fs::Metadata) -> Option<(u64, u64)> {
    #[cfg(unix)]
    return Some((std::os::unix::fs::MetadataExt::dev(_metadata), std::os::unix::fs::MetadataExt::ino(_metadata)));
    #[cfg(not(unix))]
    None
}

/// Opens `path` to read and append, creating it for the user alone.
pub fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// Takes the lock at `path`, which ends when the file is dropped or its process dies.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = open(path)?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() < LOCK_TIMEOUT => {
                std::thread::sleep(Duration::from_micros(200));
            }
            result => return result.map(|()| file).map_err(io::Error::from),
        }
    }
}

/// A private file beside `path` that holds all of `content`, ready to take its name in one step.
pub fn draft(path: &Path, content: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Replaces the text of the file at `path` with what `edit` makes of it, in one step. Its encoding, mode and owner stay,
/// and so does a link to it. A missing file starts empty, for the user alone. Errors call it `name`.
pub fn edit_text(path: &Path, name: &str, edit: impl Fn(&str) -> Result<Zeroizing<String>>) -> Result<()> {
    /// How often to start again when another program has changed the file meanwhile.
    const TRIES: usize = 8;
    let failed = |error| Error::file(format!("cannot change {name}"), error);
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.into());
    // Two of the guard's processes take turns by the folder, where the system can lock one.
    let _turn = path.parent().and_then(|folder| File::open(folder).ok()).filter(|folder| folder.lock().is_ok());
    let read = || if fs::symlink_metadata(path).is_ok() { read_bytes(path, name) } else { Ok(Zeroizing::default()) };
    for _ in 0..TRIES {
        let old = read()?;
        let (encoding, mark) = Encoding::for_bom(&old).unwrap_or((UTF_8, 0));
        let text = encoding.decode_without_bom_handling_and_without_replacement(&old[mark..]);
        let text = text.filter(|text| !text.contains('\0')).map(|text| Zeroizing::new(text.into_owned()));
        let not_text =
            || Error::File(format!("{name} is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8"));
        let text = edit(&text.ok_or_else(not_text)?)?;
        let mut new = Zeroizing::new(old[..mark].to_vec());
        match encoding.name() {
            "UTF-16LE" => new.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            "UTF-16BE" => new.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            _ => new.extend(text.bytes()),
        }
        let draft = draft(path, &new).map_err(failed)?;
        if let Ok(metadata) = fs::metadata(path) {
            // The rename would replace even a file that may not be written.
            if metadata.permissions().readonly() {
                return Err(Error::File(format!("{name} is read-only")));
            }
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid())).map_err(failed)?;
            }
            draft.as_file().set_permissions(metadata.permissions()).map_err(failed)?;
        }
        if read()? == old {
            return draft.persist(path).map(drop).map_err(|error| failed(error.error));
        }
    }
    Err(Error::File(format!("another program keeps changing {name}; try again")))
}

/// The text of the file at `path`, in UTF-8 or, with a byte order mark, UTF-16. Errors call it `name`.
pub fn read_text(path: &Path, name: &str) -> Result<Zeroizing<String>> {
    let text = Zeroizing::new(UTF_8.decode(&read_bytes(path, name)?).0.into_owned());
    if text.contains('\0') {
        return Err(Error::File(format!("{name} is binary, or UTF-16 without a byte order mark; save it as UTF-8")));
    }
    Ok(text)
}

/// The bytes of the file at `path`. Errors call it `name`.
pub fn read_bytes(path: &Path, name: &str) -> Result<Zeroizing<Vec<u8>>> {
    let failed = |error| Error::file(format!("cannot read {name}"), error);
    // Opening a pipe would wait for a writer.
    if !fs::metadata(path).map_err(failed)?.is_file() {
        return Err(Error::File(format!("{name} is not a regular file")));
    }
    let mut bytes = Zeroizing::new(Vec::new());
    File::open(path).and_then(|file| file.take(MAX_TEXT + 1).read_to_end(&mut bytes)).map_err(failed)?;
    if bytes.len() as u64 > MAX_TEXT {
        return Err(Error::Limit(format!("{name} is larger than {} MiB", MAX_TEXT >> 20)));
    }
    Ok(bytes)
}
