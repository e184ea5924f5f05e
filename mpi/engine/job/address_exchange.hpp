// How the ranks of a job learn each other's endpoint addresses.
//
// Each puts its address and enters the manager's fence, but waits for the fence's end only when it needs the whole job.
// That keeps opening a session local. Our own manager also passes single addresses on, so that some ranks can meet
// before the others have started MPI at all.
#pragma once

#include <string>

#include "mpi/engine/job/pmi_client.hpp"
#include "mpi/engine/peers/peer_table.hpp"

namespace tessera::mpi {

// For one run of the engine.
class AddressExchange final : public AddressBook {
 public:
  // The manager is null for a job of one process.
  explicit AddressExchange(PmiClient* manager)
      : manager_(manager), stage_(manager != nullptr ? Stage::published : Stage::met) {}

  void publish(const std::string& address, bool is_restart);
  // For a start that does not wait for the whole job.
  void announce(const std::string& address);

  // Both return when those ranks have started their engines. Messages move meanwhile.
  void await_job();
  void await_process(ProcessName name);
  // Whether await_job has returned. If it does in one rank, it does in all, and so they can end with a fence.
  bool has_met_job() const { return stage_ == Stage::met; }

  std::string address_of(ProcessName name) override;

 private:
  enum class Stage { published, fence_entered, met };

  void enter_fence();
  bool has_fence_ended() const;
  void request(const std::string& key);
  bool is_available(const std::string& key) const { return has_fence_ended() || manager_->announced(key); }

  PmiClient* manager_;
  Stage stage_;
};

}  // namespace tessera::mpi
