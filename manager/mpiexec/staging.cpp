#include "manager/mpiexec/staging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "manager/agent/program.hpp"
#include "manager/io/terminal.hpp"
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

Staging::Staging(std::vector<StagedFile> files, const std::vector<Node*>& nodes, Done done)
    : files_(std::move(files)), done_(std::move(done)) {
  for (Node* node : nodes) unanswered_[node] = 0;
  for (const StagedFile& file : files_) total_ += file.size;
}

void Staging::acknowledged(Node& node, const Staged& answer) {
  const auto unanswered = unanswered_.find(&node);
  if (unanswered == unanswered_.end() || unanswered->second == 0) return;
  --unanswered->second;
  if (!answer.error.empty()) errors_.emplace(&node, answer.error);
  send_more();
}

void Staging::send_more() {
  int most_unanswered = 0;
  for (const auto& [node, count] : unanswered_) most_unanswered = std::max(most_unanswered, count);
  for (; most_unanswered < kPiecesInFlight && next_file_ < files_.size() && errors_.empty(); ++most_unanswered)
    send_piece();
  if (most_unanswered > 0) return show_progress();
  clear_progress();
  done_(errors_);
}

void Staging::send_piece() {
  const StagedFile& source = files_[next_file_];
  if (!file_.is_open()) file_ = std::ifstream(to_path(source.path), std::ios::binary);
  StagePiece piece{source.name, std::string(kPieceSize, '\0'), source.is_program};
  piece.bytes.resize(static_cast<std::size_t>(file_.read(piece.bytes.data(), kPieceSize).gcount()));
  if (!file_ && !file_.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + source.path);
  sent_ += piece.bytes.size();
  piece.is_last = file_.eof();
  if (piece.is_last) {
    file_.close();
    ++next_file_;
  }
  const ToAgent message = std::move(piece);
  for (auto& [node, count] : unanswered_) {
    node->send(message);
    ++count;
  }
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
