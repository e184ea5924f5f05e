#include "mpi/services/point_to_point/buffered.hpp"

#include <list>

#include "mpi/base/error.hpp"
#include "mpi/engine/progress/task.hpp"
#include "mpi/objects/session.hpp"
#include "mpi/services/point_to_point/packed_copy.hpp"

namespace tessera::mpi::p2p {
namespace {

class HeapSendBuffer final : public SendBuffer {
 public:
  HeapSendBuffer(Attachment attachment, bool is_automatic)
      : attachment_{attachment.address, is_automatic ? 0 : attachment.bytes}, is_automatic_(is_automatic) {}

  Attachment attachment() const override { return attachment_; }

  void send(Peer& peer, Envelope envelope, const Buffer& data) override {
    if (!test_for([&] { return has_room(data.bytes); })) {
      fail(ErrorClass::buffer, "the attached buffer of {} bytes still holds {}, and has no room for {} more",
           attachment_.bytes, held_bytes_, data.bytes);
    }
    if (peer.is_lost()) std::rethrow_exception(peer.failure);
    detach(send_copy(this, PackedCopy(data), peer, envelope).request());
  }

  Ref<Request> start_flush() override { return flush(this).request(); }

 private:
  struct Flush {
    std::uint64_t end;  // it waits for the messages with lower numbers
    Ref<Signal> done;
  };

  bool has_room(std::size_t bytes) const {
    return is_automatic_ || held_bytes_ + bytes <= static_cast<std::size_t>(attachment_.bytes);
  }

  static Task send_copy(Ref<HeapSendBuffer> self, PackedCopy copy, Ref<Peer> peer, Envelope envelope) {
    self->held_bytes_ += copy.buffer().bytes;
    const auto entry = self->unsent_.insert(self->unsent_.end(), self->next_number_++);
    Send sending(*peer, envelope, copy.buffer());
    co_await sending.settled();
    if (!self->failure_) self->failure_ = sending.failure();
    self->unsent_.erase(entry);
    self->held_bytes_ -= copy.buffer().bytes;
    self->complete_flushes();
  }

  void complete_flushes() {
    for (; !flushes_.empty() && (unsent_.empty() || flushes_.front().end <= unsent_.front()); flushes_.pop_front()) {
      flushes_.front().done->complete();
    }
  }

  static Task flush(Ref<HeapSendBuffer> self) {
    const Ref<Signal> done = make_ref<Signal>();
    self->flushes_.push_back({self->next_number_, done});
    self->complete_flushes();
    co_await *done;
    if (self->failure_) std::rethrow_exception(std::exchange(self->failure_, nullptr));
  }

  Attachment attachment_;
  bool is_automatic_;
  std::size_t held_bytes_ = 0;
  std::uint64_t next_number_ = 0;
  std::list<std::uint64_t> unsent_;  // the messages' numbers, rising
  std::list<Flush> flushes_;
  std::exception_ptr failure_;  // the first that no flush has reported
};

Ref<SendBuffer> buffer_for(Communicator& comm) {
  if (comm.send_buffer) return comm.send_buffer;
  const Session* session = comm.group().session();
  if (session != nullptr && session->send_buffer) return session->send_buffer;
  if (!process_send_buffer()) fail(ErrorClass::buffer, "a buffered send needs a buffer; call MPI_Buffer_attach first");
  return process_send_buffer();
}

}  // namespace

Ref<SendBuffer>& process_send_buffer() {
  static auto* const slot = new Ref<SendBuffer>;
  return *slot;
}

void attach_buffer(Ref<SendBuffer>& slot, Attachment attachment, bool is_automatic) {
  if (slot) fail(ErrorClass::buffer, "a buffer is attached already");
  slot = make_ref<HeapSendBuffer>(attachment, is_automatic);
}

Attachment detach_buffer(Ref<SendBuffer>& slot) {
  const Ref<SendBuffer> detached = std::move(slot);
  if (!detached) return {};
  // A message to a lost process is dropped, as an eager one would be: the program must get its buffer back.
  const Ref<Request> flush = detached->start_flush();
  wait_until([&] { return flush->is_complete(); }, {}, {.request = flush.get()});
  return detached->attachment();
}

Ref<Request> start_flush(const Ref<SendBuffer>& slot) {
  if (!slot) return completed_request();
  return slot->start_flush();
}

Ref<Request> start_buffered_send(const Buffer& data, int dest, int tag, Communicator& comm) {
  if (dest != kProcNull) buffer_for(comm)->send(comm.peer(dest), comm.to(dest, tag), data);
  return completed_request();
}

}  // namespace tessera::mpi::p2p
