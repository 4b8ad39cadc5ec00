//! Knows the files that load the guard, or can switch it off, by the ends of their paths.

use crate::text::path::normalise;
use std::path::{Path, PathBuf};

/// What a file is to the guard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// All of it is the guard's: its code, or a plugin that `init` wrote.
    Loader,
    /// An agent's or a client's own settings, where the guard is one entry among others.
    Settings,
    /// Code that an agent runs beside the guard's hooks, and that could undo their work.
    Plugin,
}

/// A `*` stands for one name, and a `/` at the end for all that is in the folder. The first row that fits wins.
const FILES: [(Kind, &str); 3] = [
    (Kind::Loader, ".claude/skills/cofferdam/ opencode/plugins/cofferdam.js .copilot/hooks/cofferdam.json"),
    (
        Kind::Settings,
        ".claude/settings.json .claude/settings.local.json .claude.json .mcp.json claude/claude_desktop_config.json \
         .codex/config.toml .codex/hooks.json .gemini/settings.json opencode.json opencode.jsonc \
         .cursor/hooks.json .cursor/mcp.json .vscode/mcp.json user/mcp.json user/profiles/*/mcp.json \
         .copilot/mcp-config.json .copilot/settings.json .github/copilot/settings.json \
         .github/copilot/settings.local.json windsurf/mcp_config.json",
    ),
    (
        Kind::Plugin,
        ".claude/skills/*/hooks/ .claude/plugins/ .gemini/extensions/ .opencode/plugin/ .opencode/plugins/ \
         .config/opencode/plugin/ .config/opencode/plugins/ .copilot/hooks/",
    ),
];

/// What the file at the absolute `path` is, if it is one of these.
pub fn kind_of(path: &Path) -> Option<Kind> {
    let whole = normalise(&path.to_string_lossy());
    let names: Vec<_> = whole.split('/').collect();
    let fits = |pattern: &str| {
        let length = pattern.trim_end_matches('/').split('/').count();
        let is_same = |part: &[&str]| pattern.split('/').zip(part).all(|(want, name)| want == "*" || want == *name);
        names.windows(length).rev().take(if pattern.ends_with('/') { usize::MAX } else { 1 }).any(is_same)
    };
    FILES.iter().find(|(_, patterns)| patterns.split(' ').any(fits)).map(|(kind, _)| *kind)
}

/// The paths of those that may be in `folder`, if it is an agent's own, such as `.claude` or `.claude/skills`.
pub fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let whole = normalise(&folder.to_string_lossy());
    let patterns = FILES.iter().filter(|(kind, _)| *kind != Kind::Plugin).flat_map(|(_, all)| all.split(' '));
    let cuts = patterns.flat_map(|pattern| pattern.match_indices('/').map(|(at, _)| pattern.split_at(at)));
    let is_here = |start: &str| whole.strip_suffix(start).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    cuts.filter(|(start, _)| is_here(start)).map(|(_, rest)| folder.join(&rest[1..])).collect()
}

#[test]
fn a_file_is_known_by_the_end_of_its_path() {
    for (path, kind) in [
        ("/home/me/.claude/skills/cofferdam/hooks/index.js", Some(Kind::Loader)),
        ("/app/.Claude/Settings.json", Some(Kind::Settings)),
        ("/home/me/.config/Code/User/profiles/-1a/mcp.json", Some(Kind::Settings)),
        ("/app/.claude/skills/other/hooks/hooks.json", Some(Kind::Plugin)),
        ("/app/.claude/skills/other/SKILL.md", None),
        ("/app/.claude/settings.json/notes.md", None),
        ("/app/src/settings.json", None),
    ] {
        assert_eq!(kind_of(path.as_ref()), kind, "{path}");
    }
    assert_eq!(in_folder("/app/.gemini".as_ref()), [Path::new("/app/.gemini/settings.json")]);
    assert!(in_folder("/app/not.gemini".as_ref()).is_empty());
}
