#include "tests/simulator/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "mpi/base/error.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"

namespace tessera::simulator {
namespace {

using mpi::Ref;
using Message = Workload::Message;

constexpr std::size_t kLargestMessage = 40'000;
constexpr int kTags = 3;

// The data lies back to front, which is as scattered as the engine can tell.
class Reversed final : public mpi::Layout {
 public:
  explicit Reversed(std::size_t bytes) : Layout(1), bytes_(bytes) {}

  void pack(const std::byte* base, std::size_t offset, std::byte* packed, std::size_t bytes) const override {
    std::reverse_copy(base + bytes_ - offset - bytes, base + bytes_ - offset, packed);
  }
  void unpack(std::byte* base, std::size_t offset, const std::byte* packed, std::size_t bytes) const override {
    std::reverse_copy(packed, packed + bytes, base + bytes_ - offset - bytes);
  }

 private:
  std::size_t bytes_;
};

std::vector<std::byte> contents_of(const Message& message) {
  std::vector<std::byte> bytes(message.bytes + 7);
  Random random(message.contents);
  for (std::size_t at = 0; at < message.bytes; at += 8) {
    const std::uint64_t word = random.next();
    std::memcpy(&bytes[at], &word, 8);
  }
  bytes.resize(message.bytes);
  return bytes;
}

// A send or a receive, and its memory.
struct Transfer {
  Transfer(std::size_t bytes, bool is_scattered, int other_rank)
      : memory(bytes), layout(is_scattered ? mpi::make_ref<Reversed>(bytes) : nullptr), peer(other_rank) {}

  mpi::Buffer buffer() { return {memory.data(), memory.size(), layout.get()}; }

  std::vector<std::byte> memory;
  Ref<Reversed> layout;
  int peer;
  Ref<mpi::Request> request;
};

// One rank's part in a round of messages.
class Exchange {
 public:
  Exchange(const Scenario& scenario, const Workload::Round& round, int number)
      : scenario_(scenario), comm_(make_communicator(number)), random_(round.seed + comm_->rank()) {
    for (const Message& message : round.messages) {
      if (message.source == comm_->rank()) to_send_.push_back(&message);
      if (message.dest == comm_->rank()) expected_.push_back(&message);
    }
    // After a death a receive from any source fails, and a living sender would wait for it in vain.
    takes_any_source_ = scenario.deaths == 0 && random_.one_in(3);
    takes_any_tag_ = takes_any_source_ || random_.one_in(3);
  }

  int run(const std::function<void()>& compute) {
    std::deque<const Message*> to_receive = expected_;
    while (!to_send_.empty() || !to_receive.empty()) {
      if (random_.one_in(8)) compute();
      if (random_.one_in(3)) mpi::make_progress();
      if (random_.one_in(10)) send_and_cancel();
      const bool sends = to_receive.empty() || (!to_send_.empty() && random_.one_in(2));
      std::deque<const Message*>& queue = sends ? to_send_ : to_receive;
      sends ? start_send(*queue.front()) : start_receive(*queue.front());
      queue.pop_front();
    }
    // A buffer is spoilt as soon as its send is complete.
    for (auto left = std::ssize(sends_); left > 0; --left) {
      const auto is_over = [](const Transfer& send) { return send.request && send.request->is_complete(); };
      mpi::wait_until([&] { return std::ranges::any_of(sends_, is_over); });
      Transfer& send = *std::ranges::find_if(sends_, is_over);
      std::ranges::fill(send.memory, std::byte{0xee});
      has_succeeded(send);
      send.request = nullptr;
    }
    for (Transfer& receive : receives_) {
      if (has_succeeded(receive)) check(receive);
    }
    return failures_;
  }

 private:
  void start_send(const Message& message) {
    Transfer& send = sends_.emplace_back(message.bytes, message.is_scattered_at_source, message.dest);
    send.buffer().unpack(0, contents_of(message).data(), message.bytes);
    mpi::Peer& peer = comm_->peer(message.dest);
    const mpi::Envelope envelope = comm_->to(message.dest, message.tag);
    send.request = message.mode == mpi::SendMode::synchronous
                       ? new mpi::Send(peer, envelope, send.buffer(), message.mode)
                       : mpi::start_send(peer, envelope, send.buffer(), message.mode);
    if (send.request->is_complete()) std::ranges::fill(send.memory, std::byte{0xee});
  }

  void start_receive(const Message& message) {
    Transfer& receive = receives_.emplace_back(takes_any_source_ ? kLargestMessage : message.bytes,
                                               message.is_scattered_at_dest, message.source);
    const mpi::Envelope pattern =
        comm_->from(takes_any_source_ ? mpi::kAnySource : message.source, takes_any_tag_ ? mpi::kAnyTag : message.tag);
    receive.request = new mpi::Receive(pattern, receive.buffer());
  }

  // In a context from which nobody receives.
  void send_and_cancel() {
    Transfer send(random_.pick<std::size_t>({0, 100, 20'000}), false, random_.below(comm_->size()));
    send.request = new mpi::Send(comm_->peer(send.peer), comm_->to(send.peer, kTags, mpi::Traffic::partitioned),
                                 send.buffer(), mpi::SendMode::synchronous);
    if (random_.one_in(2)) mpi::make_progress();
    send.request->cancel();
    if (has_succeeded(send) && !send.request->status.cancelled) fail("a send that nobody receives was not cancelled");
  }

  bool has_succeeded(const Transfer& transfer) {
    mpi::wait_until([&] { return transfer.request->is_complete(); });
    if (!transfer.request->has_failed()) return true;
    if (!comm_->peer(transfer.peer).is_lost()) fail(fmt::format("a transfer with rank {} has failed", transfer.peer));
    ++failures_;
    return false;
  }

  // The receives were posted in this order, so each must have got the oldest message that was left for its pattern.
  void check(Transfer& receive) {
    const mpi::Status& status = receive.request->status;
    const bool may_have_gaps = comm_->peer(status.source).is_lost();
    std::vector<std::byte> packed(std::min(status.bytes, receive.memory.size()));
    receive.buffer().pack(0, packed.data(), packed.size());
    const auto is_next = [&](const Message* message) {
      return message->source == status.source && (takes_any_tag_ || message->tag == status.tag) &&
             (!may_have_gaps || packed == contents_of(*message));
    };
    const auto next = std::ranges::find_if(expected_, is_next);
    if (next == expected_.end() || (*next)->tag != status.tag || packed != contents_of(**next)) {
      fail(fmt::format("a message from rank {} is wrong, or out of order", status.source));
    }
    expected_.erase(next);
  }

  [[noreturn]] void fail(std::string_view what) const {
    scenario_.fail(fmt::format("in rank {}, {}", comm_->rank(), what));
  }

  const Scenario& scenario_;
  Ref<mpi::Communicator> comm_;
  Random random_;
  bool takes_any_source_;
  bool takes_any_tag_;
  std::deque<const Message*> to_send_;
  std::deque<const Message*> expected_;
  std::deque<Transfer> sends_;
  std::deque<Transfer> receives_;
  int failures_ = 0;
};

// Most of the traffic is between a few ranks, so that their queues grow and their credit runs out.
std::vector<Message> random_messages(int ranks, Random& random) {
  const auto some_rank = [&] { return random.below(random.one_in(2) ? std::min(ranks, 3) : ranks); };
  std::vector<Message> messages(static_cast<std::size_t>(20 + random.below(3 * ranks + 40)));
  for (Message& message : messages) {
    message = {.source = some_rank(),
               .dest = some_rank(),
               .tag = random.below(kTags),
               .bytes = random.below(random.pick<std::size_t>({2, 200, 200, 9000, kLargestMessage})),
               .mode = random.pick({mpi::SendMode::standard, mpi::SendMode::blocking, mpi::SendMode::synchronous}),
               .is_scattered_at_source = random.one_in(4),
               .is_scattered_at_dest = random.one_in(4),
               .contents = random.next()};
  }
  return messages;
}

}  // namespace

Ref<mpi::Communicator> make_communicator(int number) {
  const mpi::ContextId context{static_cast<std::uint32_t>(2 + number) * mpi::kContextsPerBlock};
  auto comm = mpi::make_ref<mpi::Communicator>(mpi::Group::run(mpi::job().name_of(0), mpi::job().size, nullptr),
                                               nullptr, context);
  comm->set_error_handler(mpi::ErrorHandler::errors_return());
  return comm;
}

// There are enough collectives for a node's ranks to come to share memory for them.
Workload::Workload(const Scenario& scenario) : scenario_(scenario) {
  Random random(scenario.seed * 3);
  rounds_.resize(scenario.shares_memory ? 18 : 8);
  for (Round& round : rounds_) {
    round.seed = random.next();
    if (random.one_in(scenario.shares_memory ? 6 : 2)) round.messages = random_messages(scenario.ranks, random);
  }
}

int Workload::run(const mpi::Communicator& world, int number, const std::function<void()>& compute) const {
  const Round& round = rounds_[number];
  if (!round.messages.empty()) return Exchange(scenario_, round, 1 + number).run(compute);
  if (Random(round.seed + world.rank()).one_in(10)) compute();
  try {
    if (run_collective(world, round.seed)) return 0;
  } catch (const mpi::Error& error) {
    if (scenario_.deaths > 0 && error.error_class() == mpi::ErrorClass::proc_aborted) return 1;
    scenario_.fail(fmt::format("in rank {}, a collective has failed: {}", world.rank(), error.what()));
  }
  scenario_.fail(fmt::format("in rank {}, the collective of round {} has a wrong result", world.rank(), number + 1));
}

}  // namespace tessera::simulator
