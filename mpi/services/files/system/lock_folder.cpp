#include "mpi/services/files/system/lock_folder.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "mpi/engine/protocol/peer.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/services/files/system/system_file.hpp"
#include "support/os/short_sleep.hpp"

namespace tessera::mpi::files {
namespace {

using Clock = std::chrono::steady_clock;

// Each try is a request to the server, which many waiting ranks must not flood.
constexpr std::chrono::microseconds kFirstBackOff{50};
constexpr std::chrono::microseconds kLongestBackOff{20'000};
// Past this, the holder is stalled or lost, and the tries become rare.
constexpr std::chrono::seconds kLongWait{2};
constexpr std::chrono::milliseconds kPauseInLongWait{250};

// It runs no task, since the caller may be one.
void require_all_ranks(const Communicator& comm) {
  progress().poll_transports();
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (comm.peer(rank).is_lost()) std::rethrow_exception(comm.peer(rank).failure);
  }
}

}  // namespace

LockFolder::LockFolder(std::string path, const Communicator& comm) : path_(std::move(path)) {
  const Clock::time_point start = Clock::now();
  for (auto pause = kFirstBackOff; !SystemFile::make_folder(path_); pause = std::min(2 * pause, kLongestBackOff)) {
    const bool is_long = Clock::now() - start > kLongWait;
    if (is_long) require_all_ranks(comm);
    short_sleep(is_long ? kPauseInLongWait : pause);
  }
}

LockFolder::~LockFolder() { SystemFile::remove_folder(path_); }

}  // namespace tessera::mpi::files
