#include "manager/cluster/registration.hpp"

#include <utility>

#include "core/log/log.hpp"
#include "manager/os/system.hpp"

namespace tessera::manager {
namespace {

using namespace service;

// Soon after a restart, so that the new manager counts the job's ranks before it gives their slots away.
constexpr double kRestartPollSeconds = 0.25;
constexpr double kAbsencePollSeconds = 5;

}  // namespace

Registration::Registration(EventLoop& loop, Settings& settings, Killed killed)
    : loop_(loop),
      client_(loop, settings, std::nullopt),
      patience_seconds_(seconds_in(settings, "smpd.skip_timeout")),
      killed_(std::move(killed)) {}

Task<> Registration::open() {
  spawn(loop_, stay_registered());
  co_await changed_.wait_for(patience_seconds_, [this] { return has_tried_; });
}

Task<> Registration::flush() {
  co_await changed_.wait_for(patience_seconds_, [this] { return !is_connected_ || !(has_news_ || is_sending_); });
}

void Registration::report(JobReport report) {
  report_ = std::move(report);
  has_news_ = true;
  changed_.notify();
}

Task<std::optional<Turn>> Registration::ask_turn(TurnRequest request) {
  turn_.reset();
  unsent_request_ = request;
  changed_.notify();
  co_await changed_.wait([this] { return !is_connected_ || turn_; });
  co_return turn_;
}

Task<> Registration::stay_registered() {
  for (;;) {
    Contact own(host_name());
    try {
      co_await client_.open_service(own);
    } catch (const std::exception& fault) {
      log::debug("{}", own.explain(fault));
      own.channel.reset();
    }
    has_tried_ = true;
    is_connected_ = own.channel != nullptr;
    changed_.notify();
    if (is_connected_) {
      facts_ = own.facts;
      has_news_ = report_.has_value();
      co_await together(tell(*own.channel), hear(*own.channel));
    }
    co_await sleep_for(facts_ ? kRestartPollSeconds : kAbsencePollSeconds);
  }
}

Task<> Registration::tell(Channel& channel) {
  for (;;) {
    co_await changed_.wait([this] { return !is_connected_ || has_news_ || unsent_request_; });
    if (!is_connected_) co_return;
    Frame frame =
        std::exchange(has_news_, false) ? framed(*report_) : framed(*std::exchange(unsent_request_, std::nullopt));
    is_sending_ = true;
    try {
      co_await channel.send(std::move(frame));
    } catch (const std::exception&) {
      channel.close();
    }
    is_sending_ = false;
    changed_.notify();
  }
}

Task<> Registration::hear(Channel& channel) {
  try {
    for (;; changed_.notify()) {
      const Frame frame = co_await channel.receive();
      if (frame.type == kTurn) {
        turn_ = as<Turn>(frame);
        facts_->caps = turn_->caps;
      } else {
        has_news_ = true;  // a report shows the manager that we are not suspended
        killed_(as<Kill>(frame).asker);
      }
    }
  } catch (const std::exception&) {
    channel.close();
  }
  is_connected_ = false;
  changed_.notify();
}

}  // namespace tessera::manager
