#include "mpi/objects/connection.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "mpi/engine/job/finalize.hpp"
#include "mpi/engine/job/runtime.hpp"

namespace tessera::mpi {

Connection::Connection(const Group& local, const Group& remote) {
  if (local.is_within_own_job() && remote.is_within_own_job()) return;
  members_ = remote.members();
  std::ranges::copy_if(members_, std::back_inserter(retained_),
                       [](ProcessName name) { return job_id_of(name) != job().id; });
  for (const ProcessName name : retained_) engine().peers.retain_foreign(name);
  if (&local != &remote) std::ranges::copy(local.members(), std::back_inserter(members_));
}

// The member with the index i in its job tells the one with that index in each other job, counting round.
void Connection::establish() {
  if (members_.empty()) return;
  std::ranges::sort(members_);
  std::map<std::uint64_t, std::vector<ProcessName>> jobs;
  for (const ProcessName member : std::exchange(members_, {})) jobs[job_id_of(member)].push_back(member);
  const std::vector<ProcessName> own = std::move(jobs.extract(job().id).mapped());
  const auto index = static_cast<std::size_t>(std::ranges::find(own, job().self()) - own.begin());
  for (const auto& [id, others] : jobs) {
    to_tell_.push_back(others[index % others.size()]);
    for (std::size_t other = index; other < others.size(); other += own.size()) to_hear_.push_back(others[other]);
  }
  std::ranges::for_each(to_hear_, expect_release);
}

void Connection::release() {
  std::ranges::for_each(std::exchange(to_tell_, {}), send_release);
  for (const ProcessName name : std::exchange(retained_, {})) engine().peers.release_foreign(name);
}

void Connection::dissolve() {
  std::ranges::for_each(std::exchange(to_hear_, {}), cancel_release);
  to_tell_.clear();
  release();
}

}  // namespace tessera::mpi
