#include "manager/mpiexec/console/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

#include "manager/io/pipes.hpp"
#include "manager/io/worker.hpp"
#include "manager/os/clock.hpp"
#include "manager/os/terminal.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

// How long an unfinished line, such as a prompt, keeps other ranks' output waiting.
constexpr double kOpenLineSeconds = 1;
constexpr RankStream kMpiexec{-1, Stream::error};

// Replaces each %X by what `value_of` gives for X. Where that is nothing, the two characters stay.
template <class ValueOf>
std::string substitute(std::string_view pattern, ValueOf value_of) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%' || i + 1 == pattern.size()) {
      text += pattern[i];
    } else {
      ++i;
      text += value_of(pattern[i]).value_or(std::string(pattern.substr(i - 1, 2)));
    }
  }
  return text;
}

// Hydra's patterns, but for the time. A spawned rank is WORLD.RANK.
std::string with_rank(std::string_view pattern, const RankName& name) {
  return substitute(pattern, [&name](char code) -> std::optional<std::string> {
    if (code == 'r') return name.world == 0 ? std::to_string(name.rank) : fmt::format("{}.{}", name.world, name.rank);
    if (code == 'g') return std::to_string(name.world);
    if (code == 'h') return std::string(name.node);
    return std::nullopt;
  });
}

std::string with_time(std::string_view pattern) {
  return substitute(pattern, [](char code) -> std::optional<std::string> {
    if (code == 't') return local_time_text();
    if (code == '%') return "%";
    return std::nullopt;
  });
}

// Open MPI's layout: FOLDER/JOB/rank.N/stdout, with as many digits in N as the world's size has.
std::string make_rank_file(const ConsoleOptions::Folder& options, const RankName& name, Stream stream) {
  std::filesystem::path folder = to_path(options.path);
  if (options.has_job_level || name.world != 0) folder /= std::to_string(name.world + 1);
  folder /= fmt::format("rank.{:0{}}", name.rank, std::to_string(name.world_size).size());
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot make the folder " + to_utf8(folder));
  return to_utf8(folder / (stream == Stream::output ? "stdout" : "stderr"));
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

  // Its output is a copy, for which the ranks get their credit elsewhere.
  void give_no_credit() { gives_credit_ = false; }

  bool is_writing() const { return worker_.is_busy() || merger_.is_held_up(); }

 private:
  void pump() {
    if (worker_.is_busy()) return;
    const std::uint64_t progress = merger_.progress();
    LineMerger::Batch batch = merger_.take();
    if (merger_.progress() != progress || !merger_.is_held_up()) open_line_timer_.cancel();
    for (const OutputTaken& taken : batch.taken) {
      if (gives_credit_ && taken.process != kMpiexec.process) console_.events_.taken(taken);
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
  bool gives_credit_ = true;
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

Console::Destination Console::destination_for(const RankName& name, Stream stream) {
  if (options_.merges_stderr) stream = Stream::output;
  Destination destination{.label = (options_.has_timestamps ? "%t " : "") + with_rank(options_.label_pattern, name)};
  if (!options_.folder.path.empty()) {
    Sink& file = file_sink(make_rank_file(options_.folder, name, stream));
    if (!options_.folder.copies_to_console) return {&file, destination.label};
    file.give_no_credit();
    destination.copy = &file;
  }
  const std::string& pattern = stream == Stream::output ? options_.output_pattern : options_.error_pattern;
  destination.sink = pattern.empty() ? &standard_sink(stream) : &file_sink(with_time(with_rank(pattern, name)));
  return destination;
}

void Console::admit(std::int32_t process, const RankName& name) {
  for (const Stream stream : {Stream::output, Stream::error})
    destinations_[{process, stream}] = destination_for(name, stream);
}

void Console::write(const Output& output) {
  const RankStream source{output.process, output.stream};
  const auto found = destinations_.find(source);
  if (found == destinations_.end()) return;
  const Destination& destination = found->second;
  const std::string label = with_time(destination.label);
  if (destination.copy != nullptr) destination.copy->add(source, label, output.bytes);
  destination.sink->add(source, label, output.bytes);
  if (output.bytes.empty()) destinations_.erase(found);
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
