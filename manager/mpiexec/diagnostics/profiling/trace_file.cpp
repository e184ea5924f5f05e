#include "manager/mpiexec/diagnostics/profiling/trace_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/json.hpp"

namespace tessera::manager {
namespace {

using profiling::Event;
using profiling::EventKind;

double in_microseconds(std::int64_t nanoseconds) {
  constexpr double kPerMicrosecond = 1000;
  return static_cast<double>(std::max<std::int64_t>(nanoseconds, 0)) / kPerMicrosecond;
}

}  // namespace

// The events are streamed, so the document around them is written as two fixed halves.
TraceFile::TraceFile(std::string path) : file_("-trace", std::move(path)) {
  file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

double TraceFile::microseconds(std::int64_t time) const { return in_microseconds(time - origin_); }

// Viewers take process 0 for the system's idle one, and a thread for a process's main one if their numbers are equal.
void TraceFile::add_entry(std::int32_t process, int thread, json::object entry) {
  constexpr std::int64_t kThreadStep = 1 << 20;
  entry["pid"] = process + 1;
  entry["tid"] = process + 1 + thread % 2000 * kThreadStep;
  file_.write(std::exchange(is_empty_, false) ? "\n" : ",\n");
  file_.write(json::serialize(entry));
}

void TraceFile::add(const ProfiledRank& rank, const Event& event, bool is_unfinished) {
  if (event.kind == EventKind::call) return add_call(rank, event, is_unfinished);
  json::object flow{{"ph", event.kind == EventKind::sent ? "s" : "f"},
                    {"cat", "message"},
                    {"name", "message"},
                    {"id", fmt::format("{:#x}", event.id)},
                    {"ts", microseconds(event.start)}};
  flow["args"] = json::object{{"tag", event.tag}, {"bytes", event.bytes}};
  if (event.kind != EventKind::sent) flow["bp"] = "e";
  add_entry(rank.process, event.thread, std::move(flow));
}

void TraceFile::add_call(const ProfiledRank& rank, const Event& call, bool is_unfinished) {
  // A new reading of a node's clock must not make its calls overlap.
  std::int64_t& last_end = last_ends_[{rank.process, call.thread}];
  const std::int64_t start = std::max(call.start, last_end);
  last_end = std::max(start, call.start + call.duration);

  json::object details;
  if (call.communicator != 0) details["communicator"] = rank.text(call.communicator);
  if (call.peer >= 0) details["peer"] = call.peer;
  if (call.tag >= 0) details["tag"] = call.tag;
  if (call.bytes > 0) details["bytes"] = call.bytes;
  if (call.repeats > 1) details["calls"] = call.repeats;
  if (is_unfinished) details["unfinished"] = true;
  add_entry(rank.process, call.thread,
            {{"ph", "X"},
             {"cat", "mpi"},
             {"name", rank.text(call.function)},
             {"ts", microseconds(start)},
             {"dur", in_microseconds(last_end - start)},
             {"args", std::move(details)}});
}

std::string TraceFile::close(const ProfiledRanks& ranks) {
  for (const auto& [process, rank] : ranks) {
    const std::string name = fmt::format("rank {}: {} on {}", rank.number, rank.program, rank.node);
    add_entry(process, 0, {{"ph", "M"}, {"name", "process_name"}, {"args", json::object{{"name", name}}}});
    add_entry(process, 0,
              {{"ph", "M"}, {"name", "process_sort_index"}, {"args", json::object{{"sort_index", process}}}});
    if (rank.summary.dropped_events == 0) continue;
    const std::string notice = fmt::format("{} later events were dropped", rank.summary.dropped_events);
    add_entry(process, 0, {{"ph", "i"}, {"s", "p"}, {"name", notice}, {"ts", microseconds(last_ends_[{process, 0}])}});
  }
  file_.write("\n],\"otherData\":" + json::serialize(json::object{{"dropped_events", dropped_events(ranks)}}) + "}\n");
  return file_.close();
}

std::int64_t dropped_events(const ProfiledRanks& ranks) {
  std::int64_t dropped = 0;
  for (const auto& [process, rank] : ranks) dropped += rank.summary.dropped_events;
  return dropped;
}

}  // namespace tessera::manager
