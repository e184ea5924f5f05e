#include "manager/smpd/control/node_list_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "core/config/settings_file.hpp"
#include "support/quoting.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kNowhere = std::string::npos;

using Lines = std::vector<std::string>;

// Each keeps its line end.
Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return lines;
}

std::size_t comment_start(std::string_view line) {
  for (std::size_t place = line.find('#'); place != kNowhere; place = line.find('#', place + 1)) {
    if (place == 0 || line[place - 1] == ' ' || line[place - 1] == '\t') return place;
  }
  return kNowhere;
}

std::string_view code_of(std::string_view line) { return trim(line.substr(0, comment_start(line))); }

std::string comment_of(std::string_view line) {
  const std::size_t start = comment_start(line);
  return start == kNowhere ? "" : std::string(trim(line.substr(start)));
}

std::size_t indent_of(std::string_view line) { return line.find_first_not_of(' '); }

bool is_the_key(std::string_view line) {
  const std::string_view code = code_of(line);
  std::string key = lower_case(trim(code.substr(0, code.find(':'))));
  std::erase_if(key, [](char character) { return character == '"' || character == '\''; });
  return key == "nodes";
}

// Past the last line that has a part of the key's value.
Lines::iterator end_of_value(Lines::iterator key, Lines::iterator end) {
  auto past = key + 1;
  for (auto line = past; line != end; ++line) {
    const std::string_view code = code_of(*line);
    if (code.empty()) continue;
    if (indent_of(*line) <= indent_of(*key) && !code.starts_with("- ") && !code.starts_with(']')) break;
    past = line + 1;
  }
  return past;
}

// The host that a line of a block list names, if it does.
std::string host_in(std::string_view line, const std::string& path) {
  try {
    const Settings one(parse_settings_file(fmt::format("nodes:\n{}", code_of(line)), path));
    return one.nodes().size() == 1 ? one.nodes().front().host : "";
  } catch (const ConfigError&) {
    return "";
  }
}

std::string item_for(const NodeEntry& node) {
  const auto is_plain = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '.' || character == '-';
  };
  const bool plain = std::ranges::all_of(node.host, is_plain) && node.host[0] != '-' && lower_case(node.host) != "null";
  const std::string host = plain ? node.host : quote(node.host);
  return node.slots == 0 ? host : fmt::format("{{host: {}, slots: {}}}", host, node.slots);
}

// Comments on and above a node's line stay with that node. The others gather at the top.
Lines new_list(const Lines& old, const std::vector<NodeEntry>& nodes, const std::string& path) {
  std::map<std::string, Lines> above;
  std::map<std::string, std::string> beside;
  Lines homeless;
  Lines waiting;
  for (auto line = old.begin() + 1; line != old.end(); ++line) {
    const std::string host = code_of(*line).empty() ? "" : host_in(*line, path);
    const bool stays = std::ranges::count(nodes, host, &NodeEntry::host) != 0 && !beside.contains(host);
    if (stays) {
      above[host] = std::exchange(waiting, {});
      beside[host] = comment_of(*line);
    } else if (!comment_of(*line).empty()) {
      waiting.push_back("  " + comment_of(*line));
    }
    if (!host.empty() || line + 1 == old.end()) {
      homeless.insert(homeless.end(), waiting.begin(), waiting.end());
      waiting.clear();
    }
  }

  const auto commented = [](const std::string& code, const std::string& comment) {
    return comment.empty() ? code : code + "  " + comment;
  };
  Lines list{commented(nodes.empty() ? "nodes: []" : "nodes:", comment_of(old.front()))};
  list.insert(list.end(), homeless.begin(), homeless.end());
  for (const NodeEntry& node : nodes) {
    const Lines comments = std::exchange(above[node.host], {});
    list.insert(list.end(), comments.begin(), comments.end());
    list.push_back(commented("  - " + item_for(node), std::exchange(beside[node.host], "")));
  }
  return list;
}

std::map<std::string, std::string> meaning_of(const std::string& text, const std::string& path) {
  std::map<std::string, std::string> values{{"nodes", ""}};
  for (const Assignment& assignment : parse_settings_file(text, path)) values[assignment.name] = assignment.value;
  return values;
}

bool means(const std::string& text, std::map<std::string, std::string> others, const std::vector<NodeEntry>& nodes,
           const std::string& path) {
  try {
    const auto found = meaning_of(text, path);
    others["nodes"] = found.at("nodes");
    return found == others &&
           std::ranges::equal(Settings(parse_settings_file(text, path)).nodes(), nodes, {}, spelling_of, spelling_of);
  } catch (const ConfigError&) {
    return false;
  }
}

}  // namespace

std::string spelling_of(const NodeEntry& node) {
  if (node.slots == 0) return node.host;
  return fmt::format("{}:{}", node.host.find(':') == kNowhere ? node.host : '[' + node.host + ']', node.slots);
}

std::string with_nodes(const std::string& text, const std::vector<NodeEntry>& nodes, const std::string& path) {
  const auto before = meaning_of(text, path);
  const std::string line_end = text.find("\r\n") == kNowhere ? "\n" : "\r\n";
  const std::size_t start = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  Lines lines = lines_of(std::string_view(text).substr(start));
  if (!lines.empty() && !lines.back().ends_with('\n')) lines.back() += line_end;

  const auto first =
      std::ranges::find_if(lines, [](const std::string& line) { return code_of(line).find(':') != kNowhere; });
  const std::string indent(first == lines.end() ? 0 : indent_of(*first), ' ');
  auto key = std::ranges::find_if(
      lines, [&](const std::string& line) { return indent_of(line) == indent.size() && is_the_key(line); });
  if (key == lines.end()) key = lines.insert(key, indent + "nodes:");
  const auto past = end_of_value(key, lines.end());
  Lines list = new_list({key, past}, nodes, path);
  for (std::string& line : list) line.insert(0, indent).append(line_end);
  lines.insert(lines.erase(key, past), list.begin(), list.end());

  std::string edited = text.substr(0, start) + join(lines, "");
  if (!means(edited, before, nodes, path)) {
    throw ConfigError(path + ": the node list cannot be changed safely in a file of this form. Edit it by hand.");
  }
  return edited;
}

}  // namespace tessera::manager
