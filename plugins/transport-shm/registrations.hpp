// Memory that peers may copy from or to. The system needs no registration, but a key that has passed through another
// process must be checked. So each valid key is published in its owner's segment.
#pragma once

#include <tessera/transport.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <stdexcept>
#include <vector>

#include "segment.hpp"

namespace tessera::shm {

// The words of a tessera_key.
struct Key {
  std::uint64_t address;
  std::uint64_t bytes;
  std::uint64_t slot;
  std::uint32_t serial;  // 0 in a free slot
  std::uint32_t access;

  bool operator==(const Key&) const = default;

  // The address of those bytes, if it gives that access to them.
  std::optional<std::uint64_t> locate(std::uint64_t offset, std::uint64_t size, std::uint32_t wanted) const {
    if ((access & wanted) == 0 || offset > bytes || size > bytes - offset) return std::nullopt;
    return address + offset;
  }

  // Relaxed is enough: the frame that carries a key to a peer orders the two.
  void publish_in(Segment owner) const {
    for (std::size_t i = 0; i < words().size(); ++i) owner.key(slot)[i].store(words()[i], std::memory_order_relaxed);
  }
  bool is_published_in(Segment owner) const {
    if (slot >= kMostRegistrations) return false;
    for (std::size_t i = 0; i < words().size(); ++i) {
      if (owner.key(slot)[i].load(std::memory_order_relaxed) != words()[i]) return false;
    }
    return true;
  }
  std::array<std::uint64_t, 4> words() const { return std::bit_cast<std::array<std::uint64_t, 4>>(*this); }
};

class Registrations {
 public:
  Key& add(void* data, std::size_t bytes, std::uint32_t access) {
    if (free_.empty()) {
      if (slots_.size() == kMostRegistrations) throw std::runtime_error("too many buffers are registered at once");
      free_.push_back(&slots_.emplace_back(Key{.slot = slots_.size()}));
    }
    Key& key = *free_.back();
    free_.pop_back();
    if (++serial_ == 0) ++serial_;
    if (access == TESSERA_ACCESS_GET) ++for_get_only_;
    return key = {reinterpret_cast<std::uintptr_t>(data), bytes, key.slot, serial_, access};
  }

  void remove(Key& key) {
    if (key.access == TESSERA_ACCESS_GET) --for_get_only_;
    key = {.slot = key.slot};
    free_.push_back(&key);
  }

  bool holds(const Key& key) const { return key.slot < slots_.size() && slots_[key.slot] == key; }
  // Whether a message of this process's waits to be copied.
  bool has_sends() const { return for_get_only_ > 0; }

 private:
  std::deque<Key> slots_;
  std::vector<Key*> free_;
  std::uint32_t serial_ = 0;
  std::size_t for_get_only_ = 0;
};

}  // namespace tessera::shm
