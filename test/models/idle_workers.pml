/* lib/sched/idle_workers.hpp: a producer whose stores are buffered queues two jobs. It is a thread
 * outside the runtime, or a worker that stays busy and makes an offer. Each job holds its worker for
 * ever, so each needs a worker of its own, and there is no monitor. A search may overlook anything.
 * A lost wake-up leaves the producer waiting.
 *
 * Must fail with: NO_FENCE_IN_PUSH NO_FENCE_IN_OFFER NO_OFFER_BIT NO_LAST_LOOK NO_RELAY NO_COUNT_BEFORE_FLAG
 */

#define WORKERS 2
#define QUEUED 0
#define CELLS 1
#include "store_buffer.pml"

bool is_outside, is_offering, mutex;
byte started;
short searching = WORKERS;
byte sleeping;
bool listed[WORKERS], is_asleep[WORKERS], interrupted[WORKERS];

#define has_job (started < memory[QUEUED])
#define needs_notifying (searching == 0 && sleeping != 0)

inline lock() { atomic { !mutex -> mutex = true } }

inline rouse(sleeper) {
  listed[sleeper] = false;
  if :: NO_COUNT_BEFORE_FLAG -> is_asleep[sleeper] = false :: else fi;
  atomic { searching++; sleeping-- };
  is_asleep[sleeper] = false
}

inline notify() {
  if
  :: needs_notifying ->
     lock();
     if
     :: needs_notifying ->
        if :: listed[0] -> chosen = 0 :: listed[1] -> chosen = 1 fi;
        rouse(chosen);
        mutex = false;
        atomic { interrupted[chosen] = true; chosen = 0 }
     :: else -> mutex = false
     fi
  :: else
  fi
}

/* What a last look is sure to find. */
inline look() { found = is_outside || is_offering; found = found && has_job }

proctype producer() {
  byte jobs, chosen;
  for (jobs : 1 .. WORKERS) {
    store_release(QUEUED, jobs);
    if
    :: is_outside -> NO_FENCE_IN_PUSH || buffered == 0; notify()
    :: else ->
       if :: !is_offering && !NO_OFFER_BIT -> fence(); is_offering = true :: else fi;
       if :: searching + sleeping != 0 -> NO_FENCE_IN_OFFER || buffered == 0; notify() :: else fi
    fi
  }
  started == WORKERS
}

proctype worker(byte self) {
  bool found; byte chosen;
  do
  :: atomic { has_job -> started++ }; break
  :: lock();
     atomic { listed[self] = true; is_asleep[self] = true };
     atomic { assert(searching > 0); searching--; sleeping++ };
     mutex = false;
     if :: !NO_LAST_LOOK -> look() :: else fi;
     atomic { found = found && has_job; started = started + found };
     if :: !found -> atomic { interrupted[self] -> interrupted[self] = false } :: else fi;
     if
     :: is_asleep[self] -> lock(); if :: is_asleep[self] -> rouse(self) :: else fi; mutex = false
     :: else
     fi;
     if :: found -> break :: else fi
  od;
  atomic { assert(searching > 0); searching--; found = (searching == 0) };
  if :: found && !NO_RELAY -> look(); if :: found -> notify() :: else fi :: else fi
}

init {
  atomic {
    if :: is_outside = true :: skip fi;
    run producer(); run worker(0); run worker(1)
  }
}
