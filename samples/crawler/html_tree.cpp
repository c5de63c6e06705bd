// gumbo has no way to give up on a page, so its allocator and its assertions jump out of it. That
// skips only C frames, and leaks nothing, since all that it allocates is in an arena.

#include "html_tree.hpp"

#include <chrono>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace crawler {
namespace {

constexpr std::chrono::seconds max_parse_time{5};

/// The parse that this thread is in, if any.
thread_local struct running_parse {
  std::pmr::memory_resource* memory;
  const std::stop_token* stop;
  std::chrono::steady_clock::time_point deadline;
  unsigned allocations;
  const char* why_it_ended;
  std::jmp_buf way_out;
} parsing;

[[noreturn]] void give_up(const char* why) {
  parsing.why_it_ended = why;
  std::longjmp(parsing.way_out, 1);
}

void* allocate(void* /*context*/, std::size_t size) {
  if (++parsing.allocations % 64 == 0 &&
      (parsing.stop->stop_requested() || std::chrono::steady_clock::now() > parsing.deadline)) {
    give_up("the page takes too long to parse");
  }
  return parsing.memory->allocate(size, alignof(void*));
}

const GumboNode* parse_or_give_up(std::string_view page) {
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = allocate;
  options.deallocator = [](void* /*context*/, void* /*block*/) {};
  options.max_errors = 0;
  if (setjmp(parsing.way_out) != 0) {
    return nullptr;
  }
  return gumbo_parse_with_options(&options, page.data(), page.size())->root;
}

}  // namespace

std::vector<const GumboElement*> parse_html(std::string_view page,
                                            std::pmr::monotonic_buffer_resource& memory,
                                            const std::stop_token& stop) {
  parsing = {&memory, &stop, std::chrono::steady_clock::now() + max_parse_time, 0, nullptr, {}};
  const GumboNode* const root = parse_or_give_up(page);
  parsing.memory = nullptr;
  if (root == nullptr) {
    throw std::runtime_error{parsing.why_it_ended};
  }

  std::vector<const GumboElement*> elements;
  // No recursion: the page chooses how deep it goes.
  for (std::vector<const GumboNode*> pending{root}; !pending.empty();) {
    const GumboElement& element = pending.back()->v.element;
    pending.pop_back();
    if (element.tag_namespace == GUMBO_NAMESPACE_HTML) {
      elements.push_back(&element);
    }
    for (unsigned index = element.children.length; index-- != 0;) {
      const auto* const child = static_cast<const GumboNode*>(element.children.data[index]);
      if (child->type == GUMBO_NODE_ELEMENT) {
        pending.push_back(child);
      }
    }
  }
  return elements;
}

}  // namespace crawler

/// Takes the place of the C library's, which `assert` calls.
extern "C" void __assert_fail(const char* assertion, const char* file, unsigned line,
                              const char* /*function*/) noexcept {
  if (crawler::parsing.memory != nullptr) {
    crawler::give_up("the HTML parser cannot handle the page");
  }
  std::fprintf(stderr, "%s:%u: assertion failed: %s\n", file, line, assertion);
  std::abort();
}
