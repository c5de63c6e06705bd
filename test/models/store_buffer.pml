/* Memory as one thread sees it under total store order: its stores wait in a queue, where its own
 * loads find them, and reach memory in order at any later time. Other threads use `memory` itself.
 * Define CELLS before including this. */

short memory[CELLS];
chan buffered = [4] of { byte, short };
byte waiting[CELLS];
short newest[CELLS];
byte stored;

#define load(cell) (waiting[cell] > 0 -> newest[cell] : memory[cell])

#define store(cell, value) \
  atomic { nfull(buffered) -> buffered ! (cell), (value); stored = (cell); \
           newest[stored] = (value); waiting[stored]++; stored = 0 }

/* What a sequentially consistent store, a read-modify-write and a membarrier all bring about. */
inline fence() { empty(buffered) }

active proctype drain() {
  byte cell; short value;
end:
  do
  :: atomic { buffered ? cell, value -> memory[cell] = value; waiting[cell]--; cell = 0; value = 0 }
  od
}
