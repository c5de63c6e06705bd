/* sync/biased_lock.hpp: a first tenant whose stores are buffered, and a rival that evicts it and
 * may move in. No two threads are ever inside at once, and each sees what the last one wrote.
 *
 * Must fail with: NO_HEAVY_FENCE NO_SECOND_CHECK NO_KEYHOLDER NO_RELEASE_ON_LEAVING
 */

#define TENANT 0
#define INSIDE 1
#define DATA 2
#define CELLS 3
#include "store_buffer.pml"

#define NOBODY 0
#define FIRST 1
#define RIVAL 2

bool shared;
byte keyholder, users, sections;

/* Only the first thread's accesses go through the buffer. */
#define read(c) (self == FIRST -> load(c) : memory[c])

inline write(c, v, order) {
  if
  :: self == FIRST -> put(c, v, order)
  :: else -> memory[c] = v
  fi
}

inline own_fence() {
  if
  :: self == FIRST -> fence()
  :: else
  fi
}

inline section() {
  users++;
  assert(users == 1 && read(DATA) == sections);
  sections++;
  write(DATA, sections, false);
  users--
}

inline enter_as_tenant() {
  write(INSIDE, 1, false);
#if NO_SECOND_CHECK
  entered = true;
#else
  entered = read(TENANT) == self;
#endif
  if
  :: entered -> section()
  :: else
  fi;
  write(INSIDE, 0, !NO_RELEASE_ON_LEAVING)
}

inline enter_shared() {
  atomic { !shared -> shared = true };
  if
  :: memory[TENANT] != NOBODY ->
    memory[TENANT] = NOBODY;
#if !NO_HEAVY_FENCE
    fence();
#endif
    memory[INSIDE] == 0
  :: else
  fi;
  if
  :: keyholder == self -> keyholder = NOBODY
  :: else
  fi;
  if
#if NO_KEYHOLDER
  :: true ->
#else
  :: keyholder == NOBODY ->
#endif
    keyholder = self;
    memory[TENANT] = self
  :: true
  fi;
  section();
  own_fence();  /* The release of the spin lock. */
  shared = false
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
