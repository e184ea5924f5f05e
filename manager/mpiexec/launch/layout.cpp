#include "manager/mpiexec/launch/layout.hpp"

#include <fmt/format.h>

#include <map>

#include "support/os/host_name.hpp"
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

}  // namespace

Layout lay_out(const std::vector<Section>& sections, JobHosts* job_hosts, const Options& options) {
  const bool only_here = options.route == RouteKind::local;
  const std::string here = host_name();
  Layout layout;
  Shares shares;
  for (std::size_t index = 0; index < sections.size(); ++index) {
    const Section& section = sections[index];
    std::optional<Placer> own_placer;
    Placer& placer =
        section.hosts.empty() ? job_hosts->placer : own_placer.emplace(named_hosts(section.hosts), options.spread);
    const bool takes_all_slots = own_placer || (job_hosts->gives_size && sections.size() == 1);
    const int count = section.count > 0 ? section.count : takes_all_slots ? placer.slots() : 1;
    if (std::ssize(layout.ranks) + count > kMostRanks)
      throw ConfigError(fmt::format("a job may have at most {} ranks.", kMostRanks));
    for (int i = 0; i < count; ++i) {
      layout.ranks.push_back({only_here ? here : placer.next(), static_cast<std::int32_t>(index)});
      shares.add(layout.ranks.back().host, 1);
    }
    // A host that the user names is mandatory, even if it gets no rank.
    if (!only_here && (own_placer || !options.job.hosts.empty())) {
      for (const Host& host : placer.hosts()) shares.add(host.name, 0);
    }
  }
  layout.shares = shares.all();
  return layout;
}

}  // namespace tessera::manager
