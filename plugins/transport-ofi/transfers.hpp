// RDMA: registered memory, and one link's gets and puts. Nothing stays registered past its use, so no registration can
// outlive its pages.
#pragma once

#include <list>

#include "plugins/transport-ofi/context.hpp"

namespace tessera::ofi {

// Throws.
Owned<fid_mr> expose(Context& context, void* data, std::size_t size, std::uint32_t access, tessera_key& key);

struct Transfer : Operation {
  Link* link;
  tessera_transfer request;
  bool is_get;
  // If the provider needs the local memory registered, it has one of these.
  Owned<fid_mr> region;
  Buffer* bounce = nullptr;
  std::size_t done = 0;
  std::size_t piece = 0;  // the bytes that are posted
  std::list<Transfer>::iterator place;
};

class Transfers {
 public:
  Transfers(Context& context, Link& link) : context_(context), link_(link) {}

  // `access` is TESSERA_ACCESS_GET or TESSERA_ACCESS_PUT.
  tessera_transfer_status add(const tessera_transfer& request, std::uint32_t access);
  // Posts what waits, as far as it can. Gives libfabric's error, or 0.
  std::int64_t post(fi_addr_t peer);
  void on_completion(Transfer& transfer, bool has_succeeded);
  void deny_waiting();

  bool has_waiting() const { return !waiting_.empty(); }
  bool has_posted() const { return !posted_.empty(); }

 private:
  std::int64_t post(Transfer& transfer, fi_addr_t peer);
  void end(Transfer& transfer, tessera_transfer_status status);

  Context& context_;
  Link& link_;
  std::list<Transfer> waiting_;
  std::list<Transfer> posted_;
  std::size_t posted_bytes_ = 0;
};

}  // namespace tessera::ofi
