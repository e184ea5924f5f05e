#include "mpi/engine/peers/loopback.hpp"

#include <bit>
#include <cstring>

#include "mpi/base/stable_hash.hpp"
#include "mpi/engine/protocol/dispatch.hpp"

namespace tessera::mpi {
namespace {

constexpr tessera_link_limits kLimits{.frame = 64 << 10, .eager = 64 << 10, .capabilities = TESSERA_LINK_GET};
constexpr std::size_t kMostWaitingWords = 32 << 10;

std::size_t words_for(std::size_t size) { return 1 + (size + 7) / 8; }

// The key never leaves this process.
tessera_memory* register_memory(tessera_endpoint*, void* data, std::size_t, std::uint32_t, tessera_key* key,
                                tessera_error*) {
  key->words[0] = std::bit_cast<std::uint64_t>(data);
  return static_cast<tessera_memory*>(data);
}

tessera_transfer_status get(tessera_link*, const tessera_transfer* transfer) {
  std::memmove(transfer->local, std::bit_cast<const std::byte*>(transfer->key.words[0]) + transfer->offset,
               transfer->size);
  return TESSERA_DONE;
}

}  // namespace

constinit const Transport Loopback::kTransport{
    .calls = {.plugin = {.name = "self"},
              .reserve = [](tessera_link* link,
                            std::size_t size) { return reinterpret_cast<Loopback*>(link)->reserve(size); },
              .commit = [](tessera_link*, std::size_t) { return TESSERA_SENT; },
              .register_memory = register_memory,
              .deregister_memory = [](tessera_endpoint*, tessera_memory*) {},
              .get = get},
    .tag = stable_hash("self")};

LinkHandle Loopback::handle() { return {&kTransport, reinterpret_cast<tessera_link*>(this), kLimits}; }

void* Loopback::reserve(std::size_t size) {
  if (!is_linked()) progress().schedule(*this);
  const std::size_t start = waiting_.size();
  if (start > kMostWaitingWords) return nullptr;
  waiting_.resize(start + words_for(size));
  waiting_[start] = size;
  return &waiting_[start + 1];
}

void Loopback::run() {
  std::swap(waiting_, delivering_);
  for (std::size_t start = 0; start < delivering_.size(); start += words_for(delivering_[start])) {
    on_frame(opaque(self_), &delivering_[start + 1], delivering_[start]);
  }
  delivering_.clear();
  self_.link.on_writable();
}

}  // namespace tessera::mpi
