#pragma once

#include <tessera/bootstrap.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "mpi/engine/progress/progress.hpp"
#include "protocol/pmi_wire.hpp"

namespace tessera::mpi {

// A rank's dealings with its process manager, through a bootstrap plugin. Failures throw Error.
class PmiClient {
 public:
  // Null if no launcher of the plugin's kind started this process.
  static std::unique_ptr<PmiClient> open(const tessera_plugin& plugin, const tessera_host* host);
  PmiClient(const PmiClient&) = delete;
  PmiClient& operator=(const PmiClient&) = delete;

  // Our own manager takes another `join` after `leave`. It lets a job end without ranks that nobody `needs`.
  void join(bool needs_all_ranks);
  void leave();
  // As of the last `join`.
  const tessera_bootstrap_job& job() const { return job_; }

  // What is put shows after the next fence.
  void put(const std::string& key, const std::string& value);
  std::optional<std::string> get(const std::string& key, int rank = TESSERA_BOOTSTRAP_ANY_RANK);
  // A fence ends when all ranks have entered it. One at a time.
  void enter_fence();
  bool is_in_fence() const { return is_in_fence_; }
  void fence();

  // Has the manager end the job. Only our own prints a message.
  void abort(int status, const std::optional<std::string>& message);

  // Both wait for what the manager will say. Messages move only in the first; the second may run in a transport's
  // event.
  void await(Condition condition, const Subject& subject = {.is_fence = true});
  void await_without_polling(Condition condition);
  // Takes in what has come, without blocking. False if the manager has gone, or has said something out of turn.
  bool read_notifications();
  std::intptr_t wait_handle() const { return plugin_.wait_handle(client_); }

  // Whether the manager takes PMI-1's lines, as all that follows needs.
  bool takes_lines() const { return plugin_.send_lines != nullptr; }
  // Sends whole lines, and waits for the answer with that command.
  pmi::Message ask(const std::string& lines, std::string_view answer);
  // The same for an answer that may take long. Messages move, and other questions may be asked, meanwhile.
  pmi::Message ask_with_progress(const std::string& lines, const std::string& answer);

  // Only with our own manager: what is announced needs no fence, and comes to whoever has subscribed to it.
  void announce(std::string_view key, std::string_view value);
  void subscribe(const std::string& key);
  std::optional<std::string> announced(const std::string& key) const;

  // Our own manager also hears lines that need no answer, and sends notices unasked. Only the latest is kept.
  void tell(const std::string& lines);
  std::optional<pmi::Message> take_notice() { return std::exchange(notice_, std::nullopt); }

 private:
  explicit PmiClient(const tessera_plugin& plugin);

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments);
  void store(pmi::Message line);
  // For when no answer is due.
  void poll(bool blocks);

  tessera_bootstrap plugin_;
  tessera_bootstrap_events events_;
  tessera_bootstrap_client* client_ = nullptr;
  tessera_bootstrap_job job_{};
  std::string trouble_;  // what read_notifications has found
  bool is_in_fence_ = false;
  std::deque<pmi::Message> answers_;
  std::optional<pmi::Message> notice_;
  std::map<std::string, std::optional<std::string>> subscriptions_;
  std::map<std::string, std::optional<pmi::Message>> awaited_;  // by command
};

}  // namespace tessera::mpi
