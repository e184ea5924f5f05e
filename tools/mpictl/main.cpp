#include <fmt/format.h>

#include <boost/program_options/cmdline.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cstdio>
#include <string_view>

#include "core/log/log.hpp"
#include "support/os/installation.hpp"
#include "support/spelling.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {
namespace {

namespace po = boost::program_options;

struct Command {
  std::string_view name;
  std::string_view operand;  // empty for none
  bool has_json;
  int (*run)(const Invocation&);
  std::string_view summary;
};

constexpr Command kCommands[] = {
    {"info", "", true, info, "the version, the plugins, and every setting with its value and origin"},
    {"check", "", false, check, "checks the settings and every node, and says how to mend each fault"},
    {"jobs", "", true, jobs, "your running jobs; for an administrator, everybody's"},
    {"kill", "JOB", false, kill, "ends a job"},
    {"why", "JOB", false, why, "what each rank of a running job is waiting for"},
};

struct CommandLine {
  Invocation invocation;
  std::vector<std::string> words;
  bool wants_help = false;
  bool wants_version = false;
};

std::string synopsis(const Command& command) {
  return fmt::format("{}{}{}{}", command.name, command.operand.empty() ? "" : " ", command.operand,
                     command.has_json ? " [--json]" : "");
}

void print_help(std::FILE* stream) {
  fmt::print(stream, "Usage: mpictl COMMAND [OPTION...]\nInspects Tessera's settings, nodes and jobs.\n\nCommands:\n");
  for (const Command& command : kCommands) fmt::print(stream, "  {:<20}  {}\n", synopsis(command), command.summary);
  fmt::print(stream, R"(
Options:
  --mca KEY VALUE       change a setting for this command
  --port N              the port of the managers
  --phrase TEXT         the managers' password, where this machine runs no smpd
  --version             print the version
  --help                print this text
)");
}

// Program_options can give an option two values only by also swallowing what follows them.
std::vector<po::option> take_setting(std::vector<std::string>& words) {
  if (words[0] != "--mca" && words[0] != "-mca") return {};
  if (words.size() < 3) throw ConfigError("--mca needs a setting's name and its value.");
  const po::option setting("mca", {words[1], words[2]});
  words.erase(words.begin(), words.begin() + 3);
  return {setting};
}

CommandLine parse(const std::vector<std::string>& arguments) {
  po::options_description known;
  known.add_options()("json", "")("help,h", "")("version", "")("port", po::value<std::string>())(
      "phrase", po::value<std::string>())("mca", po::value<std::vector<std::string>>()->multitoken());
  namespace style = po::command_line_style;
  po::command_line_parser parser(arguments);
  parser.options(known).style((style::unix_style & ~style::allow_guessing) | style::allow_long_disguise);
  parser.extra_style_parser(take_setting).allow_unregistered();

  CommandLine line;
  for (const po::option& option : parser.run().options) {
    const std::string& key = option.string_key;
    if (option.unregistered) {
      const std::string& typed = option.original_tokens.at(0);
      throw ConfigError(
          fmt::format("there is no option {}.{}", typed,
                      did_you_mean(typed, {"--json", "--help", "--version", "--port", "--phrase", "--mca"})));
    }
    if (key == "json") line.invocation.json = true;
    if (key == "help") line.wants_help = true;
    if (key == "version") line.wants_version = true;
    if (key == "port") line.invocation.overrides.push_back({"smpd.port", option.value.at(0)});
    if (key == "phrase") line.invocation.phrase = option.value.at(0);
    if (key == "mca" && option.value.size() < 2) throw ConfigError("write --mca KEY VALUE, with spaces.");
    if (key == "mca") line.invocation.overrides.push_back({option.value[0], option.value[1]});
    if (key == "mca") line.words.insert(line.words.end(), option.value.begin() + 2, option.value.end());
    if (key.empty()) line.words.push_back(option.value.at(0));
  }
  return line;
}

const Command& command_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : kCommands) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  throw ConfigError(
      fmt::format("there is no command \"{}\".{} \"mpictl --help\" lists them.", name, did_you_mean(name, names)));
}

int run(const std::vector<std::string>& arguments) {
  CommandLine line = parse(arguments);
  if (line.wants_version) {
    fmt::print("mpictl (Tessera) {}\n", version());
    return 0;
  }
  if (line.wants_help || line.words.empty() || line.words[0] == "help") {
    const bool is_asked = line.wants_help || !line.words.empty();
    print_help(is_asked ? stdout : stderr);
    return is_asked ? 0 : ConfigError::kExitStatus;
  }
  const Command& command = command_named(line.words[0]);
  if (line.words.size() != (command.operand.empty() ? 1 : 2) || (line.invocation.json && !command.has_json)) {
    throw ConfigError("usage: mpictl " + synopsis(command));
  }
  if (!command.operand.empty()) line.invocation.operand = line.words[1];
  return command.run(line.invocation);
}

}  // namespace
}  // namespace tessera::mpictl

int main(int count, char** arguments) {
  tessera::log::set_name("mpictl");
  const auto report = [](const std::exception& failure, int status) {
    std::fflush(stdout);
    tessera::log::error("{}", failure.what());
    return status;
  };
  try {
    return tessera::mpictl::run({arguments + 1, arguments + count});
  } catch (const tessera::ConfigError& failure) {
    return report(failure, tessera::ConfigError::kExitStatus);
  } catch (const boost::program_options::error& failure) {
    return report(failure, tessera::ConfigError::kExitStatus);
  } catch (const std::exception& failure) {
    return report(failure, 1);
  }
}
