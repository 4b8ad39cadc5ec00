//! The clock, random names and locks, which every folder may use.

use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Instant;

pub const POISONED: &str = "an earlier panic may have left this state half changed";
/// A clock that has jumped ahead is believed once it has stayed there this long, as it does after a laptop's sleep.
const JUMP_DOUBTED_MS: u64 = 60 * 60 * 1000;

/// The process's own timer and the clock, when either was first read.
static START: LazyLock<(Instant, u64)> = LazyLock::new(|| (Instant::now(), now()));

/// Milliseconds since 1970.
pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

/// Like [`now`], but never following a jump back. What expires some time after this outlasts the clock's correction.
pub fn unreturning_now() -> u64 {
    now().max(START.1 + START.0.elapsed().as_millis() as u64)
}

/// Like [`now`], but slow to follow a jump ahead. Whatever expires by this clock survives one that is wrong for a while.
pub fn steady_now() -> u64 {
    static STEADY: LazyLock<Mutex<Steady>> = LazyLock::new(|| Steady::new(START.1).into());
    locked(&STEADY).read(now(), START.0.elapsed().as_millis() as u64)
}

struct Steady {
    /// The time at which the process's own timer stood at zero, by the clock that is believed.
    start: u64,
    /// When, by that timer, the clock was first seen to be ahead.
    ahead_since: Option<u64>,
}

impl Steady {
    fn new(start: u64) -> Self {
        Self { start, ahead_since: None }
    }

    fn read(&mut self, clock: u64, timer: u64) -> u64 {
        const DRIFT_MS: u64 = 1000;
        let is_ahead = clock > self.start + timer + DRIFT_MS;
        if is_ahead && timer - *self.ahead_since.get_or_insert(timer) < JUMP_DOUBTED_MS {
            return self.start + timer;
        }
        *self = Self::new(clock.saturating_sub(timer));
        clock
    }
}

/// 32 hex digits that cannot be guessed.
pub fn random_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

/// Takes `mutex`, or panics if it is poisoned. The bindings turn a panic into a denied call or a withheld result.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect(POISONED)
}

#[test]
fn a_jump_ahead_counts_only_once_it_has_lasted() {
    const JUMP: u64 = 2 * JUMP_DOUBTED_MS;
    let mut steady = Steady::new(1000);
    let readings =
        [(1010, 10), (1020 + JUMP, 20), (1030, 30), (1040 + JUMP, 40), (9_000_000 + JUMP, 40 + JUMP_DOUBTED_MS)];
    assert_eq!(readings.map(|(clock, timer)| steady.read(clock, timer)), [1010, 1020, 1030, 1040, 9_000_000 + JUMP]);
}
