// What mpiexec, an agent and a rank read from each other. The first byte is a frame's type; the rest is its body, and
// also a rank's lines.
#include <cstdlib>

#include "core/config/config_error.hpp"
#include "manager/mpiexec/pmi/names.hpp"
#include "manager/mpiexec/pmi/spawn_request.hpp"
#include "manager/protocol/job_messages.hpp"
#include "protocol/pmi_wire.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

template <class Read, class Write>
void read_frame(const Frame& frame, Read read, Write write) {
  try {
    const Frame again = write(read(frame));
    if (write(read(again)).body != again.body) std::abort();
  } catch (const ProtocolError&) {
    return;
  }
}

// A host file that a rank names is read as the user, and not from a socket.
void read_spawn(const std::vector<std::string>& lines) {
  SpawnRequest request;
  try {
    for (const std::string& line : lines) {
      if (line.find("file") != std::string::npos || !request.add_line(line)) continue;
      request.sections({});
      request.entries();
      return;
    }
  } catch (const ConfigError&) {
    return;
  } catch (const ProtocolError&) {
    return;
  }
}

void read_lines(const std::string& text) {
  if (pmi::percent_decode(pmi::percent_encode(text)) != text) std::abort();
  const std::vector<std::string> lines = split(text, '\n');
  Names names;
  for (const std::string& line : lines) {
    const std::optional<pmi::Message> message = pmi::Message::parse(line);
    if (!message) continue;
    message->number("rc");
    pmi::percent_decode(message->text("msg").value_or(""));
    if (const auto answer = names.serve(*message)) answer->line();
  }
  read_spawn(lines);
}

}  // namespace
}  // namespace tessera::manager

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tessera::manager;
  if (size == 0) return 0;
  const Frame frame{data[0], {data + 1, data + size}};
  read_frame(frame, read_for_agent, frame_for_agent);
  read_frame(frame, read_for_controller, frame_for_controller);
  read_lines(frame.body);
  return 0;
}
