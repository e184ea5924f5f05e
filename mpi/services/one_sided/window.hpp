#pragma once

#include <cstdint>
#include <optional>

#include "mpi/engine/progress/background_thread.hpp"
#include "mpi/objects/attributes.hpp"
#include "mpi/services/one_sided/memory_map.hpp"
#include "mpi/services/one_sided/messages/server.hpp"
#include "mpi/services/one_sided/sync/epochs.hpp"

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
  const rma::Part& part(int rank) const { return map_->part(rank); }
  void* base() const { return displace(nullptr, part(communicator_->rank()).memory.displacement); }
  rma::Epochs& epochs() { return *epochs_; }
  rma::Epochs& active_target() { return *epochs_; }
  rma::Epochs& passive_target() { return *epochs_; }

  // Throws unless the window is dynamic.
  rma::Attachments& attachments();

  struct Segment {
    std::int64_t size;
    std::int64_t unit;
    void* base;
  };
  // MPI_Win_shared_query. A part that this process cannot load from has the size 0.
  Segment segment_of(int rank) const;

  void adopt_hints(const Info* hints);
  Ref<Info> hints_in_use() const;

  Attributes attributes{*this, ObjectKind::window};

 private:
  rma::Flavor flavor_;
  Ref<Communicator> communicator_;
  Ref<Info> hints_;
  std::optional<rma::MemoryMap> map_;
  std::optional<rma::Attachments> attachments_;
  std::optional<rma::Server> server_;
  std::optional<rma::Epochs> epochs_;
  std::optional<BackgroundThread> background_thread_;
};

}  // namespace tessera::mpi
