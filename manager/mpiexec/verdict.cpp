#include "manager/mpiexec/verdict.hpp"

#include <fmt/format.h>

#include "manager/io/signals.hpp"
#include "manager/io/system.hpp"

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
                     world.ranks[static_cast<std::size_t>(rank)].node->name);
}

std::optional<Failure> judge_ending(const World& world, std::int32_t rank, const RankEnded& ended) {
  const std::string who = describe_rank(world, rank);
  const int status = ended.status == 0 ? 1 : exit_status_for(ended.status);
  if (ended.phase == Phase::unstarted) {
    const auto section = static_cast<std::size_t>(world.ranks[static_cast<std::size_t>(rank)].section);
    return Failure{status, fmt::format("{} could not start \"{}\": {}.", who, world.sections[section].command.program,
                                       ended.cause)};
  }
  if (!ended.cause.empty()) {
    const bool was_killed = ended.status == Signals::exit_status(TESSERA_SIGNAL_KILL);
    return Failure{status,
                   fmt::format("{} was ended by {}.{}", who, ended.cause,
                               was_killed ? "\n  If nobody killed it, the node may have run out of memory." : "")};
  }
  if (ended.phase == Phase::joined) {
    return Failure{status, fmt::format("{} exited with status {} without calling MPI_Finalize.", who, ended.status)};
  }
  if (ended.status == 0) return std::nullopt;
  return Failure{status, fmt::format("{} exited with status {}.", who, ended.status)};
}

Failure judge_abort(const World& world, std::int32_t rank, const pmi::Message& request) {
  const std::int64_t code = request.number("exitcode").value_or(1);
  const std::string who = describe_rank(world, rank);
  const std::string message = pmi::percent_decode(request.text("message").value_or(""));
  return {exit_status_for(code), message.empty() ? fmt::format("{} called MPI_Abort with code {}.", who, code)
                                                 : fmt::format("{} ended the job:\n  {}", who, message)};
}

Failure judge_absence(const World& world, std::int32_t rank) {
  return {1, fmt::format("{} exited with status 0 without calling MPI_Init, where others wait for it.",
                         describe_rank(world, rank))};
}

std::string list_exit_codes(const std::deque<World>& worlds) {
  std::string text = "exit codes:";
  for (const World& world : worlds) {
    for (std::int32_t rank = 0; rank < std::ssize(world.ranks); ++rank) {
      const std::optional<int> status = world.ranks[static_cast<std::size_t>(rank)].status;
      if (status) text += fmt::format("\n  {}: {}", describe_rank(world, rank), *status);
    }
  }
  return text;
}

}  // namespace tessera::manager
