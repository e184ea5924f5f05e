#include "manager/mpiexec/observation/trace_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.hpp"

namespace tessera::manager {
namespace {

using observation::Event;
using observation::EventKind;

std::string in_microseconds(std::int64_t nanoseconds) {
  nanoseconds = std::max<std::int64_t>(nanoseconds, 0);
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

TraceFile::TraceFile(std::string path) : file_("-trace", std::move(path)) {
  file_.write(R"({"displayTimeUnit":"ns","traceEvents":[)");
}

std::string TraceFile::microseconds(std::int64_t time) const { return in_microseconds(time - origin_); }

// Viewers take process 0 for the system's idle one, and a thread for a process's main one if their numbers are equal.
void TraceFile::add_entry(std::int32_t process, int thread, const std::string& members) {
  constexpr std::int64_t kThreadStep = 1 << 20;
  file_.write(fmt::format(R"({}{{"pid":{},"tid":{},{}}})", std::exchange(is_empty_, false) ? "\n" : ",\n", process + 1,
                          process + 1 + thread % 2000 * kThreadStep, members));
}

void TraceFile::add(const ObservedRank& rank, const Event& event, bool is_unfinished) {
  if (event.kind == EventKind::call) return add_call(rank, event, is_unfinished);
  add_entry(
      rank.process, event.thread,
      fmt::format(R"("ph":{},"cat":"message","name":"message","id":"{:#x}","ts":{},"args":{{"tag":{},"bytes":{}}})",
                  event.kind == EventKind::sent ? R"("s")" : R"("f","bp":"e")", event.id, microseconds(event.start),
                  event.tag, event.bytes));
}

void TraceFile::add_call(const ObservedRank& rank, const Event& call, bool is_unfinished) {
  // A new reading of a node's clock must not make its calls overlap.
  std::int64_t& last_end = last_ends_[{rank.process, call.thread}];
  const std::int64_t start = std::max(call.start, last_end);
  last_end = std::max(start, call.start + call.duration);

  std::vector<std::string> details;
  if (call.communicator != 0) details.push_back(R"("communicator":)" + json_string(rank.text(call.communicator)));
  if (call.peer >= 0) details.push_back(fmt::format(R"("peer":{})", call.peer));
  if (call.tag >= 0) details.push_back(fmt::format(R"("tag":{})", call.tag));
  if (call.bytes > 0) details.push_back(fmt::format(R"("bytes":{})", call.bytes));
  if (call.repeats > 1) details.push_back(fmt::format(R"("calls":{})", call.repeats));
  if (is_unfinished) details.emplace_back(R"("unfinished":true)");
  add_entry(rank.process, call.thread,
            fmt::format(R"("ph":"X","cat":"mpi","name":{},"ts":{},"dur":{},"args":{{{}}})",
                        json_string(rank.text(call.function)), microseconds(start), in_microseconds(last_end - start),
                        join(details, ",")));
}

std::string TraceFile::close(const ObservedRanks& ranks) {
  for (const auto& [process, rank] : ranks) {
    const std::string name = fmt::format("rank {}: {} on {}", rank.number, rank.program, rank.node);
    add_entry(process, 0, fmt::format(R"("ph":"M","name":"process_name","args":{{"name":{}}})", json_string(name)));
    add_entry(process, 0, fmt::format(R"("ph":"M","name":"process_sort_index","args":{{"sort_index":{}}})", process));
    if (rank.summary.dropped_events == 0) continue;
    add_entry(process, 0,
              fmt::format(R"("ph":"i","s":"p","name":"{} later events were dropped","ts":{})",
                          rank.summary.dropped_events, microseconds(last_ends_[{process, 0}])));
  }
  file_.write(fmt::format("\n],\"otherData\":{{\"dropped_events\":{}}}}}\n", dropped_events(ranks)));
  return file_.close();
}

std::int64_t dropped_events(const ObservedRanks& ranks) {
  std::int64_t dropped = 0;
  for (const auto& [process, rank] : ranks) dropped += rank.summary.dropped_events;
  return dropped;
}

}  // namespace tessera::manager
