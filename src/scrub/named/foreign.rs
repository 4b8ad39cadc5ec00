//! The words for "password" and "secret key" in other languages than English.

/// Whether the lower-case `word` of a variable's name means "password", as `passwort` does.
pub fn is_password(word: &[u8]) -> bool {
    [&b"passwort"[..], b"kennwort", b"wachtwoord", b"motdepasse"].iter().any(|end| word.ends_with(end))
        || word == b"senha"
}

/// The words that have spaces or are not ASCII. A first letter is left out where it may be a capital.
const WRITTEN: [&str; 11] =
    ["密码", "密碼", "密钥", "パスワード", "비밀번호", "암호", "ароль", "ontraseña", "ot de passe", "asło", "المرور"];

/// The end of the written word that the cue at `at` is in.
pub fn end_of_word(text: &[u8], at: usize) -> Option<usize> {
    let cue = text.get(at..at + crate::scrub::sieve::CUE_LENGTH)?;
    WRITTEN.iter().map(|word| word.as_bytes()).find_map(|word| {
        let start = at.checked_sub(word.windows(cue.len()).position(|part| part == cue)?)?;
        text[start..].starts_with(word).then_some(start + word.len())
    })
}
