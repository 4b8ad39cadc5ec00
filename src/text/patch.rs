//! Reads which files a patch changes and how, be it a unified diff or in the format of `apply_patch`.

/// How a patch in the format of `apply_patch` starts.
pub const BEGINNING: &str = "*** Begin Patch";

const CHANGED: [&str; 5] = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "+++ ", "--- a/"];
const MOVED: [&str; 5] = ["*** Move to: ", "rename from ", "rename to ", "copy from ", "copy to "];

/// The file that `line` names, if it is a heading.
pub fn file_in_heading(line: &str) -> Option<&str> {
    // `apply_patch` takes its own headings with whitespace before them too.
    let line = Some(line.trim_start()).filter(|it| it.starts_with("*** ")).unwrap_or(line);
    let rest = CHANGED.iter().chain(&MOVED).find_map(|heading| line.strip_prefix(heading))?;
    let name = rest.split('\t').next().unwrap_or(rest).trim().trim_matches('"');
    let name = name.strip_prefix("b/").filter(|_| line.starts_with('+')).unwrap_or(name);
    (name != "/dev/null").then_some(name)
}

/// Whether `patch` moves or copies a file, so that its content gets another name.
pub fn moves_file(patch: &str) -> bool {
    patch.lines().any(|line| MOVED.iter().any(|heading| line.trim_start().starts_with(heading)))
}

/// The old and the new text of each hunk that `patch` has for `file`; none if it deletes or moves a file.
pub fn hunks(patch: &str, file: &str) -> Vec<(String, String)> {
    let (mut hunks, mut is_for_file) = (Vec::<(String, String)>::new(), false);
    for line in patch.lines() {
        let heading = file_in_heading(line);
        is_for_file = heading.map_or(is_for_file, |name| name == file);
        if is_for_file && (moves_file(line) || line.contains("*** Delete File: ")) {
            return Vec::new();
        }
        if heading.is_some() || line.starts_with("@@") {
            hunks.push(Default::default());
        } else if let Some((old, new)) = hunks.last_mut().filter(|_| is_for_file) {
            let (prefix, text) = line.split_at_checked(1).unwrap_or((" ", line));
            for (side, _) in [(old, "-"), (new, "+")].into_iter().filter(|(_, own)| prefix == *own || prefix == " ") {
                side.extend([text, "\n"]);
            }
        }
    }
    hunks.retain(|(old, new)| old != new);
    hunks
}

#[test]
fn each_kind_of_heading_names_its_file() {
    let patch =
        "*** Delete File: a\r\n  *** Move to: b\n--- a/c\n+++ /dev/null\n+++ b/d e\t2026\n+ f\n-- g\nrename from h";
    assert_eq!(Vec::from_iter(patch.lines().filter_map(file_in_heading)), ["a", "b", "c", "d e", "h"]);
}
