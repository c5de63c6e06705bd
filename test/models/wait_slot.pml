/* core/fiber.hpp: a task that waits twice, a source that completes each wait, and a canceller.
 * The source may instead wake the task to retry, and then the wait begins again, cancelled or not.
 * Each wait ends once; it is undone or completed, never both; no thread touches a waiter that is
 * gone; and a cancelled task ends even if the source never completes. The slot's changes are
 * sequentially consistent read-modify-writes, so there is no store buffer here.
 *
 * Must fail with: NO_CLAIM NO_CLAIM_BY_PARKER NO_RETRY_IF_CANCELLED
 */

#define CANCELLED 1
#define ATTACHED 2
#define PARKED 4
#define CLAIMED 8
#define WOKEN 16
#define WITHDRAWABLE (CANCELLED | ATTACHED)
#if NO_CLAIM
#define HOLDS_BACK 0
#else
#define HOLDS_BACK CLAIMED
#endif

byte slot;
bool waiter_lives, is_enlisted, was_completed, was_undone, must_retry;
byte parkings, resumptions;
/* The source serves nobody else until a task that it has roused comes back. */
bool has_roused;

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

inline park() {
  parkings++;
  change(ATTACHED | PARKED, 0);
  if
#if NO_CLAIM_BY_PARKER
  :: took_claim -> change(0, CLAIMED)
#else
  :: took_claim -> withdraw()
#endif
  :: else
  fi;
  resumptions >= parkings;
  assert(resumptions == parkings && (slot & ~CANCELLED) == 0)
}

active proctype task() {
  byte waits, after; bool took_claim, took_fiber, undone;
  for (waits : 1 .. 2) {
    atomic { waiter_lives = true; was_completed = false; was_undone = false };
    is_enlisted = true;
    park();
    do
    :: must_retry ->
       must_retry = false;
       if
       :: NO_RETRY_IF_CANCELLED && (slot & CANCELLED) -> was_undone = true
       :: atomic { has_roused = false; was_completed = true }
       :: atomic { has_roused = false; is_enlisted = true }; park()
       fi
    :: else -> break
    od;
    assert(was_completed != was_undone && !has_roused);
    waiter_lives = false
  }
}

active proctype source() {
  byte after, rousings; bool took_claim, took_fiber;
end:
  do
  :: atomic { is_enlisted -> is_enlisted = false };
     atomic {
       assert(waiter_lives);
       if
       :: was_completed = true
       :: rousings < 2 -> rousings++; has_roused = true; must_retry = true
       fi
     };
     change(WOKEN, 0)
  :: break
  od
}

active proctype canceller() {
  byte after; bool took_claim, took_fiber, undone;
  change(CANCELLED, 0);
  if :: took_claim -> withdraw() :: else fi
}
