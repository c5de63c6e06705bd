#pragma once

namespace whorl::detail {

/// Keeps `dlclose` from unloading the shared object that holds whorl's code, if one does. What is
/// kept for the whole process, such as slabs, would be lost with each unloading. False if there is
/// no such object.
bool stay_loaded() noexcept;

}  // namespace whorl::detail
