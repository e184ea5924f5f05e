#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "plugins/transport-ofi/fabric/fabric.hpp"

namespace tessera::ofi {

class Link;

// Room for one message.
struct Buffer : Operation {
  std::byte* data;
  void* descriptor;
  std::size_t size = 0;  // so far
  Link* link = nullptr;  // that sends it
};

// Buffers of one size, registered if the provider needs that. It grows as needed; each link's share is bounded.
class BufferPool {
 public:
  BufferPool(Fabric& fabric, std::size_t capacity) : fabric_(fabric), capacity_(capacity) {}

  std::size_t capacity() const { return capacity_; }
  // Throws.
  Buffer& take() {
    if (free_.empty()) grow();
    Buffer& buffer = *free_.back();
    free_.pop_back();
    return buffer;
  }
  void give_back(Buffer& buffer) { free_.push_back(&buffer); }

 private:
  struct Unmap {
    void operator()(std::byte* memory) const;
    std::size_t size;
  };
  struct Chunk {
    std::unique_ptr<std::byte, Unmap> memory;
    Owned<fid_mr> region;
  };

  void grow();

  Fabric& fabric_;
  std::size_t capacity_;
  std::vector<Chunk> chunks_;
  std::deque<Buffer> buffers_;
  std::vector<Buffer*> free_;
};

}  // namespace tessera::ofi
