#include "plugins/transport-ofi/transfers.hpp"

#include <rdma/fi_rma.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace tessera::ofi {
namespace {

// The provider checks its own key and bounds at the target, and breaks the connection if they are wrong. The rest
// only lets an honest mistake be denied here.
struct Key {
  std::uint64_t providers;
  std::uint64_t start;
  std::uint64_t size;
  std::uint64_t access;
};

bool allows(const Key& key, const tessera_transfer& request, std::uint32_t access) {
  return (key.access & access) != 0 && key.size <= ~key.start && request.offset <= key.size &&
         request.size <= key.size - request.offset;
}

}  // namespace

Owned<fid_mr> expose(Context& context, void* data, std::size_t size, std::uint32_t access, tessera_key& key) {
  const std::uint64_t rights = ((access & TESSERA_ACCESS_GET) != 0 ? FI_REMOTE_READ : 0) |
                               ((access & TESSERA_ACCESS_PUT) != 0 ? FI_REMOTE_WRITE : 0);
  try {
    Owned<fid_mr> region = context.fabric.register_memory(data, size, rights);
    const std::uint64_t start = context.fabric.has_mode(FI_MR_VIRT_ADDR) ? reinterpret_cast<std::uintptr_t>(data) : 0;
    key = std::bit_cast<tessera_key>(Key{fi_mr_key(region.get()), start, size, access});
    return region;
  } catch (const std::exception& failure) {
    context.report_failed_registration(failure.what());
    throw;
  }
}

tessera_transfer_status Transfers::add(const tessera_transfer& request, std::uint32_t access) {
  if (!allows(std::bit_cast<Key>(request.key), request, access)) return TESSERA_DENIED;
  if (request.size == 0) return TESSERA_DONE;
  Transfer transfer{{.kind = Operation::Kind::transfer}, &link_, request, access == TESSERA_ACCESS_GET};
  try {
    // Copying a few pages is quicker than registering them.
    if (context_.fabric.has_mode(FI_MR_LOCAL) && request.size <= context_.buffers.capacity()) {
      transfer.bounce = &context_.buffers.take();
      if (!transfer.is_get) std::memcpy(transfer.bounce->data, request.local, request.size);
    } else if (context_.fabric.has_mode(FI_MR_LOCAL)) {
      transfer.region =
          context_.fabric.register_memory(request.local, request.size, transfer.is_get ? FI_READ : FI_WRITE);
    }
  } catch (const std::exception& failure) {
    context_.report_failed_registration(failure.what());
    return TESSERA_DENIED;
  }
  const auto place = waiting_.insert(waiting_.end(), std::move(transfer));
  place->place = place;
  return TESSERA_STARTED;
}

std::int64_t Transfers::post(fi_addr_t peer) {
  while (!waiting_.empty() && posted_bytes_ < context_.largest_piece) {
    if (const std::int64_t error = post(waiting_.front(), peer)) return error;
    posted_bytes_ += waiting_.front().piece;
    posted_.splice(posted_.end(), waiting_, waiting_.begin());
  }
  return 0;
}

std::int64_t Transfers::post(Transfer& transfer, fi_addr_t peer) {
  const tessera_transfer& request = transfer.request;
  const auto key = std::bit_cast<Key>(request.key);
  transfer.piece = std::min(request.size - transfer.done, context_.largest_piece);
  std::byte* const start = transfer.bounce != nullptr ? transfer.bounce->data : static_cast<std::byte*>(request.local);
  void* descriptor = transfer.bounce != nullptr ? transfer.bounce->descriptor : nullptr;
  if (transfer.region) descriptor = fi_mr_desc(transfer.region.get());

  const iovec local{start + transfer.done, transfer.piece};
  const fi_rma_iov remote{key.start + request.offset + transfer.done, transfer.piece, key.providers};
  const fi_msg_rma message{&local, &descriptor, 1, peer, &remote, 1, static_cast<Operation*>(&transfer)};
  fid_ep* const endpoint = context_.fabric.endpoint();
  return transfer.is_get ? fi_readmsg(endpoint, &message, FI_COMPLETION)
                         : fi_writemsg(endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
}

void Transfers::on_completion(Transfer& transfer, bool has_succeeded) {
  posted_bytes_ -= transfer.piece;
  transfer.done += transfer.piece;
  if (has_succeeded && transfer.done < transfer.request.size) {
    return waiting_.splice(waiting_.begin(), posted_, transfer.place);
  }
  if (has_succeeded && transfer.is_get && transfer.bounce != nullptr) {
    std::memcpy(transfer.request.local, transfer.bounce->data, transfer.request.size);
  }
  end(transfer, has_succeeded ? TESSERA_DONE : TESSERA_DENIED);
  posted_.erase(transfer.place);
}

void Transfers::deny_waiting() {
  for (Transfer& transfer : waiting_) end(transfer, TESSERA_DENIED);
  waiting_.clear();
}

void Transfers::end(Transfer& transfer, tessera_transfer_status status) {
  if (transfer.bounce != nullptr) context_.buffers.give_back(*transfer.bounce);
  context_.saved.push_back({&link_, Event::Kind::completed, {}, transfer.request.id, status});
}

}  // namespace tessera::ofi
