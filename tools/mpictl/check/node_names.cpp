#include "tools/mpictl/check/node_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/printable.hpp"
#include "support/text.hpp"

namespace tessera::mpictl {
namespace {

using manager::Contact;

constexpr const char* kNumerals = "0123456789";

std::string without_domain(std::string_view name) { return lower_case(name.substr(0, name.find('.'))); }

bool is_address(const std::string& name) {
  return name.find(':') != std::string::npos || name.find_first_not_of("0123456789.") == std::string::npos;
}

// With each of its numbers as `spell` gives it.
template <class Spell>
std::string respelt(std::string_view name, Spell spell) {
  std::string result;
  while (!name.empty()) {
    const std::size_t digits = std::min(name.find_first_not_of(kNumerals), name.size());
    result += digits > 0 ? spell(name.substr(0, digits)) : name.substr(0, 1);
    name.remove_prefix(std::max<std::size_t>(digits, 1));
  }
  return result;
}

std::string plain_name(std::string_view name) {
  return respelt(without_domain(name), [](std::string_view number) {
    return number.substr(std::min(number.find_first_not_of('0'), number.size() - 1));
  });
}

std::string name_pattern(std::string_view name) {
  return respelt(without_domain(name), [](std::string_view) { return std::string_view("#"); });
}

// Such as pc02.lab.example, pc2, pc02-ib or an address, for the machine pc02.
bool is_plainly_its_name(const Contact& node) {
  const std::string listed = plain_name(node.host);
  const std::string own = plain_name(node.facts.host);
  return is_address(node.host) || listed == "localhost" || listed == own || listed.starts_with(own + '-') ||
         listed.ends_with('-' + own);
}

std::string where_it_leads(const Contact& node) {
  return fmt::format("node {} ({}) leads to the machine {}", node.host, node.this_machine ? "this machine" : node.place,
                     printable(node.facts.host));
}

}  // namespace

void check_node_names(std::vector<Contact>& nodes, Findings& findings) {
  std::map<std::string, std::string> best_names;  // by the manager's id
  for (const bool must_be_plain : {true, false}) {
    for (const Contact& node : nodes) {
      if (!must_be_plain || is_plainly_its_name(node)) best_names.emplace(node.facts.id, node.host);
    }
  }
  for (const Contact& node : nodes) {
    const std::string& best = best_names.at(node.facts.id);
    const bool is_second = best != node.host;
    if (is_second && !is_plainly_its_name(node) && !is_address(best)) {
      findings.report(Verdict::fault,
                      fmt::format("{}, which is also listed as {}.\n  If that name is stale, mend it in DNS or in this "
                                  "machine's hosts file. If it is an alias, list only one of the two.",
                                  where_it_leads(node), best));
    } else if (!is_plainly_its_name(node) && name_pattern(node.host) == name_pattern(node.facts.host)) {
      findings.report(Verdict::fault, fmt::format("{}.\n  If that name is stale, mend it in DNS or in this machine's "
                                                  "hosts file. If the machine was cloned, give it its own host name.",
                                                  where_it_leads(node)));
    } else if (is_second) {
      findings.report(Verdict::note, fmt::format("{} and {} are one machine, and count as one node.", best, node.host));
    }
  }
  std::erase_if(nodes, [&](const Contact& node) { return best_names.at(node.facts.id) != node.host; });
}

}  // namespace tessera::mpictl
