//! The path gate: decides whether a path may be read or written, as it is spelled and as it resolves.

use super::finding::{Refusal, printable, quoted};
use crate::policy::{Classification, Effect, Tier, Workspace};
use crate::scrub::harmless;
use crate::settings::Profile;
use crate::shell::{self, Disk, ELSEWHERE, Surroundings};
use crate::text::path::Access;
use std::path::{Path, PathBuf};

/// Other people's code, whose sample keys are not the user's.
const VENDORED: [&str; 3] = ["node_modules", ".git", "site-packages"];

const DOTENV_ADVICE: &str = "sg_view shows its names and plain settings, sg_set adds or changes one value, and sg_keys \
    and sg_probe check it without showing a value.";

/// A protected file, and why it is protected.
pub type Protected = (PathBuf, Classification);

/// The path rules, applied to a disk.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    /// The rules in force.
    pub workspace: &'a Workspace,
    /// The disk, and what else a command is read with.
    pub surroundings: &'a Surroundings,
    /// Gives the protected file that a path is a hard link to, if it is one.
    pub hard_link: &'a dyn Fn(&Path) -> Option<PathBuf>,
    /// The host, for the advice in a refusal.
    pub profile: &'a Profile,
}

impl<'a> Gate<'a> {
    /// The disk.
    pub fn disk(&self) -> &'a dyn Disk {
        &*self.surroundings.disk
    }

    /// The class of the absolute `path` as written, then of each file that it leads to.
    pub fn classes(&self, path: &Path) -> Vec<Classification> {
        let real = self.disk().resolve(path);
        let stat = self.disk().stat(&real).unwrap_or_default();
        let linked = if stat.has_other_names { (self.hard_link)(&real) } else { None };
        let forms = [Some(path), (real != path).then_some(&real), linked.as_deref()];
        let classify = |form| self.by_content(self.workspace.classify(form, stat.is_folder), form, &real);
        forms.into_iter().flatten().map(classify).collect()
    }

    /// `class`, unless a built-in rule gave it for the name `path` alone and the file at `real` proves harmless.
    fn by_content(&self, class: Classification, path: &Path, real: &Path) -> Classification {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_harmless = || self.disk().text(real).is_some_and(|text| harmless::holds_no_secret(&name, &text));
        match class.is_built_in && class.effect != Effect::Allow && is_harmless() {
            true => Classification { effect: Effect::Allow, reason: Some("it holds no secret".into()), ..class },
            false => class,
        }
    }

    /// Whether creating the absolute `path` of `class` can destroy nothing, as when `.env` is made from its example.
    pub fn may_create(&self, path: &Path, class: &Classification) -> bool {
        // Behind an unknown variable, or on another machine, the file may well exist.
        let is_here = !path.starts_with(ELSEWHERE) && !path.to_string_lossy().contains("${");
        (class.is_dotenv() || class.is_by_word()) && is_here && !self.disk().has(path)
    }

    /// The rule that refuses `access` to the absolute `path`, if any.
    pub fn refusing(&self, path: &Path, access: Access) -> Option<Classification> {
        self.classes(path).into_iter().find(|class| class.effect.refuses(access))
    }

    /// Like [`refusing`](Self::refusing), for a file by its spelling alone.
    pub fn refusing_name(&self, file: &Path, access: Access) -> Option<Classification> {
        Some(self.workspace.classify(file, false)).filter(|class| class.effect.refuses(access))
    }

    /// A file in `folder` to which `access` is refused, by a rule that would lose it if the folder became `to`, or
    /// went elsewhere. `.kube/config` is one: renaming `.kube` would open it.
    pub fn exposed(&self, folder: &Path, to: Option<&Path>, except: &[String], access: Access) -> Option<Protected> {
        let mut places = vec![folder.to_owned(), self.disk().resolve(folder)];
        places.dedup();
        let to = self.disk().resolve(to.unwrap_or(ELSEWHERE.as_ref()));
        self.first_within(folder, except, |below| {
            let refusing = |folder: &PathBuf| self.refusing_name(&folder.join(below), access);
            places.iter().find_map(refusing).filter(|class| refusing(&to).as_ref() != Some(class))
        })
    }

    /// The nearest file in `folder` that no pattern of `except` leaves out, and to which `judge` gives a class.
    pub fn first_within(
        &self,
        folder: &Path,
        except: &[String],
        judge: impl Fn(&Path) -> Option<Classification>,
    ) -> Option<Protected> {
        let patterns: Vec<_> =
            except.iter().map(|pattern| pattern.trim_start_matches("./").trim_matches('/')).collect();
        let except = shell::matcher(&patterns, false);
        let name = Path::new(folder.file_name().unwrap_or_default());
        let mut found = None;
        shell::disk::walk(self.disk(), folder, |below, is_folder| {
            let last = Path::new(below.file_name().unwrap_or_default());
            let is_wanted = found.is_none()
                && !VENDORED.iter().any(|vendored| last == *vendored)
                && ![last, below, &name.join(below)].iter().any(|spelling| except.is_match(spelling));
            if is_wanted && !is_folder {
                found = judge(below).map(|class| (folder.join(below), class));
            }
            is_wanted
        });
        found
    }

    /// The refusal to `verb` the absolute `path`, which is of `class` and which the call names as `written`.
    pub fn explain(
        &self,
        verb: &str,
        (written, path): (&str, &Path),
        access: Access,
        class: Classification,
    ) -> Refusal {
        let (is_own, is_final) = (class.is_own(), class.is_final());
        let way_on = match (class.is_dotenv(), access) {
            (true, _) => self.profile.dotenv_advice.as_deref().unwrap_or(DOTENV_ADVICE),
            (_, Access::Write) => "Ask the user to make the change.",
            _ if is_own => "\"cofferdam check\" tells what is protected.",
            _ => "Work without it, or ask the user.",
        };
        let rule = class.rule.unwrap_or_default();
        let why = class.reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        let whose = match class.layer {
            Some(Tier::System) => " of the system's settings",
            Some(Tier::Project) => " of the project's settings",
            _ => "",
        };
        let reason = format!("cofferdam refused to {verb} {} (rule {rule}{whose}{why}). {way_on}", quoted(written));
        let refusal = Refusal { path: written.into(), effect: Some(class.effect), ..Refusal::new(&rule, reason) };
        if is_final { refusal } else { refusal.unless(serde_json::json!({ "allow": self.patterns_for(path, access) })) }
    }

    /// The `allow` entries that open the absolute `path` and no other file. A link is also refused for its target.
    fn patterns_for(&self, path: &Path, access: Access) -> Vec<String> {
        let mut forms = vec![path.components().collect(), self.disk().resolve(path)];
        forms.dedup();
        if forms.iter().any(|form| self.refusing_name(form, access).is_some()) {
            forms.retain(|form| self.refusing_name(form, access).is_some());
        }
        forms.iter().map(|form| globset::escape(&printable(&form.to_string_lossy()))).collect()
    }
}
