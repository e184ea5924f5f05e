#include "manager/smpd/admin/restarter.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "manager/protocol/agent_contract.hpp"
#include "manager/smpd/admin/messages.hpp"
#include "manager/smpd/admin/successor.hpp"
#include "manager/smpd/journal.hpp"
#include "manager/smpd/logon.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

constexpr double kRoundSeconds = 0.5;
// An installer replaces the files one by one.
constexpr int kRoundsToSettle = 10;
constexpr double kTrialSeconds = 8;
constexpr double kSecondsBetweenTrials = 60;

}  // namespace

Restarter::Restarter(EventLoop& loop, ProcessSupervisor& supervisor, NodeSettings& settings,
                     std::function<bool()> is_idle, std::function<void()> stop)
    : supervisor_(supervisor), settings_(settings), is_idle_(std::move(is_idle)), stop_(std::move(stop)) {
  spawn(loop, watch());
}

Restarter::Stamps Restarter::stamp_programs() {
  Stamps stamps;
  for (const std::string& program : {smpd_program(), logon_program(), agent_program()}) {
    std::error_code absent;
    stamps.push_back(std::filesystem::last_write_time(to_path(program), absent).time_since_epoch().count());
    stamps.push_back(static_cast<std::int64_t>(std::filesystem::file_size(to_path(program), absent)));
  }
  return stamps;
}

void Restarter::notice_upgrade() {
  const Stamps stamps = stamp_programs();
  unchanged_rounds_ =
      std::exchange(last_seen_, stamps) == stamps ? std::min(unchanged_rounds_ + 1, kRoundsToSettle) : 0;
  if (stamps == known_ || unchanged_rounds_ < kRoundsToSettle) return;
  known_ = stamps;
  is_wanted_ = true;
  journal(log::Level::info, "the programs have been replaced, so smpd restarts once no job needs it");
}

Task<> Restarter::watch() {
  const auto is_ready = [this] {
    return is_wanted_ && last_seen_ == known_ && settings_.mistake().empty() && is_idle_();
  };
  for (;;) {
    co_await sleep_for(kRoundSeconds);
    notice_upgrade();
    if (!is_ready()) continue;
    try {
      co_await require_successor();
      if (is_ready()) break;
      continue;
    } catch (const PeerError& fault) {
      journal(log::Level::error, fmt::format("this node {}", fault.what()));
    }
    for (double waited = 0; waited < kSecondsBetweenTrials && stamp_programs() == known_; waited += kRoundSeconds)
      co_await sleep_for(kRoundSeconds);
  }
  journal(log::Level::info, "restarting");
  is_due_ = true;
  stop_();
}

// A manager that runs is worth more than one that would not come back.
Task<> Restarter::require_successor() {
  settings_.refresh();
  if (!settings_.mistake().empty())
    throw PeerError("does not restart its smpd, since its settings hold a mistake.\n  " + settings_.mistake());
  const auto status = std::make_shared<std::optional<int>>();
  const ChildRequest trial{.program = smpd_program(), .arguments = {smpd_program(), "-trial"}};
  tessera_child child = 0;
  try {
    child = supervisor_.spawn(trial, [this, status](const tessera_exit& exit) {
      *status = exit.status;
      changed_.notify();
    });
  } catch (const SpawnError& error) {
    throw PeerError(
        fmt::format("does not restart its smpd, since it cannot start {}: {}.", trial.program, error.what()));
  }
  const std::function<bool()> has_ended = [status] { return status->has_value(); };
  const bool in_time = co_await changed_.wait_for(kTrialSeconds, has_ended);
  if (!in_time) supervisor_.signal(child, TESSERA_SIGNAL_KILL);
  if (*status != 0)
    throw PeerError(
        fmt::format("does not restart its smpd, since {} would not start. Its log says why.", trial.program));
}

Task<bool> Restarter::restart_once_idle(std::string cause) {
  co_await require_successor();
  is_wanted_ = true;
  journal(log::Level::info, fmt::format("smpd restarts once no job needs it, as {} has asked", cause));
  co_return is_idle_();
}

Task<> Restarter::answer(Channel& channel, const LocalPeer& user, std::uint8_t request) {
  if (!user.administrator && !user.same_as_ours) throw PeerError("lets only an administrator stop its smpd.");
  bool is_idle = is_idle_();
  if (request == service::kRestartOnceIdle) is_idle = co_await restart_once_idle("an administrator here");
  const bool stops = request == service::kStopIfIdle && is_idle;
  if (stops) stop_();
  co_await channel.send(service::framed(is_idle ? service::kDone : service::kBusy));
  if (stops) co_await channel.receive();  // the caller learns of our exit when this connection ends
}

}  // namespace tessera::manager
