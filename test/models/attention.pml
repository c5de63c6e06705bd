/* core/fiber.hpp, group.hpp and thread_context.hpp: how cancellation finds a running fiber. A group's
 * owner runs one member inline; or a worker takes that member from a queue, perhaps linked already
 * by another runner, while the owner may park. The worker's stores are buffered. The member spins at
 * checkpoints, while another thread cancels the owner or the group, and the flag is also raised for
 * other reasons. The member must find out.
 *
 * Must fail with: NO_FENCE_IN_ATTEND NO_ALERT_FOR_UNLINKED NO_LINK_IN_ATTEND NO_LOOK_AT_START NO_FENCE_FOR_NEW_RUNNER
 */

#define FLAG 0
#define RUNNER 1
#define CELLS 2
#include "store_buffer.pml"

#define UNKNOWN 0
#define THIS_WORKER 1
#define ANOTHER_WORKER 2

bool is_from_queue;
bool owner_cancelled, owner_attached;
bool group_cancelled, group_attached, group_lock;
bool member_cancelled, member_linked;

inline alert() { if :: memory[FLAG] == 0 -> memory[FLAG] = 1 :: else fi }

inline cancel_group() {
  atomic { !group_lock -> group_lock = true };
  group_cancelled = true;
  is_linked = member_linked;
  if :: is_linked -> member_cancelled = true :: else fi;
  group_lock = false;
  if :: (is_linked -> memory[RUNNER] != ANOTHER_WORKER : !NO_ALERT_FOR_UNLINKED) -> alert() :: else fi
}

inline note_runner() {
  if
  :: load(RUNNER) == UNKNOWN -> store(RUNNER, THIS_WORKER)
  :: load(RUNNER) == ANOTHER_WORKER ->
     store_release(RUNNER, THIS_WORKER);
     NO_FENCE_FOR_NEW_RUNNER || buffered == 0
  :: else
  fi
}

/* Whoever brings the owner's two bits together withdraws from the group. */
inline attach() {
  atomic { took_claim = owner_cancelled && !owner_attached; owner_attached = true }
}

inline link() {
  note_runner();
  if
  :: !member_linked ->
     atomic { !group_lock -> group_lock = true };
     member_linked = true;
     if :: group_cancelled -> member_cancelled = true :: else fi;
     if :: !group_attached -> group_attached = true; attach() :: else fi;
     fence();  /* The release of the lock. */
     group_lock = false;
     if :: took_claim -> took_claim = false; cancel_group() :: else fi
  :: else
  fi;
  if :: member_cancelled -> store_release(FLAG, 1); fence() :: else fi
}

inline attend() {
  if
  :: !member_cancelled ->
     store_release(FLAG, 0);
#if !NO_FENCE_IN_ATTEND
     fence();
#endif
#if !NO_LINK_IN_ATTEND
     link()
#endif
  :: else
  fi
}

proctype owner() {
  bool took_claim, is_linked;
  group_attached = true;
  attach();
  if :: took_claim -> cancel_group() :: else fi
}

proctype member() {
  bool took_claim, is_linked;
  if
  :: is_from_queue ->
     /* The worker has lowered its flag for the sake of earlier fibers. */
     memory[FLAG] = 0;
     note_runner();
     if
     :: !member_linked && (!group_attached || (group_cancelled && !NO_LOOK_AT_START)) -> link()
     :: else -> if :: member_cancelled -> store_release(FLAG, 1); fence() :: else fi
     fi
  :: else
  fi;
  /* It blocks where it would spin, so missing the cancellation is a deadlock. */
  do
  :: load(FLAG) == 1 -> attend(); if :: member_cancelled && load(FLAG) == 1 -> break :: else fi
  od
}

proctype canceller() {
  bool took_claim, is_linked;
  if :: memory[FLAG] = 1 :: skip fi;
  if :: memory[FLAG] = 1 :: skip fi;
  if
  :: cancel_group()
  :: atomic { owner_cancelled = true; took_claim = owner_attached };
     /* The owner's runner is this worker only if the member runs inline. */
     if :: took_claim -> cancel_group() :: else -> if :: !is_from_queue -> alert() :: else fi fi
  fi
}

init {
  atomic {
    if
    :: skip
    :: is_from_queue = true
    :: is_from_queue = true; run owner()
    :: is_from_queue = true;
       member_linked = true; group_attached = true; owner_attached = true;
       memory[RUNNER] = ANOTHER_WORKER
    fi;
    run member();
    run canceller()
  }
}
