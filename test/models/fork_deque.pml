/* sched/fork_deque.hpp: an owner whose stores are buffered, a thief and the monitor.
 * Every job is taken exactly once. The buffer does not grow here.
 *
 * Must fail with: NO_MEMBARRIER NO_FENCE_IN_PUBLIC_POP NO_RELEASE_OF_BOTTOM NO_RELEASE_OF_SPLIT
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

#define set_bottom(v) put(BOTTOM, v, !NO_RELEASE_OF_BOTTOM)
#define publish(v) put(SPLIT, v, !NO_RELEASE_OF_SPLIT)

short top;
byte taken;  /* A bit for each job. They are numbered from one, so an empty slot is none. */
byte finished;

inline take(job) { d_step { assert(job != 0 && (taken >> job & 1) == 0); taken = taken | 1 << job } }

/* It only acquires, so it does not empty the buffer. */
inline lock() { d_step { memory[LOCK] == 0; memory[LOCK] = 1 } }

inline settle_and_unlock() {
  if
  :: top >= load(SPLIT) && load(SPLIT) < load(BOTTOM) -> publish(load(BOTTOM))
  :: else
  fi;
  store(FLOOR, load(SPLIT));
  fence();
  store_release(LOCK, 0)
}

inline take_back() {
  youngest = load(BOTTOM) - 1;
  set_bottom(youngest);
  if
  :: youngest >= load(FLOOR) -> won = true
  :: else ->
     lock();
     if
     :: youngest >= load(SPLIT) -> won = true
     :: else ->
        publish(youngest);
#if !NO_FENCE_IN_PUBLIC_POP
        fence();
#endif
        seen = top;
        if
        :: seen < youngest -> won = true
        :: else ->
           if
           :: seen == youngest -> d_step { fence(); won = (top == seen); top = top + won }
           :: else
           fi;
           publish(youngest + 1);
           set_bottom(youngest + 1)
        fi
     fi;
     settle_and_unlock()
  fi;
  atomic {
    if :: won -> seen = load(SLOT + youngest); take(seen) :: else fi;
    won = false; seen = 0; youngest = 0
  }
}

inline take_oldest() {
  lock();
  if
  :: top >= load(SPLIT) && load(SPLIT) < load(BOTTOM) ->
     store(FLOOR, ALWAYS_SLOW);
     publish(load(SPLIT) + 1)
  :: else
  fi;
  atomic {
    fence();
    if :: top < memory[SPLIT] -> seen = memory[SLOT + top]; top++; take(seen); seen = 0 :: else fi
  };
  store_release(LOCK, 0)
}

inline append() {
  atomic { store(SLOT + load(BOTTOM), pushed + 1); pushed++ };
  set_bottom(load(BOTTOM) + 1)
}

active proctype owner() {
  byte pushed; short youngest, seen; bool won;
  do
  :: pushed < JOBS -> append()
  :: pushed < JOBS -> lock(); append(); settle_and_unlock()
  :: load(BOTTOM) > top -> take_back()
  :: load(BOTTOM) > top -> take_oldest()
  :: pushed == JOBS && load(BOTTOM) <= top -> break
  od;
  finished == 2;
  assert(taken == (1 << JOBS + 1) - 2)
}

active proctype thief() {
  byte tries; short seen, job; bool won;
  for (tries : 1 .. 2) {
    seen = top;
    if
    :: seen < memory[SPLIT] ->
       job = memory[SLOT + seen];
       atomic {
         won = (top == seen); top = top + won;
         if :: won -> take(job) :: else fi;
         job = 0; seen = 0
       };
       if :: won -> memory[FLOOR] = ALWAYS_SLOW :: skip fi
    :: else
    fi;
    d_step { seen = 0; won = false }
  }
  finished++
}

active proctype monitor() {
  short bottom;
  lock();
  memory[FLOOR] = ALWAYS_SLOW;
#if !NO_MEMBARRIER
  fence();
#endif
  bottom = memory[BOTTOM];
  d_step {
    if :: bottom > memory[SPLIT] -> memory[SPLIT] = bottom :: else fi;
    bottom = 0
  };
  d_step { memory[LOCK] = 0; finished++ }
}
