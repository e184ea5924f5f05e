#pragma once

#include <cstdint>
#include <optional>

#include "mpi/engine/progress/background_thread.hpp"
#include "mpi/objects/attributes.hpp"
#include "mpi/services/one_sided/sync/active_target.hpp"
#include "mpi/services/one_sided/sync/passive_target.hpp"

namespace tessera::mpi {

class Window final : public ErrorScope {
 public:
  // Collective. `base` counts only for Flavor::create.
  Window(Communicator& communicator, rma::Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
         const Info* hints);

  // MPI_Win_free, but for the handle. Requests may keep the object, so all else goes now.
  void close();

  rma::Flavor flavor() const { return flavor_; }
  const Communicator& communicator() const { return *communicator_; }
  int size() const { return communicator_->size(); }
  const rma::Part& part(int rank) const { return open_->map.part(rank); }
  void* base() const { return displace(nullptr, part(communicator_->rank()).memory.displacement); }
  rma::AccessEpoch& epoch() { return open_->epoch; }
  rma::PendingAccesses& pending() { return open_->pending; }
  rma::ActiveTarget& active_target() { return open_->active_target; }
  rma::PassiveTarget& passive_target() { return open_->passive_target; }
  // Throws unless the window is dynamic.
  rma::Attachments& attachments();

  struct Segment {
    std::int64_t size;
    std::int64_t unit;
    void* base;
  };
  // MPI_Win_shared_query. A part that this process cannot load from has the size 0.
  // kProcNull stands for the lowest rank that has any memory.
  Segment segment_of(int rank) const;

  void adopt_hints(const Info* hints);
  Ref<Info> hints_in_use() const;

  Attributes attributes{*this, ObjectKind::window};

 private:
  // Each member uses only those before it.
  struct Open {
    Open(const Communicator& communicator, rma::Flavor flavor, void* base, std::int64_t size, std::int64_t unit,
         const Info* hints);

    rma::MemoryMap map;
    rma::Attachments attachments;
    rma::NodeLocks node_locks;
    rma::LockServer lock_server;
    rma::Server server;
    rma::AccessEpoch epoch;
    rma::PendingAccesses pending;
    rma::LockClient lock_client;
    rma::ActiveTarget active_target;
    rma::PassiveTarget passive_target;
  };

  rma::Flavor flavor_;
  Ref<Communicator> communicator_;
  Ref<Info> hints_;
  std::optional<Open> open_;
  std::optional<BackgroundThread> background_thread_;
};

}  // namespace tessera::mpi
