#include "manager/mpiexec/launch/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "support/number_list.hpp"
#include "support/os/host_name.hpp"
#include "support/round_robin.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Counts the ranks of each host, whatever the letter case of its name.
class Shares {
 public:
  void add(const std::string& host, int ranks) {
    const std::size_t index = indices_.emplace(lower_case(host), shares_.size()).first->second;
    if (index == shares_.size()) shares_.push_back({host, 0});
    shares_[index].ranks += ranks;
  }

  const std::vector<NodeShare>& all() const { return shares_; }

 private:
  std::map<std::string, std::size_t> indices_;
  std::vector<NodeShare> shares_;
};

std::vector<std::string> renumber(std::vector<std::string> hosts, Spread::Numbering numbering) {
  if (numbering == Spread::Numbering::round_robin) return round_robin(std::move(hosts), lower_case);
  if (numbering == Spread::Numbering::as_placed) return hosts;
  Shares shares;
  for (const std::string& host : std::exchange(hosts, {})) shares.add(host, 1);
  for (const NodeShare& share : shares.all())
    hosts.insert(hosts.end(), static_cast<std::size_t>(share.ranks), share.host);
  return hosts;
}

}  // namespace

Layout lay_out(const std::vector<Section>& sections, JobHosts* job_hosts, const Options& options) {
  const bool only_here = options.route == RouteKind::local;
  const std::string here = host_name();
  Layout layout;
  Shares shares;
  std::int64_t taken = 0;  // of the job's hosts' slots
  for (const Section& section : sections) taken += section.hosts.empty() ? std::max(section.count, 0) : 0;
  if (job_hosts != nullptr) job_hosts->placer.begin_world();
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const Section& section = sections[index];
    std::optional<Placer> own_placer;
    Placer& placer = section.hosts.empty() ? job_hosts->placer : own_placer.emplace(section.hosts, options.spread);
    const bool takes_all_slots = own_placer || (job_hosts->gives_size && sections.size() == 1);
    int count = section.count > 0 ? section.count : takes_all_slots ? placer.slots() : 1;
    if (section.count == kFreeSlots && !own_placer) {
      count = static_cast<int>(std::max<std::int64_t>(placer.slots() - taken, 1));
      taken += count;
    }
    if (std::ssize(layout.ranks) + count > kMostRanks)
      throw ConfigError(fmt::format("a job may have at most {} ranks.", kMostRanks));
    std::vector<std::string> hosts(static_cast<std::size_t>(count), here);
    if (!only_here) std::ranges::generate(hosts, [&placer] { return placer.next(); });
    for (std::string& host : renumber(std::move(hosts), options.spread.numbering)) {
      shares.add(host, 1);
      layout.ranks.push_back({std::move(host), static_cast<std::int32_t>(index)});
    }
    // A host that the user names is mandatory, even if it gets no rank.
    if (!only_here && (own_placer || !options.job.hosts.empty())) {
      for (const Host& host : placer.hosts()) shares.add(host.name, 0);
    }
  }
  layout.shares = shares.all();
  return layout;
}

std::string describe_layout(const Layout& layout) {
  std::map<std::string, std::vector<std::uint32_t>> ranks_by_host;
  for (std::uint32_t rank = 0; rank < layout.ranks.size(); ++rank)
    ranks_by_host[lower_case(layout.ranks[rank].host)].push_back(rank);
  std::string text = "the ranks' hosts:";
  for (const NodeShare& share : layout.shares) {
    const std::vector<std::uint32_t>& ranks = ranks_by_host[lower_case(share.host)];
    if (!ranks.empty())
      text += fmt::format("\n  {}: rank{} {}", share.host, ranks.size() > 1 ? "s" : "", format_number_list(ranks));
  }
  return text;
}

}  // namespace tessera::manager
