#include "manager/mpiexec/deadlock/source_lines.hpp"

#include <fmt/format.h>

#include <exception>
#include <utility>

#include "core/log/log.hpp"
#include "manager/agent/program.hpp"
#include "manager/io/pipes.hpp"
#include "support/text.hpp"

namespace tessera::manager::deadlock {
namespace {

constexpr double kMostSeconds = 5;
constexpr std::size_t kMostFiles = 16;
constexpr std::size_t kMostAddresses = 512;
constexpr std::size_t kReadSize = 4096;

// addr2line writes "/src/ring.c:12 (discriminator 3)", and question marks for what it does not know.
SourcePlace place_from(const std::string& function, std::string line) {
  line = line.substr(0, line.find(" (discriminator"));
  line = line.substr(line.find_last_of("/\\") + 1);
  const bool is_known = !line.starts_with('?') && parse_integer(line.substr(line.rfind(':') + 1)).value_or(0) > 0;
  return {function.starts_with('?') ? "" : function.substr(0, function.find('(')), is_known ? line : ""};
}

}  // namespace

SourceSearch::SourceSearch(EventLoop& loop, Keeper& keeper, const std::set<waits::CodeAddress>& addresses,
                           std::function<void(const SourcePlaces&)> done)
    : deadline_(loop), done_(std::move(done)) {
  for (const waits::CodeAddress& address : addresses) {
    if (questions_.size() == kMostFiles && !questions_.contains(address.file)) continue;
    std::vector<waits::CodeAddress>& asked = questions_[address.file].addresses;
    if (asked.size() < kMostAddresses) asked.push_back(address);
  }
  try {
    for (auto& entry : questions_) {
      ask(loop, keeper, entry.second);
      ++unanswered_;
      read(entry.second);
    }
  } catch (const std::exception& error) {
    log::info("no source lines: {}", error.what());
  }
  deadline_.start(unanswered_ > 0 ? kMostSeconds : 0, [this] { finish(); });
}

void SourceSearch::ask(EventLoop& loop, Keeper& keeper, Question& question) {
  const Handle input = empty_input();
  PipeEnds output = pipe_from_child();
  PipeEnds complaints = pipe_from_child();
  ChildRequest request{.program = find_own_program("addr2line"),
                       .arguments = {"addr2line", "-C", "-f", "-e", question.addresses.front().file},
                       .standard = {input.get(), output.theirs.get(), complaints.theirs.get()}};
  for (const waits::CodeAddress& address : question.addresses) {
    request.arguments.push_back(fmt::format("{:#x}", static_cast<std::uint64_t>(address.offset)));
  }
  keeper.spawn(request, [](const tessera_exit& /*exit*/) {});
  question.complaints = std::move(complaints.ours);
  question.pipe.emplace(loop, std::move(output.ours));
}

void SourceSearch::read(Question& question) {
  question.pipe->read(kReadSize, [this, &question](std::string_view bytes) {
    question.answer += bytes;
    if (!bytes.empty()) return read(question);
    if (--unanswered_ == 0) finish();
  });
}

void SourceSearch::finish() {
  SourcePlaces places;
  for (const auto& [file, question] : std::exchange(questions_, {})) {
    const std::vector<std::string> lines = split(question.answer, '\n');
    for (std::size_t index = 0; index < question.addresses.size() && 2 * index + 1 < lines.size(); ++index) {
      places[question.addresses[index]] = place_from(lines[2 * index], lines[2 * index + 1]);
    }
  }
  deadline_.cancel();
  std::exchange(done_, nullptr)(places);
}

}  // namespace tessera::manager::deadlock
