#include "mpi/diagnostics/monitor.hpp"

#include <fmt/format.h>

#include "mpi/diagnostics/checker.hpp"
#include "mpi/diagnostics/wait_reporter.hpp"
#include "mpi/engine/job/job_facts.hpp"
#include "mpi/engine/protocol/unexpected.hpp"
#include "protocol/profile_record.hpp"

namespace tessera::mpi {
namespace {

class Diagnostics final : public Monitor, private MessageTracer {
 public:
  // Without buffering, a program that relies on it is seen to be stuck.
  bool engine_starts() override {
    if (manager() == nullptr) return true;
    if (!std::exchange(has_started_, true)) profiler::start();
    if (is_profiled) protocol_state().tracer = this;
    if (is_managed_by_tessera()) progress().long_wait_observer = &wait_reporter;
    return !is_checked;
  }

  void engine_stops() override {
    const List<UnexpectedEntry>& left = protocol_state().unexpected.arrivals();
    for (const UnexpectedEntry* entry = left.first(); entry != nullptr; entry = left.after(*entry)) {
      never_received(static_cast<const Message&>(*entry));
    }
    protocol_state().tracer = nullptr;
    if (std::exchange(progress().long_wait_observer, nullptr) != nullptr) wait_reporter.report_last_traffic();
  }

  WaitReporter wait_reporter;

 private:
  static profiler::Describer describer() { return is_checked ? describe_message : nullptr; }

  void sent(Peer& peer, const Envelope& envelope, const Buffer& data) override {
    profiler::sent(peer, envelope, data, describer());
  }

  void matched(const Envelope& envelope, const Buffer& target, std::size_t bytes) override {
    profiler::matched(envelope, target, bytes, describer());
  }

  void never_received(const Message& message) override {
    if (!is_checked || traffic_of(message.envelope.context) != Traffic::point_to_point) return;
    profiler::report(profiling::RowKind::mistake,
                     fmt::format("a message of {} bytes from rank {} with tag {} was never received.", message.bytes,
                                 rank_of(message.sender->name), message.envelope.tag));
  }

  bool has_started_ = false;
};

}  // namespace

Monitor& monitor_for(ThreadLevel level) {
  // Never destroyed: a thread may still be waiting when the program exits.
  static auto* const diagnostics = new Diagnostics;
  if (level == ThreadLevel::multiple) diagnostics->wait_reporter.may_threads_call_at_once = true;
  return *diagnostics;
}

}  // namespace tessera::mpi
