#include "manager/smpd/logon.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "core/log/log.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/io/signals.hpp"
#include "manager/io/supervisor.hpp"
#include "manager/os/terminal.hpp"
#include "manager/protocol/agent_contract.hpp"
#include "manager/smpd/admission.hpp"

namespace tessera::manager {
namespace {

using namespace service;
using Account = std::unique_ptr<tessera_account, void (*)(tessera_account*)>;

// Exactly so much, since what follows is the agent's.
std::string read_bytes(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::span<char> rest(bytes); !rest.empty();) {
    const std::size_t count = read_standard_input(rest);
    if (count == 0) throw std::runtime_error("only smpd starts this program");
    rest = rest.subspan(count);
  }
  return bytes;
}

Logon read_request() {
  FrameHeader header;
  std::ranges::copy(read_bytes(header.bytes.size()), header.bytes.begin());
  return as<Logon>({header.type(), read_bytes(header.body_size())});
}

void answer(Frame frame) { write_standard(Stream::output, with_header(std::move(frame))); }

Account log_on(const Logon& request, const Admission& admission, Settings& settings, const PluginHost& host) {
  const auto launcher = full_table<tessera_launcher>(Plugins(settings).chosen("launcher"));
  if (admission.as_we_are) return {nullptr, launcher.log_off};
  if (launcher.log_on == nullptr || launcher.log_off == nullptr) {
    throw Rejection(admission.account, fmt::format("the launcher \"{}\" logs nobody on", launcher.plugin.name));
  }
  const tessera_logon logon{
      .size = sizeof logon,
      .user = admission.account.c_str(),
      .password = request.start.has_password ? request.start.password.c_str() : nullptr,
      .token = admission.for_network ? TESSERA_NO_HANDLE : static_cast<std::intptr_t>(request.token),
      .caller = request.caller.user.c_str(),
      .origin = request.caller.host.c_str(),
      .allow_root = !admission.for_network || settings.flag("smpd.allow_root") ? 1 : 0,
      .min_uid = admission.for_network ? settings.number("smpd.min_uid") : 0};
  tessera_error error{};
  Account account(launcher.log_on(host.table(), &logon, &error), launcher.log_off);
  if (!account) throw Rejection(admission.account, error.message);
  return account;
}

void keep_agent() {
  const Logon request = read_request();
  Settings settings(request.settings);
  const PluginHost host(settings);
  const Admission admission = admit(request, settings, own_user());
  const Account account = log_on(request, admission, settings, host);

  EventLoop loop;
  const Signals signals(loop, [&loop](tessera_signal signal) {
    if (signal == TESSERA_SIGNAL_TERMINATE) loop.stop();
  });
  ProcessSupervisor supervisor(loop, settings);
  ChildRequest agent{.program = agent_program(),
                     .arguments = {agent_program()},
                     .flags = TESSERA_SPAWN_DETACHED | TESSERA_SPAWN_ISOLATED,
                     .account = account.get()};
  if (!request.stand_in.empty())
    agent.arguments.insert(agent.arguments.end(), {std::string(kStandInArgument), request.stand_in});
  supervisor.spawn(agent, [&loop](const tessera_exit& exit) {
    if (exit.cause[0] != '\0') write_standard(Stream::error, fmt::format("It was ended by {}.\n", exit.cause));
    loop.stop();
  });
  answer(framed(LoggedOn{admission.account}));
  loop.run();
}

}  // namespace

int run_logon() {
  log::set_name("tessera-logon");
  try {
    keep_agent();
  } catch (const Rejection& rejection) {
    answer(framed(Refused{rejection.what()}));
  } catch (const SpawnError& error) {
    answer(framed(Refused{fmt::format("cannot start {} for the user: {}.", agent_program(), error.what())}));
  } catch (const std::exception& error) {
    answer(framed(Refused{fmt::format("cannot start the job: {}", error.what())}));
  }
  return 0;
}

}  // namespace tessera::manager
