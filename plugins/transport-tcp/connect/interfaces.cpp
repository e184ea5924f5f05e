#include "plugins/transport-tcp/connect/interfaces.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string_view>

#include "plugins/transport-tcp/connect/address.hpp"

namespace tessera::tcp {
namespace {

// An interface's name, the start of a name followed by *, an address, or ADDRESS/BITS.
class Rule {
 public:
  Rule(std::string_view text, const char* setting) : name_(text) {
    const std::size_t slash = text.find('/');
    subnet_ = Ip::parse(text.substr(0, slash));
    if (slash == std::string_view::npos) return;
    const std::string_view digits = text.substr(slash + 1);
    std::uint8_t bits = 0;
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), bits);
    bits_ = bits + (subnet_ && subnet_->is_v4() ? Ip::kV4PrefixBits : 0);
    if (!subnet_ || parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size() || bits_ > Ip::kBits) {
      throw std::runtime_error("\"" + name_ + "\" in " + setting + " is not a subnet such as 10.0.0.0/8 or fd00::/64.");
    }
  }

  bool matches(const InterfaceAddress& address) const {
    if (subnet_) return subnet_->is_v4() == address.ip.is_v4() && subnet_->common_bits(address.ip) >= bits_;
    if (name_.ends_with('*')) return address.name.starts_with(name_.substr(0, name_.size() - 1));
    return address.name == name_;
  }

  const std::string& text() const { return name_; }

 private:
  std::string name_;
  std::optional<Ip> subnet_;
  int bits_ = Ip::kBits;
};

// Takes out of `usable` what the rules from the first ^ on match, and gives those before it.
std::vector<Rule> apply_exclusions(const std::vector<std::string>& rules, const char* setting,
                                   std::vector<InterfaceAddress>& usable) {
  std::vector<Rule> wanted;
  bool is_excluding = false;
  for (const std::string_view text : rules) {
    is_excluding = is_excluding || text.starts_with('^');
    const Rule rule(text.substr(text.starts_with('^') ? 1 : 0), setting);
    if (is_excluding) {
      std::erase_if(usable, [&](const InterfaceAddress& address) { return rule.matches(address); });
    } else {
      wanted.push_back(rule);
    }
  }
  return wanted;
}

// A link-local address means nothing without the caller's own name for the link.
void add(Offer& offer, const Ip& ip) {
  if (!ip.is_link_local() && std::ranges::count(offer.ips, ip) == 0) offer.ips.push_back(ip);
}

[[noreturn]] void reject_rules(const std::vector<std::string>& rules, const std::string& setting,
                               const std::vector<InterfaceAddress>& present) {
  std::string asked;
  for (const std::string& rule : rules) asked += (asked.empty() ? "\"" : ", \"") + rule + '"';
  std::string found;
  for (const InterfaceAddress& address : present) {
    found += (found.empty() ? "" : ", ") + address.name + " (" + address.ip.text() + ")";
  }
  throw std::runtime_error(setting + " matches no interface of this node that is up. Asked for: " + asked +
                           ". Found: " + (found.empty() ? "none" : found) + ".");
}

}  // namespace

Offer choose_offer(const std::vector<std::string>& rules, const std::vector<std::string>& node_addresses) {
  std::vector<Ip> proven;
  for (const std::string& text : node_addresses) {
    if (const auto ip = Ip::parse(text); ip && !ip->is_link_local()) proven.push_back(*ip);
  }
  Offer offer{{Ip::loopback()}};
  if (rules.empty() && !proven.empty()) {
    for (const Ip& ip : proven) add(offer, ip);
    return offer;
  }

  std::vector<InterfaceAddress> usable = interface_addresses();
  const std::vector<Rule> wanted = apply_exclusions(rules, "tcp.interfaces", usable);
  if (!wanted.empty()) offer = {.is_exclusive = true};
  for (const Rule& rule : wanted) {
    for (const InterfaceAddress& address : usable) {
      if (rule.matches(address)) add(offer, address.ip);
    }
  }
  if (offer.ips.empty()) reject_rules(rules, "tcp.interfaces", interface_addresses());
  if (offer.is_exclusive) return offer;

  const auto is_proven = [&](const InterfaceAddress& address) { return std::ranges::count(proven, address.ip) > 0; };
  const bool has_proven = std::ranges::any_of(usable, is_proven);
  for (const InterfaceAddress& address : usable) {
    if (has_proven ? is_proven(address) : !address.ip.is_loopback()) add(offer, address.ip);
  }
  return offer;
}

RailChoice choose_rails(const std::vector<std::string>& rules) {
  RailChoice choice;
  if (rules.empty()) return choice;
  std::vector<InterfaceAddress> usable = interface_addresses();
  std::erase_if(usable, [](const InterfaceAddress& each) { return each.ip.is_link_local() || each.ip.is_loopback(); });
  const std::vector<InterfaceAddress> present = usable;
  std::vector<std::string> taken;
  std::vector<Rule> wanted = apply_exclusions(rules, "tcp.rails", usable);
  if (wanted.empty()) wanted.emplace_back("*", "tcp.rails");
  for (const Rule& rule : wanted) {
    if (std::ranges::none_of(usable, [&](const InterfaceAddress& each) { return rule.matches(each); })) {
      choice.unmatched.push_back(rule.text());
    }
    for (const InterfaceAddress& address : usable) {
      if (!rule.matches(address) || std::ranges::count(taken, address.name) > 0) continue;
      taken.push_back(address.name);
      choice.ips.push_back(address.ip);
    }
  }
  if (choice.ips.empty()) reject_rules(rules, "tcp.rails", present);
  if (choice.ips.size() > kMostRails) {
    throw std::runtime_error("tcp.rails matches " + std::to_string(choice.ips.size()) +
                             " interfaces, and the limit is " + std::to_string(kMostRails) + ".");
  }
  return choice;
}

}  // namespace tessera::tcp
