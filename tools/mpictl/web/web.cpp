#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <limits>
#include <thread>

#include "manager/cluster/client.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/os/terminal.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"
#include "tools/mpictl/commands.hpp"
#include "tools/mpictl/web/actions.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;
using namespace console;

std::uint16_t port_to_listen_on(const Invocation& invocation) {
  if (!invocation.has("listen")) return 0;
  // Browsers leave port 80 out of the host's name, and refuse many of the other low ones.
  constexpr std::int64_t kLowest = 1024;
  const std::int64_t port = parse_integer(invocation.flags.at("listen")).value_or(0);
  if (port < kLowest || port > std::numeric_limits<std::uint16_t>::max())
    throw ConfigError("--listen takes a port from 1024 to 65535.");
  return static_cast<std::uint16_t>(port);
}

bool owns_manager(const Settings& settings) {
  const std::optional<LocalConnection> manager = connect_locally(manager_endpoint(settings));
  return manager && manager->peer.same_as_ours;
}

Site site_of(const Invocation& invocation, const Settings& settings, std::string address) {
  Site site{.address = std::move(address),
            .user = own_user().name,
            .host = host_name(),
            .folder = to_utf8(std::filesystem::current_path()),
            .is_administrator = own_user().administrator || owns_manager(settings)};
  for (const Override& setting : invocation.overrides) {
    site.settings.insert(site.settings.end(), {"--mca", setting.key, setting.value});
    if (setting.key == "smpd.port") site.smpd_settings = {"-port", setting.value};
  }
  return site;
}

// The token stands after the "#", which browsers send to nobody.
void print_address(const Site& site, Access& access) {
  fmt::print("http://{}/#token={}\n", site.address, access.new_token());
  std::fflush(stdout);
}

void on_each_line_of_input(const std::shared_ptr<EventLoop>& loop, const std::function<void()>& task) {
  std::thread([loop, task] {
    for (char letter = 0; read_standard_input({&letter, 1}) == 1;) {
      if (letter == '\n') loop->post(task);
    }
  }).detach();
}

}  // namespace

// It runs until a signal ends it, and has nothing to tidy up then.
int web(const Invocation& invocation) {
  if (invocation.phrase) {
    throw ConfigError(
        "the console takes no --phrase, which would show in the command lines of all that it runs.\n"
        "  Store the password instead: smpd -setphrase");
  }
  reserve_standard_streams();
  Settings settings = Settings::load(invocation.overrides);
  const auto loop = std::make_shared<EventLoop>();
  Children children(*loop, settings);
  Server server(*loop, port_to_listen_on(invocation));
  const Site site = site_of(invocation, settings, server.address());
  Access access;

  fmt::print(stderr, "Open this address in a browser on {}. It works once, so keep it to yourself.\n", site.host);
  print_address(site, access);
  fmt::print(stderr, "Enter gives a new one. Ctrl-C ends the console, but not the jobs.\n");
  on_each_line_of_input(loop, [&] { print_address(site, access); });

  const auto answer = [&](const Request& request) {
    return perform(route(request, site, access, std::chrono::steady_clock::now()), children);
  };
  run_to_end(*loop, server.serve({[&](const Request& request) { return has_secret(request, access); }, answer}));
  return 0;
}

}  // namespace tessera::mpictl
