/* Memory as one thread sees it on Arm: its stores wait in a buffer, where its own loads find them,
 * and reach memory at any later time and in any order, except that stores to one cell keep theirs
 * and a release store overtakes none. That allows all that x86 does. Loads are never reordered, so
 * a missing acquire does not show. Other threads use `memory` itself.
 * Define CELLS before including this. */

#define DEPTH 4

short memory[CELLS];

typedef pending { byte cell; short value; bool is_release };
pending buffer[DEPTH];
byte buffered;

#define holds(i, c) (i < buffered && buffer[i].cell == (c))
#define load(c) \
  (holds(3, c) -> buffer[3].value : (holds(2, c) -> buffer[2].value : \
  (holds(1, c) -> buffer[1].value : (holds(0, c) -> buffer[0].value : memory[c]))))

#define put(c, v, order) \
  d_step { buffered < DEPTH; buffer[buffered].cell = (c); buffer[buffered].value = (v); \
           buffer[buffered].is_release = order; buffered++ }
#define store(c, v) put(c, v, false)
#define store_release(c, v) put(c, v, true)

/* What follows a sequentially consistent store, and what a membarrier brings about. */
inline fence() { buffered == 0 }

#define is_before(j, i) (j < i && buffer[j].cell == buffer[i].cell)
#define may_drain(i) \
  (i < buffered && (i == 0 || !buffer[i].is_release) && \
   !is_before(0, i) && !is_before(1, i) && !is_before(2, i))

inline drain_entry(i) {
  d_step {
    may_drain(i);
    memory[buffer[i].cell] = buffer[i].value;
    buffered--;
    for (at : i .. buffered - 1) {
      buffer[at].cell = buffer[at + 1].cell;
      buffer[at].value = buffer[at + 1].value;
      buffer[at].is_release = buffer[at + 1].is_release
    }
    buffer[buffered].cell = 0;
    buffer[buffered].value = 0;
    buffer[buffered].is_release = false;
    at = 0
  }
}

active proctype drain() {
  short at;
end:
  do
  :: drain_entry(0)
  :: drain_entry(1)
  :: drain_entry(2)
  :: drain_entry(3)
  od
}
