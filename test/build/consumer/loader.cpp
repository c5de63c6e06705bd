// Knows nothing of whorl. It loads, uses and closes a library that does: first on a thread that
// ends after the closing, and then again. Nothing may leak.

#include "echo.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <future>

namespace {

bool echoes_from(const char* path) {
  void* const library = ::dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::puts(::dlerror());
    return false;
  }
  const bool echoed = reinterpret_cast<decltype(&echoes)>(::dlsym(library, "echoes"))();
  return ::dlclose(library) == 0 && echoed;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const char* const path = argv[1];
  return std::async(std::launch::async, echoes_from, path).get() && echoes_from(path) ? 0 : 1;
}
