// A rank's side of PMI-1, which our agent, Slurm and Hydra all serve.
#include <tessera/bootstrap.hpp>

#include "channel.hpp"
#include "protocol/job_variables.hpp"
#include "protocol/pmi_wire.hpp"
#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace tessera::bootstrap_pmi1 {
namespace {

bool is_success(const pmi::Message& answer) { return answer.number("rc").value_or(0) == 0; }

std::int32_t number_in(const char* variable, std::int32_t otherwise) {
  return static_cast<std::int32_t>(parse_integer(environment_variable(variable).value_or("")).value_or(otherwise));
}

class Client {
 public:
  static constexpr const char* kName = "pmi1";
  static constexpr const char* kSummary = "PMI-1 on the descriptor in PMI_FD: mpiexec, Hydra and srun --mpi=pmi2";

  static std::unique_ptr<Client> open(plugin::Host, plugin::BootstrapEvents events) {
    std::unique_ptr<Channel> channel = Channel::take();
    return channel ? std::make_unique<Client>(std::move(channel), events) : nullptr;
  }

  Client(std::unique_ptr<Channel> channel, plugin::BootstrapEvents events)
      : channel_(std::move(channel)), events_(events) {}

  plugin::BootstrapJob join(bool needs_all_ranks) {
    plugin::BootstrapJob job{.rank = number_in(kRankVariable, -1),
                             .rank_count = number_in(kSizeVariable, 0),
                             .has_shared_keys = true,
                             .was_spawned = number_in(kSpawnedVariable, 0) != 0,
                             .launcher_process = channel_->process_id().value_or(0)};
    if (job.rank < 0 || job.rank >= job.rank_count) {
      fail("PMI_FD is set, but PMI_RANK and PMI_SIZE do not name a rank of a job");
    }
    greet(needs_all_ranks);
    job.name = job_name_ = ask(pmi::Message("get_my_kvsname"), "my_kvsname").text("kvsname").value_or("");
    job.section = static_cast<std::int32_t>(ask(pmi::Message("get_appnum"), "appnum").number("appnum").value_or(0));
    job.universe_size =
        static_cast<std::int32_t>(ask(pmi::Message("get_universe_size"), "universe_size").number("size").value_or(0));
    return job;
  }

  void leave() { ask(pmi::Message("finalize"), "finalize_ack"); }

  void put(const char* key, const char* value) {
    const pmi::Message request = pmi::Message("put").add("kvsname", job_name_).add("key", key).add("value", value);
    if (!is_success(ask(request, "put_result"))) fail("the process manager refused to store \"{}\"", key);
  }

  std::optional<std::string> get(int, const char* key) {
    const pmi::Message answer = ask(pmi::Message("get").add("kvsname", job_name_).add("key", key), "get_result");
    if (!is_success(answer)) return std::nullopt;
    return std::string(answer.text("value").value_or(""));
  }

  void enter_fence() { channel_->write(pmi::Message("barrier_in").line()); }

  void poll(bool blocks) {
    if (blocks) return deliver(read_line());
    while (!unread_.empty() || channel_->is_readable()) deliver(read_line());
  }

  std::intptr_t wait_handle() const { return channel_->wait_handle(); }

  void abort(int status, const char* message) {
    pmi::Message request("abort");
    request.add("exitcode", status);
    if (message != nullptr) {
      request.add("message", pmi::percent_encode(std::string_view(message).substr(0, pmi::kMaxLine / 4)));
    }
    channel_->write(request.line());
    while (!channel_->read().empty()) {
    }
  }

  void send_lines(const char* lines) { channel_->write(lines); }

 private:
  // Slurm reads at most 64 bytes of this line.
  void greet(bool needs_all_ranks) {
    pmi::Message greeting("init");
    greeting.add("pmi_version", 1).add("pmi_subversion", 1);
    if (!needs_all_ranks) greeting.add(pmi::kSessionKey, 1);
    if (environment_variable(kLocalCoresVariable)) greeting.add(pmi::kOwnLibraryKey, 1);
    if (!is_success(ask(greeting, "response_to_init"))) {
      fail("the launcher does not speak version 1 of PMI.\n  Start the program with Tessera's mpiexec.");
    }
  }

  // What came along with the answer would never make the wait handle ready.
  pmi::Message ask(const pmi::Message& request, std::string_view answer) {
    channel_->write(request.line());
    pmi::Message reply = read_line();
    for (; reply.command() != answer; reply = read_line()) deliver(reply);
    while (unread_.find('\n') != std::string::npos) deliver(read_line());
    return reply;
  }

  void deliver(const pmi::Message& line) const {
    line.command() == "barrier_out" ? events_.fence_ended() : events_.line_received(line.line());
  }

  pmi::Message read_line() {
    while (unread_.find('\n') == std::string::npos && unread_.size() <= pmi::kMaxLine) {
      const std::string more = channel_->read();
      if (more.empty()) fail("the process manager has gone away");
      unread_ += more;
    }
    const std::size_t length = unread_.find('\n') + 1;
    std::optional<pmi::Message> line = pmi::Message::parse(std::string_view(unread_).substr(0, length));
    if (!line) fail("the process manager sent something that is not PMI-1");
    unread_.erase(0, length);
    return std::move(*line);
  }

  std::unique_ptr<Channel> channel_;
  plugin::BootstrapEvents events_;
  std::string unread_;
  std::string job_name_;
};

}  // namespace
}  // namespace tessera::bootstrap_pmi1

TESSERA_BOOTSTRAP(tessera::bootstrap_pmi1::Client)
