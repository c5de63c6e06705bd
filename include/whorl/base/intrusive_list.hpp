#pragma once

#include <cstddef>

namespace whorl::detail {

template <class T>
class intrusive_list;

/// The links of an element of `intrusive_list`. They mean nothing outside a list and are left
/// unset, so that an element that never joins one pays nothing.
class list_node {
 protected:
  list_node() noexcept {}  // NOLINT(modernize-use-equals-default): that may zero the links.

 private:
  template <class T>
  friend class intrusive_list;

  list_node* before_;
  list_node* after_;
};

/// A doubly linked list of elements that derive from `list_node`. It owns and allocates nothing.
template <class T>
class intrusive_list {
 public:
  class iterator {
   public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    explicit iterator(list_node* node) noexcept : node_{node} {}
    T& operator*() const noexcept { return static_cast<T&>(*node_); }
    iterator& operator++() noexcept {
      node_ = node_->after_;
      return *this;
    }
    bool operator==(const iterator&) const = default;

   private:
    list_node* node_ = nullptr;
  };

  [[nodiscard]] bool empty() const noexcept { return first_ == nullptr; }
  [[nodiscard]] T* front() const noexcept { return static_cast<T*>(first_); }
  [[nodiscard]] iterator begin() const noexcept { return iterator{first_}; }
  [[nodiscard]] iterator end() const noexcept { return {}; }

  void push_back(T& element) noexcept { insert(element, last_, nullptr); }
  void push_front(T& element) noexcept { insert(element, nullptr, first_); }

  void erase(T& element) noexcept {
    const list_node& node = element;
    (node.before_ != nullptr ? node.before_->after_ : first_) = node.after_;
    (node.after_ != nullptr ? node.after_->before_ : last_) = node.before_;
  }

  /// Marks an element that is in no list, for those who must tell later.
  static void mark_absent(list_node& node) noexcept { node.before_ = &node; }
  static bool is_marked_absent(const list_node& node) noexcept { return node.before_ == &node; }

  /// Null if the list is empty.
  T* pop_front() noexcept {
    T* const element = front();
    if (element != nullptr) {
      erase(*element);
    }
    return element;
  }

 private:
  void insert(list_node& node, list_node* before, list_node* after) noexcept {
    node.before_ = before;
    node.after_ = after;
    (before != nullptr ? before->after_ : first_) = &node;
    (after != nullptr ? after->before_ : last_) = &node;
  }

  list_node* first_ = nullptr;
  list_node* last_ = nullptr;
};

}  // namespace whorl::detail
