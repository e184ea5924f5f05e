#include "manager/mpiexec/cli/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <iterator>
#include <map>
#include <utility>

#include "manager/mpiexec/cli/flags.hpp"
#include "manager/mpiexec/cli/microsoft_flags.hpp"
#include "manager/mpiexec/cli/placement_flags.hpp"
#include "manager/mpiexec/cli/text_file.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

namespace po = boost::program_options;

using Words = std::vector<std::string>;

constexpr const char* kProgramKey = "program and arguments";
constexpr const char* kSectionKey = "next section";
constexpr const char* kBindingVariable = "OMPI_MCA_hwloc_base_binding_policy";
constexpr const char* kAffinityVariable = "MPIEXEC_AFFINITY";
constexpr std::string_view kSectionJoint = ":";

const std::map<std::string, const Flag*>& flags_by_name() {
  static const auto flags = [] {
    std::map<std::string, const Flag*> found;
    for (const FlagGroup& group : flag_groups()) {
      for (const Flag& flag : group.flags) {
        for (const std::string& name : split(flag.names, ',')) found[name] = &flag;
      }
    }
    return found;
  }();
  return flags;
}

const Flag& flag_named(const std::string& name, const std::string& dashes) {
  if (const auto flag = flags_by_name().find(name); flag != flags_by_name().end()) return *flag->second;
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto joined = flags_by_name().find(name.substr(0, digits));
  if (joined != flags_by_name().end() && *joined->second->values != '\0')
    throw ConfigError(fmt::format("there is no flag {0}{1}. Write {0}{2} {3}, with a space.", dashes, name,
                                  joined->first, name.substr(digits)));
  if (name == "password")
    throw ConfigError(fmt::format(
        "there is no flag {}{}. -pwdfile FILE gives an account's password, and -phrase the managers'.", dashes, name));
  Words known;
  for (const FlagGroup& group : flag_groups()) {
    for (const Flag& flag : group.flags) {
      for (const std::string& other : split(flag.names, ',')) known.push_back(dashes + other);
    }
  }
  throw ConfigError(fmt::format("there is no flag {}{}.{} mpiexec --help lists them.", dashes, name,
                                name.size() > 1 ? did_you_mean(dashes + name, known) : ""));
}

// Word processors and slides turn a flag's hyphen into an en dash, an em dash or a minus sign.
void reject_typographic_dash(const std::string& word) {
  for (const std::string_view dash : {"\xE2\x80\x93", "\xE2\x80\x94", "\xE2\x88\x92"}) {
    if (!word.starts_with(dash)) continue;
    const std::string name = word.substr(dash.size(), word.find('=') - dash.size());
    if (flags_by_name().contains(name))
      throw ConfigError(
          fmt::format("{0}{1} starts with a typographic dash, as pasted text may. Type -{1}.", dash, name));
  }
}

// Microsoft's mpiexec takes a flag in any case, and its -c is -cores. Our -N, -H and -V keep their meaning after a
// dash.
std::string name_on_windows(const std::string& name, bool has_slash) {
  const std::string lower = lower_case(name);
  if (lower == "c") return "cores";
  return (has_slash || !flags_by_name().contains(name)) && flags_by_name().contains(lower) ? lower : name;
}

// A path that starts with a slash may be that of a program.
bool is_slash_flag(const std::string& word) {
  return word.size() > 1 && word[0] == '/' && word.find_first_of("/\\.", 1) >= word.find('=');
}

po::option take(Words& words, const std::string& key, std::size_t skipped, std::size_t values) {
  const auto first = words.begin() + static_cast<std::ptrdiff_t>(skipped);
  const auto last = first + static_cast<std::ptrdiff_t>(values);
  po::option option(key, Words(first, last));
  option.original_tokens = {words.front()};
  words.erase(words.begin(), last);
  return option;
}

// mpiexec's style, as Program_options lets one be added: one dash or two, values that may look like flags, and a
// program that ends the flags of its section.
std::vector<po::option> take_next_option(Words& words, bool is_on_windows) {
  const std::string word = words.front();
  if (word == kSectionJoint) return {take(words, kSectionKey, 1, 0)};
  reject_typographic_dash(word);
  const bool has_slash = is_on_windows && is_slash_flag(word);
  if (word == "--" || word.size() < 2 || (word[0] != '-' && !has_slash)) {
    const std::size_t skipped = word == "--" ? 1 : 0;
    const auto length = static_cast<std::size_t>(std::ranges::find(words, kSectionJoint) - words.begin());
    return {take(words, kProgramKey, skipped, length - skipped)};
  }

  const std::size_t dashes = word[1] == '-' ? 2 : 1;
  const std::size_t equals = word.find('=');
  words.front() = word.substr(0, equals);
  std::string name = words.front().substr(dashes);
  if (is_on_windows) name = name_on_windows(name, has_slash);
  const std::string lead = word.substr(0, dashes);
  const Flag& flag = flag_named(name, lead);
  if (equals != std::string::npos) words.insert(words.begin() + 1, word.substr(equals + 1));
  const std::size_t values =
      flag.count_values != nullptr ? flag.count_values(std::span(words).subspan(1)) : split(flag.values, ' ').size();
  if (values == 0 && equals != std::string::npos) throw ConfigError(fmt::format("{} takes no value.", words.front()));
  if (values >= words.size())
    throw ConfigError(fmt::format("{0} lacks a value. Write {0} {1}.", words.front(), flag.values));
  return {take(words, name, 1, values)};
}

std::vector<po::option> split_into_options(const Words& words, bool is_on_windows) {
  // The table of flags is the description, so to Program_options itself every flag is unregistered.
  const po::options_description none;
  return po::command_line_parser(words)
      .options(none)
      .allow_unregistered()
      .extra_style_parser([is_on_windows](Words& rest) { return take_next_option(rest, is_on_windows); })
      .run()
      .options;
}

class Parser {
 public:
  Options parse(const Words& words, bool is_on_windows) {
    options_.dialect.is_on_windows = is_on_windows;
    options_.sections.emplace_back();
    if (const auto limit = environment_variable("MPIEXEC_TIMEOUT"); limit && !limit->empty() && *limit != "-1") {
      options_.timeout_seconds = parse_timeout(*limit, "MPIEXEC_TIMEOUT");
    }
    if (const auto policy = environment_variable(kBindingVariable); policy && !policy->empty())
      apply_placement_key({options_, section(), kBindingVariable, {"hwloc_base_binding_policy", *policy}});
    if (const auto layout = environment_variable(kAffinityVariable); layout && !layout->empty())
      set_affinity_layout({options_, section(), kAffinityVariable, {*layout}});
    apply(words, false);
    if (!options_.wants_help && !options_.wants_version && options_.account.task == AccountTask::none)
      require_program();
    settle_microsoft_defaults(options_);
    return std::move(options_);
  }

 private:
  SectionOptions& section() { return options_.sections.back(); }

  void require_program() {
    if (!section().command.empty()) return;
    throw ConfigError(options_.sections.size() > 1
                          ? fmt::format("section {} has no program.", options_.sections.size())
                          : "no program was given. Usage: mpiexec -n 4 PROGRAM [ARGUMENTS]; --help has the rest.");
  }

  void apply(const Words& words, bool from_file) {
    for (const po::option& option : split_into_options(words, options_.dialect.is_on_windows)) {
      Dialect& dialect = options_.dialect;
      dialect.is_microsofts = dialect.is_microsofts ||
                              (option.string_key != kProgramKey && option.original_tokens.front().starts_with('/'));
      dialect.has_capital_n = dialect.has_capital_n || option.string_key == "N";
      if (option.string_key == kSectionKey) {
        require_program();
        options_.sections.emplace_back();
      } else if (option.string_key == kProgramKey) {
        if (!section().command.empty()) throw ConfigError("after -configfile, put \":\" before another program.");
        section().command = option.value;
      } else if (const Flag& flag = *flags_by_name().at(option.string_key); flag.apply != nullptr) {
        flag.apply({options_, section(), option.original_tokens.front(), option.value});
      } else if (from_file) {
        throw ConfigError("a config file cannot name another.");
      } else {
        apply_file(option.value.front());
      }
    }
  }

  // A line of flags alone counts with the next, and so does one that ends in a backslash.
  void apply_file(const std::string& path) {
    Words words;
    int number = 0;
    for (const std::string& line : text_lines(read_text_file(path, "config file"), path)) {
      const std::string origin = fmt::format("{}:{}", path, ++number);
      std::ranges::move(line_words(line, origin), std::back_inserter(words));
      if (words.empty()) continue;
      if (words.back() == "\\") {
        words.pop_back();
        continue;
      }
      if (!section().command.empty() && words.front() != kSectionJoint) options_.sections.emplace_back();
      try {
        apply(std::exchange(words, {}), true);
      } catch (const ConfigError& error) {
        throw ConfigError(fmt::format("{}: {}", origin, error.what()));
      }
    }
    if (!words.empty()) throw ConfigError(fmt::format("{}:{}: the last line ends in a backslash.", path, number));
  }

  Options options_;
};

}  // namespace

Options parse_command_line(const std::vector<std::string>& words, bool is_on_windows) {
  return Parser().parse(words, is_on_windows);
}

std::string help_text() {
  std::string text =
      "Usage: mpiexec [FLAGS] PROGRAM [ARGUMENTS] [: [FLAGS] PROGRAM [ARGUMENTS]]...\n"
      "Starts the ranks of an MPI job. A flag takes one dash or two.\n";
  for (const FlagGroup& group : flag_groups()) {
    if (group.title == nullptr) continue;
    text += fmt::format("\n{}:\n", group.title);
    for (const Flag& flag : group.flags) {
      if (flag.help == nullptr) continue;
      text += fmt::format("  {:<35}  {}\n", fmt::format("-{} {}", join(split(flag.names, ','), ", -"), flag.values),
                          flag.help);
    }
  }
  return text;
}

}  // namespace tessera::manager
