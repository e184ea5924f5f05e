#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "mpi/services/one_sided/attachments.hpp"
#include "mpi/services/one_sided/locks/lock_server.hpp"
#include "mpi/services/one_sided/messages/batch.hpp"
#include "mpi/services/one_sided/messages/peer_channel.hpp"

namespace tessera::mpi::rma {

// A target's side: a task for each origin handles its active messages, whenever the engine makes progress.
// It trusts nothing in them. An origin that is lost or sends nonsense loses its lock, and the others are still served.
class Server {
 public:
  // `attachments` is null unless the window is dynamic.
  Server(const Communicator& communicator, const Part& own, const Attachments* attachments, LockServer& locks);

  // Whether the origin has called MPI_Win_complete once more than has been taken, or never will.
  bool has_completed(int rank) const;
  // After that. Throws if it never will.
  void take_completion(int rank);

 private:
  struct Origin {
    std::optional<LockType> held;
    bool lacks_lock = false;  // it has asked for one that is broken, and has not unlocked yet
    std::uint64_t completions = 0;
    std::exception_ptr failure;  // why it is served no more
    Ref<Request> task;
  };

  Task listen();
  Task serve(PeerChannel channel, Origin& origin);
  Task serve_batches(PeerChannel channel, Origin& origin);
  Task lock_for(Origin& origin, LockType type, ReceivedBatch& batch);
  void synchronize(Origin& origin, ActiveMessage::Kind kind, ReceivedBatch& batch);
  void unlock_for(Origin& origin);
  Task access(PeerChannel channel, const Origin& origin, ActiveMessage message, ReceivedBatch& batch);
  std::optional<Buffer> locate(const ActiveMessage& message, const ReceivedLayout& layout, ReceivedBatch& batch) const;
  bool apply(const ActiveMessage& message, Access access, const Buffer& target, ReceivedBatch& batch) const;

  const Communicator& communicator_;
  const Part& own_;
  const Attachments* attachments_;
  LockServer& locks_;
  std::unordered_map<int, Origin> origins_;
  Ref<Request> listener_;
};

}  // namespace tessera::mpi::rma
