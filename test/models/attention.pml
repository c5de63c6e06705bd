/* core/fiber.hpp, group.hpp and thread_context.hpp: how cancellation finds a fiber that is not in
 * the tree. A group's owner runs one member inline, and may park; or a worker takes that member from
 * a queue. The worker's stores are buffered. The member spins at checkpoints, while another thread
 * cancels the owner or the group, and the flag is also raised for other reasons. The member must
 * find out.
 *
 * Must fail with: NO_FENCE_IN_ATTEND NO_ALERT_FOR_UNLINKED NO_LINK_IN_ATTEND NO_LOOK_AT_START
 */

#define FLAG 0
#define CELLS 1
#include "store_buffer.pml"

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
  if :: is_linked || !NO_ALERT_FOR_UNLINKED -> alert() :: else fi
}

/* Whoever brings the owner's two bits together withdraws from the group. */
inline attach() {
  atomic { took_claim = owner_cancelled && !owner_attached; owner_attached = true }
}

inline link() {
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

proctype member(bool is_from_queue) {
  bool took_claim, is_linked;
  if
  :: is_from_queue ->
     /* The worker has lowered its flag for the sake of earlier fibers. */
     memory[FLAG] = 0;
     if :: !group_attached || (group_cancelled && !NO_LOOK_AT_START) -> link() :: else fi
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
     if :: took_claim -> cancel_group() :: else -> alert() fi
  fi
}

init {
  atomic {
    if
    :: run member(false)
    :: run member(true)
    :: run member(true); run owner()
    fi;
    run canceller()
  }
}
