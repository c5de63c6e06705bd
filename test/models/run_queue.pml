/* lib/sched/run_queue.hpp: a ring of two slots whose owner's stores are buffered, a thief if the
 * queue is shared, and a task dump. Jobs leave once each and in order, no thread sees the head past
 * the tail, and the dump takes no job for an older one.
 *
 * Must fail with: NO_RELEASE_OF_TAIL NO_RELEASE_OF_HEAD NO_RELEASE_OF_SLOT
 */

#define JOBS 4
#define ROOM 2
#define HEAD 0
#define TAIL 1
#define SLOT 2
#define CELLS (SLOT + ROOM)
#include "store_buffer.pml"

#define slot(position) (SLOT + (position) % ROOM)
#define job_at(position) ((position) + 1)

proctype owner(bool is_shared) {
  short head;
  do
  :: load(TAIL) < JOBS && load(TAIL) - load(HEAD) < ROOM ->
     put(slot(load(TAIL)), job_at(load(TAIL)), !NO_RELEASE_OF_SLOT);
     put(TAIL, load(TAIL) + 1, !NO_RELEASE_OF_TAIL)
  :: atomic { load(HEAD) != load(TAIL) -> head = load(HEAD) };
     if
     :: !is_shared -> put(HEAD, head + 1, !NO_RELEASE_OF_HEAD)
     :: atomic { is_shared && buffered == 0 && memory[HEAD] == head -> memory[HEAD]++ };
        assert(load(slot(head)) == job_at(head))
     :: is_shared && memory[HEAD] != head
     fi
  :: load(HEAD) == JOBS -> break
  od
}

/* It copies a batch, and keeps what the head has not passed by the time that it moves it. */
proctype thief() {
  short first, past, head, i, loot[ROOM];
  first = memory[HEAD];
  past = memory[TAIL];
  if :: past > first + ROOM -> past = first + ROOM :: else fi;
  for (i : first .. past - 1) { loot[i - first] = memory[slot(i)] }
  atomic {
    head = memory[HEAD];
    for (i : head .. past - 1) { assert(loot[i - first] == job_at(i)); memory[HEAD]++ }
  }
}

proctype dump() {
  short head, tail, job;
  head = memory[HEAD];
  tail = memory[TAIL];
  assert(head <= tail);
  if
  :: head != tail -> job = memory[slot(head)]; assert(memory[HEAD] > head || job == job_at(head))
  :: else
  fi
}

init {
  atomic {
    if
    :: run owner(false)
    :: run owner(true); run thief()
    fi;
    run dump()
  }
}
