#pragma once

#include <whorl/io/write.hpp>

#include "support/descriptors.hpp"

#include <filesystem>
#include <span>
#include <string>

namespace whorl::test {

template <io::readable_stream Source>
task<std::string> read_to_end(Source& source) {
  std::string all;
  std::string piece(5'000, '\0');
  while (const std::size_t count = co_await source.read_some(room_in(piece))) {
    all.append(piece, 0, count);
  }
  co_return all;
}

template <io::writable_stream Sink>
task<> send_and_finish(Sink& sink, std::string_view text) {
  co_await sink.write_all(text);
  co_await io::shutdown_write(sink);
}

/// Writes `text` under a timeout that keeps cutting it short, and gives how often that happened.
template <io::writable_stream Sink>
task<int> write_despite_timeouts(Sink& sink, std::string_view text) {
  for (int cuts = 0;; ++cuts) {
    if (const auto wrote = co_await as_result(with_timeout(300us, sink.write_all(text)))) {
      co_return cuts;
    }
    text.remove_prefix(sink.take_interrupted_write());
  }
}

/// The message of the exception that `action` throws; empty if it throws none.
std::string message_thrown_by(const std::function<void()>& action);

/// A new directory, which is removed with all that it holds.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// These two do not use whorl.
std::string contents_of(const std::filesystem::path& file);
void put_contents(const std::filesystem::path& file, std::string_view text);

}  // namespace whorl::test
