/* lib/sched/idle_workers.hpp: a thread outside the runtime, whose stores are buffered, queues two
 * jobs. Each job holds its worker for ever, so each needs a worker of its own, and there is no
 * monitor. A lost wake-up leaves the producer waiting.
 *
 * Must fail with: NO_FENCE_IN_NOTIFY NO_LAST_LOOK NO_RELAY
 */

#define WORKERS 2
#define QUEUED 0
#define CELLS 1
#include "store_buffer.pml"

byte started;
byte searching = WORKERS;
bool listed[WORKERS];
bool interrupted[WORKERS];

inline notify() {
  if
  :: searching == 0 && (listed[0] || listed[1]) ->
     atomic {
       if
       :: searching == 0 && listed[0] -> listed[0] = false; searching++; chosen = 1
       :: searching == 0 && listed[1] -> listed[1] = false; searching++; chosen = 2
       :: else -> chosen = 0
       fi
     };
     if :: chosen != 0 -> interrupted[chosen - 1] = true :: else fi
  :: else
  fi
}

active proctype producer() {
  byte jobs; byte chosen;
  for (jobs : 1 .. WORKERS) {
    store(QUEUED, jobs);
#if !NO_FENCE_IN_NOTIFY
    fence();
#endif
    notify()
  }
  started == WORKERS
}

proctype worker(byte self) {
  bool was_last; byte chosen;
  do
  :: atomic { started < memory[QUEUED] -> started++ }; break
  :: started == memory[QUEUED] ->
     atomic { listed[self] = true; searching-- };
     if
#if !NO_LAST_LOOK
     :: started < memory[QUEUED]
     :: else ->
#else
     ::
#endif
        atomic { interrupted[self] -> interrupted[self] = false }
     fi;
     atomic { searching = searching + listed[self]; listed[self] = false }
  od;
  atomic { searching--; was_last = (searching == 0) };
#if !NO_RELAY
  if :: was_last && started < memory[QUEUED] -> notify() :: else fi
#endif
}

init { atomic { run worker(0); run worker(1) } }
