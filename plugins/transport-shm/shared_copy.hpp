// A large copy out of another process, in which that process helps if it happens to be polling.
//
// The reader works through the chunks from one end, and the owner writes them from the other. Each claims a chunk
// before copying it, so the reader never waits for an owner that has gone off to compute. A process has the same end
// whichever way the message goes, so a buffer that is received into and then sent finds each half in the right cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "peer_memory.hpp"
#include "registrations.hpp"
#include "segment.hpp"

namespace tessera::shm {

struct CopyInvitation {
  std::uint64_t source;       // in the owner
  std::uint64_t destination;  // in the reader
  std::uint64_t bytes;
  std::uint64_t serial;
  std::uint64_t reader_has_front;  // not a bool, since the peer may write any value
  Key key;                         // of the source
};

// The reader opens the copy, sends the invitation, and then does its share. That returns when all is copied, or
// false if the system forbids it.
void open_copy(SharedCopy& state, const CopyInvitation& copy);
bool read_share(SharedCopy& state, const CopyInvitation& copy, PeerMemory& owner);

// The owner's part. Does nothing if it comes too late.
void write_share(SharedCopy& state, const CopyInvitation& copy, PeerMemory& reader);

}  // namespace tessera::shm
