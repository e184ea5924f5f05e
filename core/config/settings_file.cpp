#include "core/config/settings_file.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/config/builtin_settings.hpp"
#include "core/config/setting_values.hpp"
#include "core/config/unknown_names.hpp"
#include "core/config/yaml_slips.hpp"
#include "support/host_ranges.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

constexpr std::size_t kMaxFileSize = 1 << 20;
// With these two, aliases cannot multiply a small file into a large one.
constexpr int kMaxDepth = 4;
constexpr std::size_t kMaxKeys = 1000;

// At a stray comma yaml-cpp finds empty documents without end, and LoadAll would collect them until memory runs out.
class StallDetector : public YAML::EventHandler {
 public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    StallDetector detector;
    while (parser.HandleNextDocument(detector)) {
    }
  }

 private:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "something here belongs to no setting");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

// YAML would want quotes around @group, and around pc[01-03,07] inside its own brackets. So this punctuation passes
// the parser disguised as the noncharacters U+FDD0 to U+FDD3, which Unicode keeps for such uses.
constexpr std::string_view kPunctuation = "[,]@";
constexpr std::array<std::string_view, 4> kDisguises = {"\xEF\xB7\x90", "\xEF\xB7\x91", "\xEF\xB7\x92", "\xEF\xB7\x93"};

std::string disguised(std::string_view text) {
  std::string result;
  std::size_t range_end = 0;
  for (std::size_t place = 0; place < text.size(); ++place) {
    const auto before = static_cast<unsigned char>(place == 0 ? ' ' : text[place - 1]);
    const bool follows_name = std::isalnum(before) != 0 || before == '-' || before == '.' || before == '_';
    if (text[place] == '[' && (follows_name || (before == ']' && place == range_end))) {
      const std::size_t close = text.find_first_of("[]\n\"'#{}", place + 1);
      if (close != std::string::npos && text[close] == ']') range_end = close + 1;
    }
    const std::size_t kind =
        place < range_end || text[place] == '@' ? kPunctuation.find(text[place]) : std::string::npos;
    result += kind == std::string::npos ? text.substr(place, 1) : kDisguises[kind];
  }
  return result;
}

std::string scalar_of(const YAML::Node& node) {
  std::string text = node.Scalar();
  for (std::size_t kind = 0; kind < kDisguises.size(); ++kind)
    boost::replace_all(text, kDisguises[kind], kPunctuation.substr(kind, 1));
  return text;
}

// A name without a value is harmless, except among a node's guards: "allow_users: {ada}" would let everybody in.
bool is_stray_in_smpd(const std::string& name) {
  return name.starts_with("smpd.") &&
         std::ranges::none_of(builtin_settings(), [&](const tessera_setting& spec) { return name == spec.name; });
}

// Turns nested sections into assignments with dotted names.
class Flattener {
 public:
  explicit Flattener(const std::string& path) : path_(path) {}

  std::vector<Assignment> flatten(const std::string& text) && {
    try {
      StallDetector::check(text);
      for (const YAML::Node& document : YAML::LoadAll(text)) {
        if (document.IsMap()) {
          add_section("", document, 1);
        } else if (!document.IsNull()) {
          reject_syntax(text, document.Mark(),
                        "expected lines of the form \"name: value\", with a space after the colon.");
        }
      }
    } catch (const YAML::DeepRecursion& error) {
      reject(error.mark, "this is nested too deeply.");
    } catch (const YAML::Exception& error) {
      // After a colon, yaml-cpp quotes the text.
      reject_syntax(text, error.mark,
                    fmt::format("this is not valid YAML: {}. Put a value that holds punctuation in single quotes.",
                                error.msg.substr(0, error.msg.find(':'))));
    }
    return std::move(assignments_);
  }

 private:
  std::string place(const YAML::Mark& mark) const { return fmt::format("{}:{}", path_, std::max(mark.line, 0) + 1); }

  [[noreturn]] void reject(const YAML::Mark& mark, const std::string& why) const {
    throw ConfigError(place(mark) + ": " + why);
  }

  [[noreturn]] void reject_syntax(std::string_view text, const YAML::Mark& mark, const std::string& why) const {
    const std::optional<YamlSlip> slip = first_yaml_slip(text);
    if (slip && slip->line <= mark.line + 1)
      throw ConfigError(fmt::format("{}:{}: {}", path_, slip->line, slip->advice));
    for (int line = 0; line < mark.line; ++line) text.remove_prefix(text.find('\n') + 1);
    reject(mark, names_a_secret(text.substr(0, text.find_first_of(":\n"))) ? kSecretAdvice : why);
  }

  void add_section(const std::string& prefix, const YAML::Node& section, int depth) {
    if (depth > kMaxDepth) reject(section.Mark(), "this is nested too deeply.");
    for (const auto& entry : section) {
      const YAML::Mark mark = entry.first.Mark();
      if (++keys_ > kMaxKeys) reject(mark, fmt::format("a file may hold at most {} settings.", kMaxKeys));
      if (!entry.first.IsScalar()) reject(mark, "expected the name of a setting.");
      const std::string name = prefix + lower_case(trim(scalar_of(entry.first)));
      if (entry.second.IsMap() && name != "nodes") {
        add_section(name + '.', entry.second, depth + 1);
      } else if (!entry.second.IsNull() || is_stray_in_smpd(name)) {
        add(name, entry.second, mark);
      }
    }
  }

  void add(const std::string& name, const YAML::Node& value, const YAML::Mark& mark) {
    for (const Assignment& earlier : assignments_) {
      if (earlier.name != name) continue;
      reject(mark, names_a_secret(name)
                       ? kSecretAdvice
                       : fmt::format("{} is already set at {}. Keep one of the two.", name, earlier.origin));
    }
    if (value.IsMap()) reject(mark, "nodes must be a list, with \"- \" before each node.");
    std::string text = value.IsScalar() ? scalar_of(value) : "";
    if (text.size() > 1 && text[0] == '-' && std::isdigit(static_cast<unsigned char>(text[1])) == 0) {
      reject(value.Mark(), names_a_secret(name) ? kSecretAdvice : "an item of a list needs a space after its dash.");
    }
    for (const auto& item : value) {
      text += (name == "nodes" ? node_item(item) : list_item(name, item)) + ',';
      if (text.size() > kMaxFileSize) reject(mark, name + " is too long.");
    }
    if (value.IsSequence() && !text.empty()) text.pop_back();
    assignments_.push_back({Assignment::Source::file, name, std::move(text), place(mark)});
  }

  std::string single_value(const YAML::Node& item) const {
    if (!item.IsScalar())
      reject(item.Mark(), item.IsNull() ? "this item is empty. Fill it in, or remove it."
                                        : "expected a single value here, as in the list [a, b].");
    return scalar_of(item);
  }

  std::string plain_item(const YAML::Node& item) const {
    std::string text = single_value(item);
    if (text.find(',') != std::string::npos) reject(item.Mark(), "a list's item may not hold a comma.");
    return text;
  }

  std::string list_item(const std::string& name, const YAML::Node& item) const {
    if (item.IsMap() && name == "smpd.accounts") reject(item.Mark(), "write each of smpd.accounts as THERE=HERE.");
    return plain_item(item);
  }

  std::string node_item(const YAML::Node& item) {
    std::string text = item.IsMap() ? host_and_slots(item) : single_value(item);
    const std::size_t count = parse_nodes(text, place(item.Mark())).size();
    if (count == 0) reject(item.Mark(), "this is not a node. Write HOST or HOST:SLOTS.");
    nodes_ += count;
    if (count > 1 && nodes_ > kMostRangedHosts)
      reject(item.Mark(), fmt::format("this makes a list of more than {} hosts.", kMostRangedHosts));
    return text;
  }

  std::string host_and_slots(const YAML::Node& item) const {
    std::string host;
    std::string slots;
    for (const auto& field : item) {
      const std::string key = lower_case(plain_item(field.first));
      if (names_a_secret(key)) reject(field.first.Mark(), kSecretAdvice);
      if (key != "host" && key != "slots") {
        reject(
            field.first.Mark(),
            fmt::format("a node has no \"{}\".{} Write NAME:SLOTS, without a space, or {{host: NAME, slots: NUMBER}}.",
                        key, did_you_mean(key, {"host", "slots"})));
      }
      (key == "host" ? host : slots) = key == "host" ? single_value(field.second) : plain_item(field.second);
    }
    if (host.empty()) reject(item.Mark(), "this node has no host. Write {host: NAME, slots: NUMBER}.");
    if (slots.empty()) return host;
    if (host.find(':') != std::string::npos) return '[' + host + "]:" + slots;
    std::vector<std::string> names = expand_hosts(host, place(item.Mark()));
    for (std::string& name : names) name += ':' + slots;
    return compress_host_names(names);
  }

  const std::string& path_;
  std::vector<Assignment> assignments_;
  std::size_t keys_ = 0;
  std::size_t nodes_ = 0;
};

// Windows PowerShell's ">" and Notepad's "Unicode" write UTF-16, with a byte order mark.
std::string as_utf8(const std::string& text) {
  if (!text.starts_with("\xFF\xFE") || text.starts_with(std::string_view("\xFF\xFE\0\0", 4))) return text;
  std::u16string units(text.size() / 2, 0);
  std::memcpy(units.data(), text.data(), 2 * units.size());
  return boost::locale::conv::utf_to_utf<char>(units);
}

std::string as_parsed(std::string text) {
  text = as_utf8(text);
  // yaml-cpp decodes the other wide encodings, in which these bytes mean something else.
  if (text.find('\0') != std::string::npos) return text;
  std::string lines = without_invisibles(text);
  // yaml-cpp does not take a lone CR for a line's end, so a leading comment would swallow the whole file.
  if (lines.find('\n') == std::string::npos) std::replace(lines.begin(), lines.end(), '\r', '\n');
  return disguised(lines);
}

}  // namespace

std::vector<Assignment> parse_settings_file(const std::string& text, const std::string& path) {
  return Flattener(path).flatten(as_parsed(text));
}

std::optional<std::string> slip_in_settings_file(const std::string& text, const std::string& path) {
  const std::optional<YamlSlip> slip = first_yaml_slip(as_parsed(text));
  return slip ? std::optional(fmt::format("{}:{}: {}", path, slip->line, slip->advice)) : std::nullopt;
}

std::string read_settings_text(const std::string& path) {
  std::ifstream file(to_path(path), std::ios::binary);
  std::string text;
  std::array<char, 4096> block{};
  while (file && text.size() <= kMaxFileSize) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > kMaxFileSize) throw ConfigError(path + ": a settings file may hold at most 1 MiB.");
  if (!file.eof()) throw ConfigError(fmt::format("{}: cannot read these settings: {}.", path, std::strerror(errno)));
  return text;
}

std::vector<Assignment> read_settings_file(const std::string& path) {
  return parse_settings_file(read_settings_text(path), path);
}

}  // namespace tessera
