//! Keeps an agent from rebuilding a value out of answers.
//!
//! A value takes only so many probes, wherever it is copied. That leaves guessing: an agent can write candidates to a
//! file and compare their fingerprints with the secret's, or see which has used up its probes. Only a candidate of the
//! same length can be equal, so values that the agent could have written share one allowance for each length.

use crate::store::{Questions, Seal};
use crate::{Error, Result};
use std::path::Path;

/// The allowance for questions about one value at one place.
pub struct Budget<'a> {
    /// How many questions a value takes.
    pub limit: u32,
    /// The key that hides the values in the count.
    pub seal: std::sync::Arc<Seal>,
    /// The folder that holds the count.
    pub state: &'a Path,
    /// The value's file and key, if the agent could have written it there.
    pub guessable_at: Option<String>,
}

impl Budget<'_> {
    /// Counts a fingerprint of `value`, or refuses it.
    pub fn spend_on_fingerprint(&self, value: &str) -> Result<()> {
        if self.guessable_at.is_none() {
            return Ok(());
        }
        Questions::update(self.state, |questions| self.count_guess(questions, value))
    }

    /// Counts a probe of `value`, or refuses it.
    pub fn spend_on_probe(&self, value: &str) -> Result<()> {
        Questions::update(self.state, |questions| {
            self.count_guess(questions, value)?;
            let asked = questions.asked.entry(self.hash("probe", value)).or_default();
            *asked += 1;
            if *asked > self.limit { Err(self.spent("this value")) } else { Ok(()) }
        })
    }

    fn count_guess(&self, questions: &mut Questions, value: &str) -> Result<()> {
        let Some(place) = &self.guessable_at else { return Ok(()) };
        let guesses = questions.guesses.entry(self.hash("length", &value.len().to_string())).or_default();
        // A guess is counted for each place. If one that was seen elsewhere were free, that would show the two values
        // to be equal.
        guesses.insert(self.hash("guess", &zeroize::Zeroizing::new(format!("{place}\0{value}"))));
        if guesses.len() > self.limit.max(1) as usize {
            return Err(self.spent("values of this length in files that the agent could have written"));
        }
        Ok(())
    }

    fn hash(&self, purpose: &str, text: &str) -> String {
        hex::encode(&self.seal.derive(purpose, text.as_bytes())[..12])
    }

    fn spent(&self, what: &str) -> Error {
        let message = format!(
            "the budget of {} questions about {what} is spent (rule probe-budget). sg_keys, is-set and is-empty are \
             free; ask the user for anything else. The user can raise \"probeBudget\"",
            self.limit
        );
        Error::Refused { rule: "probe-budget", message }
    }
}
