#include "inspect/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>
#include <unordered_map>

namespace whorl::detail {
namespace {

struct symbol {
  enum class kind : std::uint8_t { not_code, function, coroutine };

  kind is = kind::not_code;
  bool is_plumbing = false;
  task_frame shown{};
};

template <auto Find, class... Args>
int find_and_hide_from_children(Args... args) noexcept {
  const int file = Find(args...);
  if (file >= 0) {
    ::fcntl(file, F_SETFD, FD_CLOEXEC);
  }
  return file;
}

// Separate debug files are looked for by build ID, on this machine. The standard search would go on
// to ask the debuginfod servers that the environment names.
constexpr Dwfl_Callbacks local_files_only{
    .find_elf = find_and_hide_from_children<dwfl_linux_proc_find_elf>,
    .find_debuginfo = find_and_hide_from_children<dwfl_build_id_find_debuginfo>,
    .section_address = nullptr,
    .debuginfo_path = nullptr};

std::string demangle(const char* mangled) {
  const std::unique_ptr<char, void (*)(void*)> text{
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free};
  return text ? text.get() : mangled;
}

/// The address of the function `name`, or else `fallback`.
address find_function(Dwfl_Module* module, std::string_view name, address fallback) noexcept {
  for (int i = 1, count = dwfl_module_getsymtab(module); i < count; ++i) {
    GElf_Sym entry;
    GElf_Addr found = 0;
    const char* const each =
        dwfl_module_getsym_info(module, i, &entry, &found, nullptr, nullptr, nullptr);
    if (each != nullptr && each == name) {
      return found;
    }
  }
  return fallback;
}

// libdw's own search needs .debug_aranges, which clang does not write.
Dwarf_Die* find_unit(Dwfl_Module* module, address code, Dwarf_Addr& bias) noexcept {
  Dwarf_Die* unit = nullptr;
  do {
    unit = dwfl_module_nextcu(module, unit, &bias);
  } while (unit != nullptr && dwarf_haspc(unit, code - bias) != 1);
  return unit;
}

/// The outermost inlined call below `scope` that covers `code`.
bool find_inlined_call(Dwarf_Die scope, Dwarf_Addr code, Dwarf_Die& call) noexcept {
  Dwarf_Die child;
  for (int last = dwarf_child(&scope, &child); last == 0; last = dwarf_siblingof(&child, &child)) {
    const bool covers = dwarf_haspc(&child, code) == 1;
    if (covers && dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
      call = child;
      return true;
    }
    if ((covers || dwarf_tag(&child) == DW_TAG_namespace) && find_inlined_call(child, code, call)) {
      return true;
    }
  }
  return false;
}

/// If the code at `entry` was inlined from elsewhere, shows the place of that call.
void prefer_call_site(Dwarf_Die& unit, Dwarf_Addr entry, task_frame& shown) {
  Dwarf_Die call;
  Dwarf_Attribute attribute;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (!find_inlined_call(unit, entry, call) ||
      dwarf_formudata(dwarf_attr(&call, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&call, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return;
  }
  if (const char* const name = dwarf_filesrc(files, file, nullptr, nullptr)) {
    shown.file = name;
    shown.line = static_cast<int>(line);
  }
}

/// The first statement at a function's entry is its definition. Other rows there may be of inlined
/// code, or left over from the function before.
void find_definition(Dwfl_Module* module, address entry, task_frame& shown) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* const unit = find_unit(module, entry, bias);
  Dwarf_Lines* rows = nullptr;
  std::size_t count = 0;
  if (unit == nullptr || dwarf_getsrclines(unit, &rows, &count) != 0) {
    return;
  }
  for (std::size_t i = 0; i < count; ++i) {
    Dwarf_Line* const row = dwarf_onesrcline(rows, i);
    Dwarf_Addr at = 0;
    bool is_end = false;
    bool is_statement = false;
    dwarf_linebeginstatement(row, &is_statement);
    dwarf_lineaddr(row, &at);
    dwarf_lineendsequence(row, &is_end);
    if (at + bias != entry || is_end || !is_statement) {
      continue;
    }
    if (const char* const file = dwarf_linesrc(row, nullptr, nullptr)) {
      shown.file = file;
      dwarf_lineno(row, &shown.line);
    }
    // clang gives a function without a prologue no row of its own.
    if (bool is_body = false; dwarf_lineprologueend(row, &is_body) == 0 && is_body) {
      prefer_call_site(*unit, entry - bias, shown);
    }
    return;
  }
}

class symbol_table {
 public:
  /// The result lasts for ever.
  const symbol& at(address code) {
    const std::lock_guard lock{mutex_};
    const auto known = known_.find(code);
    if (known != known_.end()) {
      return known->second;
    }
    Dwfl_Module* const module = find_module(code);
    return module != nullptr ? known_.emplace(code, look_up(module, code)).first->second : nothing_;
  }

 private:
  Dwfl_Module* find_module(address code) noexcept {
    if (session_ == nullptr || code == 0) {
      return nullptr;
    }
    if (Dwfl_Module* const module = module_around(code)) {
      return module;
    }
    // It may be in a library that has been loaded since.
    dwfl_report_begin(session_);
    dwfl_linux_proc_report(session_, ::getpid());
    dwfl_report_end(session_, nullptr, nullptr);
    return module_around(code);
  }

  Dwfl_Module* module_around(address code) noexcept {
    Dwfl_Module* const nearest = dwfl_addrmodule(session_, code);
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    dwfl_module_info(nearest, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
    return start <= code && code < end ? nearest : nullptr;
  }

  static symbol look_up(Dwfl_Module* module, address code) {
    GElf_Off offset = 0;
    GElf_Sym entry;
    const char* const found =
        dwfl_module_addrinfo(module, code, &offset, &entry, nullptr, nullptr, nullptr);
    if (found == nullptr || offset >= entry.st_size) {
      Dwarf_Addr start = 0;
      const char* const file =
          dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
      return {.is = symbol::kind::function,
              .shown = {.function = fmt::format("{}+{:#x}", file, code - start)}};
    }
    if (GELF_ST_TYPE(entry.st_info) != STT_FUNC) {
      return {};
    }

    const std::string_view mangled = found;
    const auto has = [mangled](std::string_view part) {
      return mangled.find(part) != mangled.npos;
    };
    symbol named{
        .is = has(".actor") || has(".resume") ? symbol::kind::coroutine : symbol::kind::function,
        .shown = {.function = shorten(demangle(found))}};
    named.is_plumbing = named.shown.function.starts_with("whorl::detail::") ||
                        named.shown.function.starts_with("whorl::runtime::");
    if (named.is == symbol::kind::coroutine || !has("function_object")) {
      const std::size_t cold = mangled.find(".cold");
      address start = code - offset;
      if (cold != mangled.npos) {
        start = find_function(module, mangled.substr(0, cold), start);
      }
      find_definition(module, start, named.shown);
    }
    return named;
  }

  std::mutex mutex_;
  Dwfl* session_ = dwfl_begin(&local_files_only);
  std::unordered_map<address, symbol> known_;
  symbol nothing_;
};

const symbol& symbol_at(address code) {
  // Never destroyed: a runtime with static storage may report a stall while the program exits.
  static symbol_table& table = *new symbol_table;
  return table.at(code);
}

}  // namespace

task_chain name_chain(std::span<const address> frames) {
  task_chain named;
  const symbol* outermost = nullptr;
  for (const address frame : frames) {
    if (frame == unknown_frames) {
      named.frames.push_back({.function = "..."});
      continue;
    }
    const symbol& found = symbol_at(frame & ~from_native_stack);
    if (found.is == symbol::kind::coroutine ||
        (found.is == symbol::kind::function && (frame & from_native_stack) == 0)) {
      outermost = &found;
      if (!found.is_plumbing) {
        named.frames.push_back(found.shown);
      }
    }
  }
  if (named.frames.empty() && outermost != nullptr) {
    named.frames.push_back(outermost->shown);
  }
  return named;
}

}  // namespace whorl::detail
