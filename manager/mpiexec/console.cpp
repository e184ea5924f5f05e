#include "manager/mpiexec/console.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>

#include "manager/io/pipes.hpp"
#include "manager/io/terminal.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

// How long an unfinished line, such as a prompt, keeps other ranks' output waiting.
constexpr double kPatienceSeconds = 1;
constexpr std::size_t kInputPiece = std::size_t{64} << 10;
constexpr Speaker kMpiexec{-1, Stream::error};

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
class Console::Outlet {
 public:
  using Write = std::function<std::error_code(std::string_view)>;

  Outlet(Console& console, std::string name, Write write, bool may_block)
      : console_(console),
        name_(std::move(name)),
        write_(std::move(write)),
        may_block_(may_block),
        worker_(console.loop_),
        patience_(console.loop_) {}

  void add(Speaker speaker, std::string_view label, std::string_view bytes) {
    if (bytes.empty()) {
      merger_.end(speaker);
    } else {
      merger_.add(speaker, label, bytes);
    }
    pump();
  }

  bool is_writing() const { return worker_.is_busy() || merger_.is_held_up(); }

 private:
  void pump() {
    if (worker_.is_busy()) return;
    const std::uint64_t progress = merger_.progress();
    LineMerger::Batch batch = merger_.take();
    if (merger_.progress() != progress || !merger_.is_held_up()) patience_.cancel();
    for (const OutputTaken& taken : batch.taken) {
      if (taken.process != kMpiexec.process) console_.events_.taken(taken);
    }
    if (!batch.text.empty() && !is_broken_) write(std::move(batch.text));
    if (worker_.is_busy()) return;
    if (merger_.is_held_up() && !patience_.running()) {
      patience_.start(kPatienceSeconds, [this] {
        // While the reader is the slow one, the rest of the line may be waiting here.
        if (!worker_.is_busy()) merger_.interrupt();
        pump();
      });
    }
    console_.check_written();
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
  Timer patience_;
};

Console::Console(EventLoop& loop, ConsoleOptions options, Events events)
    : loop_(loop),
      options_(std::move(options)),
      events_(std::move(events)),
      streams_are_joined_(standard_streams_are_joined()),
      reader_(loop) {}

Console::~Console() = default;

Console::Outlet& Console::standard_outlet(Stream stream) {
  if (streams_are_joined_) stream = Stream::output;
  std::unique_ptr<Outlet>& outlet = standard_outlets_[stream];
  if (!outlet) {
    const auto write = [stream](std::string_view bytes) { return write_standard(stream, bytes); };
    outlet = std::make_unique<Outlet>(*this, stream == Stream::output ? "stdout" : "stderr", write, true);
  }
  return *outlet;
}

Console::Outlet& Console::file_outlet(const std::string& path) {
  if (const auto outlet = file_outlets_.find(path); outlet != file_outlets_.end()) return *outlet->second;
  allow_handles(file_outlets_.size() + kSpareHandles);
  const auto file = std::make_shared<std::ofstream>(to_path(path), std::ios::binary);
  if (!*file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  const auto write = [file](std::string_view bytes) {
    return file->write(bytes.data(), std::ssize(bytes)).flush() ? std::error_code()
                                                                : std::error_code(errno, std::generic_category());
  };
  return *(file_outlets_[path] = std::make_unique<Outlet>(*this, path, write, false));
}

void Console::admit(std::int32_t process, const RankName& name) {
  for (const Stream stream : {Stream::output, Stream::error}) {
    const std::string& pattern = stream == Stream::output ? options_.output_pattern : options_.error_pattern;
    voices_[{process, stream}] = {
        pattern.empty() ? &standard_outlet(stream) : &file_outlet(expand_pattern(pattern, name)),
        options_.labels ? expand_pattern("[%r] ", name) : std::string()};
  }
}

void Console::write(const Output& output) {
  const auto voice = voices_.find({output.process, output.stream});
  if (voice == voices_.end()) return;
  voice->second.outlet->add(voice->first, voice->second.label, output.bytes);
  if (output.bytes.empty()) voices_.erase(voice);
}

void Console::dismiss(std::int32_t process) {
  for (const Stream stream : {Stream::output, Stream::error}) write({.process = process, .stream = stream});
}

void Console::say(std::string_view message) {
  standard_outlet(Stream::error).add(kMpiexec, "", fmt::format("mpiexec: {}\n", message));
}

void Console::read(std::function<void(std::string)> done) {
  const auto bytes = std::make_shared<std::string>(kInputPiece, '\0');
  reader_.run([bytes] { bytes->resize(read_standard_input(*bytes)); },
              [bytes, done = std::move(done)] { done(std::move(*bytes)); });
}

bool Console::is_writing() const {
  const auto writes = [](const auto& outlet) { return outlet.second->is_writing(); };
  return std::ranges::any_of(standard_outlets_, writes) || std::ranges::any_of(file_outlets_, writes);
}

void Console::when_written(std::function<void()> done) {
  written_ = std::move(done);
  check_written();
}

void Console::check_written() {
  if (written_ && !is_writing()) std::exchange(written_, nullptr)();
}

}  // namespace tessera::manager
