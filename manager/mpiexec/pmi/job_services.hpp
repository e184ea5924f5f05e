#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "manager/mpiexec/diagnostics/exit_reason.hpp"
#include "manager/mpiexec/pmi/announcements.hpp"
#include "manager/mpiexec/pmi/names.hpp"
#include "manager/mpiexec/pmi/spawn_request.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

// The part of PMI that an agent cannot serve alone: fences, spawns, aborts and names.
class JobServices {
 public:
  struct Events {
    std::function<void(WorldRequest)> spawn;
    std::function<void(World&, const ExitReason&)> abort;
    // For a request that is none of the above. Returns whether it has been served.
    std::function<bool(std::int32_t process, const pmi::Message&)> other_request;
  };

  JobServices(Worlds& worlds, Events events);

  void enter_fence(World& world, Fence fence);
  void serve(const Process& sender, const std::string& line);
  void refuse_spawn(std::int32_t spawner, const std::string& why);

 private:
  struct OpenFence {
    std::size_t nodes = 0;
    std::vector<Entry> entries;
  };

  void read_spawn_request(const Process& parent, const std::string& line);

  Worlds& worlds_;
  Events events_;
  Names names_;
  Announcements announcements_;
  std::map<std::int32_t, OpenFence> fences_;             // by world
  std::map<std::int32_t, SpawnRequest> spawn_requests_;  // unfinished, by process
};

}  // namespace tessera::manager
