#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "mpi/engine/job/manager_channel.hpp"
#include "mpi/engine/progress/progress.hpp"
#include "protocol/pmi_wire.hpp"

namespace tessera::mpi {

// A rank's side of PMI-1, which our agent, Slurm and Hydra all serve. Failures throw Error.
class PmiClient {
 public:
  explicit PmiClient(std::unique_ptr<ManagerChannel> channel) : channel_(std::move(channel)) {}

  // Our own manager takes another `init` after `finalize`. It lets a job end without ranks that nobody `needs`.
  void init(bool needs_all_ranks);
  void finalize() { ask(pmi::Message("finalize").line(), "finalize_ack"); }
  const std::string& job_name() const { return job_name_; }
  std::optional<std::int64_t> process_id() const { return channel_->process_id(); }

  // What is put shows after the next fence.
  void put(std::string_view key, std::string_view value);
  std::optional<std::string> get(std::string_view key);
  // A fence ends when all ranks have entered it. One at a time.
  void enter_fence();
  bool is_in_fence() const { return is_in_fence_; }
  void fence();

  // Only with our own manager: what is announced needs no fence, and comes to whoever has subscribed to it.
  void announce(std::string_view key, std::string_view value);
  void subscribe(const std::string& key);
  std::optional<std::string> announced(const std::string& key) const;

  // Sends whole lines, and waits for the answer with that command.
  pmi::Message ask(std::string_view lines, std::string_view answer);
  // The same for an answer that may take long. Messages move, and other questions may be asked, meanwhile.
  pmi::Message ask_with_progress(std::string_view lines, const std::string& answer);
  // Tells the manager to end the job, and waits for that.
  void abort(const pmi::Message& command);

  // Both wait for what the manager will say. Messages move only in the first; the second may run in a transport's
  // event.
  void await(Condition condition, const Subject& subject = {.is_fence = true});
  void await_without_polling(Condition condition);

  // Our own manager also hears lines that need no answer, and sends notices unasked. Only the latest is kept.
  void tell(std::string_view lines) { channel_->write(lines); }
  std::optional<pmi::Message> take_notice() { return std::exchange(notice_, std::nullopt); }
  // Takes in what has come, without blocking. False if the manager has gone, or has said something out of turn.
  bool read_notifications();
  std::intptr_t wait_handle() const { return channel_->wait_handle(); }

 private:
  pmi::Message read_line();
  // False if it is the answer to an `ask`.
  bool store_notification(const pmi::Message& line);

  std::unique_ptr<ManagerChannel> channel_;
  std::string unread_;
  std::string job_name_;
  std::string trouble_;  // what read_notifications has found
  bool is_in_fence_ = false;
  std::optional<pmi::Message> notice_;
  std::map<std::string, std::optional<std::string>> subscriptions_;
  std::map<std::string, std::optional<pmi::Message>> awaited_;  // by command
};

}  // namespace tessera::mpi
