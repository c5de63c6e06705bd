/* sync/biased_lock.hpp: a first tenant whose stores are buffered, and a rival that evicts it and
 * may move in. No two threads are ever inside at once.
 *
 * Must fail with: NO_HEAVY_FENCE NO_SECOND_CHECK NO_KEYHOLDER
 */

#define TENANT 0
#define INSIDE 1
#define CELLS 2
#include "store_buffer.pml"

#define NOBODY 0
#define FIRST 1
#define RIVAL 2

bool shared;
byte keyholder, users;

/* Only the first thread's accesses go through the buffer. */
#define read(cell) (self == FIRST -> load(cell) : memory[cell])

inline write(cell, value) {
  if
  :: self == FIRST -> store(cell, value)
  :: else -> memory[cell] = value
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
  assert(users == 1);
  users--
}

inline enter_as_tenant() {
  write(INSIDE, 1);
#ifdef NO_SECOND_CHECK
  entered = true;
#else
  entered = read(TENANT) == self;
#endif
  if
  :: entered -> section()
  :: else
  fi;
  write(INSIDE, 0)
}

inline enter_shared() {
  own_fence();
  atomic { !shared -> shared = true };
  if
  :: memory[TENANT] != NOBODY ->
    memory[TENANT] = NOBODY;
#ifndef NO_HEAVY_FENCE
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
#ifdef NO_KEYHOLDER
  :: true ->
#else
  :: keyholder == NOBODY ->
#endif
    keyholder = self;
    memory[TENANT] = self
  :: true
  fi;
  section();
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
