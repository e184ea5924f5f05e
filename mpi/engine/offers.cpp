#include "mpi/engine/offers.hpp"

#include <algorithm>
#include <deque>

#include "mpi/engine/peer.hpp"
#include "mpi/engine/processor.hpp"
#include "mpi/engine/receive.hpp"
#include "mpi/engine/transports.hpp"
#include "mpi/engine/waiting_threads.hpp"

namespace tessera::mpi {
namespace {

using Clock = FetchChoice::Clock;

// How many messages a sender may push before it must offer one again, which is then timed.
constexpr int kMostPushes = 32;
// Looking out for a promise takes at most a twentieth of the time of a read.
constexpr std::size_t kBytesPerNanosecondOfPatience = 256;
constexpr std::chrono::microseconds kMostPatience{20};
// Nonblocking messages tend to be many and to cross, so the time of one ask leaves out part of what it costs.
constexpr float kOpenAskWeight = 1.25F;
// They also tend to have a buffer each, so this much is read before the reads have their huge pages and can be judged.
constexpr std::size_t kUntimedOpenBytes = 64 << 20;

// A read draws the sender's buffer into our cache, and the sender pays for that when it next writes there. So the time
// of a read leaves out a part of its cost too, unless the buffer is so long that it has left our cache by then.
float read_weight(std::size_t bytes) {
  constexpr std::size_t kLargestCached = 512 << 10;
  return is_later_xeon() && bytes <= kLargestCached ? 1.5F : 1;
}

struct MatchedOffer {
  FetchChoice& choice() const { return sender->fetch_choices[receive->wanted_bytes()]; }

  // Its time counts for the way that was chosen, so an ask that came to nothing gains nothing.
  void read() const {
    FetchChoice& noted = choice();
    const std::size_t bytes = receive->wanted_bytes();
    const Clock::time_point start = Clock::now();
    receive->fetch(*sender, send, address);
    sender->last_fetch_end = Clock::now();
    noted.note(way, (sender->last_fetch_end - start) * read_weight(bytes), bytes);
  }

  void ask(float weight, int pushes) const { receive->ask(*sender, send, {Clock::now(), weight}, pushes); }

  Receive* receive;
  Peer* sender;
  std::uint64_t send;
  std::uint64_t address;
  Fetch way;
};

// Offers that would be asked for if their senders promised to wait. None outlasts a round of progress.
class Undecided final : public Runnable {
 public:
  void add(const MatchedOffer& offer) {
    const Clock::time_point now = Clock::now();
    if (offers_.empty()) latest_deadline_ = now + kMostPatience;
    const std::chrono::nanoseconds patience(offer.receive->wanted_bytes() / kBytesPerNanosecondOfPatience);
    deadline_ = std::min<Clock::time_point>(now + patience, latest_deadline_);
    offers_.push_back(offer);
    if (!is_linked()) schedule(*this);
  }

  void ask_of(const Peer& sender) {
    for (const MatchedOffer& offer : offers_) {
      if (offer.sender == &sender) offer.ask(kOpenAskWeight, 0);
    }
    std::erase_if(offers_, [&](const MatchedOffer& offer) { return offer.sender == &sender; });
  }

 private:
  void run() override {
    while (!offers_.empty()) {
      if (!is_poller_asleep()) transports.poll(Transports::Effort::spinning);
      if (offers_.empty() || Clock::now() < deadline_) continue;
      offers_.front().read();
      offers_.pop_front();
    }
  }

  std::deque<MatchedOffer> offers_;
  Clock::time_point deadline_;  // each further offer puts it off, since the promise comes after the last
  Clock::time_point latest_deadline_;
};

// Never destroyed, for the same reason as the transports.
Undecided& undecided() {
  static Undecided& offers = *new Undecided;
  return offers;
}

}  // namespace

void fetch_offered(Receive& receive, Peer& sender, const HeadFrame& offer) {
  const std::size_t bytes = receive.wanted_bytes();
  if (offer.kind == FrameKind::offer || offer.address == 0 || bytes == 0 || !receive.target().is_contiguous()) {
    return receive.fetch(sender, offer.send, offer.address);
  }
  if (offer.kind == FrameKind::open_offer && sender.untimed_bytes[bytes] < kUntimedOpenBytes) {
    sender.untimed_bytes[bytes] += bytes;
    return receive.fetch(sender, offer.send, offer.address);
  }
  FetchChoice& choice = sender.fetch_choices[bytes];
  const MatchedOffer matched{&receive, &sender, offer.send, offer.address, choice.next()};
  if (matched.way == Fetch::read) return matched.read();
  if (offer.kind == FrameKind::open_offer) return undecided().add(matched);
  const bool can_be_pushed = bytes <= sender.route().limits.eager;
  matched.ask(1, can_be_pushed ? choice.skip_turns(kMostPushes) : 0);
}

void on_awaiting(Peer& sender) { undecided().ask_of(sender); }

}  // namespace tessera::mpi
