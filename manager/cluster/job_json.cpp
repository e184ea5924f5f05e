#include "manager/cluster/job_json.hpp"

namespace tessera::manager {

json::object json_of(const JobSummary& job) {
  json::array nodes;
  for (const NodeShare& node : job.nodes)
    nodes.push_back(json::object{{"name", json_text(node.host)}, {"ranks", node.ranks}});
  json::object object{{"id", json_text(job.id)},
                      {"user", json_text(job.user)},
                      {"origin", json_text(job.origin)},
                      {"ranks", job.size},
                      {"started", job.started},
                      {"program", json_text(job.program)},
                      {"command", json_text(job.command)},
                      {"nodes", std::move(nodes)}};
  if (job.state == JobState::ended) {
    object["ended"] = job.ended != 0 ? json::value(job.ended) : nullptr;
    object["status"] = job.has_status ? json::value(job.status) : nullptr;
    object["outcome"] = json_text(job.outcome);
  } else {
    object["state"] = job.state == JobState::running ? "running" : "waiting";
    object["waiting_for"] = json_text(job.state == JobState::starting ? "its nodes to get ready" : job.waiting_for);
  }
  return object;
}

}  // namespace tessera::manager
