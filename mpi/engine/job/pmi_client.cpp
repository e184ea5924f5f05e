#include "mpi/engine/job/pmi_client.hpp"

#include "mpi/base/error.hpp"
#include "protocol/wait_report.hpp"

namespace tessera::mpi {
namespace {

bool is_success(const pmi::Message& answer) { return answer.number("rc").value_or(0) == 0; }

}  // namespace

void PmiClient::init(bool needs_all_ranks) {
  pmi::Message greeting("init");
  greeting.add("pmi_version", 1).add("pmi_subversion", 1);
  if (!needs_all_ranks) greeting.add(pmi::kSessionKey, 1);
  if (!is_success(ask(greeting.line(), "response_to_init"))) {
    fail(ErrorClass::other,
         "the launcher does not speak version 1 of PMI.\n  Start the program with Tessera's mpiexec.");
  }
  job_name_ = ask(pmi::Message("get_my_kvsname").line(), "my_kvsname").text("kvsname").value_or("");
}

void PmiClient::put(std::string_view key, std::string_view value) {
  const std::string line = pmi::Message("put").add("kvsname", job_name_).add("key", key).add("value", value).line();
  if (!is_success(ask(line, "put_result"))) fail(ErrorClass::other, "the process manager refused to store \"{}\"", key);
}

std::optional<std::string> PmiClient::get(std::string_view key) {
  const pmi::Message answer = ask(pmi::Message("get").add("kvsname", job_name_).add("key", key).line(), "get_result");
  if (!is_success(answer)) return std::nullopt;
  return std::string(answer.text("value").value_or(""));
}

void PmiClient::enter_fence() {
  tell(pmi::Message("barrier_in").line());
  is_in_fence_ = true;
}

void PmiClient::fence() {
  enter_fence();
  await(Condition([this] { return !is_in_fence_; }));
}

void PmiClient::announce(std::string_view key, std::string_view value) {
  tell(pmi::Message(pmi::kAnnounce).add("key", key).add("value", value).line());
}

void PmiClient::subscribe(const std::string& key) {
  if (subscriptions_.try_emplace(key).second) tell(pmi::Message(pmi::kSubscribe).add("key", key).line());
}

std::optional<std::string> PmiClient::announced(const std::string& key) const {
  const auto entry = subscriptions_.find(key);
  return entry != subscriptions_.end() ? entry->second : std::nullopt;
}

pmi::Message PmiClient::ask(std::string_view lines, std::string_view answer) {
  channel_->write(lines);
  pmi::Message reply = read_line();
  while (store_notification(reply)) reply = read_line();
  if (reply.command() != answer) {
    fail(ErrorClass::other, R"(the process manager sent "{}" where "{}" was due)", reply.command(), answer);
  }
  return reply;
}

// An answer does not say which question it is to, so threads take turns with questions of one kind.
pmi::Message PmiClient::ask_with_progress(std::string_view lines, const std::string& answer) {
  wait_until([&] { return !awaited_.contains(answer); });
  channel_->write(lines);
  const std::optional<pmi::Message>& reply = awaited_[answer];
  await(Condition([&] { return reply.has_value(); }), {});
  return std::move(*awaited_.extract(answer).mapped());
}

void PmiClient::abort(const pmi::Message& command) {
  channel_->write(command.line());
  while (!channel_->read().empty()) {
  }
}

void PmiClient::await(Condition condition, const Subject& subject) {
  const std::intptr_t handle = channel_->wait_handle();
  wait_until([&] { return !read_notifications() || condition.holds(); }, {.is_silent = handle == -1, .handle = handle},
             subject);
  if (!condition.holds()) throw Error(ErrorClass::other, trouble_);
}

void PmiClient::await_without_polling(Condition condition) {
  while (!condition.holds()) {
    const pmi::Message line = read_line();
    if (!store_notification(line))
      fail(ErrorClass::other, "the process manager sent \"{}\" out of turn", line.command());
  }
}

bool PmiClient::read_notifications() {
  try {
    const auto is_drained = [this] { return unread_.empty() && !channel_->is_readable(); };
    if (trouble_.empty()) await_without_polling(Condition(is_drained));
  } catch (const Error& error) {
    trouble_ = error.what();
  }
  return trouble_.empty();
}

pmi::Message PmiClient::read_line() {
  while (unread_.find('\n') == std::string::npos && unread_.size() <= pmi::kMaxLine) {
    const std::string more = channel_->read();
    if (more.empty()) fail(ErrorClass::other, "the process manager has gone away");
    unread_ += more;
  }
  const std::size_t length = unread_.find('\n') + 1;
  std::optional<pmi::Message> line = pmi::Message::parse(std::string_view(unread_).substr(0, length));
  if (!line) fail(ErrorClass::other, "the process manager sent something that is not PMI-1");
  unread_.erase(0, length);
  return std::move(*line);
}

bool PmiClient::store_notification(const pmi::Message& line) {
  if (line.command() == "barrier_out") {
    is_in_fence_ = false;
  } else if (line.command() == pmi::kAnnounce) {
    subscriptions_[std::string(line.text("key").value_or(""))] = line.text("value").value_or("");
  } else if (line.command() == waits::kConfirm) {
    notice_ = line;
  } else if (const auto waiter = awaited_.find(line.command()); waiter != awaited_.end()) {
    waiter->second = line;
  } else {
    return false;
  }
  return true;
}

}  // namespace tessera::mpi
