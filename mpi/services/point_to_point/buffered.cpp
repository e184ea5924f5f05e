#include "mpi/services/point_to_point/buffered.hpp"

#include <list>

#include "mpi/base/error.hpp"
#include "mpi/engine/progress/task.hpp"
#include "mpi/objects/session.hpp"
#include "mpi/services/point_to_point/packed_copy.hpp"

namespace tessera::mpi::p2p {
namespace {

struct SendBuffer final : Object {
  bool has_room(std::size_t bytes) const {
    return is_automatic || held_bytes + bytes <= static_cast<std::size_t>(attachment.bytes);
  }

  Attachment attachment;
  bool is_automatic = false;
  std::size_t held_bytes = 0;
  // For each waiting message, the flushes that wait for it.
  std::list<std::vector<Ref<Signal>>> messages;
};

SendBuffer* buffer_in(const Ref<Object>& slot) { return static_cast<SendBuffer*>(slot.get()); }

SendBuffer& buffer_for(Communicator& comm) {
  if (comm.send_buffer) return *buffer_in(comm.send_buffer);
  const Session* session = comm.group().session();
  if (session != nullptr && session->send_buffer) return *buffer_in(session->send_buffer);
  if (!process_send_buffer()) fail(ErrorClass::buffer, "a buffered send needs a buffer; call MPI_Buffer_attach first");
  return *buffer_in(process_send_buffer());
}

Task send_copy(Ref<SendBuffer> buffer, PackedCopy copy, Peer& peer, Envelope envelope) {
  buffer->held_bytes += copy.buffer().bytes;
  const auto entry = buffer->messages.emplace(buffer->messages.end());
  Send sending(peer, envelope, copy.buffer());
  co_await sending;
  for (const Ref<Signal>& flush : *entry) flush->complete();
  buffer->messages.erase(entry);
  buffer->held_bytes -= copy.buffer().bytes;
}

Task await_all(std::vector<Ref<Signal>> signals) {
  for (const Ref<Signal>& signal : signals) co_await *signal;
}

}  // namespace

Ref<Object>& process_send_buffer() {
  static auto* const slot = new Ref<Object>;
  return *slot;
}

void attach_buffer(Ref<Object>& slot, Attachment attachment, bool is_automatic) {
  if (slot) fail(ErrorClass::buffer, "a buffer is attached already");
  const Ref<SendBuffer> buffer = make_ref<SendBuffer>();
  buffer->attachment = {attachment.address, is_automatic ? 0 : attachment.bytes};
  buffer->is_automatic = is_automatic;
  slot = buffer;
}

Attachment detach_buffer(Ref<Object>& slot) {
  const Ref<Object> detached = std::move(slot);
  if (!detached) return {};
  start_flush(detached)->wait();
  return buffer_in(detached)->attachment;
}

Ref<Request> start_flush(const Ref<Object>& slot) {
  std::vector<Ref<Signal>> signals;
  if (slot) {
    for (auto& flushes : buffer_in(slot)->messages) flushes.push_back(signals.emplace_back(make_ref<Signal>()));
  }
  return await_all(std::move(signals)).request();
}

Ref<Request> start_buffered_send(const Buffer& data, int dest, int tag, Communicator& comm) {
  if (dest == kProcNull) return completed_request();
  const Ref<SendBuffer> buffer = buffer_for(comm);
  if (!test_for([&] { return buffer->has_room(data.bytes); })) {
    fail(ErrorClass::buffer, "the attached buffer of {} bytes still holds {}, and has no room for {} more",
         buffer->attachment.bytes, buffer->held_bytes, data.bytes);
  }
  detach(send_copy(buffer, PackedCopy(data), comm.peer(dest), comm.to(dest, tag)).request());
  return completed_request();
}

}  // namespace tessera::mpi::p2p
