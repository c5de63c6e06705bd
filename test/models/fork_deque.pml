/* sched/fork_deque.hpp: an owner whose stores are buffered, a thief and the monitor.
 * Every job is taken exactly once.
 *
 * Must fail with: NO_MEMBARRIER NO_FENCE_IN_PUBLIC_POP
 */

#define JOBS 3
#define BOTTOM 0
#define SPLIT 1
#define FLOOR 2
#define LOCK 3
#define SLOT 4
#define CELLS (SLOT + JOBS)
#define ALWAYS_SLOW 99
#include "store_buffer.pml"

short top;
byte taken[JOBS];
byte finished;

inline take(job) { d_step { taken[job]++; assert(taken[job] == 1) } }
inline owner_lock() { atomic { empty(buffered) && memory[LOCK] == 0 -> memory[LOCK] = 1 } }

inline settle_and_unlock() {
  if
  :: top >= load(SPLIT) && load(SPLIT) < load(BOTTOM) -> store(SPLIT, load(BOTTOM))
  :: else
  fi;
  store(FLOOR, load(SPLIT));
  fence();
  store(LOCK, 0)
}

inline pop() {
  youngest = load(BOTTOM) - 1;
  store(BOTTOM, youngest);
  if
  :: youngest >= load(FLOOR) -> won = true
  :: else ->
     owner_lock();
     if
     :: youngest >= load(SPLIT) -> won = true
     :: else ->
        store(SPLIT, youngest);
#ifndef NO_FENCE_IN_PUBLIC_POP
        fence();
#endif
        seen = top;
        if
        :: seen < youngest -> won = true
        :: else ->
           atomic { empty(buffered) -> won = (seen == youngest && top == seen); top = top + won };
           store(SPLIT, youngest + 1);
           store(BOTTOM, youngest + 1)
        fi
     fi;
     settle_and_unlock()
  fi;
  if
  :: won -> seen = load(SLOT + youngest); take(seen)
  :: else
  fi
}

active proctype owner() {
  byte pushed; short youngest; short seen; bool won; bool slowly;
  do
  :: pushed < JOBS ->
     if :: slowly = false :: slowly = true; owner_lock() fi;
     store(SLOT + load(BOTTOM), pushed);
     store(BOTTOM, load(BOTTOM) + 1);
     pushed++;
     if :: slowly -> settle_and_unlock() :: else fi
  :: load(BOTTOM) > top -> pop()
  :: pushed == JOBS && load(BOTTOM) <= top -> break
  od;
  finished == 2;
  assert(taken[0] == 1 && taken[1] == 1 && taken[2] == 1)
}

active proctype thief() {
  byte tries; short seen; short job; bool won;
  for (tries : 1 .. 2) {
    seen = top;
    if
    :: seen < memory[SPLIT] ->
       job = memory[SLOT + seen];
       atomic { won = (top == seen); top = top + won };
       if
       :: won -> take(job); if :: memory[FLOOR] = ALWAYS_SLOW :: skip fi
       :: else
       fi
    :: else
    fi
  }
  finished++
}

active proctype monitor() {
  short bottom;
  atomic { memory[LOCK] == 0 -> memory[LOCK] = 1 };
  memory[FLOOR] = ALWAYS_SLOW;
#ifndef NO_MEMBARRIER
  fence();
#endif
  bottom = memory[BOTTOM];
  if
  :: bottom > memory[SPLIT] -> memory[SPLIT] = bottom
  :: else
  fi;
  memory[LOCK] = 0;
  finished++
}
