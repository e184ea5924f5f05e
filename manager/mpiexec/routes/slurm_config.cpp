#include "manager/mpiexec/routes/slurm_config.hpp"

#include <fmt/format.h>

#include <map>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "manager/net/network.hpp"
#include "manager/os/program_search.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::string_view kSocketKey = "socket=";

Task<std::string> show_config(EventLoop& loop, ProcessSupervisor& supervisor, std::string scontrol) {
  PipeEnds output = pipe_from_child();
  supervisor.spawn({.program = std::move(scontrol),
                    .arguments = {"scontrol", "show", "config"},
                    .standard = {empty_input().get(), output.theirs.get(), output.theirs.get()}},
                   nullptr);
  output.theirs = Handle();
  const std::unique_ptr<ByteStream> stream = stream_over(loop, std::move(output.ours));
  for (std::string text;;) {
    const std::string more = co_await read_available(*stream);
    if (more.empty()) co_return text;
    text += more;
  }
}

// A list of options or, in older configurations, only the path.
std::string socket_in(const std::string& auth_info) {
  for (const std::string& option : split(auth_info, ',')) {
    if (option.starts_with(kSocketKey)) return option.substr(kSocketKey.size());
  }
  return auth_info.starts_with('/') ? auth_info : "";
}

}  // namespace

Task<std::optional<std::string>> find_munge_socket(EventLoop& loop, ProcessSupervisor& supervisor) {
  std::string scontrol;
  try {
    scontrol = find_own_program("scontrol");
  } catch (const ProgramError&) {
    log::warning("scontrol is not on PATH, so mpiexec and its agents cannot prove to each other who they are.");
    co_return std::nullopt;
  }
  const std::string text = co_await show_config(loop, supervisor, std::move(scontrol));
  std::map<std::string, std::string> config;
  for (const std::string_view line : split(text, '\n')) {
    if (const std::size_t sign = line.find('='); sign != std::string_view::npos)
      config.emplace(trim(line.substr(0, sign)), trim(line.substr(sign + 1)));
  }
  // Going on would let whoever can disturb scontrol's connection turn the proof off.
  if (!config.contains("AuthType")) throw std::runtime_error(fmt::format("scontrol show config: {}", trim(text)));
  if (!config["AuthType"].ends_with("munge")) co_return std::nullopt;
  co_return socket_in(config["AuthInfo"]);
}

}  // namespace tessera::manager
