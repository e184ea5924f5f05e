#include "manager/smpd/control/settings_text.hpp"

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

std::string key_of(std::string_view line) {
  const std::string_view code = code_of(line);
  std::string key = lower_case(trim(code.substr(0, code.find(':'))));
  std::erase_if(key, [](char character) { return character == '"' || character == '\''; });
  return key;
}

std::string commented(const std::string& code, const std::string& comment) {
  return comment.empty() ? code : code + "  " + comment;
}

struct EditedFile {
  explicit EditedFile(const std::string& text)
      : mark(text.starts_with(kByteOrderMark) ? kByteOrderMark : ""),
        line_end(text.find("\r\n") == kNowhere ? "\n" : "\r\n"),
        lines(lines_of(std::string_view(text).substr(mark.size()))) {
    if (!lines.empty() && !lines.back().ends_with('\n')) lines.back() += line_end;
    const auto first =
        std::ranges::find_if(lines, [](const std::string& line) { return code_of(line).find(':') != kNowhere; });
    if (first != lines.end()) top_indent = indent_of(*first);
  }

  // The new lines come without indentation and line ends.
  void replace(Lines::iterator first, Lines::iterator past, Lines others, std::size_t indent) {
    for (std::string& line : others) line.insert(0, indent, ' ').append(line_end);
    lines.insert(lines.erase(first, past), others.begin(), others.end());
  }

  std::string text() const { return mark + join(lines, ""); }

  std::string mark;
  std::string line_end;
  Lines lines;
  std::size_t top_indent = 0;
};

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

std::string line_for(const std::string& key, const std::string& value) {
  const auto is_plain = [](unsigned char character) {
    return std::isalnum(character) != 0 || std::string_view("._-/,").find(static_cast<char>(character)) != kNowhere;
  };
  const bool plain = !value.empty() && std::ranges::all_of(value, is_plain) && value[0] != '-' && value[0] != ',' &&
                     lower_case(value) != "null";
  return fmt::format("{}: {}", key, plain ? value : quote(value));
}

// From 0. An origin is "FILE:LINE".
std::ptrdiff_t line_number_of(const Assignment& assignment) {
  return parse_integer(assignment.origin.substr(assignment.origin.rfind(':') + 1)).value_or(1) - 1;
}

Lines comments_in(Lines::iterator first, Lines::iterator past) {
  Lines comments;
  for (; first != past; ++first) {
    if (std::string comment = comment_of(*first); !comment.empty()) comments.push_back(std::move(comment));
  }
  return comments;
}

// For a setting whose key starts its line.
std::string edit_in_place(EditedFile file, std::ptrdiff_t line, const std::optional<std::string>& value) {
  const auto key = file.lines.begin() + line;
  const auto past = end_of_value(key, file.lines.end());
  Lines lines = comments_in(value ? key + 1 : key, past);
  if (value) lines.insert(lines.begin(), commented(line_for(key_of(*key), *value), comment_of(*key)));
  file.replace(key, past, lines, indent_of(*key));
  return file.text();
}

// Gives each setting of the section around that line a line of its own.
std::string spell_section_out(EditedFile file, std::ptrdiff_t line, const std::vector<Assignment>& wanted) {
  auto key = file.lines.begin() + line;
  while (key != file.lines.begin() && (code_of(*key).empty() || indent_of(*key) > file.top_indent)) --key;
  auto past = end_of_value(key, file.lines.end());
  if (past != file.lines.end() && code_of(*past) == "}") ++past;
  Lines lines = comments_in(key, past);
  for (const Assignment& each : wanted) {
    const std::ptrdiff_t place = line_number_of(each);
    if (place >= key - file.lines.begin() && place < past - file.lines.begin())
      lines.push_back(line_for(each.name, each.value));
  }
  file.replace(key, past, lines, file.top_indent);
  return file.text();
}

bool assigns_just(const std::string& text, const std::vector<Assignment>& wanted, const std::string& path) {
  std::map<std::string, std::string> values{{"nodes", ""}};
  for (const Assignment& assignment : wanted) values[assignment.name] = assignment.value;
  try {
    return meaning_of(text, path) == values;
  } catch (const ConfigError&) {
    return false;
  }
}

}  // namespace

std::string with_setting(const std::string& text, const std::string& name, const std::optional<std::string>& value,
                         const std::string& path) {
  std::vector<Assignment> wanted = parse_settings_file(text, path);
  const auto old = std::ranges::find(wanted, name, &Assignment::name);
  if (old == wanted.end() ? !value : old->value == value) return text;

  EditedFile file(text);
  std::vector<std::string> drafts;
  if (old == wanted.end()) {
    wanted.push_back({Assignment::Source::file, name, *value, path});
    file.replace(file.lines.end(), file.lines.end(), {line_for(name, *value)}, file.top_indent);
    drafts = {file.text()};
  } else if (const std::ptrdiff_t line = line_number_of(*old); line < std::ssize(file.lines)) {
    if (value) old->value = *value;
    if (!value) wanted.erase(old);
    drafts = {edit_in_place(file, line, value), spell_section_out(file, line, wanted)};
  }
  for (const std::string& draft : drafts) {
    // A manager takes an empty file for an accident.
    if (assigns_just(draft, wanted, path)) return draft.empty() ? "# Every setting has its default.\n" : draft;
  }
  throw ConfigError(
      fmt::format("{}: {} cannot be changed safely in a file of this form. Edit it by hand.", path, name));
}

std::string spelling_of(const NodeEntry& node) {
  if (node.slots == 0) return node.host;
  return fmt::format("{}:{}", node.host.find(':') == kNowhere ? node.host : '[' + node.host + ']', node.slots);
}

std::string with_nodes(const std::string& text, const std::vector<NodeEntry>& nodes, const std::string& path) {
  const auto before = meaning_of(text, path);
  EditedFile file(text);
  Lines& lines = file.lines;
  auto key = std::ranges::find_if(
      lines, [&](const std::string& line) { return indent_of(line) == file.top_indent && key_of(line) == "nodes"; });
  if (key == lines.end()) key = lines.insert(key, std::string(file.top_indent, ' ') + "nodes:");
  const auto past = end_of_value(key, lines.end());
  file.replace(key, past, new_list({key, past}, nodes, path), file.top_indent);

  std::string edited = file.text();
  if (!means(edited, before, nodes, path)) {
    throw ConfigError(path + ": the node list cannot be changed safely in a file of this form. Edit it by hand.");
  }
  return edited;
}

}  // namespace tessera::manager
