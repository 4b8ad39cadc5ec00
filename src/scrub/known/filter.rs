//! A Bloom filter of grams (five-byte substrings). A gram's three bits are all in one 64-bit word.

#![allow(unsafe_code)]

use crate::text::width::Width;
use zeroize::Zeroizing;

/// How many bytes a gram has. Their case is ignored.
pub const GRAM: usize = 5;
const GRAM_BITS: u64 = 0xff_ffff_ffff;
/// Bits that are set in every gram, to ignore case. Clearing them instead would make a run of spaces zero, whose hash
/// tests only one bit of the filter.
const CASE_BITS: u64 = 0x20_2020_2020;
/// Hash multipliers: the first mixes the fifth byte into the other four, the second spreads the result.
const FACTORS: [u64; 2] = [0x85eb_ca6b, 0x9e37_79b1];
/// The bit offsets within a hash of the word index (`SLOT`) and of the three bit indexes (`BITS`).
const SLOT: u32 = 32;
const BITS: [u32; 3] = [14, 20, 26];

/// The word count is a power of two, or zero. Wiped on drop, since a value could be rebuilt from its grams.
#[derive(Default)]
pub struct Filter(Zeroizing<Vec<u64>>);

impl Filter {
    /// An empty filter sized for `grams` entries.
    pub fn new(grams: usize) -> Self {
        Self(vec![0; if grams == 0 { 0 } else { (grams / 5).next_power_of_two().max(1 << 9) }].into())
    }

    pub fn insert(&mut self, gram: &[u8; GRAM]) {
        let (hash, words) = (hash(gram), self.0.len());
        BITS.iter().for_each(|start| self.0[slot(hash, words)] |= 1 << (hash >> start & 63));
    }

    #[inline]
    pub fn may_hold(&self, gram: &[u8; GRAM]) -> bool {
        !self.0.is_empty() && self.has_bits(hash(gram))
    }

    #[inline(always)]
    fn has_bits(&self, hash: u64) -> bool {
        let word = self.0[slot(hash, self.0.len())];
        BITS.iter().fold(1, |all, start| all & word >> (hash >> start & 63)) == 1
    }

    /// The first of the offsets `at`, `at + STRIDE`, … whose gram may be in the filter. `STRIDE` must divide eight.
    #[inline]
    pub fn next<const STRIDE: usize>(&self, text: &[u8], mut at: usize) -> Option<usize> {
        if self.0.is_empty() {
            return None;
        }
        #[cfg(target_arch = "x86_64")]
        if Width::widest().has(crate::text::width::Set::Avx512) {
            // SAFETY: the processor has just been seen to have it, and the filter is not empty.
            at = unsafe { self.skip::<STRIDE>(text, at) };
        }
        at = Width::widest().run(
            #[inline(always)]
            |_| self.skip_portably::<STRIDE>(text, at),
        );
        while !self.may_hold(text.get(at..)?.first_chunk()?) {
            at += STRIDE;
        }
        Some(at)
    }

    /// Advances to the first four offsets of which one passes the filter, or to near the end.
    #[inline(always)]
    fn skip_portably<const STRIDE: usize>(&self, text: &[u8], mut at: usize) -> usize {
        while let Some(bytes) = text.get(at..).and_then(<[u8]>::first_chunk::<32>) {
            let passes = |nth: usize| {
                let eight = bytes[nth * STRIDE..].first_chunk().expect("the stride is at most eight");
                self.has_bits(hash_of_first_five(u64::from_le_bytes(*eight)))
            };
            if passes(0) | passes(1) | passes(2) | passes(3) {
                break;
            }
            at += 4 * STRIDE;
        }
        at
    }

    /// Advances to the first offset that passes the filter, or to near the end, testing eight offsets at once.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f")]
    unsafe fn skip<const STRIDE: usize>(&self, text: &[u8], mut at: usize) -> usize {
        use std::arch::x86_64::*;
        let all = |number: u64| _mm512_set1_epi64(number.cast_signed());
        let passing = |bytes: &[u8]| {
            // SAFETY: the slice is 64 bytes, and the load needs no alignment.
            let grams = _mm512_and_si512(unsafe { _mm512_loadu_si512(bytes[..64].as_ptr().cast()) }, all(GRAM_BITS));
            let grams = _mm512_or_si512(grams, all(CASE_BITS));
            let fifths = _mm512_mul_epu32(_mm512_srli_epi64::<32>(grams), all(FACTORS[0]));
            let hashes = _mm512_mul_epu32(_mm512_xor_si512(grams, fifths), all(FACTORS[1]));
            let slots = _mm512_and_si512(_mm512_srli_epi64::<SLOT>(hashes), all(self.0.len() as u64 - 1));
            // SAFETY: each slot is less than the filter's length, which the caller knows not to be zero.
            let words = unsafe { _mm512_i64gather_epi64::<8>(slots, self.0.as_ptr().cast()) };
            let bit = |start: u32| _mm512_rorv_epi64(words, _mm512_srlv_epi64(hashes, all(start.into())));
            _mm512_test_epi64_mask(_mm512_and_si512(bit(BITS[0]), bit(BITS[1])), _mm512_and_si512(bit(BITS[2]), all(1)))
        };
        while let Some(bytes) = text.get(at..at + 64 + 8) {
            let first = |offset: usize| offset + 8 * passing(&bytes[offset..]).trailing_zeros() as usize;
            if let Some(place @ ..64) = (0..8 / STRIDE).map(|pass| first(pass * STRIDE)).min() {
                return at + place;
            }
            at += 64;
        }
        at
    }
}

#[inline]
pub fn hash(&[a, b, c, d, fifth]: &[u8; GRAM]) -> u64 {
    hash_of_first_five(u64::from_le_bytes([a, b, c, d, fifth, 0, 0, 0]))
}

#[inline(always)]
fn hash_of_first_five(bytes: u64) -> u64 {
    let gram = bytes & GRAM_BITS | CASE_BITS;
    u64::from((gram ^ ((gram >> 32) * FACTORS[0])) as u32) * FACTORS[1]
}

/// The index for `hash` in a table whose length is a power of two.
#[inline]
pub fn slot(hash: u64, length: usize) -> usize {
    (hash >> SLOT) as usize & length.wrapping_sub(1)
}

#[test]
fn the_vector_path_agrees_with_the_obvious_loop() {
    let text = crate::testing::random(3000, 1).into_bytes();
    let mut filter = Filter::new(1);
    text.to_ascii_uppercase().array_windows().step_by(37).for_each(|gram| filter.insert(gram));
    for at in 0..text.len() + 9 {
        let next =
            |by| (at..=text.len() - GRAM).step_by(by).find(|&at| filter.may_hold(text[at..].first_chunk().unwrap()));
        assert_eq!([filter.next::<4>(&text, at), filter.next::<8>(&text, at)], [next(4), next(8)]);
    }
    assert_eq!(filter.next::<8>(&text, 37 * 5), Some(37 * 5));
}
