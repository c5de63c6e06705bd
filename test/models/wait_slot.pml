/* core/fiber.hpp: a task that waits twice, a source that completes each wait, and a canceller.
 * Each wait ends once; it is undone or completed, never both; no thread touches a waiter that is
 * gone; and a cancelled task ends even if the source never completes. The slot's changes are
 * sequentially consistent read-modify-writes, so there is no store buffer here.
 *
 * Must fail with: NO_CLAIM NO_CLAIM_BY_PARKER
 */

#define CANCELLED 1
#define ATTACHED 2
#define PARKED 4
#define CLAIMED 8
#define WOKEN 16
#define WITHDRAWABLE (CANCELLED | ATTACHED)
#ifdef NO_CLAIM
#define HOLDS_BACK 0
#else
#define HOLDS_BACK CLAIMED
#endif

byte slot;
bool waiter_lives, is_enlisted, was_completed, was_undone;
byte resumptions;

inline change(set, clear) {
  d_step {
    after = (slot | set) & ~clear;
    took_claim = (after & (WITHDRAWABLE | WOKEN)) == WITHDRAWABLE &&
                 (slot & WITHDRAWABLE) != WITHDRAWABLE;
    took_fiber = (after & (WOKEN | PARKED | HOLDS_BACK)) == (WOKEN | PARKED);
    slot = (took_claim -> after | CLAIMED : (took_fiber -> after & CANCELLED : after));
    resumptions = resumptions + took_fiber
  }
}

inline withdraw() {
  atomic { assert(waiter_lives); undone = is_enlisted; is_enlisted = false; was_undone = undone };
  change((undone -> WOKEN : 0), CLAIMED)
}

active proctype task() {
  byte waits, after; bool took_claim, took_fiber, undone;
  for (waits : 1 .. 2) {
    atomic { waiter_lives = true; was_completed = false; was_undone = false };
    is_enlisted = true;
    change(ATTACHED | PARKED, 0);
    if
#ifdef NO_CLAIM_BY_PARKER
    :: took_claim -> change(0, CLAIMED)
#else
    :: took_claim -> withdraw()
#endif
    :: else
    fi;
    resumptions >= waits;
    assert(resumptions == waits && was_completed != was_undone && (slot & ~CANCELLED) == 0);
    waiter_lives = false
  }
}

active proctype source() {
  byte after; bool took_claim, took_fiber;
end:
  do
  :: atomic { is_enlisted -> is_enlisted = false };
     atomic { assert(waiter_lives); was_completed = true };
     change(WOKEN, 0)
  :: break
  od
}

active proctype canceller() {
  byte after; bool took_claim, took_fiber, undone;
  change(CANCELLED, 0);
  if :: took_claim -> withdraw() :: else fi
}
