#include "mpi/engine/progress/system.hpp"

#include <chrono>
#include <thread>

#include "support/os/sleeper.hpp"

namespace tessera::mpi {
namespace {

class OperatingSystem final : public System {
 public:
  std::int64_t now_ns() override {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  void yield() override { std::this_thread::yield(); }
  void sleep(const WaitSet& wait_set) override { sleeper().sleep(wait_set.handles, wait_set.timeout_us); }
  void wake() override { sleeper().wake(); }

 private:
  // Never destroyed: a thread may still be asleep when the program exits.
  static const Sleeper& sleeper() {
    static const auto* const instance = new Sleeper;
    return *instance;
  }
};

constinit OperatingSystem only_system;

}  // namespace

System& operating_system() { return only_system; }

}  // namespace tessera::mpi
