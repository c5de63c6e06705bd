#pragma once

namespace whorl::detail {

/// Has the kernel make room for 16,384 descriptors, which takes 128 KiB, or for as many as the
/// process may open. It does nothing if it fails.
///
/// Left to itself, the kernel doubles the table from 64 entries on. In a process with several
/// threads, each doubling blocks all who open a descriptor for tens of milliseconds.
void grow_descriptor_table() noexcept;

}  // namespace whorl::detail
