#include "mpi/engine/match/queues.hpp"

#include <algorithm>
#include <utility>

namespace tessera::mpi {
namespace {

constexpr int kScannedEntries = 4;
constexpr unsigned kWildSource = 1;
constexpr unsigned kWildTag = 2;

unsigned shape_of(const Envelope& pattern) {
  return (pattern.source == kAnySource ? kWildSource : 0) | (pattern.tag == kAnyTag ? kWildTag : 0);
}

// The one pattern of that shape which accepts the message.
Envelope pattern_for(const Envelope& message, unsigned shape) {
  return {message.context, (shape & kWildSource) != 0 ? kAnySource : message.source,
          (shape & kWildTag) != 0 ? kAnyTag : message.tag};
}

}  // namespace

void EnvelopeIndex::add(KeyedNode& node) {
  if (size_ == buckets_.size()) grow();
  bucket(node.key).push_back(node);
  ++size_;
}

void EnvelopeIndex::remove(KeyedNode& node) {
  node.unlink();
  --size_;
}

KeyedNode* EnvelopeIndex::find(const Envelope& key) {
  if (empty()) return nullptr;
  const List<KeyedNode>& chain = bucket(key);
  KeyedNode* node = chain.first();
  while (node != nullptr && node->key != key) node = chain.after(*node);
  return node;
}

// Runs of 16 tags stay in neighbouring buckets, which spares cache misses where a program counts its tags.
List<KeyedNode>& EnvelopeIndex::bucket(const Envelope& key) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const auto tag = static_cast<std::uint32_t>(key.tag);
  const std::uint64_t origin = static_cast<std::uint64_t>(key.context) << 32 | static_cast<std::uint32_t>(key.source);
  const std::uint64_t mixed = (origin * kGoldenRatio + tag / 16) * kGoldenRatio;
  return buckets_[((mixed >> 32) + tag % 16) & (buckets_.size() - 1)];
}

void EnvelopeIndex::grow() {
  auto old = std::exchange(buckets_, std::vector<List<KeyedNode>>(std::max<std::size_t>(64, 4 * size_)));
  for (List<KeyedNode>& chain : old) {
    while (KeyedNode* node = chain.pop_front()) bucket(node->key).push_back(*node);
  }
}

void PostedQueue::remove(PostedEntry& entry) {
  if (entry.index_order == 0) return entry.unlink();
  indexes_[shape_of(entry.key)].remove(entry);
  --indexed_;
}

std::vector<PostedEntry*> PostedQueue::entries() const {
  std::vector<PostedEntry*> all;
  const auto add_all = [&all](const auto& list) {
    for (auto* node = list.first(); node != nullptr; node = list.after(*node)) {
      all.push_back(static_cast<PostedEntry*>(node));
    }
  };
  for (const EnvelopeIndex& index : indexes_) std::ranges::for_each(index.buckets(), add_all);
  add_all(recent_);
  return all;
}

PostedEntry* PostedQueue::search(const Envelope& message) {
  if (PostedEntry* entry = take_indexed(message)) return entry;

  PostedEntry* entry = recent_.first();
  for (int scanned = 0; entry != nullptr && scanned < kScannedEntries; ++scanned, entry = recent_.after(*entry)) {
    if (entry->key.accepts(message)) {
      entry->unlink();
      return entry;
    }
  }
  if (entry == nullptr) return nullptr;

  while (PostedEntry* oldest = recent_.pop_front()) {
    oldest->index_order = ++last_order_;
    indexes_[shape_of(oldest->key)].add(*oldest);
    ++indexed_;
  }
  return take_indexed(message);
}

PostedEntry* PostedQueue::take_indexed(const Envelope& message) {
  if (indexed_ == 0) return nullptr;
  PostedEntry* oldest = nullptr;
  for (unsigned shape = 0; shape < kPatternShapes; ++shape) {
    auto* entry = static_cast<PostedEntry*>(indexes_[shape].find(pattern_for(message, shape)));
    if (entry != nullptr && (oldest == nullptr || entry->index_order < oldest->index_order)) oldest = entry;
  }
  if (oldest != nullptr) remove(*oldest);
  return oldest;
}

void UnexpectedQueue::add(UnexpectedEntry& entry) {
  arrivals_.push_back(entry);
  for (UnexpectedEntry*& first : first_unindexed_) {
    if (first == nullptr) first = &entry;
  }
}

void UnexpectedQueue::remove(UnexpectedEntry& entry) {
  for (auto node = std::move(entry.index_nodes); node != nullptr; node = std::move(node->of_other_shape)) {
    indexes_[shape_of(node->key)].remove(*node);
  }
  for (UnexpectedEntry*& first : first_unindexed_) {
    if (first == &entry) first = arrivals_.after(entry);
  }
  entry.unlink();
}

UnexpectedEntry* UnexpectedQueue::search(const Envelope& pattern) {
  UnexpectedEntry* entry = arrivals_.first();
  for (int scanned = 0; entry != nullptr && scanned < kScannedEntries; ++scanned, entry = arrivals_.after(*entry)) {
    if (pattern.accepts(entry->envelope)) return entry;
  }
  if (entry == nullptr) return nullptr;

  const unsigned shape = shape_of(pattern);
  for (UnexpectedEntry*& next = first_unindexed_[shape]; next != nullptr; next = arrivals_.after(*next)) {
    auto node = std::make_unique<UnexpectedEntry::IndexNode>();
    node->key = pattern_for(next->envelope, shape);
    node->entry = next;
    node->of_other_shape = std::move(next->index_nodes);
    indexes_[shape].add(*node);
    next->index_nodes = std::move(node);
  }
  auto* node = static_cast<UnexpectedEntry::IndexNode*>(indexes_[shape].find(pattern));
  return node != nullptr ? node->entry : nullptr;
}

}  // namespace tessera::mpi
