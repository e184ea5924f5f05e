#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "mpi/engine/transport/transports.hpp"

namespace tessera::mpi {

// What a peer needs to reach registered memory. It starts as none.
struct RemoteKey {
  std::uint64_t transport_tag = 0;
  tessera_key key{};
};

// Memory that peers may get from or put to, until this goes. It must go before its transport closes.
class Registration {
 public:
  Registration() = default;
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() { reset(); }

  // Gives no key if the transport cannot register those bytes.
  RemoteKey open(const Transport& transport, void* data, std::size_t bytes, std::uint32_t access);

  void reset() {
    if (memory_ != nullptr) transport_->calls.deregister_memory(transport_->endpoint, std::exchange(memory_, nullptr));
  }

 private:
  const Transport* transport_ = nullptr;
  tessera_memory* memory_ = nullptr;
};

}  // namespace tessera::mpi
