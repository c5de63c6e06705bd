// What `-fsanitize=thread` makes g++ call at each access to memory. One thread runs at a
// time, so the atomic operations need not be atomic.

#include "machine.hpp"

#include <cstdint>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names, types and operators.
#define TOUCH(address, kind) \
  scaling::machine::touch(address, scaling::machine::access::kind, __builtin_return_address(0))

#define PLAIN_PROBES(infix, suffix)              \
  void __tsan_##infix##read##suffix(void* at) {  \
    TOUCH(at, read);                             \
  }                                              \
  void __tsan_##infix##write##suffix(void* at) { \
    TOUCH(at, write);                            \
  }

#define UPDATE_PROBE(bits, type, name, result)                \
  type __tsan_atomic##bits##_##name(type* at, type operand) { \
    TOUCH(at, write);                                         \
    const type before = *at;                                  \
    *at = static_cast<type>(result);                          \
    return before;                                            \
  }

// A compare-and-swap takes the line even if it fails.
#define ATOMIC_PROBES(bits, type)                                                            \
  type __tsan_atomic##bits##_load(const type* at) {                                          \
    TOUCH(at, read);                                                                         \
    return *at;                                                                              \
  }                                                                                          \
  UPDATE_PROBE(bits, type, store, operand)                                                   \
  UPDATE_PROBE(bits, type, exchange, operand)                                                \
  UPDATE_PROBE(bits, type, fetch_add, before + operand)                                      \
  UPDATE_PROBE(bits, type, fetch_sub, before - operand)                                      \
  UPDATE_PROBE(bits, type, fetch_or, before | operand)                                       \
  UPDATE_PROBE(bits, type, fetch_and, before& operand)                                       \
  int __tsan_atomic##bits##_compare_exchange_strong(type* at, type* expected, type wanted) { \
    TOUCH(at, write);                                                                        \
    return compare_exchange(*at, *expected, wanted);                                         \
  }                                                                                          \
  [[gnu::alias("__tsan_atomic" #bits "_compare_exchange_strong")]] int                       \
      __tsan_atomic##bits##_compare_exchange_weak(type*, type*, type);
// NOLINTEND(bugprone-macro-parentheses)

namespace {

template <class T>
int compare_exchange(T& target, T& expected, T wanted) {
  const T before = target;
  const bool is_equal = before == expected;
  target = is_equal ? wanted : before;
  expected = before;
  return static_cast<int>(is_equal);
}

}  // namespace

extern "C" {

void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_atomic_signal_fence() {}
void __tsan_atomic_thread_fence() {}

PLAIN_PROBES(, 1)
PLAIN_PROBES(, 2)
PLAIN_PROBES(, 4)
PLAIN_PROBES(, 8)
PLAIN_PROBES(, 16)
PLAIN_PROBES(, _range)

void __tsan_vptr_update(void* at) {
  TOUCH(at, write);
}

ATOMIC_PROBES(8, std::uint8_t)
ATOMIC_PROBES(16, std::uint16_t)
ATOMIC_PROBES(32, std::uint32_t)
ATOMIC_PROBES(64, std::uint64_t)

}  // extern "C"
