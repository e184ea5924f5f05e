#include "manager/smpd/control/control.hpp"

#include <fmt/format.h>
#include <tessera/launcher.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>
#include <thread>

#include "core/log/log.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/cluster/client.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/admin/successor.hpp"
#include "manager/smpd/control/operands.hpp"
#include "manager/smpd/control/replace_file.hpp"
#include "manager/smpd/control/running_manager.hpp"
#include "manager/smpd/control/settings_text.hpp"
#include "manager/smpd/control/trusted_installation.hpp"
#include "manager/smpd/node_settings.hpp"
#include "support/paths.hpp"
#include "support/printable.hpp"

namespace tessera::manager {
namespace {

constexpr int kAccessDenied = 5;  // on Windows
constexpr std::chrono::milliseconds kStartPoll{10};
constexpr const char* kCannotRestart =
    "the smpd of release 0.1 that runs here has jobs, so it is left alone. New jobs cannot use this node meanwhile.\n"
    "  Once they have ended: smpd -restart -idle";

using State = RunningManager::State;

class Control {
 public:
  Control(Settings& settings, const SmpdCommand& command)
      : settings_(settings),
        command_(command),
        client_(loop_, settings, command.name == "status" ? command.phrase : std::nullopt) {}

  void install() {
    require_administrator();
    require_trusted_installation();
    check_node_settings(settings_);
    const Authenticator authenticator(settings_, std::nullopt);
    if (authenticator.takes_secret()) {
      const std::string secret = command_.phrase ? *command_.phrase : ask_for_password();
      if (command_.phrase || !secret.empty()) authenticator.store_secret(secret);
    }
    require_secret(authenticator);
    const State state = make_way();
    tell_launcher(TESSERA_SERVICE_INSTALL);
    if (state == State::busy_and_cannot_restart) return log::warning("{}", kCannotRestart);
    replace_manager(state);
  }

  void restart() {
    check_node_settings(settings_);  // a manager that runs on its last good settings would not come back
    if (command_.once_idle) return replace_manager(make_way());
    stop();
    start();
  }

  void remove() {
    require_administrator();
    stop();
    tell_launcher(TESSERA_SERVICE_REMOVE);
    fmt::print("The service is removed. Its settings and its password stay.\n");
  }

  void start() {
    const Authenticator authenticator(settings_, std::nullopt);
    if (command_.phrase) authenticator.store_secret(*command_.phrase);
    if (client_.has_service()) return fmt::print("smpd already runs on port {}.\n", port());
    // What would stop the manager is said here, and not only in its log.
    require_secret(authenticator);
    check_node_settings(settings_);
    if (const auto weakness = own_user().administrator ? installation_weakness(settings_) : std::nullopt)
      log::warning("{}, so others can take over this machine through smpd.", *weakness);
    const int seconds = seconds_in(settings_, "smpd.connect_timeout");
    { const TcpListener trial(loop_, tcp_options(settings_), nullptr); }

    if (!log::enabled(log::Level::info)) log::set_level(log::Level::info);
    tell_launcher(TESSERA_SERVICE_START);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
    while (!client_.has_service()) {
      if (std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error(
            fmt::format("the manager did not answer within {} s of its start.\n  \"smpd -d\" shows why.", seconds));
      }
      std::this_thread::sleep_for(kStartPoll);
    }
    fmt::print("smpd runs on port {}.\n", port());
  }

  // Whether one ran.
  bool stop() {
    const bool ran = client_.has_service();
    if (controls_the_service()) tell_launcher(TESSERA_SERVICE_STOP);
    running_manager().stop();
    return ran;
  }

  void stop_and_say() {
    if (stop()) return fmt::print("smpd has stopped.\n");
    if (connect_locally(manager_endpoint(settings_))) throw std::runtime_error(client_.why_no_service());
    fmt::print("smpd was not running on port {}.\n", port());
  }

  void set_phrase() {
    const Authenticator authenticator(settings_, std::nullopt);
    authenticator.store_secret(command_.phrase ? *command_.phrase : ask_for_password());
    warn_if_not_ours("password");
  }

  void status() {
    Contact node(command_.operands.empty() ? host_name() : command_.operands.front());
    run_to_end(loop_, client_.locate(node));
    if (node.this_machine && !command_.phrase && !client_.has_service()) {
      throw std::runtime_error(client_.why_no_service() + ".\n  Start it: smpd -start");
    }
    run_to_end(loop_, client_.reach(node));
    if (!node.error.empty()) throw std::runtime_error(node.error);
    if (node.this_machine && !node.facts.secret_fault.empty()) {
      throw std::runtime_error(fmt::format("smpd runs, but serves no other node: {}", node.facts.secret_fault));
    }
    if (!node.facts.settings_mistake.empty()) log::warning("{}", node.explain_settings_mistake());
    fmt::print("smpd {} runs on {}, port {}, and shares our password. Cores: {}. Ranks running: {}.\n",
               printable(node.facts.release), node.host, port(), node.facts.cores, node.facts.load.used);
  }

  void set_hosts() {
    const std::vector<NodeEntry> nodes = parse_node_list(command_.operands, "-sethosts");
    const std::string& path = settings_.files().back();
    std::ifstream file(to_path(path), std::ios::binary);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    file.close();
    replace_file(path, with_nodes(text, nodes, path));
    warn_if_not_ours("node list");
  }

  void show_hosts() {
    std::vector<NodeEntry> nodes = settings_.nodes();
    if (client_.has_service()) run_to_end(loop_, fetch_nodes(nodes));
    for (const NodeEntry& node : nodes) fmt::print("{}\n", spelling_of(node));
  }

 private:
  int port() const { return tcp_options(settings_).port; }

  void require_administrator() const {
    if (own_user().administrator) return;
    throw std::runtime_error(
        fmt::format("-{} needs an administrator's rights on {}: {}.\n  {}\"smpd -start\" runs a manager for you alone.",
                    command_.name, host_name(), std::system_category().message(kOnWindows ? kAccessDenied : EPERM),
                    kOnWindows ? "Use a prompt started with \"Run as administrator\". " : ""));
  }

  void require_trusted_installation() const {
    if (const auto weakness = installation_weakness(settings_)) {
      throw std::runtime_error(
          fmt::format("{}, so the service is not installed: others could take over this machine through it.\n"
                      "  Only {} may be able to change Tessera's programs, libraries, plugins and settings, and the "
                      "folders above them.",
                      *weakness, kOnWindows ? "administrators" : "root"));
    }
  }

  void warn_if_not_ours(std::string_view what) const {
    const std::optional<LocalConnection> running = connect_locally(manager_endpoint(settings_));
    if (!running || running->peer.same_as_ours || own_user().administrator) return;
    log::warning("that is your own {}. Only an administrator changes that of the smpd which runs here.", what);
  }

  void tell_launcher(tessera_service_action action) {
    const auto launcher = full_table<tessera_launcher>(Plugins(settings_).chosen("launcher"));
    if (launcher.control_service == nullptr && action == TESSERA_SERVICE_STOP) return;
    if (launcher.control_service == nullptr) {
      throw std::runtime_error(fmt::format("the launcher \"{}\" runs no service. Use smpd -d", launcher.plugin.name));
    }
    const std::string program = smpd_program();
    std::vector<const char*> words{program.c_str(), "-service"};
    if (command_.port) words.insert(words.end(), {"-port", command_.port->c_str()});
    words.push_back(nullptr);
    const PluginHost host(settings_);
    tessera_error error{};
    if (launcher.control_service(host.table(), action, words.data(), &error) == 0)
      throw std::runtime_error(error.message);
  }

  bool controls_the_service() const { return own_user().administrator && !command_.port; }
  RunningManager running_manager() { return {loop_, settings_, manager_endpoint(settings_)}; }

  // Stops an idle manager, and leaves a busy one to restart later.
  State make_way() {
    if (controls_the_service() && !client_.has_service()) {
      // The service may still listen on the port that the settings named before.
      for (const std::string& endpoint : local_endpoints("smpd-")) {
        const State state = RunningManager(loop_, settings_, endpoint).restart_once_idle();
        if (state != State::idle) return state;
      }
    }
    const State state = running_manager().stop_if_idle();
    if (state == State::idle) stop();  // until the system has noted that, the service cannot start again
    if (state == State::busy) running_manager().restart_once_idle();
    return state;
  }

  void replace_manager(State state) {
    if (state == State::idle) return start();
    if (state == State::busy_and_cannot_restart) throw std::runtime_error(kCannotRestart);
    if (command_.phrase) set_phrase();
    fmt::print("smpd has jobs, and restarts once they have ended.\n");
  }

  Task<> fetch_nodes(std::vector<NodeEntry>& nodes) { nodes = co_await client_.node_list(); }

  Settings& settings_;
  const SmpdCommand& command_;
  EventLoop loop_;
  Client client_;
};

}  // namespace

void require_secret(const Authenticator& authenticator) {
  if (const auto missing = authenticator.missing_secret()) {
    throw std::runtime_error(*missing +
                             (authenticator.takes_secret() ? ".\n  To store the password: smpd -setphrase" : ""));
  }
}

void control_manager(Settings& settings, const SmpdCommand& command) {
  Control control(settings, command);
  const std::string& name = command.name;
  if (name == "trial") check_node_settings(settings);
  if (name == "install") control.install();
  if (name == "remove") control.remove();
  if (name == "restart") control.restart();
  if (name == "start") control.start();
  if (name == "stop" || name == "shutdown") control.stop_and_say();
  if (name == "setphrase") control.set_phrase();
  if (name == "status") control.status();
  if (name == "sethosts") control.set_hosts();
  if (name == "hosts") control.show_hosts();
}

}  // namespace tessera::manager
