#include "manager/mpiexec/pmi/spawn_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/mpiexec/launch/sections.hpp"
#include "manager/os/system.hpp"
#include "protocol/job_variables.hpp"
#include "protocol/pmi_wire.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using Fields = std::map<std::string, std::string>;

constexpr std::size_t kMostRequestBytes = std::size_t{1} << 20;

std::string plain(const Fields& fields, const std::string& key) {
  const auto field = fields.find(key);
  return field != fields.end() ? field->second : std::string();
}

std::string text(const Fields& block, const std::string& key) {
  return plain(block, "encoding") == "percent" ? pmi::percent_decode(plain(block, key)) : plain(block, key);
}

// Of items that have a line each.
std::int64_t count(const Fields& block, const std::string& key) {
  return std::min<std::int64_t>(parse_integer(plain(block, key)).value_or(0), std::ssize(block));
}

void apply_hint(const std::string& key, const std::string& value, Section& section) {
  Command& command = section.command;
  if (key == "wdir" && value != command.folder) {
    command.folder = from_folder(command.folder, value);
    command.folder_was_asked_for = true;
  } else if (key == "path") {
    command.search_path = split(value, kPathSeparator);
  } else if (key == "host" || key == "hosts") {
    section.hosts = parse_host_list(value, "the info key " + key);
  } else if (key == "hostfile") {
    section.hosts = parse_host_file(read_text_file(value, "host file"), value);
  } else if (key == "mpi_initial_errhandler") {
    command.given.push_back({kInitialHandlerVariable, value});
  } else if (key == "env") {
    for (const std::string& line : text_lines(value, "the info key env")) {
      const std::size_t equals = line.find('=');
      if (equals != 0 && equals != std::string::npos)
        command.given.push_back({line.substr(0, equals), line.substr(equals + 1)});
    }
  }
}

Section read_section(const Fields& block, const Command& parent) {
  const std::int64_t ranks = parse_integer(plain(block, "nprocs")).value_or(0);
  if (ranks < 1 || ranks > kMostRanks)
    throw ConfigError(fmt::format("a spawn may start from 1 to {} ranks.", kMostRanks));
  Section section{parent, static_cast<int>(ranks)};
  Command& command = section.command;
  command.program = text(block, "execname");
  command.arguments.clear();
  for (std::int64_t i = 1; i <= count(block, "argcnt"); ++i)
    command.arguments.push_back(text(block, fmt::format("arg{}", i)));
  for (std::int64_t i = 0; i < count(block, "info_num"); ++i) {
    apply_hint(plain(block, fmt::format("info_key_{}", i)), text(block, fmt::format("info_val_{}", i)), section);
  }
  return section;
}

}  // namespace

bool SpawnRequest::add_line(std::string_view line) {
  size_ += line.size() + 1;
  if (line != "endcmd") {
    const std::size_t equals = std::min(line.find('='), line.size());
    const std::string key(line.substr(0, equals));
    // One that is too large is still read to its end, so that it gets one answer.
    if (size_ <= kMostRequestBytes || key == "totspawns" || key == "spawnssofar")
      open_block_[key] = line.substr(std::min(equals + 1, line.size()));
    return false;
  }
  Block block = std::exchange(open_block_, {});
  const bool is_last = parse_integer(plain(block, "spawnssofar")) >= parse_integer(plain(block, "totspawns"));
  if (size_ <= kMostRequestBytes) blocks_.push_back(std::move(block));
  return is_last;
}

std::vector<Section> SpawnRequest::sections(const Command& parent) const {
  if (size_ > kMostRequestBytes) throw ConfigError("a spawn's programs, arguments and hints may take at most 1 MiB.");
  std::vector<Section> sections;
  std::int64_t ranks = 0;
  for (const Block& block : blocks_) ranks += sections.emplace_back(read_section(block, parent)).count;
  if (ranks > kMostRanks) throw ConfigError(fmt::format("a spawn may start from 1 to {} ranks.", kMostRanks));
  return sections;
}

std::vector<Entry> SpawnRequest::entries() const {
  std::vector<Entry> entries;
  for (const Block& block : blocks_) {
    for (std::int64_t i = 0; i < count(block, "preput_num"); ++i) {
      entries.push_back({plain(block, fmt::format("preput_key_{}", i)), plain(block, fmt::format("preput_val_{}", i))});
    }
  }
  return entries;
}

}  // namespace tessera::manager
