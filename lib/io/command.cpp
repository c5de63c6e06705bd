#include <whorl/io/command.hpp>

#include <whorl/io/buffered_reader.hpp>
#include <whorl/scope/when_all.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace whorl::io {
namespace {

fallible<> feed_child(child_process& child, std::string_view input) {
  if (!child.input()) {
    co_return {};
  }
  auto wrote = co_await attempt(child.write_all(input));
  child.shutdown_write();
  // A child need not read all that it is given.
  if (!wrote && wrote.error().code() != std::errc::broken_pipe) {
    co_return wrote.take_error();
  }
  co_return {};
}

fallible<> collect_from_child(descriptor& stream, std::string& text, std::size_t limit) {
  while (stream) {
    auto piece = co_await attempt(stream.receive());
    if (!piece) {
      co_return piece.take_error();
    }
    if (piece->size() == 0) {
      break;
    }
    if (piece->size() > limit - text.size()) {
      co_return failure{errc::too_long,
                        fmt::format("read {}: more than {} bytes", stream.name(), limit)};
    }
    text += piece->text();
  }
  co_return {};
}

fallible<process_output> run_to_end(fallible<child_process> start, std::string_view input,
                                    std::size_t limit) {
  auto child = co_await attempt(std::move(start));
  if (!child) {
    co_return child.take_error();
  }
  process_output all;
  auto talked = co_await attempt(when_all(feed_child(*child, input),
                                          collect_from_child(child->output(), all.output, limit),
                                          collect_from_child(child->errors(), all.errors, limit)));
  if (!talked) {
    static_cast<void>(co_await attempt(child->terminate()));
    co_return talked.take_error();
  }
  auto status = co_await attempt(child->wait());
  if (!status) {
    co_return status.take_error();
  }
  all.status = *status;
  co_return std::move(all);
}

}  // namespace

command::command(std::vector<std::string> words) : words_{std::move(words)} {
  detail::expects(!words_.empty(), "a command needs a program");
}

command& command::argument(std::string word) {
  words_.push_back(std::move(word));
  return *this;
}

command& command::directory(std::filesystem::path path) {
  directory_ = std::move(path);
  return *this;
}

command& command::environment(std::string name, std::optional<std::string> value) {
  detail::expects(!name.empty() && name.find('=') == std::string::npos,
                  "the name of an environment variable cannot be empty or have \"=\" in it");
  environment_.insert_or_assign(std::move(name), std::move(value));
  return *this;
}

command& command::clear_environment() noexcept {
  inherits_environment_ = false;
  return *this;
}

command& command::input(stdio source) noexcept {
  streams_[0] = source;
  return *this;
}

command& command::output(stdio target) noexcept {
  streams_[1] = target;
  return *this;
}

command& command::errors(stdio target) noexcept {
  streams_[2] = target;
  return *this;
}

command& command::grace_period(clock::duration length) noexcept {
  grace_ = length;
  return *this;
}

command& command::own_process_group() noexcept {
  has_own_group_ = true;
  return *this;
}

fallible<process_output> command::run(std::string_view input, std::size_t limit) const {
  command piped = *this;
  std::ranges::replace(piped.streams_, stdio::inherit, stdio::pipe);
  detail::expects(input.empty() || piped.streams_[0] == stdio::pipe,
                  "run was given input for a command whose input comes from elsewhere");
  return run_to_end(start(std::move(piped)), input, limit);
}

}  // namespace whorl::io
