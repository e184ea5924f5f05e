#include "mpi/engine/job/pmi_client.hpp"

#include "core/plugin/plugins.hpp"
#include "mpi/base/error.hpp"
#include "protocol/wait_report.hpp"

namespace tessera::mpi {
namespace {

// For a plugin that has no wait handle.
constexpr std::int64_t kManagerPollMicroseconds = 2000;

}  // namespace

PmiClient::PmiClient(const tessera_plugin& plugin)
    : plugin_(full_table<tessera_bootstrap>(plugin)),
      events_{.size = sizeof events_,
              .context = this,
              .fence_ended = [](void* self) noexcept { static_cast<PmiClient*>(self)->is_in_fence_ = false; },
              .line_received =
                  [](void* self, const char* line) noexcept {
                    static_cast<PmiClient*>(self)->store(pmi::Message::parse(line).value_or(pmi::Message("")));
                  }} {}

std::unique_ptr<PmiClient> PmiClient::open(const tessera_plugin& plugin, const tessera_host* host) {
  std::unique_ptr<PmiClient> opened(new PmiClient(plugin));
  const tessera_bootstrap& calls = opened->plugin_;
  if (!(calls.open && calls.join && calls.leave && calls.put && calls.get && calls.enter_fence && calls.poll &&
        calls.wait_handle && calls.abort)) {
    throw ConfigError(
        fmt::format("the bootstrap \"{}\" is refused: its table lacks members that are not optional.", plugin.name));
  }
  tessera_error error{};
  opened->client_ = opened->plugin_.open(host, &opened->events_, &error);
  if (opened->client_ != nullptr) return opened;
  if (error.message[0] != '\0') throw Error(ErrorClass::other, error.message);
  return nullptr;
}

template <class Function, class... Arguments>
void PmiClient::call(Function function, Arguments... arguments) {
  tessera_error error{};
  if (function(client_, arguments..., &error) == 0) throw Error(ErrorClass::other, error.message);
}

void PmiClient::join(bool needs_all_ranks) {
  job_ = {.size = sizeof job_};
  call(plugin_.join, needs_all_ranks, &job_);
}

void PmiClient::leave() { call(plugin_.leave); }

void PmiClient::put(const std::string& key, const std::string& value) { call(plugin_.put, key.c_str(), value.c_str()); }

std::optional<std::string> PmiClient::get(const std::string& key, int rank) {
  const char* value = nullptr;
  call(plugin_.get, rank, key.c_str(), &value);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

void PmiClient::enter_fence() {
  is_in_fence_ = true;
  call(plugin_.enter_fence);
}

void PmiClient::fence() {
  enter_fence();
  await(Condition([this] { return !is_in_fence_; }));
}

void PmiClient::abort(int status, const std::optional<std::string>& message) {
  call(plugin_.abort, status, message ? message->c_str() : nullptr);
}

void PmiClient::await(Condition condition, const Subject& subject) {
  const std::intptr_t handle = wait_handle();
  const OutsideCause cause{.handle = handle, .recheck_us = handle == -1 ? kManagerPollMicroseconds : -1};
  wait_until([&] { return !read_notifications() || condition.holds(); }, cause, subject);
  if (!condition.holds()) throw Error(ErrorClass::other, trouble_);
}

void PmiClient::await_without_polling(Condition condition) {
  while (!condition.holds()) poll(true);
}

bool PmiClient::read_notifications() {
  try {
    if (trouble_.empty()) poll(false);
  } catch (const Error& error) {
    trouble_ = error.what();
  }
  return trouble_.empty();
}

void PmiClient::poll(bool blocks) {
  call(plugin_.poll, blocks);
  if (!answers_.empty()) fail(ErrorClass::other, "the process manager sent \"{}\" out of turn", answers_[0].command());
}

pmi::Message PmiClient::ask(const std::string& lines, std::string_view answer) {
  tell(lines);
  while (answers_.empty()) call(plugin_.poll, true);
  pmi::Message reply = std::move(answers_.front());
  answers_.pop_front();
  if (reply.command() != answer) {
    fail(ErrorClass::other, R"(the process manager sent "{}" where "{}" was due)", reply.command(), answer);
  }
  return reply;
}

// An answer does not say which question it is to, so threads take turns with questions of one kind.
pmi::Message PmiClient::ask_with_progress(const std::string& lines, const std::string& answer) {
  wait_until([&] { return !awaited_.contains(answer); });
  const std::optional<pmi::Message>& reply = awaited_[answer];
  tell(lines);
  await(Condition([&] { return reply.has_value(); }), {});
  return std::move(*awaited_.extract(answer).mapped());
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

void PmiClient::tell(const std::string& lines) { call(plugin_.send_lines, lines.c_str()); }

void PmiClient::store(pmi::Message line) {
  if (line.command() == pmi::kAnnounce) {
    subscriptions_[std::string(line.text("key").value_or(""))] = line.text("value").value_or("");
  } else if (line.command() == waits::kConfirm) {
    notice_ = std::move(line);
  } else if (const auto waiter = awaited_.find(line.command()); waiter != awaited_.end()) {
    waiter->second = std::move(line);
  } else {
    answers_.push_back(std::move(line));
  }
}

}  // namespace tessera::mpi
