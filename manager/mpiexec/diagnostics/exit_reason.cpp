#include "manager/mpiexec/diagnostics/exit_reason.hpp"

#include <fmt/format.h>

#include "manager/io/signals.hpp"
#include "manager/os/system.hpp"

namespace tessera::manager {
namespace {

// A shell sees only the lowest byte, and a failure must not turn into a success there.
int exit_status_for(std::int64_t code) {
  constexpr int kLowestByte = 0xff;
  const int status = static_cast<int>(kOnWindows ? code : code & kLowestByte);
  return status == 0 && code != 0 ? 1 : status;
}

}  // namespace

std::string describe_rank(const World& world, std::int32_t rank) {
  return fmt::format("rank {}{} on node {}", rank, world.id == 0 ? "" : fmt::format(" of spawned job {}", world.id),
                     world.at(rank).node->name);
}

std::optional<ExitReason> reason_for_exit(const World& world, std::int32_t rank, const RankEnded& ended) {
  const std::string who = describe_rank(world, rank);
  const int status = ended.status == 0 ? 1 : exit_status_for(ended.status);
  if (ended.phase == Phase::unstarted) {
    return ExitReason{status,
                      fmt::format("{} could not start \"{}\": {}.", who, world.command_of(rank).program, ended.cause)};
  }
  if (!ended.cause.empty()) {
    const bool was_killed = ended.status == Signals::exit_status(TESSERA_SIGNAL_KILL);
    return ExitReason{status,
                      fmt::format("{} was ended by {}.{}", who, ended.cause,
                                  was_killed ? "\n  If nobody killed it, the node may have run out of memory." : "")};
  }
  if (ended.phase == Phase::joined) {
    return ExitReason{status, fmt::format("{} exited with status {} without calling MPI_Finalize.", who, ended.status)};
  }
  if (ended.status == 0) return std::nullopt;
  return ExitReason{status, fmt::format("{} exited with status {}.", who, ended.status)};
}

ExitReason reason_for_abort(const World& world, std::int32_t rank, const pmi::Message& request) {
  const std::int64_t code = request.number("exitcode").value_or(1);
  const std::string who = describe_rank(world, rank);
  const std::string message = pmi::percent_decode(request.text("message").value_or(""));
  return {exit_status_for(code), message.empty() ? fmt::format("{} called MPI_Abort with code {}.", who, code)
                                                 : fmt::format("{} ended the job:\n  {}", who, message)};
}

ExitReason reason_for_missing_init(const World& world, std::int32_t rank) {
  return {1, fmt::format("{} exited with status 0 without calling MPI_Init, where others wait for it.",
                         describe_rank(world, rank))};
}

ExitReason reason_for_unknown_request(const World& world, std::int32_t rank, std::string_view line) {
  constexpr std::size_t kShown = 60;
  return {1,
          fmt::format("{} asked for \"{}\", which mpiexec does not serve.\n  It probably loads another MPI's library. "
                      "Start it with that MPI's mpiexec, or have it load Tessera's.",
                      describe_rank(world, rank), line.substr(0, kShown))};
}

std::string list_exit_codes(const std::deque<World>& worlds) {
  std::string text = "exit codes:";
  for (const World& world : worlds) {
    for (std::int32_t rank = 0; rank < world.size(); ++rank) {
      const std::optional<int> status = world.at(rank).status;
      if (status) text += fmt::format("\n  {}: {}", describe_rank(world, rank), *status);
    }
  }
  return text;
}

}  // namespace tessera::manager
