#include "base/stay_loaded.hpp"

#include <dlfcn.h>
#include <link.h>

namespace whorl::detail {

bool stay_loaded() noexcept {
  static constexpr char landmark = 0;
  Dl_info symbol{};
  void* object = nullptr;
  if (::dladdr1(&landmark, &symbol, &object, RTLD_DL_LINKMAP) == 0) {
    return false;
  }
  // The program itself has an empty name.
  const char* const name = static_cast<const link_map*>(object)->l_name;
  return *name != '\0' && ::dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
}

}  // namespace whorl::detail
