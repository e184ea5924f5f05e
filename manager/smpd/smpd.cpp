#include "manager/smpd/smpd.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>

#include "core/log/log.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/io/signals.hpp"
#include "manager/os/system.hpp"
#include "manager/os/terminal.hpp"
#include "manager/smpd/admin/successor.hpp"
#include "manager/smpd/control/command_line.hpp"
#include "manager/smpd/control/control.hpp"
#include "manager/smpd/control/key_commands.hpp"
#include "manager/smpd/service.hpp"
#include "support/os/installation.hpp"

namespace tessera::manager {
namespace {

template <class Action>
int status_of(Action action) {
  try {
    return action();
  } catch (const std::exception& error) {
    const std::string_view text = error.what();
    log::error("{}{}", text, text.ends_with('.') || text.find('\n') != std::string_view::npos ? "" : ".");
    return dynamic_cast<const ConfigError*>(&error) != nullptr ? ConfigError::kExitStatus : 1;
  }
}

// One run of the service, in the shape that a launcher takes.
class ServiceRun {
 public:
  ServiceRun(Settings& settings, const SmpdCommand& command, const std::vector<std::string>& arguments)
      : settings_(settings), arguments_(arguments), authenticator_(settings, command.phrase) {
    if (settings.origin("log.level") == "default") log::set_level(log::Level::info);
  }

  int in_foreground() {
    require_secret(authenticator_);
    return serve();
  }

  int under_launcher() {
    const auto launcher = full_table<tessera_launcher>(Plugins(settings_).chosen("launcher"));
    const tessera_service table{sizeof table, this, run, [](void* context) {
                                  auto& self = *static_cast<ServiceRun*>(context);
                                  self.loop_.post([&self] { self.stop_for_good(); });
                                }};
    const PluginHost host(settings_);
    return launcher.run_service != nullptr ? launcher.run_service(host.table(), &table) : run(this);
  }

 private:
  // An installer may start the service before the password is stored.
  static int run(void* context) {
    auto& self = *static_cast<ServiceRun*>(context);
    if (const auto missing = self.authenticator_.missing_secret())
      log::warning("no node is served while {}.", *missing);
    return status_of([&self] { return self.serve(); });
  }

  int serve() { return serve_until_stopped() && !is_told_to_stop_ ? hand_over_to_successor(arguments_) : 0; }

  void stop_for_good() {
    is_told_to_stop_ = true;
    service_->stop();
  }

  // Whether it wants a successor.
  bool serve_until_stopped() {
    const Signals signals(loop_, [this](tessera_signal signal) {
      if (signal == TESSERA_SIGNAL_SUSPEND) Signals::suspend_self();
      if (signal <= TESSERA_SIGNAL_QUIT) stop_for_good();
    });
    Service service(loop_, settings_, authenticator_);
    service_ = &service;
    loop_.run();
    return service.wants_successor();
  }

  Settings& settings_;
  const std::vector<std::string>& arguments_;
  Authenticator authenticator_;
  EventLoop loop_;
  Service* service_ = nullptr;  // while the loop runs
  bool is_told_to_stop_ = false;
};

// Windows gives a service a log, and takes its exit status, only once it runs under the launcher.
int fail_as_service(std::exception_ptr failure) {
  Settings defaults{std::vector<Assignment>()};
  const auto launcher = full_table<tessera_launcher>(Plugins(defaults).chosen("launcher"));
  const auto run = [](void* context) {
    return status_of([context]() -> int { std::rethrow_exception(*static_cast<std::exception_ptr*>(context)); });
  };
  const tessera_service table{sizeof table, &failure, run, [](void* /*context*/) {}};
  const PluginHost host(defaults);
  return launcher.run_service(host.table(), &table);
}

int carry_out(const std::vector<std::string>& arguments) {
  const SmpdCommand command = parse_smpd_command(arguments);
  if (command.name == "help" || command.name == "version") {
    fmt::print("{}\n", command.name == "help" ? smpd_usage() : fmt::format("smpd (Tessera) {}", version()));
    return 0;
  }
  if (control_keys(command)) return 0;
  std::vector<Override> overrides;
  if (command.port) overrides.push_back({"smpd.port", *command.port});
  Settings settings = Settings::load_for_service(!own_user().administrator, overrides);
  Plugins(settings).check_settings();
  if (command.name == "service") return ServiceRun(settings, command, arguments).under_launcher();
  if (command.name == "d") return ServiceRun(settings, command, arguments).in_foreground();
  control_manager(settings, command);
  return 0;
}

}  // namespace

int run_smpd(const std::vector<std::string>& arguments) {
  reserve_standard_streams();
  log::set_name("smpd");
  return status_of([&] {
    try {
      return carry_out(arguments);
    } catch (const std::exception&) {
      if (!kOnWindows || std::ranges::count(arguments, "-service") == 0) throw;
      return fail_as_service(std::current_exception());
    }
  });
}

}  // namespace tessera::manager
