#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/cmdline.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cstdio>
#include <set>
#include <string_view>

#include "core/log/log.hpp"
#include "support/os/installation.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {
namespace {

namespace po = boost::program_options;

struct Flag {
  const char* name;  // of one letter, it has one dash
  const char* value = nullptr;
};

struct Command {
  std::string_view name;
  std::string_view operands;  // as the help shows them: "[A]" may be left out, and "A..." repeated
  std::vector<Flag> flags;
  int (*run)(const Invocation&);
  std::string_view summary;
};

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      {"info", "", {{"json"}}, info, "the version, the plugins, and every setting with its value and origin"},
      {"check", "", {}, check, "checks the settings and every node, and says how to mend each fault"},
      {"selftest",
       "",
       {{"seconds", "N"}},
       selftest,
       "tries logons, this folder and a long wait on the nodes, for a bug report"},
      {"all",
       "ORDER [WORD...]",
       {{"nodes", "HOSTS"}},
       mpictl::all,
       "on every node: set KEY VALUE, unset KEY, sethosts HOST..., setphrase, or restart once idle"},
      {"key",
       "new|export [NAME]",
       {},
       key,
       "makes the admin's key that \"all\" needs, or prints it for \"smpd -enrol\""},

      {"nodes", "", {{"json"}}, nodes, "each node's state, version, slots, load and users"},
      {"drain", "NODE...", {{"reason", "TEXT"}}, drain, "gives those nodes no new job; their running ones go on"},
      {"resume", "NODE...", {}, resume, "puts drained nodes back in use"},

      {"jobs", "", {{"json"}}, jobs, "your running and waiting jobs; for an administrator, everybody's"},
      {"history",
       "",
       {{"json"}, {"last", "N"}},
       history,
       "the same for the last jobs that have ended, by default 1,000"},
      {"kill", "JOB", {}, kill, "ends a job"},
      {"logs", "JOB", {{"f"}}, logs, "the output of a detached job; -f follows it to its end, and gives its status"},
      {"why", "JOB", {}, why, "what each rank of a running job is waiting for"},

      {"web", "", {{"listen", "PORT"}}, web, "a console in the browser, for nodes and jobs"},
  };
  return all;
}

struct CommandLine {
  Invocation invocation;
  std::vector<std::string> words;
  bool wants_help = false;
  bool wants_version = false;
};

std::string spelling_of(std::string_view flag) { return fmt::format("{}{}", flag.size() == 1 ? "-" : "--", flag); }

std::string synopsis(const Command& command) {
  std::string text(command.name);
  if (!command.operands.empty()) text += fmt::format(" {}", command.operands);
  for (const Flag& flag : command.flags)
    text += fmt::format(" [{}{}]", spelling_of(flag.name), flag.value != nullptr ? std::string(" ") + flag.value : "");
  return text;
}

bool fits(const Command& command, const Invocation& invocation) {
  const std::vector<std::string> operands = split(command.operands, ' ');
  const auto least = std::ranges::count_if(operands, [](const std::string& word) { return word[0] != '['; });
  const bool has_no_limit = command.operands.find("...") != std::string_view::npos;
  const auto is_its_own = [&command](const auto& given) {
    return std::ranges::any_of(command.flags, [&given](const Flag& flag) { return given.first == flag.name; });
  };
  return std::ssize(invocation.operands) >= least && (has_no_limit || invocation.operands.size() <= operands.size()) &&
         std::ranges::all_of(invocation.flags, is_its_own);
}

void print_help(std::FILE* stream) {
  constexpr std::size_t kColumn = 20;
  fmt::print(stream, "Usage: mpictl COMMAND [OPTION...]\nShows and runs Tessera's nodes and jobs.\n\nCommands:\n");
  for (const Command& command : commands()) {
    std::string words = synopsis(command);
    if (words.size() > kColumn) words += '\n' + std::string(kColumn + 2, ' ');
    fmt::print(stream, "  {:<{}}  {}\n", words, kColumn, command.summary);
  }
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
  known.add_options()("help,h", "")("version", "")("port", po::value<std::string>())(
      "phrase", po::value<std::string>())("mca", po::value<std::vector<std::string>>()->multitoken());
  std::vector<std::string> spellings{"--help", "--version", "--port", "--phrase", "--mca"};
  std::set<std::string> command_flags;
  for (const Command& command : commands()) {
    for (const Flag& flag : command.flags) {
      if (!command_flags.insert(flag.name).second) continue;
      spellings.push_back(spelling_of(flag.name));
      known.add_options()(flag.name, new po::untyped_value(flag.value == nullptr), "");
    }
  }
  namespace style = po::command_line_style;
  po::command_line_parser parser(arguments);
  parser.options(known).style((style::unix_style & ~style::allow_guessing) | style::allow_long_disguise);
  parser.extra_style_parser(take_setting).allow_unregistered();

  CommandLine line;
  for (const po::option& option : parser.run().options) {
    const std::string& key = option.string_key;
    if (option.unregistered) {
      const std::string& typed = option.original_tokens.at(0);
      throw ConfigError(fmt::format("there is no option {}.{}", typed, did_you_mean(typed, spellings)));
    }
    if (command_flags.contains(key)) line.invocation.flags[key] = option.value.empty() ? "" : option.value[0];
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
  for (const Command& command : commands()) {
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
  line.invocation.operands.assign(line.words.begin() + 1, line.words.end());
  if (!fits(command, line.invocation)) throw ConfigError("usage: mpictl " + synopsis(command));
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
