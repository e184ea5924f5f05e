#include "manager/mpiexec/console/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include "manager/io/pipes.hpp"
#include "manager/io/worker.hpp"
#include "manager/os/terminal.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

// How long an unfinished line, such as a prompt, keeps other ranks' output waiting.
constexpr double kOpenLineSeconds = 1;
constexpr RankStream kMpiexec{-1, Stream::error};

// Hydra's patterns. A spawned rank is WORLD.RANK.
std::string expand_pattern(std::string_view pattern, const RankName& name) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char code = pattern[i] == '%' && i + 1 < pattern.size() ? pattern[i + 1] : '\0';
    if (code == 'r') {
      text += name.world == 0 ? std::to_string(name.rank) : fmt::format("{}.{}", name.world, name.rank);
    } else if (code == 'g') {
      text += std::to_string(name.world);
    } else if (code == 'h') {
      text += name.node;
    } else {
      text += pattern[i];
      if (code != '%') continue;
    }
    ++i;
  }
  return text;
}

}  // namespace

// One place that output goes to.
class Console::Sink {
 public:
  using Write = std::function<std::error_code(std::string_view)>;

  Sink(Console& console, std::string name, Write write, bool may_block)
      : console_(console),
        name_(std::move(name)),
        write_(std::move(write)),
        may_block_(may_block),
        worker_(console.loop_),
        open_line_timer_(console.loop_) {}

  void add(RankStream source, std::string_view label, std::string_view bytes) {
    if (bytes.empty()) {
      merger_.end(source);
    } else {
      merger_.add(source, label, bytes);
    }
    pump();
  }

  bool is_writing() const { return worker_.is_busy() || merger_.is_held_up(); }

 private:
  void pump() {
    if (worker_.is_busy()) return;
    const std::uint64_t progress = merger_.progress();
    LineMerger::Batch batch = merger_.take();
    if (merger_.progress() != progress || !merger_.is_held_up()) open_line_timer_.cancel();
    for (const OutputTaken& taken : batch.taken) {
      if (taken.process != kMpiexec.process) console_.events_.taken(taken);
    }
    if (!batch.text.empty() && !is_broken_) write(std::move(batch.text));
    if (worker_.is_busy()) return;
    if (merger_.is_held_up() && !open_line_timer_.running()) {
      open_line_timer_.start(kOpenLineSeconds, [this] {
        // While the reader is the slow one, the rest of the line may be waiting here.
        if (!worker_.is_busy()) merger_.interrupt();
        pump();
      });
    }
    console_.written_.notify();
  }

  void write(std::string text) {
    const std::size_t size = text.size();
    if (!may_block_) return wrote(size, write_(text));
    const auto error = std::make_shared<std::error_code>();
    worker_.run([write = write_, text = std::move(text), error] { *error = write(text); },
                [this, size, error] {
                  wrote(size, *error);
                  pump();
                });
  }

  void wrote(std::size_t size, std::error_code error) {
    console_.bytes_written_ += size;
    is_broken_ = static_cast<bool>(error);
    if (error) console_.events_.broken(name_, error);
  }

  Console& console_;
  std::string name_;
  Write write_;
  bool may_block_;
  bool is_broken_ = false;
  LineMerger merger_;
  Worker worker_;
  Timer open_line_timer_;
};

Console::Console(EventLoop& loop, ConsoleOptions options, Events events)
    : loop_(loop),
      options_(std::move(options)),
      events_(std::move(events)),
      streams_are_joined_(standard_streams_are_joined()) {}

Console::~Console() = default;

Console::Sink& Console::standard_sink(Stream stream) {
  if (streams_are_joined_) stream = Stream::output;
  std::unique_ptr<Sink>& sink = standard_sinks_[stream];
  if (!sink) {
    const auto write = [stream](std::string_view bytes) { return write_standard(stream, bytes); };
    sink = std::make_unique<Sink>(*this, stream == Stream::output ? "stdout" : "stderr", write, true);
  }
  return *sink;
}

Console::Sink& Console::file_sink(const std::string& path) {
  if (const auto sink = file_sinks_.find(path); sink != file_sinks_.end()) return *sink->second;
  allow_handles(file_sinks_.size() + kSpareHandles);
  const auto file = std::make_shared<std::ofstream>(to_path(path), std::ios::binary);
  if (!*file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  const auto write = [file](std::string_view bytes) {
    return file->write(bytes.data(), std::ssize(bytes)).flush() ? std::error_code()
                                                                : std::error_code(errno, std::generic_category());
  };
  return *(file_sinks_[path] = std::make_unique<Sink>(*this, path, write, false));
}

void Console::admit(std::int32_t process, const RankName& name) {
  for (const Stream stream : {Stream::output, Stream::error}) {
    const std::string& pattern = stream == Stream::output ? options_.output_pattern : options_.error_pattern;
    destinations_[{process, stream}] = {
        pattern.empty() ? &standard_sink(stream) : &file_sink(expand_pattern(pattern, name)),
        options_.labels ? expand_pattern("[%r] ", name) : std::string()};
  }
}

void Console::write(const Output& output) {
  const auto destination = destinations_.find({output.process, output.stream});
  if (destination == destinations_.end()) return;
  destination->second.sink->add(destination->first, destination->second.label, output.bytes);
  if (output.bytes.empty()) destinations_.erase(destination);
}

void Console::dismiss(std::int32_t process) {
  for (const Stream stream : {Stream::output, Stream::error}) write({.process = process, .stream = stream});
}

void Console::say(std::string_view message) {
  standard_sink(Stream::error).add(kMpiexec, "", fmt::format("mpiexec: {}\n", message));
}

bool Console::is_writing() const {
  const auto writes = [](const auto& sink) { return sink.second->is_writing(); };
  return std::ranges::any_of(standard_sinks_, writes) || std::ranges::any_of(file_sinks_, writes);
}

Task<> Console::flush() {
  return written_.wait([this] { return !is_writing(); });
}

}  // namespace tessera::manager
