#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "manager/io/task.hpp"
#include "manager/mpiexec/cli/options.hpp"
#include "manager/mpiexec/console/line_merger.hpp"

namespace tessera::manager {

struct RankName {
  std::int32_t world = 0;
  std::int32_t rank = 0;
  std::string_view node;
  std::int32_t world_size = 1;
};

// Where the ranks' output goes. A slow reader holds up nothing but the output.
class Console {
 public:
  struct Events {
    std::function<void(const OutputTaken&)> taken;
    // From now on, what was meant for that place is dropped.
    std::function<void(const std::string& place, std::error_code)> broken;
  };

  Console(EventLoop& loop, ConsoleOptions options, Events events);
  ~Console();

  // Before the rank starts. Throws if a file for its output cannot be made.
  void admit(std::int32_t process, const RankName& name);
  void write(const Output& output);
  // Its streams will not be heard from again.
  void dismiss(std::int32_t process);
  // A message of mpiexec's own, on a line of its own.
  void say(std::string_view message);

  bool is_writing() const;
  std::uint64_t bytes_written() const { return bytes_written_; }
  // Until all that has come is written.
  Task<> flush();

 private:
  class Sink;

  struct Destination {
    Sink* sink = nullptr;
    std::string label;     // a pattern in which only the time is left to fill in
    Sink* copy = nullptr;  // a file that gets the same
  };

  Destination destination_for(const RankName& name, Stream stream);
  Sink& standard_sink(Stream stream);
  Sink& file_sink(const std::string& path);

  EventLoop& loop_;
  ConsoleOptions options_;
  Events events_;
  bool streams_are_joined_;
  std::map<Stream, std::unique_ptr<Sink>> standard_sinks_;
  std::map<std::string, std::unique_ptr<Sink>> file_sinks_;
  std::map<RankStream, Destination> destinations_;
  std::uint64_t bytes_written_ = 0;
  Condition written_;
};

}  // namespace tessera::manager
