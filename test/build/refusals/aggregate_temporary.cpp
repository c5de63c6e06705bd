// Refused by g++ 12: pass it as it is or as whorl::moved(name)

#include <whorl/core/task.hpp>
#include <whorl/sched/blocking.hpp>

#include <string>

struct message {
  int kind;
  std::string text;
};

void deliver(const message& sent);

whorl::task<> aggregate_that_owns_a_string(std::string text) {
#ifdef MISTAKE
  co_await whorl::blocking(deliver, message{1, text});
#else
  message named{1, text};
  co_await whorl::blocking(deliver, whorl::moved(named));
#endif
}
