#include "manager/agent/rank.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "manager/io/pipes.hpp"
#include "manager/os/program_search.hpp"
#include "protocol/audit_contract.h"
#include "protocol/job_variables.hpp"
#include "protocol/pmi_wire.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kChannelReadSize = 4096;

// These follow "rank R on node N".
constexpr std::string_view kOtherMpiWarning =
    "runs on another MPI library than Tessera's, so -check, -profile and the deadlock detector do not see it.\n"
    "  It may be linked statically, or stand behind a container or a wrapper that drops LD_AUDIT. If that is meant, "
    "pass -keep-mpi.";
constexpr std::string_view kClearedEnvironmentWarning =
    "ran \"env -i\", which drops the job's variables, and never joined the job.\n"
    "  An MPI program behind it has run alone, on its own library. To hold variables back, use mpiexec -genvnone.";
constexpr std::string_view kLoneProgramWarning =
    "never joined the job, and an MPI program there has run alone, as a job of one rank.\n"
    "  A wrapper has dropped the job's variables; it must pass its own environment on. If the program is meant to run "
    "alone, give it MPI_INSIDE_RANK=1.";

}  // namespace

Rank::Rank(const AgentContext& agent, std::int32_t process, std::function<void(std::string_view)> line_received)
    : agent_(agent), process_(process), line_received_(std::move(line_received)) {}

void Rank::start(ChildRequest request, Environment environment, bool takes_input) {
  is_only_rank_ = environment.find(kSizeVariable) == "1";
  try {
    spawn(std::move(request), std::move(environment), takes_input);
  } catch (const SpawnError& error) {
    return ended(error.program_is_missing() ? kMissingProgramStatus : 1, error.what());
  } catch (const std::system_error& error) {
    return ended(1, error.what());
  }
  phase_ = Phase::running;
  read_output(Stream::output);
  read_output(Stream::error);
  read_lines();
}

void Rank::spawn(ChildRequest request, Environment environment, bool takes_input) {
  PipeEnds input = takes_input ? pipe_to_child() : PipeEnds{.theirs = empty_input()};
  PipeEnds output = agent_.output_is_terminal ? terminal_from_child() : pipe_from_child();
  PipeEnds error = pipe_from_child();
  PipeEnds channel = duplex_pipe();
  environment.set(kPmiDescriptorVariable, std::to_string(channel.theirs.get()));
  recovery_.emplace(channel.theirs, environment);
  request.environment = environment.entries();
  request.standard = {input.theirs.get(), output.theirs.get(), error.theirs.get()};
  request.shared = channel.theirs.get();
  child_ = agent_.supervisor.spawn(request, [this](const tessera_exit& exit) { ended(exit.status, exit.cause); });

  if (takes_input) input_.emplace(agent_.loop, std::move(input.ours));
  source(Stream::output).pipe.emplace(agent_.loop, std::move(output.ours));
  source(Stream::error).pipe.emplace(agent_.loop, std::move(error.ours));
  channel_.emplace(agent_.loop, std::move(channel.ours));
}

void Rank::signal(tessera_signal signal) {
  if (is_running()) agent_.supervisor.signal(child_, signal);
}

void Rank::warn_if_program_ran_alone() {
  if (has_cleared_environment_) return warn("cleared-environment", kClearedEnvironmentWarning);
  if (!is_only_rank_ && agent_.lone_programs.has_seen_any()) warn("cleared-environment", kLoneProgramWarning);
}

void Rank::ended(std::int32_t status, std::string cause) {
  child_ = 0;
  input_.reset();
  channel_.reset();
  recovery_.reset();
  if (phase_ == Phase::running) warn_if_program_ran_alone();
  agent_.recorder.conclude(process_);
  agent_.tell_controller(RankEnded{process_, phase_, status, std::move(cause)});
  if (is_done()) agent_.rank_done();
}

void Rank::send_line(std::string_view line) {
  if (channel_) channel_->write(line);
}

void Rank::read_lines() {
  if (!channel_) return;
  channel_->read(kChannelReadSize, [this](std::string_view bytes) {
    if (bytes.empty()) return;
    unfinished_line_ += bytes;
    for (std::size_t end = 0; (end = unfinished_line_.find('\n')) != std::string::npos;) {
      hear(std::string_view(unfinished_line_).substr(0, end));
      unfinished_line_.erase(0, end + 1);
    }
    if (unfinished_line_.size() > pmi::kMaxLine) return line_received_(unfinished_line_);
    // A rank that asks and never listens must not fill our memory with answers.
    if (channel_) channel_->when_written([this] { read_lines(); });
  });
}

void Rank::hear(std::string_view line) {
  if (line == TESSERA_AUDIT_CLEARED_LINE) {
    has_cleared_environment_ = true;
    return;
  }
  if (line.starts_with("cmd=init ")) {
    const pmi::Message init = pmi::Message::parse(line).value_or(pmi::Message(""));
    if (init.number("pmi_version") == 1 && !init.number(pmi::kOwnLibraryKey)) warn("other-mpi", kOtherMpiWarning);
  }
  line_received_(line);
}

void Rank::warn(std::string_view topic, std::string_view message) {
  std::string line = pmi::Message("warning").add("topic", topic).add("message", pmi::percent_encode(message)).line();
  line.pop_back();
  agent_.tell_controller(RankLine{process_, std::move(line)});
}

void Rank::give_input(std::string_view bytes) {
  if (!input_) return;
  if (bytes.empty()) return input_.reset();
  input_->write(bytes);
  input_->when_written([this] { agent_.tell_controller(InputTaken{process_}); });
}

void Rank::read_output(Stream stream) {
  Source& from = source(stream);
  if (!from.pipe || from.is_reading || from.untaken >= kOutputWindow) return;
  from.is_reading = true;
  from.has_been_silent = false;
  from.pipe->read(kOutputWindow - from.untaken, [this, stream, &from](std::string_view bytes) {
    from.is_reading = false;
    if (bytes.empty()) return end_output(stream);
    from.untaken += bytes.size();
    agent_.tell_controller(Output{process_, stream, std::string(bytes)});
    read_output(stream);
  });
}

void Rank::end_output(Stream stream) {
  source(stream).pipe.reset();
  agent_.tell_controller(Output{process_, stream, {}});
  if (is_done()) agent_.rank_done();
}

void Rank::output_taken(Stream stream, std::size_t count) {
  source(stream).untaken -= std::min(count, source(stream).untaken);
  read_output(stream);
}

void Rank::end_silent_streams() {
  for (const Stream stream : {Stream::output, Stream::error}) {
    Source& from = source(stream);
    if (from.pipe && from.is_reading && std::exchange(from.has_been_silent, true)) end_output(stream);
  }
}

}  // namespace tessera::manager
