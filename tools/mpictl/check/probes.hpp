#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manager/io/supervisor.hpp"
#include "tools/mpictl/check/inspection.hpp"
#include "tools/mpictl/survey.hpp"

namespace tessera::mpictl {

struct NodeProbe {
  const manager::Contact* node = nullptr;
  std::optional<Inspection> inspection;
  std::string failure;           // without one: whole sentences
  std::int64_t clock_error = 0;  // seconds by which the node's clock is surely ahead, or if negative behind
};

struct ProbeResult {
  int status = 0;
  std::string output;  // stdout and stderr together
};

// The jobs of the check and the self-test. They go through the same mpiexec, accounts and transports as any other, but
// take no slots.
class Probes {
 public:
  Probes(const Invocation& invocation, Survey& survey, manager::ProcessSupervisor& supervisor)
      : invocation_(invocation), loop_(survey.loop), supervisor_(supervisor) {}

  // A job for each node, so that one node's fault hides no other's.
  std::vector<NodeProbe> inspect(const std::vector<manager::Contact>& nodes, const std::vector<std::string>& arguments);

  // One job with a rank on each node. What mpiexec says goes to stderr.
  bool ranks_reach_each_other(const std::vector<manager::Contact>& nodes);

  // One job with a rank for each entry. `program` is within the installation, where it also works by default.
  ProbeResult run(const std::vector<const manager::Contact*>& nodes, std::string_view program,
                  const std::vector<std::string>& arguments, int seconds, const std::string& folder,
                  const std::vector<Override>& settings = {});

 private:
  manager::Task<> capture(std::vector<std::string> words, ProbeResult& result);
  std::vector<std::string> mpiexec_words(int seconds) const;
  manager::Task<> inspect_in_turn(std::vector<NodeProbe>& probes, std::size_t& next,
                                  const std::vector<std::string>& arguments);
  manager::Task<> inspect_node(NodeProbe& probe, const std::vector<std::string>& arguments);

  const Invocation& invocation_;
  manager::EventLoop& loop_;
  manager::ProcessSupervisor& supervisor_;
};

}  // namespace tessera::mpictl
