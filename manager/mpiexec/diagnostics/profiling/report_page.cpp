#include "manager/mpiexec/diagnostics/profiling/report_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

namespace tessera::manager {
namespace {

// With more ranks than this, neighbours share a bar, a row and a column.
constexpr std::size_t kMostGroups = 128;
constexpr double kPlotSize = 512;
constexpr double kLeft = 64;
constexpr double kTop = 44;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5d6877; --line: #d8dde4; --paper: #fff;
  --blue: #1f62b5; --orange: #e8963c; --alarm: #b3261e; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e4e8ee; --faint: #9aa5b4; --line: #39414d; --paper: #14181e; --blue: #6aa9f0; --alarm: #f2867e; }
}
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1200px;
  margin: 32px auto; padding: 0 24px; }
h1 { font-size: 24px; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 17px; margin: 32px 0 2px; }
p { margin: 4px 0; }
.note { color: var(--faint); font-size: 13px; }
.notice { border-left: 4px solid var(--alarm); padding: 4px 12px; margin: 12px 0; white-space: pre-wrap;
  overflow-wrap: anywhere; font: 13px/1.5 ui-monospace, monospace; }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(440px, 100%), 1fr)); gap: 0 32px; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-top: 8px; }
th, td { padding: 3px 0 3px 28px; text-align: right; border-bottom: 1px solid var(--line); white-space: nowrap; }
th { color: var(--faint); font-weight: 500; }
th:first-child, td:first-child { text-align: left; padding-left: 0; min-width: 180px; }
svg { width: 100%; max-width: 600px; }
svg text { fill: var(--faint); font-size: 12px; }
svg rect { shape-rendering: crispEdges; }
.frame { fill: none; stroke: var(--line); }
.computing, .cell { fill: var(--blue); }
.waiting { fill: var(--orange); }
</style>
)";

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool is_special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    result += is_special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return result;
}

std::string table_section(const char* id, const char* title, const char* note, const Table& table) {
  if (table.rows.empty()) return "";
  std::string html =
      fmt::format(R"(<h2>{}</h2><p class="note">{}</p><div class="scroll"><table id="{}"><tr>)", title, note, id);
  for (const std::string& heading : table.headings) html += "<th>" + escaped(heading) + "</th>";
  for (const auto& row : table.rows) {
    html += "</tr>\n<tr>";
    for (const std::string& cell : row) html += "<td>" + escaped(cell) + "</td>";
  }
  return html + "</tr></table></div>\n";
}

std::string label(double x, double y, const char* anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, escaped(text));
}

struct Box {
  double x;
  double y;
  double width;
  double height;
};

std::string shape(const char* style, Box box, std::string_view tip = "", double opacity = 1) {
  return fmt::format(
      R"(<rect class="{}" x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" opacity="{:.2f}">{}</rect>)", style,
      box.x, box.y, box.width, box.height, opacity, tip.empty() ? "" : "<title>" + escaped(tip) + "</title>");
}

class Plots {
 public:
  explicit Plots(const Profile& profile)
      : profile_(profile),
        per_group_((profile.ranks().size() - 1) / kMostGroups + 1),
        groups_((profile.ranks().size() - 1) / per_group_ + 1) {}

  std::string times() const {
    std::vector<std::pair<std::int64_t, std::int64_t>> means(groups_);
    std::int64_t longest = 1;
    for (std::size_t group = 0; group < groups_; ++group) {
      const std::vector<Profile::Rank> ranks = members(group);
      for (const Profile::Rank& rank : ranks) {
        means[group].first += rank.computing / std::ssize(ranks);
        means[group].second += rank.in_mpi / std::ssize(ranks);
      }
      longest = std::max(longest, means[group].first + means[group].second);
    }
    const double step = std::min(kPlotSize / static_cast<double>(groups_), 40.0);
    const double thickness = step > 8 ? step * 0.75 : step;
    const double bottom = kTop + step * static_cast<double>(groups_);
    const double scale = kPlotSize / static_cast<double>(longest);
    std::string svg = shape("computing", {kLeft, 14, 12, 12}) + label(kLeft + 18, 24, "start", "computing") +
                      shape("waiting", {kLeft + 110, 14, 12, 12}) + label(kLeft + 128, 24, "start", "in MPI");
    for (std::size_t group = 0; group < groups_; ++group) {
      const auto [computing, waiting] = means[group];
      const std::string tip =
          fmt::format("{}: {} computing, {} in MPI", name_of(group), time_text(computing), time_text(waiting));
      const double y = kTop + step * static_cast<double>(group) + (step - thickness) / 2;
      const double middle = scale * static_cast<double>(computing);
      svg += shape("computing", {kLeft, y, middle, thickness}, tip) +
             shape("waiting", {kLeft + middle, y, scale * static_cast<double>(waiting), thickness}, tip) + "\n";
    }
    svg += row_labels(step, "rank") + label(kLeft, bottom + 18, "start", "0") +
           label(kLeft + kPlotSize / 2, bottom + 18, "middle", time_text(longest / 2)) +
           label(kLeft + kPlotSize, bottom + 18, "end", time_text(longest));
    return figure("times", "Time of each rank", svg, bottom + 28);
  }

  std::string traffic() const {
    std::map<std::pair<std::size_t, std::size_t>, Profile::Traffic> cells;
    for (const Profile::Traffic& pair : profile_.traffic()) {
      Profile::Traffic& cell = cells[{pair.from / per_group_, pair.to / per_group_}];
      cell.messages += pair.messages;
      cell.bytes += pair.bytes;
    }
    std::int64_t most = 1;
    for (const auto& [place, cell] : cells) most = std::max(most, cell.bytes);

    const double step = kPlotSize / static_cast<double>(groups_);
    std::string svg = shape("frame", {kLeft, kTop, kPlotSize, kPlotSize});
    for (const auto& [place, cell] : cells) {
      const Box box{kLeft + step * static_cast<double>(place.second), kTop + step * static_cast<double>(place.first),
                    step, step};
      const std::string tip = fmt::format("{} to {}: {} in {} message{}", name_of(place.first), name_of(place.second),
                                          bytes_text(cell.bytes), cell.messages, cell.messages == 1 ? "" : "s");
      svg += shape("cell", box, tip, shade(cell.bytes, most)) + "\n";
    }
    svg += row_labels(step, "from") + label(kLeft + kPlotSize / 2, 16, "middle", "to");
    for (std::size_t group = 0; group < groups_; group += label_step()) {
      svg += label(kLeft + step * (static_cast<double>(group) + 0.5), kTop - 8, "middle", number_of(group));
    }
    double x = kLeft;
    for (std::int64_t bytes = most; bytes > 0 && bytes >= most / 1000 && !cells.empty(); bytes /= 10, x += 110) {
      svg += shape("computing", {x, kTop + kPlotSize + 14, 12, 12}, "", shade(bytes, most)) +
             label(x + 18, kTop + kPlotSize + 24, "start", bytes_text(bytes));
    }
    return figure("traffic", "Bytes between ranks", svg, kTop + kPlotSize + 34);
  }

 private:
  // Three decades are told apart.
  static double shade(std::int64_t bytes, std::int64_t most) {
    const double decades =
        std::log10(static_cast<double>(most) / static_cast<double>(std::max<std::int64_t>(bytes, 1)));
    return std::max(1 - 0.3 * decades, 0.1);
  }

  static std::string figure(const char* id, const char* title, const std::string& svg, double height) {
    return fmt::format(R"(<svg id="{}" role="img" aria-label="{}" viewBox="0 0 {} {:.0f}">{}</svg>)", id, title,
                       kLeft + kPlotSize + 8, height, svg);
  }

  std::vector<Profile::Rank> members(std::size_t group) const {
    const std::vector<Profile::Rank>& all = profile_.ranks();
    const auto first = static_cast<std::ptrdiff_t>(group * per_group_);
    return {all.begin() + first,
            all.begin() + std::min(first + static_cast<std::ptrdiff_t>(per_group_), std::ssize(all))};
  }

  std::string name_of(std::size_t group) const {
    std::vector<const ProfiledRank*> ranks;
    for (const Profile::Rank& rank : members(group)) ranks.push_back(rank.profiled);
    return ranks_text(ranks);
  }

  std::string number_of(std::size_t group) const {
    return std::to_string(profile_.ranks()[group * per_group_].profiled->process);
  }

  std::size_t label_step() const { return groups_ <= 16 ? 1 : groups_ <= 64 ? 4 : 16; }

  std::string row_labels(double step, const char* title) const {
    std::string svg = label(0, kTop - 8, "start", title);
    for (std::size_t group = 0; group < groups_; group += label_step()) {
      svg += label(kLeft - 8, kTop + step * (static_cast<double>(group) + 0.5) + 4, "end", number_of(group));
    }
    return svg;
  }

  const Profile& profile_;
  std::size_t per_group_;
  std::size_t groups_;
};

}  // namespace

std::string report_page(const Profile& profile, const std::string& program, const std::vector<std::string>& notices) {
  std::string html(kHead);
  html += fmt::format("<title>{0}: MPI report</title></head><body>\n<h1>{0}</h1>\n<p>{1}</p>\n<p>{2}</p>\n",
                      escaped(program), escaped(profile.overview()), escaped(profile.imbalance()));
  for (const std::string& notice : notices) html += R"(<p class="notice">)" + escaped(notice) + "</p>\n";
  if (!profile.ranks().empty()) {
    const Plots plots(profile);
    html += R"(<div class="plots"><section><h2>Computing and waiting</h2>
<p class="note">Ranks that wait long in MPI are held up by those that compute longest.</p>)";
    html += plots.times() + R"(</section><section><h2>Who sent how much to whom</h2>
<p class="note">All messages. Direct use of shared memory, by collectives and windows, is not shown.</p>)";
    html += plots.traffic() + "</section></div>\n";
  }
  html +=
      table_section("functions", "Functions",
                    "Calls and bytes are sums over the ranks. The share is of all their time; the times are per rank.",
                    profile.functions());
  html += table_section("communicators", "Communicators",
                        "Sends, receives and collectives; not the waits for their requests.", profile.communicators());
  html += table_section("transports", "Transports", "Messages by the way that they took.", profile.transports());
  return html + "</body></html>\n";
}

}  // namespace tessera::manager
