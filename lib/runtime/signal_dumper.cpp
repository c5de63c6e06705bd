#include <whorl/runtime/signal_dumper.hpp>

#include <whorl/inspect/dump.hpp>
#include <whorl/io/signal_set.hpp>

#include <cstdio>
#include <utility>

namespace whorl {
namespace {

task<> dump_on_each(io::signal_set signals, signal_dumper::sink output) {
  for (;;) {
    co_await signals.wait();
    try {
      output(dump_tasks());
    } catch (...) {
      detail::report_unclaimed(failure::current_exception());
    }
  }
}

void print_dump(const std::string& dump) {
  std::fwrite(dump.data(), 1, dump.size(), stderr);
}

}  // namespace

signal_dumper::signal_dumper(int signal, sink output)
    : listener_{{.workers = 1,
                 .backend = backend::epoll,
                 .stalls = {.threshold = clock::duration::max()}}} {
  listener_.in_dumps_.conceal();
  listener_.submit(dump_on_each, io::signal_set{signal}, output ? std::move(output) : print_dump);
}

}  // namespace whorl
