#include "support/streams.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace whorl::test {

std::string message_thrown_by(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

scratch_folder::scratch_folder() {
  std::string name = std::filesystem::temp_directory_path() / "whorl-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), name};
  }
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string contents_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  return std::move(text).str();
}

void put_contents(const std::filesystem::path& file, std::string_view text) {
  std::ofstream{file} << text;
}

}  // namespace whorl::test
