#include "mpi/services/point_to_point/partitioned.hpp"

#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/engine/progress/persistent_request.hpp"

namespace tessera::mpi::p2p {
namespace {

// The two sides are paired once, in the order of their making: under the user's tag, the sender names a tag that
// no user can have, and all rounds go under that.
int new_private_tag() {
  static unsigned made = 0;
  return kAnyTag - 1 - static_cast<int>(made++ % (kLargestTag - 1));
}

void check_partition(int partition, int partitions) {
  if (partition >= 0 && partition < partitions) return;
  fail(ErrorClass::arg, "there is no partition {}: the request has {}", partition, partitions);
}

// It can fail only by the peer's loss, which each round then reports.
Task announce(int private_tag, Ref<Peer> peer, Envelope envelope) {
  Send sending(*peer, envelope, Buffer::contiguous(&private_tag, sizeof private_tag));
  co_await sending;
}

class PartitionedSend final : public PersistentRequest {
 public:
  PartitionedSend(const Buffer& data, int partitions, int dest, int tag, Communicator& comm)
      : PersistentRequest([this] { return send_when_ready().request(); }),
        data_(data),
        layout_(data.layout),
        partitions_(partitions) {
    if (dest == kProcNull) return;
    peer_ = &comm.peer(dest);
    envelope_ = comm.to(dest, new_private_tag(), Traffic::partitioned);
    detach(announce(envelope_.tag, peer_, comm.to(dest, tag, Traffic::partitioned)).request());
  }

  void mark_ready(int partition) {
    check_partition(partition, partitions_);
    if (is_ready_[partition]) fail(ErrorClass::arg, "partition {} is ready already", partition);
    is_ready_[partition] = true;
    if (--unready_ > 0) return;
    all_ready_.complete();
    make_progress();
  }

 private:
  Task send_when_ready() {
    is_ready_.assign(partitions_, false);
    unready_ = partitions_;
    all_ready_.reopen();
    if (unready_ > 0) co_await all_ready_;
    if (!peer_) co_return;
    Send sending(*peer_, envelope_, data_);
    co_await sending;
  }

  Buffer data_;
  Ref<const Layout> layout_;
  int partitions_;
  Ref<Peer> peer_;
  Envelope envelope_{};
  std::vector<bool> is_ready_;
  int unready_ = 0;
  Signal all_ready_;
};

class PartitionedReceive final : public PersistentRequest {
 public:
  PartitionedReceive(const Buffer& target, int partitions, Envelope pattern)
      : PersistentRequest([this] { return pairing_ ? receive().request() : receive_from_nobody(); }),
        target_(target),
        layout_(target.layout),
        partitions_(partitions),
        pattern_(pattern) {
    if (pattern.source == kProcNull) return;
    pairing_ = new Receive(pattern, Buffer::contiguous(&private_tag_, sizeof private_tag_));
  }

  bool has_arrived(int partition) {
    check_partition(partition, partitions_);
    return test_for([this] { return is_complete(); });
  }

 private:
  Task receive() {
    Request& self = co_await ThisRequest{};
    co_await *pairing_;
    Receive receiving({pattern_.context, pattern_.source, private_tag_}, target_);
    self.status = co_await receiving.settled();
    self.status.tag = pattern_.tag;
    receiving.throw_if_failed();
  }

  Buffer target_;
  Ref<const Layout> layout_;
  int partitions_;
  Envelope pattern_;
  int private_tag_ = 0;
  Ref<Request> pairing_;
};

PartitionedSend& active_send(Request& request) {
  auto* send = dynamic_cast<PartitionedSend*>(&request);
  if (send == nullptr) fail(ErrorClass::request, "the request is not from MPI_Psend_init");
  if (!send->is_active()) fail(ErrorClass::request, "the request has not been started");
  return *send;
}

}  // namespace

Ref<Request> partitioned_send(const Buffer& data, int partitions, int dest, int tag, Communicator& comm) {
  Ref<Request> request = new PartitionedSend(data, partitions, dest, tag, comm);
  request->owner = comm;
  return request;
}

Ref<Request> partitioned_receive(const Buffer& target, int partitions, int source, int tag, Communicator& comm) {
  Ref<Request> request = new PartitionedReceive(target, partitions, comm.from(source, tag, Traffic::partitioned));
  request->owner = comm;
  return request;
}

void mark_ready(Request& request, std::span<const int> partitions) {
  PartitionedSend& send = active_send(request);
  for (const int partition : partitions) send.mark_ready(partition);
}

void mark_range_ready(Request& request, int low, int high) {
  if (low > high) fail(ErrorClass::arg, "partition_low is {}, and above partition_high, {}", low, high);
  PartitionedSend& send = active_send(request);
  for (int partition = low; partition <= high; ++partition) send.mark_ready(partition);
}

bool has_arrived(Request& request, int partition) {
  auto* receive = dynamic_cast<PartitionedReceive*>(&request);
  if (receive == nullptr) fail(ErrorClass::request, "the request is not from MPI_Precv_init");
  return receive->has_arrived(partition);
}

}  // namespace tessera::mpi::p2p
