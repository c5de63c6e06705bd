/* sync/biased_lock.hpp: two workers, either of which may move in, make way or be evicted. The first
 * one's stores are buffered. No two threads are ever inside at once, and each sees what the last one
 * wrote.
 *
 * Must fail with: NO_HEAVY_FENCE NO_SECOND_CHECK NO_WAIT_FOR_GONE NO_RELEASE_ON_LEAVING NO_RELEASE_ON_GOING
 */

#define TENANT 0
#define KEYHOLDER 1
#define PLACE 2
#define DATA 3
#define CELLS 4
#include "store_buffer.pml"

#define NOBODY 0
#define FIRST 1
#define RIVAL 2

#define GONE 0
#define OUTSIDE 1
#define INSIDE 2

bool shared, is_let;
byte users, sections;

/* Only the first thread's accesses go through the buffer. */
#define read(c) (self == FIRST -> load(c) : memory[c])
#define own_fence() (self != FIRST || buffered == 0)

inline write(c, v, order) {
  if
  :: self == FIRST -> put(c, v, order)
  :: else -> memory[c] = v
  fi
}

inline section() {
  users++;
  assert(users == 1 && read(DATA) == sections);
  sections++;
  write(DATA, sections, false);
  users--
}

inline go() {
  write(KEYHOLDER, NOBODY, false);
  write(PLACE, GONE, !NO_RELEASE_ON_GOING)
}

inline enter_as_tenant() {
  write(PLACE, INSIDE, false);
  entered = NO_SECOND_CHECK || read(TENANT) == self;
  if
  :: entered -> section()
  :: else
  fi;
  if
  :: entered -> write(TENANT, NOBODY, false); go()
  :: write(PLACE, OUTSIDE, !NO_RELEASE_ON_LEAVING)
  fi
}

inline evict() {
  is_let = false;
  write(TENANT, NOBODY, true);
  own_fence();
  if
  :: memory[PLACE] == GONE
  :: NO_HEAVY_FENCE || buffered == 0; memory[PLACE] != INSIDE
  fi
}

inline move_in() {
  is_let = true;
  write(KEYHOLDER, self, false);
  write(PLACE, OUTSIDE, false);
  write(TENANT, self, false)
}

inline enter_shared() {
  if :: read(KEYHOLDER) == self -> go() :: else fi;
  atomic { !shared -> shared = true };
  if :: is_let -> evict() :: else fi;
  if :: NO_WAIT_FOR_GONE || read(PLACE) == GONE -> move_in() :: true fi;
  section();
  atomic { own_fence() -> shared = false }
}

proctype thread(byte self) {
  byte round;
  bool entered;
  for (round : 1 .. 3) {
    entered = false;
    if
    :: read(TENANT) == self -> enter_as_tenant()
    :: else
    fi;
    if
    :: !entered -> enter_shared()
    :: else
    fi
  }
}

init {
  run thread(FIRST);
  run thread(RIVAL)
}
