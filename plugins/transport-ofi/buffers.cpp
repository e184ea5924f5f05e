#include "plugins/transport-ofi/buffers.hpp"

#include <sys/mman.h>

#include <system_error>

namespace tessera::ofi {
namespace {

constexpr std::size_t kBuffersPerChunk = 32;

}  // namespace

void BufferPool::Unmap::operator()(std::byte* memory) const { munmap(memory, size); }

// Pages of their own, since an older kernel keeps registered pages from a forked child.
void BufferPool::grow() {
  const std::size_t size = kBuffersPerChunk * capacity_;
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "no memory for libfabric's buffers");
  Chunk chunk{{static_cast<std::byte*>(memory), Unmap{size}}};
  if (fabric_.has_mode(FI_MR_LOCAL)) {
    chunk.region = fabric_.register_memory(memory, size, FI_SEND | FI_RECV | FI_READ | FI_WRITE);
  }
  void* const descriptor = chunk.region ? fi_mr_desc(chunk.region.get()) : nullptr;
  std::byte* const start = chunks_.emplace_back(std::move(chunk)).memory.get();
  for (std::size_t at = 0; at < size; at += capacity_) {
    free_.push_back(&buffers_.emplace_back(Buffer{{.kind = Operation::Kind::send}, start + at, descriptor}));
  }
}

}  // namespace tessera::ofi
