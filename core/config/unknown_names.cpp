#include "core/config/unknown_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

constexpr auto kSecretWords =
    std::to_array<std::string_view>({"password", "passphrase", "phrase", "passwd", "pass", "pwd", "secret"});

struct Synonyms {
  std::string_view setting;
  std::string_view words;
};

constexpr auto kSynonyms = std::to_array<Synonyms>({
    {"nodes", "hosts host hostfile hostlist machines machinefile nodelist node_list computers cluster"},
    {"smpd.allow_users", "users allowed_users groups allow_groups allowed_groups"},
    {"tcp.interfaces", "interface iface network"},
    {"log.level", "loglevel verbose debug"},
});

std::string_view last_part_of(std::string_view name) { return name.substr(name.rfind('.') + 1); }

// For a line that stands in the wrong section, or in none.
std::string advice_on_section(const std::string& name, const std::vector<std::string>& known, bool is_in_file) {
  std::vector<std::string> meant;
  for (const std::string& setting : known) {
    if (is_in_file && name.ends_with('.' + setting)) {
      return fmt::format(" Did you mean \"{}\"? It does not belong below \"{}\", so take its indentation away.",
                         setting, name.substr(0, name.size() - setting.size() - 1));
    }
    if (last_part_of(setting) == last_part_of(name)) meant.push_back(setting);
  }
  if (meant.empty()) return "";
  return fmt::format(" Did you mean \"{}\"?{}", join(meant, "\" or \""),
                     is_in_file ? " Write that whole name, or indent the line below its section." : "");
}

std::string advice_on_name(const Assignment& assignment, const std::vector<std::string>& known) {
  const std::string& name = assignment.name;
  for (const Synonyms& synonyms : kSynonyms) {
    if (std::ranges::count(split(synonyms.words, ' '), last_part_of(name)) > 0)
      return fmt::format(" Did you mean \"{}\"?", synonyms.setting);
  }
  // "tcp.port" is nearer to tcp.ports than to smpd.port.
  const auto in_its_section = [&](const std::string& other) {
    return other.substr(0, other.rfind('.') + 1) == name.substr(0, name.rfind('.') + 1);
  };
  const std::optional<std::string> nearest = nearest_name(name, known);
  const bool is_misspelt = nearest && in_its_section(*nearest);
  const std::string advice =
      is_misspelt ? "" : advice_on_section(name, known, assignment.source == Assignment::Source::file);
  return advice.empty() ? did_you_mean(name, known) : advice;
}

}  // namespace

bool names_a_secret(std::string_view name) {
  std::string words = lower_case(name);
  if (words == "password.file") return false;
  std::ranges::replace_if(
      words, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
  return std::ranges::any_of(split(words, ' '),
                             [](const std::string& word) { return std::ranges::count(kSecretWords, word) > 0; });
}

std::string explain_unknown_name(const Assignment& assignment, const std::vector<std::string>& known) {
  const std::string& name = assignment.name;
  if (names_a_secret(name) || names_a_secret(assignment.value.substr(0, assignment.value.find_first_of(":= "))))
    return kSecretAdvice;
  if (assignment.source == Assignment::Source::file) {
    if (name.find_first_of(":=") != std::string::npos) return "write \"name: value\", with a space after the colon.";
    if (name.starts_with("smpd.accounts."))
      return "write smpd.accounts as a list of THERE=HERE, such as [Ada.Smith=ada, Bob.Jones=bob].";
    for (const std::string& setting : known) {
      if (setting.starts_with(name + '.')) {
        return fmt::format("below {} go lines of the form \"name: value\", with a space after the colon, as for {}.",
                           name, setting);
      }
      if (name.starts_with(setting + '.') && advice_on_section(name, known, true).empty())
        return fmt::format(
            "{0} takes a value, and no further names. Write \"{0}: value\", or for a list \"{0}: [a, b]\".", setting);
    }
  }
  return fmt::format("there is no setting \"{}\".{} \"mpictl info\" lists them all.", name,
                     advice_on_name(assignment, known));
}

}  // namespace tessera
