//! Masks text that arrives in pieces, with the same result however it is cut.

use super::{Finding, mask_bytes};
use crate::decode::base64;

/// How many bytes of earlier output are scanned again, in case a value's name is on an earlier line.
const CONTEXT: usize = 1024;
/// Text is written once this many bytes are buffered, even without a line break.
const MAX_WAITING: usize = 4 << 20;
/// How many bytes are held back at [`MAX_WAITING`], so that a secret that has only partly arrived is not cut.
const OVERLAP: usize = 64 << 10;
/// A private key with no `-----END` line within this many bytes is taken to be truncated.
const MAX_KEY: usize = 16 << 10;

/// Writes each line as soon as it is complete, unless a later one may show that it holds a secret.
#[derive(Default)]
pub struct Stream {
    buffer: Vec<u8>,
    /// How many bytes of the buffer were already written, and are kept only as context.
    written: usize,
    /// How much of the buffer is whole lines that have been looked at.
    seen: usize,
    /// The start of the private key or JSON record that has not been closed yet.
    open_key: Option<usize>,
    /// Whether the last line may be wrapped base64 that continues on the next.
    is_wrapped: bool,
}

impl Stream {
    /// Takes the next piece, and returns whatever can now be written. `find` finds the secrets in a text.
    pub fn push(&mut self, piece: &[u8], find: impl Fn(&[u8]) -> Vec<Finding>) -> Vec<u8> {
        let arrived = self.buffer.len();
        self.buffer.extend_from_slice(piece);
        let mut ready = self.written;
        for end in memchr::memchr2_iter(b'\n', b'\r', piece).map(|offset| arrived + offset + 1) {
            let line = self.buffer[self.seen..end].trim_ascii_end();
            let line = line.strip_suffix(b"\x1b[m").or(line.strip_suffix(b"\x1b[0m")).unwrap_or(line);
            if let Some(opens) = last_fence(line).or_else(|| last_of_record(line)) {
                self.open_key = opens.then_some(self.seen);
            }
            let in_key = self.open_key.is_some_and(|start| end - start < MAX_KEY);
            let ends_crlf = end - self.seen == 1 && self.buffer[..end].ends_with(b"\r\n");
            // If a key's start is missing, only the `-----END` line after its short last line identifies that line.
            let may_be_last =
                self.is_wrapped && line.last().is_some_and(|&last| last == b'=' || base64::DIGITS.has(last));
            if !ends_crlf {
                self.is_wrapped = may_be_wrapped(line);
            }
            if !in_key && !self.is_wrapped && !may_be_last && (!ends_crlf || ready == self.seen) {
                ready = end;
            }
            self.seen = end;
        }
        if self.buffer.len() - ready > MAX_WAITING {
            ready = self.buffer.len() - OVERLAP;
        }
        self.write_up_to(ready, find)
    }

    /// Masks and returns what was held back.
    pub fn finish(&mut self, find: impl Fn(&[u8]) -> Vec<Finding>) -> Vec<u8> {
        self.write_up_to(self.buffer.len(), find)
    }

    fn write_up_to(&mut self, mut end: usize, find: impl Fn(&[u8]) -> Vec<Finding>) -> Vec<u8> {
        if end == self.written {
            return Vec::new();
        }
        let start = self.written;
        let mut findings = find(&self.buffer);
        let mut ranges: Vec<_> =
            findings.iter().map(|finding| finding.range.clone()).filter(|it| it.start < end).collect();
        ranges.dedup_by(|later, run| {
            let is_near = later.start <= run.end + CONTEXT;
            if is_near {
                run.end = later.end;
            }
            is_near
        });
        findings.retain(|finding| finding.range.end > start && finding.range.start < end);
        end = findings.last().map_or(end, |finding| end.max(finding.range.end));
        for Finding { range, .. } in &mut findings {
            *range = range.start.saturating_sub(start)..range.end - start;
        }
        let output = mask_bytes(&self.buffer[start..end], &findings);
        let mut dropped = end.saturating_sub(CONTEXT);
        // While secrets keep coming, the lines before the first are kept too: they may be a table's heading.
        let line_after = |at: usize| memchr::memchr(b'\n', &self.buffer[at..end]).map_or(end, |offset| at + offset + 1);
        match ranges
            .last()
            .filter(|run| run.end >= dropped)
            .map(|run| run.start.saturating_sub(CONTEXT)..line_after(run.start))
        {
            Some(head) if head.len() <= MAX_KEY => {
                let middle = head.end..line_after(dropped).min(self.seen).max(head.end);
                dropped = head.start + middle.len();
                self.buffer.drain(middle);
                self.buffer.drain(..head.start);
            }
            _ => {
                self.buffer.drain(..dropped);
            }
        }
        self.written = end - dropped;
        self.seen = self.seen.max(end) - dropped;
        self.open_key = self.open_key.filter(|&key| key >= end).map(|key| key - dropped);
        output
    }
}

/// Whether the last private-key fence in `line` is a `BEGIN` and not an `END`; `None` if there is no fence.
fn last_fence(line: &[u8]) -> Option<bool> {
    let key = memchr::memrchr_iter(b'V', line).find(|&at| line[at..].starts_with(b"VATE KEY"))?;
    let title = &line[key.saturating_sub(24)..key];
    Some(memchr::memmem::find(title, b"BEGIN ").is_some())
}

/// `Some(true)` if `line` is a member such as `"d": "…",`, which a later member may show to be part of a key or a
/// cookie. `Some(false)` if `line` closes an object.
fn last_of_record(line: &[u8]) -> Option<bool> {
    let is_member = |name: &[u8]| one_of!(name, "kty" "d" "k" "value");
    // Kubernetes prints a Secret's data before its kind.
    if [&b"data:"[..], b"\"data\": {"]
        .iter()
        .any(|end| line.strip_suffix(*end).is_some_and(|rest| !rest.last().is_some_and(u8::is_ascii_alphabetic)))
    {
        Some(true)
    } else if memchr::memmem::find(line, b"kind: ").is_some() {
        Some(false)
    } else if line.ends_with(b"\",") {
        line.split(|&byte| byte == b'"').nth_back(3).is_some_and(is_member).then_some(true)
    } else {
        (line.ends_with(b"}") || line.ends_with(b"},")).then_some(false)
    }
}

fn may_be_wrapped(line: &[u8]) -> bool {
    let run = &line[base64::DIGITS.skip_back(line, line.len(), line.len().saturating_sub(60))..];
    run.len() == 60 && !super::texture::is_hex(run) && super::texture::is_random(run)
}
