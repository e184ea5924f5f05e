// Makes a bootstrap plugin from one class. bootstrap.h has the rules; a member that fails throws.
//
//   class MyClient {
//    public:
//     static constexpr const char* kName = "mine";
//     static constexpr const char* kSummary = "...";
//     // Null if no such launcher started this process.
//     static std::unique_ptr<MyClient> open(tessera::plugin::Host host, tessera::plugin::BootstrapEvents events);
//     tessera::plugin::BootstrapJob join(bool needs_all_ranks);
//     void leave();
//     void put(const char* key, const char* value);
//     std::optional<std::string> get(int rank, const char* key);
//     void enter_fence();
//     void poll(bool blocks);
//     std::intptr_t wait_handle();
//     void abort(int status, const char* message);
//     void send_lines(const char* lines);  // optional
//   };
//   TESSERA_BOOTSTRAP(MyClient)
#pragma once

#include <tessera/bootstrap.h>

#include <memory>
#include <tessera/plugin.hpp>
#include <utility>

namespace tessera::plugin {

class BootstrapEvents {
 public:
  explicit BootstrapEvents(const tessera_bootstrap_events& table) : table_(&table) {}

  void fence_ended() const { table_->fence_ended(table_->context); }
  void line_received(const std::string& line) const { table_->line_received(table_->context, line.c_str()); }

 private:
  const tessera_bootstrap_events* table_;
};

struct BootstrapJob {
  std::string name;
  std::int32_t rank = 0;
  std::int32_t rank_count = 1;
  std::int32_t section = 0;
  std::int32_t universe_size = 0;
  bool has_shared_keys = false;
  bool was_spawned = false;
  std::vector<std::int32_t> node_of_rank;  // or empty
  std::int64_t launcher_process = 0;
};

template <class Client>
class BootstrapAdapter {
 public:
  static tessera_bootstrap table() {
    tessera_bootstrap table{describe<tessera_bootstrap, Client>("bootstrap"),
                            open,
                            join,
                            forward<&Client::leave>,
                            put,
                            get,
                            forward<&Client::enter_fence>,
                            poll,
                            wait_handle,
                            abort,
                            nullptr};
    if constexpr (requires { &Client::send_lines; }) {
      table.send_lines = [](Opaque* opaque, const char* lines, tessera_error* error) {
        return call(opaque, error, [&](State& state) { state.client->send_lines(lines); });
      };
    }
    return table;
  }

 private:
  using Opaque = tessera_bootstrap_client;

  struct State {
    std::unique_ptr<Client> client;
    BootstrapJob job;
    std::optional<std::string> value;
  };

  template <class Action>
  static int call(Opaque* opaque, tessera_error* error, Action action) {
    return guarded(error, [&] {
      action(*reinterpret_cast<State*>(opaque));
      return 1;
    });
  }

  template <auto kMember>
  static int forward(Opaque* opaque, tessera_error* error) {
    return call(opaque, error, [](State& state) { (*state.client.*kMember)(); });
  }

  static Opaque* open(const tessera_host* host, const tessera_bootstrap_events* events, tessera_error* error) {
    error->message[0] = '\0';
    return reinterpret_cast<Opaque*>(guarded(error, [&]() -> State* {
      std::unique_ptr<Client> client = Client::open(Host(*host), BootstrapEvents(*events));
      return client ? new State{std::move(client), {}, {}} : nullptr;
    }));
  }

  static int join(Opaque* opaque, int needs_all_ranks, tessera_bootstrap_job* result, tessera_error* error) {
    return call(opaque, error, [&](State& state) {
      const BootstrapJob& job = state.job = state.client->join(needs_all_ranks != 0);
      result->name = job.name.c_str();
      result->rank = job.rank;
      result->rank_count = job.rank_count;
      result->section = job.section;
      result->universe_size = job.universe_size;
      result->has_shared_keys = job.has_shared_keys;
      result->was_spawned = job.was_spawned;
      result->node_of_rank = job.node_of_rank.empty() ? nullptr : job.node_of_rank.data();
      result->launcher_process = job.launcher_process;
    });
  }

  static int put(Opaque* opaque, const char* key, const char* value, tessera_error* error) {
    return call(opaque, error, [&](State& state) { state.client->put(key, value); });
  }

  static int get(Opaque* opaque, std::int32_t rank, const char* key, const char** value, tessera_error* error) {
    return call(opaque, error, [&](State& state) {
      state.value = state.client->get(rank, key);
      *value = state.value ? state.value->c_str() : nullptr;
    });
  }

  static int poll(Opaque* opaque, int blocks, tessera_error* error) {
    return call(opaque, error, [&](State& state) { state.client->poll(blocks != 0); });
  }

  static std::intptr_t wait_handle(Opaque* opaque) { return reinterpret_cast<State*>(opaque)->client->wait_handle(); }

  static int abort(Opaque* opaque, int status, const char* message, tessera_error* error) {
    return call(opaque, error, [&](State& state) { state.client->abort(status, message); });
  }
};

}  // namespace tessera::plugin

#define TESSERA_BOOTSTRAP(Client) TESSERA_PLUGIN_ENTRY(tessera::plugin::BootstrapAdapter<Client>::table())
