#include "tests/simulator/simulation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "mpi/engine/protocol/unexpected.hpp"
#include "mpi/objects/lost_members.hpp"
#include "tests/simulator/fiber.hpp"
#include "tests/simulator/network.hpp"
#include "tests/simulator/workload.hpp"

namespace tessera::simulator {
namespace {

constexpr std::uint64_t kJobId = 7;
constexpr std::int64_t kMostSteps = 20'000'000;

class Simulation;

class Rank final : public mpi::System, public mpi::AddressBook {
 public:
  Rank(Simulation& simulation, int number);

  std::int64_t now_ns() override;
  void yield() override { pass(200); }
  void sleep(const mpi::WaitSet& wait_set) override;
  void wake() override {}
  std::string address_of(mpi::ProcessName /*name*/) override { return std::string(Endpoint::kName) + ":here"; }

  // Lets up to so much time go by, in which others run.
  void pass(std::int64_t most_ns);
  void resume() {
    engine.make_current();
    fiber.resume();
  }

  Simulation& simulation;
  const int number;
  mpi::Engine engine{*this};
  Fiber fiber{[this] { run(); }};
  std::int64_t due_ns = kNever;
  bool is_asleep = false;
  bool is_dead = false;
  bool is_doomed = false;
  int rounds_begun = 0;
  bool has_done_its_work = false;
  std::int64_t failed_operations = 0;

 private:
  void run();

  int polls_until_death_ = -1;
  friend class Simulation;
};

class Simulation {
 public:
  explicit Simulation(const Scenario& its_scenario) : scenario(its_scenario), workload(scenario) {
    network.before_poll = [this] { poll_in(*running_); };
    network.on_event_added = [this](int number, std::int64_t due_ns) {
      Rank& rank = ranks_[number];
      if (rank.is_asleep && due_ns < rank.due_ns) schedule(rank, due_ns);
    };
    for (int number = 0; number < scenario.ranks; ++number) ranks_.emplace_back(*this, number);
    for (int left = scenario.deaths; left > 0;) {
      Rank& rank = ranks_[network.random.below(scenario.ranks)];
      if (std::exchange(rank.is_doomed, true)) continue;
      rank.polls_until_death_ = network.random.below(network.random.pick({10, 60, 300}));
      --left;
    }
  }

  Outcome run() {
    for (Rank& rank : ranks_) schedule(rank, network.random.below(1000));
    run_until_idle();
    Outcome outcome{network.history, network.events};
    for (const Rank& rank : ranks_) {
      if (rank.is_dead) continue;
      if (!rank.has_done_its_work)
        scenario.fail(fmt::format("rank {} is stuck in round {}", rank.number, rank.rounds_begun));
      check_left_clean(rank);
      outcome.failed_operations += rank.failed_operations;
    }
    unwind();
    return outcome;
  }

  void schedule(Rank& rank, std::int64_t due_ns) {
    agenda_.erase({rank.due_ns, rank.number});
    rank.due_ns = due_ns;
    if (due_ns != kNever) agenda_.emplace(due_ns, rank.number);
  }

  const Scenario& scenario;
  const Workload workload;
  Network network{scenario};
  bool is_over = false;

 private:
  void run_until_idle() {
    for (std::int64_t steps = 0; !agenda_.empty(); ++steps) {
      if (steps == kMostSteps) scenario.fail("the ranks keep running, and get nowhere");
      running_ = &ranks_[agenda_.begin()->second];
      network.now_ns = std::max(network.now_ns, running_->due_ns);
      schedule(*running_, kNever);
      running_->resume();
    }
  }

  // A dead rank stands still until the others have ended.
  void poll_in(Rank& rank) {
    if (is_over || rank.polls_until_death_-- != 0) return rank.pass(100);
    rank.is_dead = true;
    network.kill(rank.number, std::ranges::find(ranks_, false, &Rank::is_doomed)->number);
    rank.fiber.suspend();
  }

  static bool has_message_of_the_living(const Rank& rank) {
    const auto& arrivals = rank.engine.protocol.unexpected.arrivals();
    for (const auto* entry = arrivals.first(); entry != nullptr; entry = arrivals.after(*entry)) {
      if (!static_cast<const mpi::Message*>(entry)->sender->is_lost()) return true;
    }
    return false;
  }

  void check_left_clean(const Rank& rank) const {
    const auto is_busy = [](const mpi::Ref<mpi::PeerRecord>& peer) {
      return !peer->pending.all().empty() || peer->link.has_unsent_frames();
    };
    if (!rank.engine.protocol.posted.empty() || has_message_of_the_living(rank) ||
        std::ranges::any_of(rank.engine.peers.all(), is_busy) || network.endpoints[rank.number]->has_registrations()) {
      scenario.fail(fmt::format("rank {} has a message, a request or a registration left", rank.number));
    }
  }

  // A dead rank loses all its peers, which makes its workload fail to its end.
  void unwind() {
    is_over = true;
    for (Rank& rank : ranks_) {
      rank.engine.make_current();
      for (int other = 0; rank.is_dead && other < scenario.ranks; ++other) {
        if (other != rank.number) rank.engine.peers.lose(mpi::peer_named(mpi::job().name_of(other)), "it is over");
      }
      schedule(rank, network.now_ns);
    }
    run_until_idle();
    for (Rank& rank : ranks_) {
      if (!rank.fiber.has_ended())
        scenario.fail(fmt::format("rank {} is stuck, having lost all its peers", rank.number));
    }
    for (Rank& rank : ranks_) {
      rank.engine.make_current();
      rank.engine.stop();
    }
  }

  std::deque<Rank> ranks_;
  std::set<std::pair<std::int64_t, int>> agenda_;
  Rank* running_ = nullptr;
};

Rank::Rank(Simulation& its_simulation, int its_number) : simulation(its_simulation), number(its_number) {
  const Scenario& scenario = simulation.scenario;
  mpi::Job job{.id = kJobId, .rank = number, .size = scenario.ranks, .cores = scenario.ranks};
  for (int rank = 0; rank < job.size; ++rank) job.node_of_rank.push_back(rank / scenario.ranks_per_node);
  engine.make_current();
  engine.progress.policy = scenario.policy;
  engine.start(std::move(job), scenario.options, *this, mpi::communicator_membership());
  static constexpr tessera_host kHost{};
  engine.open_transport(simulation.network.plugin(), &kHost);
}

std::int64_t Rank::now_ns() { return simulation.network.now_ns; }

void Rank::pass(std::int64_t most_ns) {
  simulation.schedule(*this, now_ns() + 1 + simulation.network.random.below(most_ns));
  fiber.suspend();
}

void Rank::sleep(const mpi::WaitSet& wait_set) {
  const Endpoint& endpoint = *simulation.network.endpoints[number];
  if (!endpoint.is_armed()) simulation.scenario.fail("a rank sleeps with its transport unarmed");
  const std::int64_t timeout_ns = wait_set.timeout_us < 0 ? kNever : now_ns() + 1000 * wait_set.timeout_us;
  simulation.schedule(*this, std::min(timeout_ns, endpoint.next_due_ns()));
  is_asleep = true;
  fiber.suspend();
  is_asleep = false;
}

// Like one in MPI_Finalize, a rank that has done its work still answers the others.
void Rank::run() {
  const mpi::Ref<mpi::Communicator> world = make_communicator(0);
  for (; rounds_begun < simulation.workload.rounds();) {
    failed_operations +=
        simulation.workload.run(*world, rounds_begun++, [this] { pass(20 * simulation.scenario.latency_ns); });
  }
  has_done_its_work = true;
  mpi::wait_until([this] { return simulation.is_over; });
}

}  // namespace

Outcome simulate(const Scenario& scenario) { return Simulation(scenario).run(); }

}  // namespace tessera::simulator
