#include "mpi/engine/transport/link.hpp"

#include "core/log/log.hpp"
#include "mpi/base/huge_pages.hpp"

namespace tessera::mpi {

RemoteKey Registration::open(const Transport& transport, void* data, std::size_t bytes, std::uint32_t access) {
  reset();
  if (transport.calls.register_memory == nullptr) return {};
  RemoteKey key{transport.tag};
  tessera_error error;
  error.message[0] = '\0';
  transport_ = &transport;
  memory_ = transport.calls.register_memory(transport.endpoint, data, bytes, access, &key.key, &error);
  if (memory_ != nullptr) return key;
  log::info("{} bytes go in frames, since they cannot be registered: {}", bytes, std::string_view(error.message));
  return {};
}

void Link::open(const LinkHandle& handle) {
  handle_ = handle;
  on_writable();
}

void Link::close() {
  handle_ = {};
  has_room_ = false;
  while (Outgoing* const outgoing = backlog_.pop_front()) outgoing->drop();
}

bool Link::write_with_body(const void* head, std::size_t head_size, const std::byte* body, std::size_t body_size) {
  const tessera_send_result result = transport().calls.send(handle_.link, head, head_size, body, body_size);
  if (result != TESSERA_SENT) has_room_ = false;
  if (result != TESSERA_FULL) ++frames_sent_;
  return result != TESSERA_FULL;
}

void Link::enqueue(Outgoing& outgoing) {
  backlog_.push_back(outgoing);
  flush();
}

void Link::on_writable() {
  has_room_ = is_open();
  flush();
}

void Link::flush() {
  while (has_room_ && !backlog_.empty()) backlog_.first()->advance();
}

tessera_transfer_status Link::get(std::uint64_t id, void* local, std::size_t bytes, const RemoteKey& key,
                                  std::uint64_t offset) {
  return transfer(TESSERA_LINK_GET, key, {id, local, bytes, key.key, offset});
}

tessera_transfer_status Link::put(std::uint64_t id, const void* local, std::size_t bytes, const RemoteKey& key,
                                  std::uint64_t offset) {
  return transfer(TESSERA_LINK_PUT, key, {id, const_cast<void*>(local), bytes, key.key, offset});
}

tessera_transfer_status Link::transfer(std::uint32_t capability, const RemoteKey& key,
                                       const tessera_transfer& transfer) {
  if (!can(capability) || key.transport_tag != transport().tag) return TESSERA_DENIED;
  count_pinning(transfer.local, transfer.size);
  const auto call = capability == TESSERA_LINK_GET ? transport().calls.get : transport().calls.put;
  const tessera_transfer_status status = call(handle_.link, &transfer);
  if (status == TESSERA_STARTED) ++transfers_;
  // What the system forbids once it forbids for good, and small messages are better sent eagerly than streamed.
  if (status == TESSERA_DENIED) handle_.limits.blocking_get = handle_.limits.nonblocking_get = 0;
  return status;
}

}  // namespace tessera::mpi
