#include "manager/smpd/control/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <limits>

#include "core/config/config_error.hpp"
#include "support/spelling.hpp"

namespace tessera::manager {
namespace {

namespace po = boost::program_options;

struct Verb {
  const char* name;
  const char* operands;
  std::size_t most_operands;
  bool takes_phrase;
  const char* help;
};

constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();
constexpr std::array<Verb, 18> kVerbs{{
    {"install", "", 0, true, "asks for the shared password, then registers and starts the system service"},
    {"remove", "", 0, false, "stops and removes the service"},
    {"start", "", 0, true, "starts the service; for an ordinary user, a personal manager in the background"},
    {"stop", "", 0, false, "stops it, which ends its jobs"},
    {"restart", "[-idle]", 0, true, "stops and starts it; with -idle, once that ends no job"},
    {"shutdown", "", 0, false, "the same as -stop"},
    {"d", "", 0, true, "runs in the foreground and logs to stderr"},
    {"setphrase", "", 0, true, "stores the shared password, read from the terminal or stdin"},
    {"status", "[HOST]", 1, true, "succeeds if that manager answers and shares our password"},
    {"sethosts", "HOST[:SLOTS]...", kAny, false, "changes the node list, with no restart"},
    {"hosts", "", 0, false, "shows the node list"},
    {"enrol", "", 0, false, "obeys an admin's key, given as \"mpictl key export\" prints it, on the terminal or stdin"},
    {"keys", "", 0, false, "lists the enrolled keys"},
    {"revoke", "NAME", 1, false, "no longer obeys that key"},
    {"version", "", 0, false, "shows the version"},
    {"help", "", 0, false, "shows this"},
    {"service", "", 0, false, nullptr},  // how the launcher starts it
    {"trial", "", 0, false, nullptr},    // with this, a manager of any release asks whether we could replace it
}};

const Verb* find_verb(std::string_view name) {
  const auto* verb = std::ranges::find(kVerbs, name, &Verb::name);
  return verb != kVerbs.end() ? verb : nullptr;
}

std::vector<po::option> tokens_of(std::vector<std::string> arguments) {
  po::options_description known;
  for (const Verb& verb : kVerbs) known.add_options()(verb.name, "");
  known.add_options()("idle", "")("port", new po::untyped_value, "")("phrase", new po::untyped_value, "");
  namespace style = po::command_line_style;
  std::ranges::replace(arguments, std::string("-h"), std::string("-help"));
  try {
    return po::command_line_parser(arguments)
        .options(known)
        .style(style::allow_long | style::long_allow_next | style::long_allow_adjacent | style::allow_long_disguise)
        .allow_unregistered()
        .run()
        .options;
  } catch (const po::error& error) {
    throw ConfigError(error.what() + std::string("."));
  }
}

[[noreturn]] void reject_flag(const std::string& token) {
  std::vector<std::string> flags{"-idle", "-port", "-phrase"};
  for (const Verb& verb : kVerbs) flags.push_back(std::string("-") + verb.name);
  const std::string flag = token.substr(0, token.find('='));
  throw ConfigError(fmt::format("there is no flag {}.{} \"smpd -help\" lists them.", flag, did_you_mean(flag, flags)));
}

}  // namespace

SmpdCommand parse_smpd_command(const std::vector<std::string>& arguments) {
  SmpdCommand command;
  for (const po::option& token : tokens_of(arguments)) {
    if (token.string_key == "port") {
      command.port = token.value.at(0);
    } else if (token.string_key == "phrase") {
      command.phrase = token.value.at(0);
    } else if (token.string_key == "idle") {
      command.once_idle = true;
    } else if (find_verb(token.string_key) != nullptr) {
      if (!command.name.empty()) {
        throw ConfigError(fmt::format("give only one of -{} and -{}.", command.name, token.string_key));
      }
      command.name = token.string_key;
    } else if (token.original_tokens.at(0).starts_with('-')) {
      reject_flag(token.original_tokens.at(0));
    } else {
      command.operands.push_back(token.original_tokens.at(0));
    }
  }
  const Verb* verb = find_verb(command.name);
  if (verb == nullptr) throw ConfigError("say what to do.\n" + smpd_usage());
  // The word is not quoted, since it may be a part of a password.
  if (command.operands.size() > verb->most_operands)
    throw ConfigError(fmt::format("-{} has a word too many.", verb->name));
  if (command.phrase && !verb->takes_phrase) throw ConfigError(fmt::format("-{} takes no -phrase.", verb->name));
  if (command.once_idle && command.name != "restart") throw ConfigError("only -restart takes -idle.");
  return command;
}

std::string smpd_usage() {
  std::string usage = "Usage: smpd COMMAND [-port N] [-phrase TEXT]\n\n";
  for (const Verb& verb : kVerbs) {
    if (verb.help != nullptr)
      usage += fmt::format("  {:27}{}\n", fmt::format("-{} {}", verb.name, verb.operands), verb.help);
  }
  return usage + "\n-phrase gives the password on the command line, where other users can see it.";
}

}  // namespace tessera::manager
