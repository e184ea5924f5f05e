#include "manager/smpd/control/operands.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "core/config/setting_values.hpp"
#include "manager/os/prompt.hpp"
#include "manager/os/terminal.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kMaxPipedSecret = 4096;

// "2 a 1 b" gives "a:1" and "b".
std::vector<std::string> without_count(const std::vector<std::string>& words, std::string_view origin) {
  std::vector<std::string> items;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const bool has_slots = index + 1 < words.size() && parse_integer(words[index + 1]);
    const std::string& host = words[index];
    const bool is_bare_address = host.find(':') != std::string::npos && !host.starts_with('[');
    items.push_back(has_slots ? (is_bare_address ? '[' + host + ']' : host) + ':' + words[++index] : host);
  }
  if (parse_integer(words.front()) != std::ssize(items)) {
    throw ConfigError(fmt::format("{}: the first word promises {} hosts, but {} follow. Write HOST[:SLOTS] for each.",
                                  origin, words.front(), items.size()));
  }
  return items;
}

}  // namespace

std::vector<NodeEntry> parse_node_list(const std::vector<std::string>& words, std::string_view origin) {
  const bool is_counted = !words.empty() && parse_integer(words.front());
  std::vector<NodeEntry> nodes = parse_nodes(join(is_counted ? without_count(words, origin) : words, ","), origin);
  for (const NodeEntry& node : nodes) {
    if (parse_integer(node.host)) {
      throw ConfigError(fmt::format("{}: {} is no host's name. A host's slots follow a colon, as in beta:{}.", origin,
                                    node.host, node.host));
    }
  }
  return nodes;
}

std::string ask_for_secret_line(std::string_view question) {
  if (can_prompt()) return prompt_for_secret(question).value_or("");
  std::string secret;
  for (char next = 0; secret.size() < kMaxPipedSecret && read_standard_input({&next, 1}) == 1; secret += next) {
    if (next == '\0') throw std::runtime_error("the input is not UTF-8 text");
    if (next == '\n' && !trim(secret).empty()) break;
  }
  return std::string(trim(secret));
}

std::string ask_for_password() {
  std::string password = ask_for_secret_line("The password that all nodes share: ");
  if (can_prompt() && !password.empty() && prompt_for_secret("Once more: ") != password)
    throw std::runtime_error("the two differ, so nothing was changed");
  return password;
}

}  // namespace tessera::manager
