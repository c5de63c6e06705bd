// A run is a slice on its thread, and a wait is one on a track named for what is awaited. A wake-up
// and a steal are marks, and an arrow leads from a wake-up to the run that it caused. Events are
// paired here and not as they happen, so that one whose partner has been dropped does no harm.

#include "inspect/trace_file.hpp"

#include "inspect/symbols.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <map>
#include <system_error>
#include <unordered_map>
#include <utility>

namespace whorl::detail {
namespace {

/// A JSON string. Objects are not built with this library, as destroying one allocates. A name may
/// be any bytes, and a wait's text may have been cut within a character.
std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class event_writer {
 public:
  event_writer(trace_file& out, std::int64_t origin) noexcept : out_{&out}, origin_{origin} {}

  /// In order of time.
  void add(const trace_event& event) {
    switch (event.is) {
      case trace_event::kind::run:
        add_run(event);
        break;
      case trace_event::kind::wait:
        add_wait(event);
        break;
      case trace_event::kind::wake_up:
        add_wake_up(event);
        break;
      case trace_event::kind::steal:
        emit("i", "steal", "steal", event,
             fmt::format(R"("s":"t","args":{{"jobs":{}}})", event.amount));
        break;
    }
  }

 private:
  struct task_names {
    std::string task;
    std::string chain;
  };

  /// What has happened to a fiber since its last run began. Waits and arrows have an ID each.
  struct pending {
    const trace_event* wait = nullptr;
    std::uint64_t wait_id = 0;
    const trace_event* wake_up = nullptr;
  };

  void emit(const char* phase, const char* category, std::string_view name, const trace_event& at,
            std::string_view further_members) {
    out_->put(fmt::format(R"({}{{"ph":"{}","cat":"{}","name":{},"ts":{},"pid":{},"tid":{},{}}})",
                          std::exchange(separator_, ",\n"), phase, category, json_string(name),
                          microseconds(at.time - origin_), process_, at.thread, further_members));
  }

  static double microseconds(std::int64_t nanoseconds) noexcept {
    return static_cast<double>(nanoseconds) / 1000;
  }
  static std::string_view text_of(const trace_event& wait) noexcept {
    return {wait.text.data(), wait.amount};
  }

  const task_names& names_of(const trace_event& run) {
    const auto [known, is_new] = names_.try_emplace(run.code);
    if (is_new) {
      const task_chain named = name_chain(run.code);
      known->second = {named.frames.empty() ? "a task" : named.frames.back().function,
                       to_string(named)};
    }
    return known->second;
  }

  void add_run(const trace_event& run) {
    const task_names& names = names_of(run);
    emit("X", "run", names.task, run,
         fmt::format(R"("dur":{},"args":{{"task":"{:#x}","resumed in":{}}})",
                     microseconds(static_cast<std::int64_t>(run.amount)), run.fiber,
                     json_string(names.chain)));
    const pending before = std::exchange(fibers_[run.fiber], {});
    if (before.wake_up != nullptr) {
      emit("s", "wake-up", "wake-up", *before.wake_up, fmt::format(R"("id":{})", ++last_id_));
      emit("f", "wake-up", "wake-up", run, fmt::format(R"("id":{},"bp":"e")", last_id_));
    }
  }

  void add_wait(const trace_event& wait) {
    fibers_[wait.fiber] = {.wait = &wait, .wait_id = ++last_id_};
    emit("b", "wait", text_of(wait), wait,
         fmt::format(R"("id":{},"args":{{"task":"{:#x}"}})", last_id_, wait.fiber));
  }

  void add_wake_up(const trace_event& wake_up) {
    pending& fiber = fibers_[wake_up.fiber];
    if (const trace_event* const wait = std::exchange(fiber.wait, nullptr)) {
      emit("e", "wait", text_of(*wait), wake_up, fmt::format(R"("id":{})", fiber.wait_id));
    }
    // A slice of no length, since an arrow must start from a slice, and a timer fires outside any.
    emit("X", "wake-up", "wake-up", wake_up,
         fmt::format(R"("dur":0,"args":{{"task":"{:#x}"}})", wake_up.fiber));
    fiber.wake_up = &wake_up;
  }

  trace_file* out_;
  std::int64_t origin_;
  pid_t process_ = ::getpid();
  const char* separator_ = "\n";
  std::uint64_t last_id_ = 0;
  std::map<trace_event::code_list, task_names> names_;
  std::unordered_map<address, pending> fibers_;
};

}  // namespace

trace_file::trace_file(std::filesystem::path path)
    : path_{std::move(path)}, file_{std::fopen(path_.c_str(), "we")} {
  check(file_ != nullptr);
}

void trace_file::check(bool succeeded) const {
  if (!succeeded) {
    const int code = errno;
    throw std::system_error{code, std::generic_category(), "write the trace " + path_.native()};
  }
}

void trace_file::put(std::string_view text) {
  check(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
}

void trace_file::write(const trace_buffer::contents& recorded) {
  std::vector<const trace_event*> events;
  for (const trace_buffer::chunk& chunk : recorded.chunks) {
    for (const trace_event& event : chunk) {
      events.push_back(&event);
    }
  }
  std::ranges::sort(events, {}, &trace_event::time);

  put(R"({"traceEvents":[)");
  event_writer writer{*this, events.empty() ? 0 : events.front()->time};
  for (const trace_event* const event : events) {
    writer.add(*event);
  }
  put(fmt::format("\n],\"otherData\":{{\"dropped_events\":{}}}}}\n", recorded.dropped));
  check(std::fclose(file_.release()) == 0);
}

}  // namespace whorl::detail
