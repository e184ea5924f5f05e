#include "manager/mpiexec/diagnostics/profiling/profiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "manager/mpiexec/diagnostics/profiling/checker.hpp"
#include "manager/mpiexec/diagnostics/profiling/report_page.hpp"
#include "manager/mpiexec/diagnostics/profiling/trace_file.hpp"
#include "support/paths.hpp"
#include "support/quoting.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::int64_t kMostTraceEvents = 1'000'000'000;

bool is_in_unbuffered_send(const ProfiledRanks& ranks) {
  return std::ranges::any_of(ranks, [](const auto& entry) {
    return std::ranges::any_of(entry.second.summary.unfinished, [&](const profiling::Event& call) {
      const std::string& function = entry.second.text(call.function);
      return function == "MPI_Send" || function == "MPI_Send_c" || function.starts_with("MPI_Wait");
    });
  });
}

}  // namespace

profiling::Orders profiling_orders(const ProfilingOptions& options, const Settings& settings) {
  const bool traces = options.trace_file.has_value();
  const bool reports = options.report_file.has_value();
  return {.profiles = options.profile || reports,
          .counts_communicators = traces || reports || options.check,
          .checks = options.check,
          .trace_events = traces ? std::clamp<std::int64_t>(settings.number("trace.events"), 1, kMostTraceEvents) : 0};
}

struct Profiler::State {
  bool prints_profile;
  Say say;
  ProfiledRanks ranks;
  std::optional<TraceFile> trace;
  std::optional<OutputFile> report;
  std::optional<Checker> checker;
  std::vector<std::string> findings;
  bool has_unseen_rank = false;
};

Profiler::Profiler(const ProfilingOptions& options, Say say)
    : state_(std::make_unique<State>(State{options.profile, std::move(say)})) {
  if (options.trace_file) state_->trace.emplace(*options.trace_file);
  if (options.report_file) state_->report.emplace("-report", *options.report_file);
  std::error_code not_comparable;
  if (options.trace_file && options.report_file &&
      std::filesystem::equivalent(to_path(*options.trace_file), to_path(*options.report_file), not_comparable)) {
    throw ConfigError(fmt::format(R"(-trace and -report both name "{}".)", *options.trace_file));
  }
  if (!options.check) return;
  state_->checker.emplace([this](const std::string& text) { state_->say(state_->findings.emplace_back(text)); });
}

Profiler::~Profiler() = default;

void Profiler::add(const World& world, std::int32_t rank, ProfileData data) {
  const auto [entry, is_new] = state_->ranks.try_emplace(data.process);
  ProfiledRank& profiled = entry->second;
  if (is_new) {
    profiled = {data.process, world.id == 0 ? std::to_string(rank) : fmt::format("{} of spawn {}", rank, world.id),
                valid_utf8(world.at(rank).node->name), valid_utf8(world.command_of(rank).program)};
  }
  for (const RowText& row : data.rows) profiled.rows.push_back({row.kind, valid_utf8(row.text)});
  profiled.summary = std::move(data.summary);
  for (const profiling::Event& event : data.events) {
    if (state_->trace && event.is_traced) state_->trace->add(profiled, event);
    if (state_->checker) state_->checker->add(profiled, event);
  }
  if (!state_->trace) return;
  for (const profiling::Event& call : profiled.summary.unfinished) state_->trace->add(profiled, call, true);
}

void Profiler::note_unseen_rank() { state_->has_unseen_rank = true; }

std::optional<ExitReason> Profiler::conclude(const std::string& program, const std::optional<ExitReason>& failure) {
  State& state = *state_;
  const Profile profile(state.ranks);
  if (state.prints_profile) state.say(profile.text());

  const int mistakes = state.checker ? state.checker->conclude(state.ranks, !failure) : 0;
  const bool is_unchecked = state.checker && (state.has_unseen_rank || profile.ranks().empty());
  if (state.checker && mistakes > 0) {
    state.say(fmt::format("check: {} mistake{} found.", mistakes, mistakes == 1 ? " was" : "s were"));
  } else if (is_unchecked && !failure) {
    state.say(state.has_unseen_rank ? "check: not every rank ran on Tessera's library, so the job was not checked."
                                    : "check: no rank was seen to call MPI_Init.");
  } else if (state.checker && !failure) {
    state.say("check: no mistake was found.");
  } else if (state.checker && is_in_unbuffered_send(state.ranks)) {
    state.say(
        "check: under -check no send is buffered. If the job is stuck only then, it relies on buffering:\n  post the "
        "receive first, or use MPI_Sendrecv or MPI_Isend.");
  }

  std::vector<std::string> write_errors;
  if (state.trace) {
    write_errors.push_back(state.trace->close(state.ranks));
    if (const std::int64_t dropped = dropped_events(state.ranks); dropped > 0) {
      state.say(
          fmt::format("the trace is full, and lacks the last {} events. To keep more, raise trace.events.", dropped));
    }
  }
  if (state.report) {
    std::vector<std::string> notices = state.findings;
    if (failure) {
      std::vector<std::string> lines = profile.unfinished_calls();
      lines.insert(lines.begin(), fmt::format("The job failed with status {}: {}", failure->status, failure->text));
      notices.insert(notices.begin(), valid_utf8(join(lines, "\n")));
    }
    state.report->write(report_page(profile, valid_utf8(program), notices));
    write_errors.push_back(state.report->close());
  }
  std::erase(write_errors, "");
  for (const std::string& error : write_errors) state.say(error);
  if (mistakes == 0 && !is_unchecked && write_errors.empty()) return std::nullopt;
  return ExitReason{1, ""};
}

}  // namespace tessera::manager
