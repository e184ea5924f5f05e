#include "manager/mpiexec/console/line_merger.hpp"

#include <algorithm>
#include <utility>

namespace tessera::manager {

void LineMerger::add(RankStream source, std::string_view label, std::string_view bytes) {
  const auto [backlog, is_new] = backlogs_.try_emplace(source, Backlog{.label = std::string(label)});
  backlog->second.bytes += bytes;
  if (is_new) waiting_.push_back(source);
}

void LineMerger::end(RankStream source) {
  if (const auto backlog = backlogs_.find(source); backlog != backlogs_.end()) {
    backlog->second.has_ended = true;
  } else if (open_line_ == source) {
    line_is_held_ = false;
  }
}

LineMerger::Batch LineMerger::take() {
  Batch batch;
  if (open_line_ && line_is_held_ && backlogs_.contains(*open_line_)) {
    const RankStream source = *open_line_;
    std::erase(waiting_, source);
    emit(source, backlogs_.at(source).bytes.find('\n') != std::string::npos, batch);
  }
  if (line_is_held_) return batch;
  for (const RankStream source : std::exchange(waiting_, {})) emit(source, true, batch);
  while (!line_is_held_ && !waiting_.empty()) {
    const RankStream source = waiting_.front();
    waiting_.pop_front();
    emit(source, false, batch);
  }
  return batch;
}

// The source has left the queue, and joins its end again if it has more to say.
void LineMerger::emit(RankStream source, bool whole_lines_only, Batch& batch) {
  Backlog& backlog = backlogs_.at(source);
  const std::size_t size = whole_lines_only ? backlog.bytes.rfind('\n') + 1 : backlog.bytes.size();
  if (size > 0) {
    const bool continues = open_line_ == source;
    // A rank's own stderr may follow its prompt, as it would on a terminal.
    if (open_line_ && !continues && (open_line_->process != source.process || !backlog.label.empty()))
      batch.text += '\n';
    std::string_view text = std::string_view(backlog.bytes).substr(0, size);
    const bool ends_line = text.back() == '\n';
    for (bool starts_line = !continues; !text.empty(); starts_line = true) {
      const std::size_t length = backlog.label.empty() ? text.size() : std::min(text.find('\n'), text.size() - 1) + 1;
      batch.text.append(starts_line ? std::string_view(backlog.label) : "").append(text.substr(0, length));
      text.remove_prefix(length);
    }
    backlog.bytes.erase(0, size);
    batch.taken.push_back({source.process, source.stream, static_cast<std::uint32_t>(size)});
    progress_ += continues && line_is_held_ && !ends_line ? size : kBytesThatCountAsProgress;
    open_line_ = ends_line ? std::nullopt : std::optional(source);
    line_is_held_ = !ends_line && !backlog.has_ended;
  }
  if (backlog.bytes.empty()) {
    backlogs_.erase(source);
  } else {
    waiting_.push_back(source);
  }
}

}  // namespace tessera::manager
