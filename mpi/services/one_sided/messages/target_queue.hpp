#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/one_sided/access.hpp"
#include "mpi/services/one_sided/memory_map.hpp"
#include "mpi/services/one_sided/messages/peer_channel.hpp"

namespace tessera::mpi::rma {

// Local: the origin's buffers are free again. Remote: the target has done everything.
enum class Completion { local, remote };

// An origin's active messages and RDMA for one target. Small messages coalesce until a synchronisation, or until the
// batch is full.
class TargetQueue {
 public:
  TargetQueue(PeerChannel channel, const Part& part) : channel_(channel), part_(part) {
    channel_.notify(WindowNotice::hello);
  }

  // Whether the access can go by RDMA, and is better off so.
  bool suits_rdma(const Place& place, const Access& access, bool is_epoch_active);
  // For one that does. Returns a request for its completion.
  Ref<Request> add_rdma(const Place& place, const Access& access);

  // Returns a request for local completion: null if that is now, or if none is wanted.
  Ref<Request> add(const Place& place, const Access& access, bool wants_request);
  // It first waits for the RDMA under way, which a message could overtake.
  void add(ActiveMessage::Kind kind, LockType lock_type = LockType::shared);
  // For a shared lock. The flag is set when the reply comes.
  void add_try_lock(std::uint8_t& was_granted);

  // Returns the request of the latest batch.
  Ref<Request> send();
  // For the batches sent so far. Throws the first failure since the last wait, and always if the target is lost.
  void wait(Completion completion);
  // Whether nothing is left to send, to wait for or to report.
  bool is_idle();

 private:
  struct Batch {
    std::vector<std::byte> bytes;  // a header and active messages, or nothing
    std::vector<Data> small_results;
    std::size_t reply_bytes = sizeof(Reply);
    bool asks_for_lock = false;
    // Only the last message can have these.
    std::vector<std::byte> large_layout;
    Data large_operand;
    Data large_result;
  };

  struct Sent {
    Ref<Request> request;
    std::uint64_t number;
  };

  static Task deliver(PeerChannel channel, Batch given);
  Task transfer(Place place, Access access);
  bool lacks_lock() const;
  void make_room(std::size_t message_bytes, std::size_t reply_bytes);
  void append(const Buffer& part);
  void retire(std::deque<Sent>& sent);
  void await(std::deque<Sent>& sent, std::uint64_t end);

  PeerChannel channel_;
  const Part& part_;
  Batch batch_;
  Ref<Request> latest_ = completed_request();
  Ref<Request> lock_request_ = completed_request();  // the batch that has asked for the present lock
  std::uint64_t next_number_ = 0;
  std::deque<Sent> using_buffers_;  // the batches that local completion waits for
  std::deque<Sent> others_;
  std::deque<Sent> transfers_;
  std::exception_ptr failure_;
};

}  // namespace tessera::mpi::rma
