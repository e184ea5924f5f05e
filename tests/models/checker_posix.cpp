#include "tests/models/checker.hpp"

#include <algorithm>
#include <array>

namespace tessera::model {
namespace {

// Before Relacy's macros hide these names.
enum class Order { relaxed, acquire, release, both, total };

Order order_of(std::memory_order order) {
  if (order == std::memory_order_relaxed) return Order::relaxed;
  if (order == std::memory_order_acquire) return Order::acquire;
  if (order == std::memory_order_release) return Order::release;
  return order == std::memory_order_acq_rel ? Order::both : Order::total;
}

}  // namespace
}  // namespace tessera::model

#include <relacy/relacy.hpp>

namespace tessera::model {
namespace {

const std::function<std::unique_ptr<Scenario>()>* make_scenario = nullptr;
Weakening planted;

// Relacy's variables must be set before the threads start, so each address is given one of a stock.
template <class Variable, std::size_t kCount>
struct ByAddress {
  Variable& operator[](const void* address) {
    const auto index =
        static_cast<std::size_t>(std::find(addresses.begin(), addresses.begin() + used, address) - addresses.begin());
    RL_ASSERT(index < kCount);
    addresses[index] = address;
    used = std::max(used, index + 1);
    return variables[index];
  }

  std::array<Variable, kCount> variables;
  std::array<const void*, kCount> addresses{};
  std::size_t used = 0;
};

struct Event {
  rl::mutex mutex;
  rl::condition_variable changed;
  bool is_ready = false;
};

struct Execution;
Execution* current = nullptr;

struct Execution : rl::test_suite<Execution, kThreads> {
  void before() {
    current = this;
    for (auto& word : words.variables) word($).store(0, rl::mo_relaxed);
    for (auto& datum : data.variables) datum($) = 0;
    scenario = (*make_scenario)().release();
  }
  void thread(unsigned index) const { scenario->run(index); }
  void after() const { std::default_delete<Scenario>()(scenario); }

  ByAddress<rl::atomic<std::uint64_t>, 112> words;
  ByAddress<rl::var<int>, 16> data;
  std::array<Event, kThreads> events;
  Scenario* scenario = nullptr;  // abandoned if the execution fails
};

// A template's name comes with its arguments.
bool is_weakened(std::string_view function, Operation operation) {
  return operation == planted.operation && function.substr(0, function.find('<')) == planted.function;
}

rl::memory_order order_for(Access access, Operation operation) {
  constexpr std::array kOrders{rl::mo_relaxed, rl::mo_acquire, rl::mo_release, rl::mo_acq_rel, rl::mo_seq_cst};
  return is_weakened(access.function, operation) ? rl::mo_relaxed
                                                 : kOrders.at(static_cast<std::size_t>(order_of(access.order)));
}

void set(unsigned index, bool is_ready) {
  Event& event = current->events.at(index);
  event.mutex.lock($);
  event.is_ready = is_ready;
  event.changed.notify_all($);
  event.mutex.unlock($);
}

}  // namespace

std::string check(const std::function<std::unique_ptr<Scenario>()>& make, unsigned executions, Weakening weakening) {
  make_scenario = &make;
  planted = weakening;
  rl::ostringstream progress;
  rl::ostringstream history;
  rl::test_params parameters;
  parameters.iteration_count = executions;
  parameters.execution_depth_limit = 20'000;
  parameters.progress_stream = &progress;
  parameters.output_stream = &history;
  if (rl::simulate<Execution>(parameters)) return "";
  if (weakening.function.empty()) std::cerr << history.str();
  return rl::test_result_str(parameters.test_result);
}

void require(bool holds) { RL_ASSERT(holds); }

void write_data(const void* address, int value) { current->data[address]($) = value; }
int read_data(const void* address) { return current->data[address]($); }

void signal(unsigned event) { set(event, true); }
void reset(unsigned event) { set(event, false); }

void wait(unsigned event) {
  Event& awaited = current->events.at(event);
  awaited.mutex.lock($);
  while (!awaited.is_ready) awaited.changed.wait(awaited.mutex, $);
  awaited.mutex.unlock($);
}

void fence(std::memory_order order, const char* function) {
  if (!is_weakened(function, Operation::fence))
    rl::atomic_thread_fence(order_for({nullptr, order, function}, Operation::fence), $);
}

void heavy_fence(const char* function) {
  if (!is_weakened(function, Operation::fence)) rl::systemwide_fence($);
}

std::uint64_t load(Access access) { return current->words[access.address]($).load(order_for(access, Operation::load)); }

void store(Access access, std::uint64_t value) {
  current->words[access.address]($).store(value, order_for(access, Operation::store));
}

std::uint64_t update(Access access, Update how, std::uint64_t operand) {
  rl::atomic<std::uint64_t>& word = current->words[access.address];
  const rl::memory_order order = order_for(access, Operation::update);
  if (how == Update::exchange) return word($).exchange(operand, order);
  if (how == Update::add) return word($).fetch_add(operand, order);
  return how == Update::bit_or ? word($).fetch_or(operand, order) : word($).fetch_and(operand, order);
}

bool compare_exchange(Access access, std::uint64_t& expected, std::uint64_t desired) {
  return current->words[access.address]($).compare_exchange_weak(expected, desired,
                                                                 order_for(access, Operation::update));
}

}  // namespace tessera::model
