#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace tessera::mpi {

// The byte stream to whatever started this rank, which PMI_FD names. Failures throw Error.
class ManagerChannel {
 public:
  // Takes the stream for this process alone: a program that the rank starts from now on is a job of its own, and
  // finds kInsideRankVariable set. Null if there is no PMI_FD.
  static std::unique_ptr<ManagerChannel> take();
  static constexpr const char* kInsideRankVariable = "MPI_INSIDE_RANK";

  explicit ManagerChannel(std::intptr_t handle) : handle_(handle) {}
  ~ManagerChannel();
  ManagerChannel(const ManagerChannel&) = delete;
  ManagerChannel& operator=(const ManagerChannel&) = delete;

  void write(std::string_view text) const;
  // Blocks until there is some text. Empty at the end.
  std::string read() const;
  bool is_readable() const;
  // Ready when it is readable, or -1 if the system cannot wait for that.
  std::intptr_t wait_handle() const;
  // Of the process that made the stream, if the system tells and this process can see it.
  std::optional<std::int64_t> process_id() const;

 private:
  std::intptr_t handle_;
};

}  // namespace tessera::mpi
