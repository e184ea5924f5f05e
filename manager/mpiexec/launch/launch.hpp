#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "manager/mpiexec/job_status.hpp"
#include "manager/mpiexec/launch/preparation.hpp"
#include "manager/mpiexec/slots/reservation.hpp"

namespace tessera::manager {

// Takes worlds, one at a time, to where they can start: placed, with an agent on each node that has found the program
// and the folder. Whatever is wrong on any node is reported together, unless the job can do without those nodes.
class Launch {
 public:
  Launch(const JobContext& context, Route& route, Nodes& nodes, JobStatus& status, Preparation& preparation);

  // Fills in the world's ranks and nodes. Gives the reason if it cannot start, and throws ConfigError for a request
  // that no node is to blame for. Once the preparation is cancelled, the result means nothing.
  Task<std::optional<ExitReason>> prepare(World& world);

 private:
  Task<> find_hosts(World& world, Problems& problems);
  Task<std::vector<Host>> list_job_hosts(const World& world);
  Task<> count_slots(std::vector<Host*> hosts, Problems& problems);
  std::vector<std::string> named_hosts(const World& world) const;
  void set_job_hosts(std::vector<Host> hosts);
  Layout place(const World& world, std::vector<Host> listed);
  Task<> prepare_placed(World& world, Layout layout, Problems& problems);

  Task<std::optional<ExitReason>> prepare_in_slots(World& world);
  Task<Reservation::Outcome> reserve(const World& world, Problems& problems);
  Task<> count_listed(Problems& problems);
  Task<> probe(const World& world, std::vector<Host> listed, Problems& problems);
  bool skip(const Problems& problems);

  JobContext context_;
  Route& route_;
  Nodes& nodes_;
  JobStatus& status_;
  Preparation& preparation_;
  std::optional<Reservation> reservation_;
  std::vector<Host> own_hosts_;  // the job's, unless the node list gives them
  bool uses_list_ = false;
  std::optional<JobHosts> job_hosts_;
  std::map<std::string, int> listed_counts_;
  bool has_probed_ = false;
};

}  // namespace tessera::manager
