// Runs real code under Relacy, which tries many schedules, and lets each load return any value that the C++ memory
// model allows. Relacy's own header redefines much of the language, so only checker_posix.cpp includes it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tessera::model {

constexpr unsigned kThreads = 3;

// One execution. Its constructor runs before all threads, and its destructor after them.
class Scenario {
 public:
  virtual ~Scenario() = default;
  virtual void run(unsigned thread) = 0;
};

enum class Operation { load, store, update, fence };

// A planted fault: in the function of that name, these operations are relaxed, or these fences left out.
struct Weakening {
  std::string_view function;
  Operation operation = Operation::load;
};

// Gives "" if all executions pass, and otherwise Relacy's name for the fault. The schedules are the same each time.
std::string check(const std::function<std::unique_ptr<Scenario>()>& make, unsigned executions,
                  Weakening weakening = {});

// The rest is for use within a scenario.
void require(bool holds);

// Plain data at that address, for finding races. It starts as 0.
void write_data(const void* address, int value);
int read_data(const void* address);

// Like a descriptor: it is ready from `signal` until `reset`. Waiting for ever is reported as a deadlock.
void signal(unsigned event);
void reset(unsigned event);
void wait(unsigned event);

void fence(std::memory_order order, const char* function = __builtin_FUNCTION());
// A fence in every thread, as membarrier makes.
void heavy_fence(const char* function = __builtin_FUNCTION());

struct Access {
  const void* address;
  std::memory_order order;
  const char* function;
};
enum class Update { exchange, add, bit_or, bit_and };

std::uint64_t load(Access access);
void store(Access access, std::uint64_t value);
std::uint64_t update(Access access, Update how, std::uint64_t operand);
bool compare_exchange(Access access, std::uint64_t& expected, std::uint64_t desired);

// Stands in for std::atomic, with the same size, also in memory where no constructor has run. The checker keeps its
// value, by its address. It starts as 0.
template <class T>
class Atomic {
 public:
  using Order = std::memory_order;
  static constexpr Order kDefault = std::memory_order_seq_cst;

  T load(Order order = kDefault, const char* function = __builtin_FUNCTION()) const {
    return static_cast<T>(model::load({this, order, function}));
  }
  void store(T value, Order order = kDefault, const char* function = __builtin_FUNCTION()) {
    model::store({this, order, function}, value);
  }
  T exchange(T value, Order order = kDefault, const char* function = __builtin_FUNCTION()) {
    return static_cast<T>(update({this, order, function}, Update::exchange, value));
  }
  T fetch_add(T value, Order order = kDefault, const char* function = __builtin_FUNCTION()) {
    return static_cast<T>(update({this, order, function}, Update::add, value));
  }
  T fetch_or(T value, Order order = kDefault, const char* function = __builtin_FUNCTION()) {
    return static_cast<T>(update({this, order, function}, Update::bit_or, value));
  }
  T fetch_and(T value, Order order = kDefault, const char* function = __builtin_FUNCTION()) {
    return static_cast<T>(update({this, order, function}, Update::bit_and, value));
  }
  bool compare_exchange_weak(T& expected, T desired, Order order = kDefault,
                             const char* function = __builtin_FUNCTION()) {
    std::uint64_t seen = expected;
    const bool has_swapped = compare_exchange({this, order, function}, seen, desired);
    expected = static_cast<T>(seen);
    return has_swapped;
  }

  operator T() const { return load(); }  // NOLINT(google-explicit-constructor)
  Atomic& operator=(T value) {
    store(value);
    return *this;
  }
  T operator++() { return fetch_add(1) + 1; }

 private:
  [[maybe_unused]] T room_;
};

}  // namespace tessera::model
