#include <fmt/format.h>

#include <optional>
#include <stdexcept>

#include "support/printable.hpp"
#include "tools/mpictl/job_client.hpp"
#include "tools/mpictl/survey.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;
using namespace manager::service;

// mpiexec may take half of this to look up source lines.
constexpr int kAnswerSeconds = 10;

Task<> ask(EventLoop& loop, Handle stream, std::string job, std::string& explanation) {
  Channel channel(loop, stream_over(loop, std::move(stream)));
  Frame request = framed(kWhy);
  try {
    const Frame answer = co_await ask_job(channel, std::move(request), kAnswerSeconds);
    explanation = body_of(answer, kExplanation);
  } catch (const std::exception& fault) {
    throw std::runtime_error(fmt::format("the mpiexec of job {} {}", job, fault_of(fault)));
  }
}

}  // namespace

// Only mpiexec sees all of a job's ranks, and it knows already what they are waiting for.
int why(const Invocation& invocation) {
  const std::string& job = invocation.operands[0];
  std::optional<LocalConnection> connection = connect_to_job(job);
  if (!connection) {
    throw std::runtime_error(fmt::format(
        "no job {} of yours was started on this machine.\n  \"mpictl jobs\" lists them, with the machine to ask on.",
        job));
  }
  EventLoop loop;
  std::string explanation;
  run_to_end(loop, ask(loop, std::move(connection->stream), job, explanation));

  fmt::print("job {}: ", job);
  for (std::size_t start = 0, end = 0; (end = explanation.find('\n', start)) != std::string::npos; start = end + 1) {
    fmt::print("{}\n", printable(std::string_view(explanation).substr(start, end - start)));
  }
  return 0;
}

}  // namespace tessera::mpictl
