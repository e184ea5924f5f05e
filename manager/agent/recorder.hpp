#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>

#include "manager/io/event_loop.hpp"
#include "manager/protocol/job_messages.hpp"
#include "support/os/shared_memory.hpp"

namespace tessera::manager {

// Holds the records of this node's profiled ranks, and passes on what they write, with times on mpiexec's clock.
class Recorder {
 public:
  Recorder(EventLoop& loop, std::function<void(const ToController&)> tell_controller)
      : tell_controller_(std::move(tell_controller)), timer_(loop) {}

  // Gives the name of the rank's record. Throws std::system_error.
  const std::string& admit(const Prepare& plan, std::int32_t process);
  // The rank has ended. Nothing happens if it was not profiled.
  void conclude(std::int32_t process);

  void on(const ProfileDataTaken& taken);
  void on(const ClockReading& reading);

 private:
  struct Source {
    explicit Source(std::size_t size) : memory(profiling::Record::bytes_for(size)), ring_size(size) {}
    profiling::Record& record() const { return *static_cast<profiling::Record*>(memory.data()); }

    SharedMemory memory;
    std::size_t ring_size;
    std::size_t rows_sent = 0;
    bool awaits_answer = false;
  };

  void tick();
  ProfileData take_new_data(std::int32_t process, Source& source) const;
  void pass_on(std::int32_t process, Source& source);
  void probe_clock();

  std::function<void(const ToController&)> tell_controller_;
  std::map<std::int32_t, Source> sources_;
  Timer timer_;

  bool has_own_clock_ = false;
  int probes_ = 0;
  std::int64_t last_probe_ = 0;
  // Of the best reading so far.
  std::int64_t clock_offset_ = 0;
  std::int64_t round_trip_ = std::numeric_limits<std::int64_t>::max() / 2;
  std::int64_t read_at_ = 0;
};

}  // namespace tessera::manager
