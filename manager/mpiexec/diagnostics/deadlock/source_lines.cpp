#include "manager/mpiexec/diagnostics/deadlock/source_lines.hpp"

#include <fmt/format.h>

#include <exception>
#include <utility>

#include "core/log/log.hpp"
#include "manager/io/pipes.hpp"
#include "manager/net/network.hpp"
#include "manager/os/program_search.hpp"
#include "support/text.hpp"

namespace tessera::manager::deadlock {
namespace {

constexpr double kMostSeconds = 5;
constexpr std::size_t kMostFiles = 16;
constexpr std::size_t kMostAddresses = 512;

// addr2line writes "/src/ring.c:12 (discriminator 3)", and question marks for what it does not know.
SourcePlace place_from(const std::string& function, std::string line) {
  line = line.substr(0, line.find(" (discriminator"));
  line = line.substr(line.find_last_of("/\\") + 1);
  const bool is_known = !line.starts_with('?') && parse_integer(line.substr(line.rfind(':') + 1)).value_or(0) > 0;
  return {function.starts_with('?') ? "" : function.substr(0, function.find('(')), is_known ? line : ""};
}

// One run of addr2line.
struct Query {
  std::vector<waits::CodeAddress> addresses;  // in one file
  std::unique_ptr<ByteStream> output;
  Handle errors;  // never read
  std::string answer;
};

void start_addr2line(EventLoop& loop, ProcessSupervisor& supervisor, Query& query) {
  const Handle input = empty_input();
  PipeEnds output = pipe_from_child();
  PipeEnds errors = pipe_from_child();
  ChildRequest request{.program = find_own_program("addr2line"),
                       .arguments = {"addr2line", "-C", "-f", "-e", query.addresses.front().file},
                       .standard = {input.get(), output.theirs.get(), errors.theirs.get()}};
  for (const waits::CodeAddress& address : query.addresses) {
    request.arguments.push_back(fmt::format("{:#x}", static_cast<std::uint64_t>(address.offset)));
  }
  supervisor.spawn(request, nullptr);
  query.errors = std::move(errors.ours);
  query.output = stream_over(loop, std::move(output.ours));
}

Task<> read_answer(Query& query) {
  for (;;) {
    const std::string more = co_await read_available(*query.output);
    if (more.empty()) co_return;
    query.answer += more;
  }
}

}  // namespace

Task<SourcePlaces> find_source_lines(EventLoop& loop, ProcessSupervisor& supervisor,
                                     std::set<waits::CodeAddress> addresses) {
  std::map<std::string, Query> queries;
  for (const waits::CodeAddress& address : addresses) {
    if (queries.size() == kMostFiles && !queries.contains(address.file)) continue;
    std::vector<waits::CodeAddress>& asked = queries[address.file].addresses;
    if (asked.size() < kMostAddresses) asked.push_back(address);
  }

  std::vector<Task<>> reads;
  try {
    for (auto& entry : queries) {
      start_addr2line(loop, supervisor, entry.second);
      reads.push_back(read_answer(entry.second));
    }
  } catch (const std::exception& error) {
    log::info("no source lines: {}", error.what());
  }
  Timer deadline(loop);
  deadline.start(kMostSeconds, [&queries] {
    for (auto& entry : queries) {
      if (entry.second.output) entry.second.output->close();
    }
  });
  co_await together(std::move(reads));

  SourcePlaces places;
  for (const auto& [file, query] : queries) {
    const std::vector<std::string> lines = split(query.answer, '\n');
    for (std::size_t index = 0; index < query.addresses.size() && 2 * index + 1 < lines.size(); ++index) {
      places[query.addresses[index]] = place_from(lines[2 * index], lines[2 * index + 1]);
    }
  }
  co_return places;
}

}  // namespace tessera::manager::deadlock
