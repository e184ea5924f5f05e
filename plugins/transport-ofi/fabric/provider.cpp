#include "plugins/transport-ofi/fabric/provider.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "plugins/transport-ofi/fabric/cards.hpp"

namespace tessera::ofi {
namespace {

// Best first: a card with a provider of its own may offer verbs too.
constexpr std::array<std::string_view, 5> kCardProviders{"cxi", "efa", "opx", "psm2", "verbs"};
constexpr std::uint32_t kInterfaceVersion = FI_VERSION(1, 11);

using Offers = std::vector<const fi_info*>;

// "verbs" of "verbs;ofi_rxm".
std::string_view core_name(const fi_info& info) {
  const std::string_view name = info.fabric_attr->prov_name;
  return name.substr(0, name.find(';'));
}

// Empty unless the provider's addresses are IP's.
std::string ip_of(const fi_info& info) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (info.src_addr == nullptr) return {};
  if (info.addr_format == FI_SOCKADDR_IN) {
    inet_ntop(AF_INET, &static_cast<const sockaddr_in*>(info.src_addr)->sin_addr, text.data(), text.size());
  } else if (info.addr_format == FI_SOCKADDR_IN6) {
    inet_ntop(AF_INET6, &static_cast<const sockaddr_in6*>(info.src_addr)->sin6_addr, text.data(), text.size());
  }
  return text.data();
}

bool is_loopback(std::string_view ip) { return ip.starts_with("127.") || ip == "::1"; }

// All providers if the name is empty.
Info find_offers(const Library& library, const std::string& provider) {
  const Info hints(library.dupinfo(nullptr), library.freeinfo);
  if (!hints) throw std::bad_alloc();
  if (!provider.empty()) hints->fabric_attr->prov_name = strdup(provider.c_str());
  hints->caps = FI_MSG | FI_RMA;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  fi_info* found = nullptr;
  const int result = library.getinfo(kInterfaceVersion, nullptr, nullptr, 0, hints.get(), &found);
  if (result != 0 && result != -FI_ENODATA) {
    throw std::runtime_error(fmt::format("libfabric cannot list its providers ({}). It must be version 1.11 or later.",
                                         library.strerror(-result)));
  }
  return {found, library.freeinfo};
}

Offers listed(const Info& first) {
  Offers offers;
  for (const fi_info* info = first.get(); info != nullptr; info = info->next) offers.push_back(info);
  return offers;
}

template <class Name>
std::string names_in(const Offers& offers, Name name_of) {
  std::set<std::string_view> names;
  for (const fi_info* info : offers) names.insert(name_of(*info));
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

[[noreturn]] void reject_provider(const Library& library, const std::string& provider) {
  if (provider != "auto" && std::ranges::count(kCardProviders, provider.substr(0, provider.find(';'))) == 0) {
    throw std::runtime_error(fmt::format("ofi.provider is \"{}\", which libfabric does not offer here. It offers: {}.",
                                         provider, names_in(listed(find_offers(library, "")), core_name)));
  }
  const std::string cards = card_names();
  if (cards.empty()) {
    throw std::runtime_error(
        "this node has no RDMA card.\n  Load the card's driver, or take ofi out of the setting \"transport\". To try "
        "the transport without a card, set ofi.provider to tcp.");
  }
  throw std::runtime_error(fmt::format(
      "libfabric can use none of this node's RDMA cards ({}) with ofi.provider \"{}\".\n  The card's port must be "
      "active, its interface must have an IP address, and its user-space driver (Debian's ibverbs-providers) must be "
      "installed. fi_info shows what libfabric finds.",
      cards, provider));
}

// Lower is better. Sockets listen only where the job's other nodes reach this one, and cards keep libfabric's order.
int rank_of(const fi_info& info, plugin::Host host) {
  const std::string ip = ip_of(info);
  const int link_local = ip.starts_with("fe80:") ? 1 : 0;
  if (drives_a_card(info)) {
    const auto place = static_cast<int>(std::ranges::find(kCardProviders, core_name(info)) - kCardProviders.begin());
    const bool is_over_datagrams = std::string_view(info.fabric_attr->prov_name).ends_with("ofi_rxd");
    return 4 * place + (is_over_datagrams ? 2 : link_local);
  }
  const std::optional<std::string_view> fact = host.fact(TESSERA_FACT_NODE_ADDRESSES);
  const std::vector<std::string> proven = plugin::Host::split(fact.value_or(""));
  if (fact && std::ranges::all_of(proven, is_loopback)) return is_loopback(ip) ? 0 : 1 + link_local;
  if (is_loopback(ip)) return 3;
  return std::ranges::count(proven, ip) > 0 ? 0 : 1 + link_local;
}

}  // namespace

Info choose_provider(const Library& library, plugin::Host host) {
  const std::string provider(host.text("ofi.provider"));
  const Info found = find_offers(library, provider == "auto" ? "" : provider);
  Offers offers = listed(found);
  if (provider == "auto") std::erase_if(offers, [](const fi_info* info) { return !drives_a_card(*info); });
  if (offers.empty()) reject_provider(library, provider);

  if (const std::string_view domain = host.text("ofi.domain"); !domain.empty()) {
    const std::string names = names_in(offers, [](const fi_info& info) { return info.domain_attr->name; });
    std::erase_if(offers, [&](const fi_info* info) { return info->domain_attr->name != domain; });
    if (offers.empty()) {
      throw std::runtime_error(fmt::format("ofi.domain is \"{}\", which this node lacks. It has: {}.", domain, names));
    }
  }
  const fi_info* const best = std::ranges::min(offers, {}, [&](const fi_info* info) { return rank_of(*info, host); });
  Info chosen(library.dupinfo(best), library.freeinfo);
  if (!chosen) throw std::bad_alloc();
  return chosen;
}

bool drives_a_card(const fi_info& info) { return std::ranges::count(kCardProviders, core_name(info)) > 0; }

bool offloads_rdma(const fi_info& info) {
  const std::string_view name = info.fabric_attr->prov_name;
  return name == "verbs;ofi_rxm" || name == "cxi";
}

bool is_on_loopback(const fi_info& info) { return is_loopback(ip_of(info)); }

}  // namespace tessera::ofi
