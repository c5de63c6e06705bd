/* base/solitude.hpp: two threads that add to a counter, and each try to be alone. The first one's
 * stores are buffered, so it plays both the lone thread that is greeted and the companion that is
 * left. No addition is lost.
 *
 * Must fail with: NO_FENCE_IN_LEAVING NO_LOOK_IN_LEAVING NO_FENCE_IN_GREETING NO_WAIT_IN_GREETING NO_RELEASE_OF_FLAG
 */

#define ROUNDS 3
#define COUNTER 0
#define INSIDE 1
#define CELLS (INSIDE + 2)
#include "store_buffer.pml"

#define FIRST 0
#define other (1 - self)
#define NOBODY 2

mtype = { stranger, hopeful, alone };

/* Standings change under the mutex, and a fence or the mutex follows before they matter. */
mtype stands[2] = stranger;
bool mutex;
byte lone = NOBODY;
byte finished;

#define read(c) (self == FIRST -> load(c) : memory[c])

inline write(c, v, order) {
  if
  :: self == FIRST -> put(c, v, order)
  :: else -> memory[c] = v
  fi
}

inline unlock() { atomic { self != FIRST || buffered == 0 -> mutex = false } }

inline greet() {
  write(INSIDE + self, 0, true);
  atomic { !mutex -> mutex = true };
  if
  :: lone != NOBODY ->
     assert(lone == other);
     lone = NOBODY;
     stands[other] = stranger;
     NO_FENCE_IN_GREETING || buffered == 0;
     NO_WAIT_IN_GREETING || memory[INSIDE + other] == 0
  :: else
  fi;
  stands[self] = hopeful;
  write(INSIDE + self, 1, false);
  unlock()
}

inline try_to_leave() {
  stands[other] = stranger;
  NO_FENCE_IN_LEAVING || buffered == 0;
  if
  :: NO_LOOK_IN_LEAVING || memory[INSIDE + other] == 0 -> lone = self; stands[self] = alone
  :: else
  fi;
  unlock()
}

proctype thread(byte self) {
  byte round, before;
  bool is_alone;
  for (round : 1 .. ROUNDS) {
    write(INSIDE + self, 1, false);
    is_alone = stands[self] == alone;
    if
    :: is_alone -> before = read(COUNTER); write(COUNTER, before + 1, true); before = 0
    :: else ->
       if
       :: stands[self] == stranger -> greet()
       :: else -> if :: atomic { !mutex -> mutex = true }; try_to_leave() :: true fi
       fi;
       /* An atomic addition comes after the thread's own stores to that cell, and no others. */
       atomic { read(COUNTER) == memory[COUNTER] -> memory[COUNTER]++ }
    fi;
    write(INSIDE + self, 0, !NO_RELEASE_OF_FLAG)
  }
  finished++
}

init {
  atomic { run thread(FIRST); run thread(1) };
  finished == 2 && buffered == 0;
  assert(memory[COUNTER] == 2 * ROUNDS)
}
