#pragma once

namespace tessera::mpi {

// A place in a List. It leaves its list when it is destroyed.
class ListNode {
 public:
  ListNode() = default;
  ListNode(const ListNode&) = delete;
  ListNode& operator=(const ListNode&) = delete;
  ~ListNode() {
    if (is_linked()) unlink();
  }

  bool is_linked() const { return next_ != nullptr; }

  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = nullptr;
  }

 private:
  template <class T>
  friend class List;

  ListNode* next_ = nullptr;
  ListNode* previous_ = nullptr;
};

// An intrusive queue of Ts, which derive from ListNode. It owns none of them.
template <class T>
class List {
 public:
  constexpr List() { ends_.next_ = ends_.previous_ = &ends_; }

  bool empty() const { return ends_.next_ == &ends_; }
  T* first() const { return item(ends_.next_); }
  T* after(const T& node) const { return item(static_cast<const ListNode&>(node).next_); }

  // GCC does not see that a node on the stack leaves the list in its destructor.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif
  void push_back(T& added) {
    ListNode& node = added;
    node.previous_ = ends_.previous_;
    node.next_ = &ends_;
    ends_.previous_->next_ = &node;
    ends_.previous_ = &node;
  }
#pragma GCC diagnostic pop

  T* pop_front() {
    T* front = first();
    if (front != nullptr) static_cast<ListNode*>(front)->unlink();
    return front;
  }

 private:
  T* item(ListNode* node) const { return node == &ends_ ? nullptr : static_cast<T*>(node); }

  ListNode ends_;
};

}  // namespace tessera::mpi
