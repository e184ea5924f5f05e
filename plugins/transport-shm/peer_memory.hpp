#pragma once

#include <map>

#include "segment.hpp"
#include "system.hpp"

namespace tessera::shm {

// Copies from and to another process: through a mapping where it has listed the memory, and else by a system call.
// They return false where the system forbids them.
class PeerMemory {
 public:
  PeerMemory(const Inbox& inbox, const Identity& self)
      : inbox_(inbox),
        knows_its_id_(self.process_id_namespace != 0 && self.process_id_namespace == inbox.owner.process_id_namespace) {
  }

  bool read(void* local, std::uint64_t remote, std::size_t bytes);
  bool write(const void* local, std::uint64_t remote, std::size_t bytes);
  // Where those bytes are in this process, or null.
  std::byte* view(std::uint64_t remote, std::size_t bytes);

 private:
  const Inbox& inbox_;
  bool knows_its_id_;
  // By serial number. They keep freed memory alive until the next copy.
  std::map<std::uint64_t, Mapping> mappings_;
  std::uint32_t removals_ = 0;
};

}  // namespace tessera::shm
