#include "core/config/yaml_slips.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "core/config/unknown_names.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

constexpr std::size_t kNotFound = std::string_view::npos;
constexpr std::string_view kNameLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

struct YamlLine {
  int number = 0;
  std::string_view indentation;
  std::string_view code;            // without the indentation and the comment
  std::size_t colon = kNotFound;    // that which ends a name
  std::string_view hidden_section;  // the last "# NAME:" since the line of code before
  int depth_before = 0;             // of brackets and braces
  int depth_after = 0;
  bool has_open_quote = false;
  bool has_stray_backslash = false;

  bool is_item() const { return code == "-" || code.starts_with("- "); }
  bool has_name() const { return colon != kNotFound; }
  std::string_view first_word() const { return code.substr(0, code.find_first_not_of(kNameLetters)); }
  std::string_view value() const { return trim(code.substr(has_name() ? colon + 1 : is_item() ? 1 : 0)); }
  // Whether its value, if it has one, is on the lines below.
  bool is_open() const {
    return (has_name() || is_item()) && (value().empty() || value()[0] == '&' || value()[0] == '!');
  }
};

// Gives the place of the closing quote.
std::size_t skip_quoted(std::string_view text, std::size_t place, YamlLine& line) {
  const char quote = text[place];
  while (++place < text.size()) {
    const char next = place + 1 < text.size() ? text[place + 1] : '\0';
    if (quote == '"' && text[place] == '\\') {
      line.has_stray_backslash |= next != '\\' && next != '"' && next != 'u' && next != 'x' && next != '/';
      ++place;
    } else if (text[place] == quote) {
      if (quote == '"' || next != quote) return place;
      ++place;
    }
  }
  line.has_open_quote = true;
  return text.size();
}

void scan_line(std::string_view text, YamlLine& line) {
  line.indentation = text.substr(0, text.find_first_not_of(" \t"));
  text = trim(text);
  int& depth = line.depth_after = line.depth_before;
  bool starts_value = true;
  std::size_t place = 0;
  for (; place < text.size(); ++place) {
    const char letter = text[place];
    const bool ends_word = place + 1 == text.size() || text[place + 1] == ' ' || text[place + 1] == '\t';
    if (letter == '#' && (place == 0 || text[place - 1] == ' ' || text[place - 1] == '\t')) break;
    if (letter == ' ' || letter == '\t') continue;
    const bool opens = (letter == '[' || letter == '{') && (starts_value || depth > 0);
    if (opens) ++depth;
    if ((letter == ']' || letter == '}') && depth > 0) --depth;
    if (letter == ':' && ends_word && depth == 0 && !line.has_name()) line.colon = place;
    if ((letter == '"' || letter == '\'') && starts_value) place = skip_quoted(text, place, line);
    starts_value = opens || (depth > 0 && (letter == ',' || letter == ':')) ||
                   (ends_word && (letter == ':' || (letter == '-' && starts_value)));
  }
  line.code = trim(text.substr(0, place));
}

std::vector<YamlLine> lines_of_code(std::string_view text) {
  std::vector<YamlLine> lines;
  std::string_view hidden_section;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(whole.size() + 1, text.size()));
    YamlLine line{.number = number, .hidden_section = hidden_section};
    line.depth_before = lines.empty() ? 0 : lines.back().depth_after;
    scan_line(whole, line);
    if (line.code.empty() && whole.starts_with('#')) {
      const std::string_view comment = trim(whole.substr(1));
      if (comment.size() > 1 && comment.ends_with(':') && comment.find_first_not_of(kNameLetters) == comment.size() - 1)
        hidden_section = comment;
    }
    if (line.code.empty() || line.code == "---" || line.code == "..." || whole.starts_with('%')) continue;
    if (line.has_name() && (line.value().starts_with('|') || line.value().starts_with('>'))) break;
    lines.push_back(line);
    hidden_section = {};
  }
  return lines;
}

// For a line that should be "name: value".
std::string advice_without_name(const YamlLine& line) {
  const std::string_view rest = trim(line.code.substr(line.first_word().size()));
  if (line.code.starts_with("//") || line.code.starts_with(';')) return "a comment starts with #.";
  if (line.code.starts_with("```")) return "these backquotes came along with pasted text. Remove the line.";
  if (line.code.starts_with('[')) return "a section has no brackets. Write \"name:\", and indent its lines below that.";
  if (line.code.starts_with('-')) return "an item of a list needs a space after its dash.";
  if (rest.starts_with('=')) return "write \"name: value\", with a colon and a space, and no equals sign.";
  return "write \"name: value\", with a space after the colon.";
}

// For a line that stands below one which has its value already.
std::string advice_below_value(const YamlLine& line, const YamlLine& above) {
  if (line.is_item() && above.value() == "[]")
    return fmt::format("the [] on line {} says that the list is empty. Remove it, to list the items below.",
                       above.number);
  if (line.is_item())
    return fmt::format("line {} has a value already. Give every item of the list a line that starts with \"- \".",
                       above.number);
  if (!line.hidden_section.empty()) {
    return fmt::format("this line is indented, but its section is commented out. Remove the \"# \" before \"{}\" too.",
                       line.hidden_section);
  }
  return fmt::format("this line is indented, but line {} begins no section. Indent both alike.", above.number);
}

class SlipFinder {
 public:
  explicit SlipFinder(std::string_view text) : lines_(lines_of_code(text)) {}

  std::optional<YamlSlip> find() {
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      const YamlLine& line = lines_[index];
      std::string advice = line.depth_before == 0 ? advice_on_layout(index) : "";
      if (advice.empty()) advice = advice_on_value(index);
      if (advice.empty()) continue;
      return YamlSlip{line.number, names_a_secret(line.first_word()) && !line.is_open() ? kSecretAdvice : advice};
    }
    return std::nullopt;
  }

 private:
  std::string advice_on_layout(std::size_t index) {
    const YamlLine& line = lines_[index];
    if (line.indentation.find('\t') != kNotFound) return "this line has a tab. Indent with spaces, not tabs.";
    const std::size_t indent = line.indentation.size();
    const bool is_deeper = above_ != nullptr && indent > levels_.back();
    if (!line.has_name() && !line.is_item()) {
      const YamlLine* next = index + 1 < lines_.size() ? &lines_[index + 1] : nullptr;
      const bool is_among_names = next != nullptr && next->has_name() && next->indentation.size() == indent;
      const bool is_value = (is_deeper && !is_among_names) || (above_ == nullptr && line.code.starts_with('{'));
      return is_value ? "" : advice_without_name(line);
    }
    const bool starts_list = line.is_item() && above_ != nullptr && !above_->is_item() && indent == levels_.back();
    if ((is_deeper || starts_list) && !above_->is_open()) return advice_below_value(line, *above_);

    const std::size_t levels = levels_.size();
    while (!levels_.empty() && levels_.back() > indent) levels_.pop_back();
    const bool is_new_level = levels_.empty() || levels_.back() < indent;
    if (is_new_level && !levels_.empty() && levels_.size() < levels)
      return "this line is indented unlike those above it. Indent the lines of a section or a list alike.";
    if (is_new_level) levels_.push_back(indent);
    if (line.is_item() && line.has_name()) levels_.push_back(indent + line.code.find_first_not_of(' ', 1));
    above_ = &line;
    return "";
  }

  std::string advice_on_value(std::size_t index) const {
    const YamlLine& line = lines_[index];
    if (line.has_open_quote) return "a quote is not closed on this line.";
    if (line.has_stray_backslash) return "between double quotes a backslash is special. Use single quotes, or none.";
    if (line.depth_before > 0) return "";
    const auto closes = [](const YamlLine& each) { return each.depth_after == 0; };
    if (std::none_of(lines_.begin() + static_cast<std::ptrdiff_t>(index), lines_.end(), closes))
      return "a bracket or a brace on this line is never closed. Write a list as [a, b].";
    const std::string_view value = line.value();
    if (line.depth_after == 0 && value.starts_with('[') && !value.ends_with(']'))
      return "something follows the list's closing bracket. Put every item inside, and quote an address as in "
             "'[fd00::5]:4'.";
    return "";
  }

  std::vector<YamlLine> lines_;
  std::vector<std::size_t> levels_;  // the indentations of the sections and lists that are open
  const YamlLine* above_ = nullptr;  // the last line that has a name or is an item
};

}  // namespace

std::optional<YamlSlip> first_yaml_slip(std::string_view text) {
  const bool is_utf8 = text.find('\0') == kNotFound;
  return is_utf8 ? SlipFinder(text).find() : std::nullopt;
}

}  // namespace tessera
