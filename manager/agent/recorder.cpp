#include "manager/agent/recorder.hpp"

#include <algorithm>

namespace tessera::manager {
namespace {

using namespace profiling;

constexpr double kTickSeconds = 0.02;
constexpr std::size_t kEventsPerMessage = 8192;
constexpr std::size_t kRingForChecks = 4 * kEventsPerMessage;
constexpr int kFirstProbes = 8;
constexpr std::int64_t kProbeIntervalNs = 1'000'000'000;
// Clocks drift apart by less than one part in so many.
constexpr std::int64_t kDrift = 10'000;

// A rank that has gone wrong may have written anything, so each count is clamped.
std::size_t rows_in(const Record& record) {
  return std::min<std::size_t>(record.rows_used.load(std::memory_order_acquire), record.rows.size());
}

// Calls that the rank never returned from count up to its end.
void close_open_calls(Record& record, std::int64_t end, ProfileData& last) {
  for (std::size_t thread = 0; thread < record.open_calls.size(); ++thread) {
    const OpenCall call = record.open_calls[thread];
    if (call.function == 0 || call.function >= rows_in(record)) continue;
    Totals& totals = record.rows[call.function].totals;
    ++totals.calls;
    totals.nanoseconds += end - call.start;
    last.summary.unfinished.push_back({.thread = static_cast<std::uint16_t>(thread),
                                       .function = call.function,
                                       .start = call.start,
                                       .duration = end - call.start});
  }
}

}  // namespace

const std::string& Recorder::admit(const Prepare& plan, std::int32_t process) {
  Orders orders = plan.profiling;
  if (orders.trace_events > 0) orders.trace_events = std::max<std::int64_t>(orders.trace_events / plan.size, 1);
  const auto ring_size = std::max(static_cast<std::size_t>(orders.trace_events), orders.checks ? kRingForChecks : 1);
  Source& source = sources_.try_emplace(process, ring_size).first->second;
  source.record().version = Record::kVersion;
  source.record().orders = orders;
  source.record().ring_size = ring_size;

  // The first answer comes before any rank has passed MPI_Init, which also goes by way of the controller.
  if (!plan.is_controllers_machine && !std::exchange(has_own_clock_, true)) probe_clock();
  if ((orders.checks || orders.trace_events > 0) && !timer_.running()) tick();
  return source.memory.name();
}

void Recorder::tick() {
  if (has_own_clock_ && now_ns() - last_probe_ > kProbeIntervalNs) probe_clock();
  for (auto& [process, source] : sources_) pass_on(process, source);
  if (!sources_.empty()) timer_.start(kTickSeconds, [this] { tick(); });
}

void Recorder::pass_on(std::int32_t process, Source& source) {
  if (source.awaits_answer || (has_own_clock_ && read_at_ == 0)) return;
  if (source.record().events_written == source.record().events_taken) return;
  source.awaits_answer = true;
  tell_controller_(take_new_data(process, source));
}

ProfileData Recorder::take_new_data(std::int32_t process, Source& source) const {
  Record& record = source.record();
  ProfileData data{.process = process};
  const std::uint64_t taken = record.events_taken;
  const std::uint64_t count = std::min<std::uint64_t>(record.events_written - taken, kEventsPerMessage);
  for (std::uint64_t index = taken; index < taken + count; ++index) {
    data.events.emplace_back(record.ring()[index % source.ring_size]).start += clock_offset_;
  }
  record.events_taken = taken + count;
  // After the events, so that every row that they name is among these.
  for (; source.rows_sent < rows_in(record); ++source.rows_sent) {
    const Row& row = record.rows[source.rows_sent];
    data.rows.push_back({row.kind, {row.text.begin(), std::ranges::find(row.text, '\0')}});
  }
  return data;
}

void Recorder::conclude(std::int32_t process) {
  const auto found = sources_.find(process);
  if (found == sources_.end()) return;
  Source& source = found->second;
  Record& record = source.record();
  const std::int64_t end = record.ended != 0 ? record.ended : now_ns();
  for (std::size_t full = source.ring_size / kEventsPerMessage;
       full > 0 && record.events_written - record.events_taken > kEventsPerMessage; --full) {
    tell_controller_(take_new_data(process, source));
  }

  ProfileData last = take_new_data(process, source);
  if (record.held_poll.function != 0) last.events.emplace_back(record.held_poll).start += clock_offset_;
  close_open_calls(record, end, last);
  RankSummary& summary = last.summary;
  for (Event& call : summary.unfinished) call.start += clock_offset_;
  summary.has_joined = record.started != 0;
  summary.name = record.process;
  summary.nanoseconds = end - record.started;
  summary.dropped_events = record.dropped_events;
  for (std::size_t row = 0; row < rows_in(record); ++row) summary.totals.push_back(record.rows[row].totals);
  const std::size_t peers = std::min<std::size_t>(record.peers_used, record.peers.size());
  summary.peers.assign(record.peers.begin(), record.peers.begin() + static_cast<std::ptrdiff_t>(peers));
  tell_controller_(last);
  sources_.erase(found);
}

void Recorder::on(const ProfileDataTaken& taken) {
  const auto found = sources_.find(taken.process);
  if (found == sources_.end()) return;
  Source& source = found->second;
  source.awaits_answer = false;
  if (source.record().events_written - source.record().events_taken >= kEventsPerMessage)
    pass_on(taken.process, source);
}

void Recorder::probe_clock() {
  ++probes_;
  last_probe_ = now_ns();
  tell_controller_(ClockReading{.agent_ns = last_probe_});
}

// A reading is off by at most half its round trip, and by the drift since.
void Recorder::on(const ClockReading& reading) {
  const std::int64_t now = now_ns();
  const std::int64_t round_trip = now - reading.agent_ns;
  if (round_trip / 2 < round_trip_ / 2 + (now - read_at_) / kDrift) {
    clock_offset_ = reading.controller_ns - (reading.agent_ns + round_trip / 2);
    round_trip_ = round_trip;
    read_at_ = now;
  }
  if (probes_ < kFirstProbes) probe_clock();
}

}  // namespace tessera::manager
