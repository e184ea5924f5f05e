#include "manager/mpiexec/mpiexec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>

#include "core/config/doubts.hpp"
#include "core/log/log.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/mpiexec/cli/account.hpp"
#include "manager/mpiexec/cli/command_line.hpp"
#include "manager/mpiexec/controller.hpp"
#include "manager/mpiexec/launch/sections.hpp"
#include "manager/os/program_search.hpp"
#include "manager/os/terminal.hpp"
#include "support/os/installation.hpp"

namespace tessera::manager {
namespace {

bool is_changed(const Setting& setting) { return setting.text != setting.spec->default_value; }

// A bad setting is reported here once, and not by every rank.
Settings checked_settings(const Options& options) {
  // Loading gives warnings of its own before it applies log.level.
  const auto is_quiet = [](const Override& flag) { return flag.key == "log.level" && flag.value == "error"; };
  if (std::ranges::any_of(options.overrides, is_quiet)) log::set_level(log::Level::error);
  Settings settings = Settings::load(options.overrides);
  if (options.verbose && !log::enabled(log::Level::info)) log::set_level(log::Level::info);
  Plugins plugins(settings);
  if (is_changed(settings.get("transport"))) plugins.chosen_transports();
  if (is_changed(settings.get("auth"))) plugins.chosen("auth");
  plugins.check_settings();
  for (const std::string& doubt : doubts_about(settings)) log::warning("{}", doubt);
  return settings;
}

int run_job(const Options& options, Detachment& detachment) {
  Settings settings = checked_settings(options);
  std::vector<Section> sections = sections_from_options(options, settings);
  ClusterOptions credentials = detachment.credentials(options);
  const Allocation allocation = find_allocation(options, credentials.needs_managers() || credentials.phrase);
  if (const std::optional<int> status = detachment.detach(options, credentials)) return *status;

  EventLoop loop;
  ProcessSupervisor supervisor(loop, settings);
  const JobContext context{loop, settings, supervisor, options, allocation, detachment};
  const std::unique_ptr<Route> route = choose_route(context, std::move(credentials));
  return Controller(context, *route).run(std::move(sections));
}

int print(const std::string& text) { return write_standard(Stream::output, text) ? 1 : 0; }

int complain(const std::exception& error, int status) {
  log::error("{}", error.what());
  return status;
}

int obey(Detachment& detachment) {
  try {
    const Options options = detachment.options();
    if (options.wants_help) return print(help_text());
    if (options.wants_version) return print(fmt::format("mpiexec (Tessera) {}\n", version()));
    if (options.account.task != AccountTask::none) return print(perform_account_task(options) + '\n');
    return run_job(options, detachment);
  } catch (const ConfigError& error) {
    return complain(error, ConfigError::kExitStatus);
  } catch (const ProgramError& error) {
    return complain(error, error.status());
  } catch (const std::exception& error) {
    return complain(error, 1);
  }
}

// The system shows a command line to every user for as long as the process lives, and a fork has its parent's.
void hide_phrase(std::span<char*> arguments) {
  bool is_next = false;
  for (char* argument : arguments) {
    const std::string_view word = argument;
    const std::string_view flag = word.substr(0, word.find('='));
    const bool is_flag = !is_next && (flag == "-phrase" || flag == "--phrase");
    if (is_next || is_flag)
      std::fill(argument + (is_flag ? std::min(flag.size() + 1, word.size()) : 0), argument + word.size(), '*');
    is_next = is_flag && flag.size() == word.size();
  }
}

}  // namespace

int run_mpiexec(std::span<char*> arguments) {
  reserve_standard_streams();
  log::set_name("mpiexec");
  Detachment detachment({arguments.begin(), arguments.end()});
  hide_phrase(arguments);
  const int status = obey(detachment);
  detachment.finish(status);
  return status;
}

}  // namespace tessera::manager
