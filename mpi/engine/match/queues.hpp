// The queues of posted receives and unexpected messages. A match costs the same at any depth.
//
// Most programs match at or near the front, so both queues first look at a few of their oldest entries. Only when
// that fails do they hash the rest, each entry once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "mpi/base/list.hpp"
#include "mpi/base/pool.hpp"
#include "mpi/engine/match/envelope.hpp"

namespace tessera::mpi {

// A pattern has one of four shapes: with or without each of the two wildcards.
inline constexpr unsigned kPatternShapes = 4;

struct KeyedNode : ListNode {
  Envelope key;
};

// Finds the first-added node with a given key.
class EnvelopeIndex {
 public:
  bool empty() const { return size_ == 0; }
  void add(KeyedNode& node);
  void remove(KeyedNode& node);
  KeyedNode* find(const Envelope& key);
  const std::vector<List<KeyedNode>>& buckets() const { return buckets_; }

 private:
  List<KeyedNode>& bucket(const Envelope& key);
  void grow();

  std::vector<List<KeyedNode>> buckets_;
  std::size_t size_ = 0;
};

// Its key is the receive's pattern.
struct PostedEntry : KeyedNode {
  std::uint64_t index_order = 0;  // 0 until it is hashed
};

class PostedQueue {
 public:
  void add(PostedEntry& entry) { recent_.push_back(entry); }
  void remove(PostedEntry& entry);
  bool empty() const { return recent_.empty() && indexed_ == 0; }
  // In no particular order.
  std::vector<PostedEntry*> entries() const;

  // Removes and returns the oldest entry that accepts the message.
  PostedEntry* take(const Envelope& message) {
    PostedEntry* oldest = recent_.first();
    if (indexed_ > 0 || oldest == nullptr || !oldest->key.accepts(message)) return search(message);
    oldest->unlink();
    return oldest;
  }

 private:
  PostedEntry* search(const Envelope& message);
  PostedEntry* take_indexed(const Envelope& message);

  List<PostedEntry> recent_;  // all younger than any that is indexed
  std::array<EnvelopeIndex, kPatternShapes> indexes_;
  std::size_t indexed_ = 0;
  std::uint64_t last_order_ = 0;
};

struct UnexpectedEntry : ListNode {
  struct IndexNode : KeyedNode, Pooled {
    UnexpectedEntry* entry;
    std::unique_ptr<IndexNode> of_other_shape;
  };

  explicit UnexpectedEntry(const Envelope& label) : envelope(label) {}

  Envelope envelope;
  std::unique_ptr<IndexNode> index_nodes;  // most entries never get any
};

class UnexpectedQueue {
 public:
  void add(UnexpectedEntry& entry);
  void remove(UnexpectedEntry& entry);

  // The oldest entry that the pattern accepts.
  UnexpectedEntry* find(const Envelope& pattern) { return arrivals_.empty() ? nullptr : search(pattern); }
  const List<UnexpectedEntry>& arrivals() const { return arrivals_; }

 private:
  UnexpectedEntry* search(const Envelope& pattern);

  List<UnexpectedEntry> arrivals_;
  std::array<EnvelopeIndex, kPatternShapes> indexes_;
  std::array<UnexpectedEntry*, kPatternShapes> first_unindexed_{};
};

}  // namespace tessera::mpi
