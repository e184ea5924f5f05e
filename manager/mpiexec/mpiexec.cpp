#include "manager/mpiexec/mpiexec.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <random>
#include <utility>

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
  return settings;
}

int run_job(const Options& options) {
  Settings settings = checked_settings(options);
  std::vector<Section> sections = sections_from_options(options, settings);
  ClusterOptions credentials = gather_credentials(options);
  const Allocation allocation = find_allocation(options, credentials.needs_managers() || credentials.phrase);

  EventLoop loop;
  ProcessSupervisor supervisor(loop, settings);
  const JobContext context{loop, settings, supervisor, options, allocation};
  const std::unique_ptr<Route> route = choose_route(context, std::move(credentials));
  return Controller(context, *route).run(std::move(sections));
}

int print(const std::string& text) { return write_standard(Stream::output, text) ? 1 : 0; }

int complain(const std::exception& error, int status) {
  log::error("{}", error.what());
  return status;
}

}  // namespace

int run_mpiexec(const std::vector<std::string>& words) {
  reserve_standard_streams();
  log::set_name("mpiexec");
  try {
    Options options = parse_command_line(words);
    if (options.wants_help) return print(help_text());
    if (options.wants_version) return print(fmt::format("mpiexec (Tessera) {}\n", version()));
    if (options.account.task != AccountTask::none) return print(perform_account_task(options) + '\n');
    options.job_id = fmt::format("{:08x}", std::random_device()());
    return run_job(options);
  } catch (const ConfigError& error) {
    return complain(error, ConfigError::kExitStatus);
  } catch (const ProgramError& error) {
    return complain(error, error.status());
  } catch (const std::exception& error) {
    return complain(error, 1);
  }
}

}  // namespace tessera::manager
