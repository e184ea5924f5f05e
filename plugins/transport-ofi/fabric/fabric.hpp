// One reliable, unconnected endpoint of libfabric's, with its address vector and its one completion queue.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "plugins/transport-ofi/fabric/provider.hpp"

namespace tessera::ofi {

struct CloseObject {
  void operator()(auto* object) const { fi_close(&object->fid); }
};
template <class Object>
using Owned = std::unique_ptr<Object, CloseObject>;

// The start of whatever is posted. A completion gives its address back.
struct Operation {
  enum class Kind : std::uint8_t { receive, send, transfer };

  fi_context2 providers_own{};
  Kind kind;
};

class Fabric {
 public:
  // Within a StartupScope. Throws.
  explicit Fabric(plugin::Host host);

  const fi_info& info() const { return *info_; }
  bool has_mode(int mr_mode) const { return (info_->domain_attr->mr_mode & mr_mode) != 0; }
  // Such as "verbs;ofi_rxm on mlx5_0".
  std::string description() const;
  std::string error_text(std::int64_t error) const;

  // Null once it is closed, which ends every operation.
  fid_ep* endpoint() const { return endpoint_.get(); }
  void close_endpoint() { endpoint_.reset(); }
  fid_cq* completions() const { return completions_.get(); }
  // -1 if the provider has none.
  int wait_descriptor() const { return wait_descriptor_; }
  // Whether whatever happens from now on makes that descriptor readable.
  bool may_sleep() const;

  // The endpoint's name, as bytes.
  const std::string& name() const { return name_; }
  // Throws.
  fi_addr_t insert(std::string_view name);
  void remove(fi_addr_t address);

  // Throws, with the remedy.
  Owned<fid_mr> register_memory(void* data, std::size_t size, std::uint64_t access);

 private:
  void check(int result, const char* step) const;
  void open_completions();
  void check_locked_memory();

  Library library_;
  Info info_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_av> addresses_;
  Owned<fid_cq> completions_;
  Owned<fid_ep> endpoint_;
  int wait_descriptor_ = -1;
  std::string name_;
};

// From the system's generator, and never 0.
std::uint64_t random_word();

}  // namespace tessera::ofi
