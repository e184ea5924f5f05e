#include "manager/mpiexec/launch/staging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "manager/os/program_search.hpp"
#include "manager/os/terminal.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPieceSize = std::size_t{128} << 10;
constexpr int kPiecesInFlight = 4;
constexpr int kBarWidth = 30;
constexpr std::size_t kProgressWidth = 70;

void add_file(std::vector<StagedFile>& files, const std::string& path, bool is_program) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(to_path(path), error);
  if (!error && !std::ifstream(to_path(path))) error.assign(errno, std::generic_category());
  if (error) throw ConfigError(fmt::format("cannot stage {}: {}.", path, error.message()));
  const std::string name = to_utf8(to_path(path).filename());
  const auto namesake = std::ranges::find(files, name, &StagedFile::name);
  if (namesake == files.end()) return files.push_back({path, name, is_program, size});
  if (!fs::equivalent(to_path(path), to_path(namesake->path))) {
    throw ConfigError(
        fmt::format("cannot stage both {} and {}: the copies would have the same name.", namesake->path, path));
  }
}

}  // namespace

std::vector<StagedFile> files_to_stage(const Options& options, const std::vector<Section>& sections) {
  std::vector<StagedFile> files;
  for (const Section& section : sections) {
    if (options.stage_programs)
      add_file(files, find_own_program(section.command.program, section.command.search_path), true);
  }
  for (const std::string& path : options.staged_files) add_file(files, path, false);
  return files;
}

Task<Staging::Errors> Staging::copy(const std::vector<StagedFile>& files, std::vector<Node*> nodes) {
  unanswered_.clear();
  for (Node* node : nodes) unanswered_[node] = 0;
  total_ = sent_ = 0;
  for (const StagedFile& file : files) total_ += file.size;

  for (const StagedFile& file : files) co_await send_file(file);
  co_await answered_.wait([this] { return is_cancelled_ || most_unanswered() == 0; });
  clear_progress();
  co_return std::exchange(errors_, Errors());
}

Task<> Staging::send_file(const StagedFile& source) {
  std::ifstream file(to_path(source.path), std::ios::binary);
  while (!file.eof() && is_going_well()) {
    StagePiece piece{source.name, std::string(kPieceSize, '\0'), source.is_program};
    piece.bytes.resize(static_cast<std::size_t>(file.read(piece.bytes.data(), kPieceSize).gcount()));
    if (!file && !file.eof()) {
      const int error = errno;
      clear_progress();
      throw std::system_error(error, std::generic_category(), "cannot read " + source.path);
    }
    piece.is_last = file.eof();
    sent_ += piece.bytes.size();
    const ToAgent message = std::move(piece);
    for (auto& [node, count] : unanswered_) {
      node->send(message);
      ++count;
    }
    show_progress();
    co_await answered_.wait([this] { return is_cancelled_ || most_unanswered() < kPiecesInFlight; });
  }
}

void Staging::acknowledged(Node& node, const Staged& answer) {
  const auto unanswered = unanswered_.find(&node);
  if (unanswered == unanswered_.end() || unanswered->second == 0) return;
  --unanswered->second;
  if (!answer.error.empty()) errors_.emplace(&node, answer.error);
  answered_.notify();
}

void Staging::lost(Node& node) {
  unanswered_.erase(&node);
  answered_.notify();
}

void Staging::cancel() {
  is_cancelled_ = true;
  clear_progress();
  answered_.notify();
}

int Staging::most_unanswered() const {
  int most = 0;
  for (const auto& [node, count] : unanswered_) most = std::max(most, count);
  return most;
}

void Staging::show_progress() {
  const int percent = total_ == 0 ? 100 : static_cast<int>(std::min(sent_, total_) * 100 / total_);
  if (percent == shown_percent_ || !is_terminal(Stream::error)) return;
  shown_percent_ = percent;
  const std::string bar(static_cast<std::size_t>(percent * kBarWidth / 100), '#');
  write_standard(Stream::error, fmt::format("\rmpiexec: staging [{:<{}}] {:3}% of {:.1f} MiB", bar, kBarWidth, percent,
                                            static_cast<double>(total_) / (1 << 20)));
}

void Staging::clear_progress() {
  if (std::exchange(shown_percent_, -1) >= 0)
    write_standard(Stream::error, '\r' + std::string(kProgressWidth, ' ') + '\r');
}

}  // namespace tessera::manager
