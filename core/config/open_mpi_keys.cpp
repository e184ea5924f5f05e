#include "core/config/open_mpi_keys.hpp"

#include <algorithm>
#include <optional>

#include "core/log/log.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

constexpr std::string_view kFrameworks[] = {
    "accelerator", "bml",  "btl",   "coll", "ess",  "fbtl",   "fcoll", "fs",     "grpcomm",  "hwloc", "io",   "mca",
    "memory",      "mpi",  "mpool", "mtl",  "odls", "ompi",   "oob",   "opal",   "orte",     "osc",   "plm",  "pmix",
    "pml",         "prte", "psec",  "gds",  "ras",  "rcache", "rmaps", "routed", "sharedfp", "shmem", "smsc", "topo"};

constexpr std::string_view kFirstPort = "btl_tcp_port_min_v4";
constexpr std::string_view kPortCount = "btl_tcp_port_range_v4";

bool is_open_mpi_key(std::string_view key) {
  return key.find('.') == std::string_view::npos &&
         std::count(std::begin(kFrameworks), std::end(kFrameworks), key.substr(0, key.find('_'))) != 0;
}

std::optional<Override> transports_for_btl(std::string_view value) {
  const bool exclude = value.starts_with('^');
  std::vector<std::string> names;
  for (const std::string& name : split(lower_case(value.substr(exclude ? 1 : 0)), ',')) {
    // There the order says nothing, and shared memory always wins.
    if (name == "sm" || name == "vader") names.insert(names.begin(), "shm");
    if (name == "tcp") names.push_back(name);
  }
  if (names.empty()) return std::nullopt;
  return Override{"transport", (exclude ? "^" : "") + join(names, ",")};
}

Override port_range(const Override& first, const std::vector<Override>& all) {
  constexpr std::int64_t kLastPort = 65535;
  const auto port = parse_integer(first.value);
  if (!port || *port < 1 || *port > kLastPort) return {"tcp.ports", first.value};
  std::int64_t count = kLastPort;
  for (const Override& other : all) {
    if (other.key == kPortCount) count = std::min(parse_integer(other.value).value_or(0), kLastPort);
  }
  return {"tcp.ports", fmt::format("{}-{}", *port, std::min(*port + std::max<std::int64_t>(count, 0) - 1, kLastPort))};
}

std::optional<Override> ours_for(const Override& theirs, const std::vector<Override>& all) {
  if (theirs.key == "btl") return transports_for_btl(trim(theirs.value));
  if (theirs.key == "btl_tcp_if_include") return Override{"tcp.interfaces", theirs.value};
  if (theirs.key == "btl_tcp_if_exclude") return Override{"tcp.interfaces", '^' + theirs.value};
  if (theirs.key == kFirstPort) return port_range(theirs, all);
  return std::nullopt;
}

}  // namespace

std::vector<Assignment> assignments_from_flags(const std::vector<Override>& overrides) {
  const bool has_first_port =
      std::any_of(overrides.begin(), overrides.end(), [](const Override& flag) { return flag.key == kFirstPort; });
  std::vector<Assignment> assignments;
  std::vector<std::string> ignored;
  for (const Override& flag : overrides) {
    const std::string origin = "--mca " + flag.key;
    if (const auto ours = is_open_mpi_key(flag.key) ? ours_for(flag, overrides) : flag) {
      assignments.push_back({Assignment::Source::flag, lower_case(ours->key), ours->value, origin});
    } else if (flag.key != kPortCount || !has_first_port) {
      ignored.push_back(origin + ' ' + flag.value);
    }
  }
  if (!ignored.empty()) log::warning("ignoring what only Open MPI needs: {}", join(ignored, ", "));
  return assignments;
}

}  // namespace tessera
