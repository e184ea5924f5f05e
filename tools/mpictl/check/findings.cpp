#include "tools/mpictl/check/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "support/host_ranges.hpp"

namespace tessera::mpictl {

void Findings::report(Verdict verdict, std::string_view text) {
  has_fault_ |= verdict == Verdict::fault;
  std::string line = fmt::format("{:7}{}\n",
                                 verdict == Verdict::ok     ? "ok"
                                 : verdict == Verdict::note ? "note"
                                                            : "FAULT",
                                 text);
  for (std::size_t place = 0; (place = line.find("\n  ", place)) != std::string::npos;) line.insert(++place, "       ");
  fmt::print("{}", line);
  std::fflush(stdout);
}

void Findings::collect(Verdict verdict, const std::string& node, const std::string& text) {
  const auto same = std::ranges::find_if(
      collected_, [&](const Collected& each) { return each.verdict == verdict && each.text == text; });
  if (same != collected_.end()) return same->nodes.push_back(node);
  collected_.push_back({verdict, text, {node}});
}

bool Findings::has_collected(const std::string& node) const {
  return std::ranges::any_of(collected_,
                             [&](const Collected& each) { return std::ranges::count(each.nodes, node) > 0; });
}

void Findings::report_collected() {
  std::ranges::stable_sort(collected_, {}, &Collected::verdict);
  for (const Collected& each : std::exchange(collected_, {})) {
    report(each.verdict,
           fmt::format("node{} {}: {}", each.nodes.size() > 1 ? "s" : "", compress_host_names(each.nodes), each.text));
  }
}

}  // namespace tessera::mpictl
