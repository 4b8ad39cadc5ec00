//! Reads what git prints of commits and their changes.

use zeroize::Zeroizing;

/// Makes git print every added line in one form, whatever its configuration and attributes say, and run nothing.
pub const OPTIONS: [&str; 13] = [
    "--patch",
    "--unified=0",
    "--text",
    "--find-renames",
    "--irreversible-delete",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--no-relative",
    "--ignore-submodules=all",
    "--submodule=short",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];
/// Wraps each commit's hash and message in zero bytes. No message holds one, and no line of a diff starts with one.
pub const FORMAT: &str = "--format=%x00%h%n%B%x00";

/// Where in the repository a change is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Holder {
    /// Files that are about to be staged.
    WorkTree,
    /// What has been staged, with the message that it is about to get.
    Index,
    /// The commit with this short hash.
    Commit(String),
    /// The tag of this name.
    Tag(String),
}

/// One commit, or what will be one.
pub struct Change {
    /// Where the change is.
    pub holder: Holder,
    /// Its message.
    pub message: String,
    /// The secrets in the message.
    pub secrets: Vec<Secret>,
    /// The files that it adds lines to.
    pub files: Vec<ChangedFile>,
}

/// A file that a change adds to.
#[derive(Default)]
pub struct ChangedFile {
    /// Its path from the top of the checkout.
    pub path: String,
    /// Whether the repository did not have it before.
    pub is_new: bool,
    /// The added lines.
    pub added: Zeroizing<Vec<u8>>,
    /// The secrets in the added lines that the repository did not have before.
    pub secrets: Vec<Secret>,
}

/// A secret in a change.
pub struct Secret {
    /// Its type.
    pub kind: &'static str,
    /// Whether only its context, such as `password=`, marks it as a secret.
    pub is_generic: bool,
    /// Its value.
    pub value: Zeroizing<String>,
}

impl Change {
    pub(super) fn new(holder: Holder, message: String, files: Vec<ChangedFile>) -> Self {
        Self { holder, message, secrets: Vec::new(), files }
    }
}

/// The commits in what `git log` printed with [`FORMAT`] and [`OPTIONS`].
pub fn commits(mut log: &[u8]) -> Vec<Change> {
    let mut commits = Vec::new();
    while let Some(rest) = log.strip_prefix(b"\0") {
        let (heading, rest) = rest.split_at(memchr::memchr(0, rest).unwrap_or(rest.len()));
        let (patch, next) = rest.split_at(memchr::memmem::find(rest, b"\n\0").map_or(rest.len(), |at| at + 1));
        let heading = String::from_utf8_lossy(heading);
        let (hash, message) = heading.split_once('\n').unwrap_or((&heading, ""));
        commits.push(Change::new(Holder::Commit(hash.into()), message.into(), files(patch)));
        log = next;
    }
    commits
}

/// The files to which `patch` adds lines. Of a merge, only the lines that no parent had count.
pub fn files(patch: &[u8]) -> Vec<ChangedFile> {
    let (mut files, mut parents, mut is_link) = (Vec::<ChangedFile>::new(), 0, false);
    for line in patch.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"diff --") {
            files.push(ChangedFile::default());
            (parents, is_link) = (0, false);
        }
        let Some(file) = files.last_mut() else { continue };
        match line.split_at_checked(parents) {
            _ if line.starts_with(b"@@") => parents = line.iter().take_while(|&&byte| byte == b'@').count() - 1,
            _ if parents == 0 && line.starts_with(b"new file mode ") => {
                (file.is_new, is_link) = (true, line.ends_with(b"120000\n"))
            }
            _ if parents == 0 && line.starts_with(b"+++ ") => {
                let name = String::from_utf8_lossy(&line[4..]);
                let name = name.trim_end_matches(['\n', '\t']).trim_matches('"');
                file.path = name.strip_prefix("b/").unwrap_or(name).into();
            }
            Some((marks, text)) if parents > 0 && !is_link && marks.iter().all(|&mark| mark == b'+') => {
                file.added.extend_from_slice(text)
            }
            _ => {}
        }
    }
    files.retain(|file| !file.added.is_empty());
    files
}

#[test]
fn no_line_of_a_file_or_a_message_passes_for_a_heading() {
    let log = "\0a1\nOne\ndiff --git a/x b/x\n\0\n\ndiff --git a/b c b/b c\nnew file mode 100644\n+++ b/b c\t\n@@ -0,0 +1 @@\n\
        +++ b/other\n+\0two\n\0b2\nMerge\n\0\n\ndiff --cc m\n+++ b/m\n@@@ -1 -1 +1 @@@\n +theirs\n++new\n";
    let describe = |commit: &Change| {
        let files = commit.files.iter().map(|it| (it.path.clone(), it.is_new, String::from_utf8_lossy(&it.added)));
        format!("{:?} {:?}", commit.holder, Vec::from_iter(files))
    };
    assert_eq!(
        Vec::from_iter(commits(log.as_bytes()).iter().map(describe)),
        [r#"Commit("a1") [("b c", true, "++ b/other\n\0two\n")]"#, r#"Commit("b2") [("m", false, "new\n")]"#]
    );
}
