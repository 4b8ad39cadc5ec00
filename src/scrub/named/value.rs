//! Decides whether the value beside a secret-like name is a secret, or only code, prose or a placeholder.

use super::lookalike::*;
use super::mix::Mix;
use super::name::Label;
use super::stand_in::is_placeholder;
use crate::scrub::known::is_commonplace;
use crate::scrub::texture::{is_hex, is_random, is_scrambled};

/// No shorter value is taken for a secret.
pub const SHORTEST: usize = 6;
/// Only this many leading bytes of a value are examined.
pub const SAMPLE: usize = 64;

/// The syntax that joins a value to its name, from the strongest evidence of a secret to the weakest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A place that is known to hold what its name says, such as a table's cell. There a plain word is a password too.
    Field,
    /// `NAME=value` with no spaces, an option, or a place that only ever holds a credential.
    Setting,
    /// A string literal.
    Quoted,
    /// Unquoted, and alone on its line after `name:` or `name =`. It may be YAML, or a variable.
    Line,
    /// Unquoted, in the middle of code or prose.
    Inline,
    /// A string that is only near the name: an argument, an item, a fallback, a comparison.
    Nearby,
}

/// Whether `value` is a secret, given its name's `label` and the `form` of the assignment.
pub fn is_secret(label: Label, form: Form, value: &[u8]) -> bool {
    let shortest = match label {
        Label::Password => SHORTEST,
        Label::Secret | Label::Ambiguous => 8,
        Label::Hint | Label::Key => 16,
        Label::Cursor => return false,
    };
    if value.len() < shortest {
        return false;
    }
    let value = &value[..value.len().min(SAMPLE)];
    let mix = Mix::of(value);
    let has_punctuation = mix.has(Mix::SYMBOL | Mix::BRACKET);
    // A generated password may by chance look like code or a template.
    if has_punctuation && label <= Label::Secret && !matches!(form, Form::Inline | Form::Nearby) && is_scrambled(value)
    {
        return true;
    }
    let (is_field, form) = (form == Form::Field, if form == Form::Field { Form::Setting } else { form });
    (fits_label(label, form, value, mix) || is_field && label == Label::Password && is_plain_password(value, mix))
        && !is_placeholder(value)
        && !is_lookalike(label, form, value, mix)
}

/// Whether `value` is a word that someone chose, and not a default, a type or the name of something.
fn is_plain_password(value: &[u8], mix: Mix) -> bool {
    mix.is_only(Mix::LOWER | Mix::UPPER)
        && !is_commonplace(value)
        && !names_secret(value)
        && super::label(value).is_none()
        && !one_of!(&value.to_ascii_lowercase(), "required" "optional" "varchar" "boolean" "integer" "enabled" "disabled" "unknown"
            "encrypted" "hashed" "whatever" "something" "generated" "unused" "supported" "nullable")
}

/// Whether `value` could be a message or a caption, whatever its name.
pub fn may_be_message(form: Form, value: &[u8]) -> bool {
    matches!(form, Form::Quoted | Form::Line | Form::Nearby)
        && (value.contains(&b' ')
            || !value.is_ascii()
            || !value.iter().any(u8::is_ascii_digit) && !is_scrambled(value) && !is_mixed_case(value))
}

fn is_mixed_case(value: &[u8]) -> bool {
    value.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count() > 1
}

fn fits_label(label: Label, form: Form, value: &[u8], mix: Mix) -> bool {
    if mix.has(Mix::SPACE) {
        let at_most = if form == Form::Nearby { Label::Password } else { Label::Secret };
        return label <= at_most && is_passphrase(value, mix);
    }
    if !mix.has(Mix::LOWER | Mix::UPPER) {
        let is_plain_setting = label <= Label::Secret && matches!(form, Form::Setting | Form::Quoted);
        return is_plain_setting && mix.is_only(Mix::DIGIT) && value.len() >= 8;
    }
    let has_number = mix.has(Mix::DIGIT);
    let is_generated = (has_number || value.len() >= 12) && is_random(value);
    match label {
        Label::Key if form == Form::Setting => is_generated && has_number && !value.contains(&b','),
        Label::Key => is_generated && value.len() >= 24 && is_base62(value, mix),
        Label::Hint => is_generated && has_number && !mix.has(Mix::BRACKET | Mix::NON_ASCII),
        Label::Ambiguous if form != Form::Setting => {
            is_generated && value.len() >= 10 && !mix.has(Mix::NON_ASCII) || is_chosen_token(form, value, mix)
        }
        _ => is_generated || is_chosen_password(label, form, value, mix),
    }
}

fn is_base62(value: &[u8], mix: Mix) -> bool {
    const ALL: u8 = Mix::LOWER | Mix::UPPER | Mix::DIGIT;
    mix.has_all(ALL) && mix.is_only(ALL) && !is_hex(value)
}

/// Whether a value that does not look random is still too long or odd for a lexer's `token = "identifier"`.
fn is_chosen_token(form: Form, value: &[u8], mix: Mix) -> bool {
    let is_numbered = value.len() >= 12 && mix.has(Mix::DIGIT) && !mix.has(Mix::BRACKET | Mix::NON_ASCII);
    match form {
        Form::Quoted if mix.is_only(Mix::LOWER) => value.len() >= 16,
        Form::Quoted | Form::Line => is_numbered && !value.contains(&b'.'),
        _ => false,
    }
}

/// Whether a value that does not look random is a password, like `Heron2031!`. Weaker forms need more evidence.
fn is_chosen_password(label: Label, form: Form, value: &[u8], mix: Mix) -> bool {
    let has_number = mix.has(Mix::DIGIT);
    match form {
        Form::Inline => has_number && (mix.has(Mix::SYMBOL) || value.len() >= 10 && !is_variable(value)),
        Form::Nearby => has_number && value.len() >= 8,
        Form::Line if is_variable(value) => false,
        _ if has_number => true,
        // `me#password` and `Mailer-Passwort` name a password, where `my-Password!` is one.
        _ if form != Form::Setting && names_secret(value) && value.last().is_some_and(u8::is_ascii_alphabetic) => false,
        _ if mix.has(Mix::SYMBOL) => value.len() >= if label == Label::Password { 8 } else { 12 },
        _ if value.len() < 12 || is_constant(value, mix) => false,
        Form::Setting => !(is_variable(value) && names_secret(value)),
        _ => !mix.has(Mix::NON_ASCII) && !names_secret(value) && (label == Label::Password || !is_qualified(value)),
    }
}

/// Whether `value` is what `get("new_password1")` looks up.
fn is_field_name(value: &[u8]) -> bool {
    let [name @ .., b'1' | b'2'] = value else { return false };
    name.ends_with(b"password") && name.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_')
}

/// Whether a value that could pass for a secret is plainly something else.
fn is_lookalike(label: Label, form: Form, value: &[u8], mix: Mix) -> bool {
    let may_be_code = matches!(form, Form::Line | Form::Inline);
    let is_weak = label >= Label::Ambiguous;
    if is_number(value, is_weak)
        || form == Form::Nearby && is_field_name(value)
        || (may_be_code || is_weak) && is_technical_name(value, mix)
    {
        return true;
    }
    !mix.is_only(Mix::LOWER | Mix::UPPER | Mix::DIGIT)
        && (is_version_or_date(value)
            || is_location(value)
            || mix.has(Mix::BRACKET) && is_pattern(value)
            || (may_be_code || form == Form::Setting) && is_expression(value, mix)
            || matches!(form, Form::Nearby | Form::Quoted) && is_constant(value, mix) && names_secret(value)
            || is_weak && form != Form::Setting && has_string_escape(value)
            || label >= Label::Hint && is_file_name(value))
}
