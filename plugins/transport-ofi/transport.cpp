// RDMA cards, through libfabric.
#include <fmt/format.h>

#include <tessera/transport.hpp>

#include <optional>
#include <stdexcept>
#include <unordered_map>

#include "plugins/transport-ofi/fabric/cards.hpp"
#include "plugins/transport-ofi/progress_thread.hpp"

namespace tessera::ofi {
namespace {

using HostCall = ProgressThread::HostCall;

constexpr std::string_view kNoAddress = "none";

class Transport {
 public:
  static constexpr const char* kName = "ofi";
  static constexpr const char* kSummary = "RDMA through libfabric, between nodes; not encrypted";
  static constexpr bool kIsOptIn = true;
  static constexpr tessera_setting kSettings[] = {
      {"provider", TESSERA_SETTING_TEXT, "", "auto",
       "libfabric's provider, such as verbs, efa, cxi, opx or tcp; auto takes the best that drives a card"},
      {"domain", TESSERA_SETTING_TEXT, "", "", "the card or interface to use, such as mlx5_1; empty for the first"},
      {"library", TESSERA_SETTING_TEXT, "", "libfabric.so.1", "the libfabric to load, by name or path"},
      {"link_timeout", TESSERA_SETTING_INTEGER, "seconds", "25",
       "how long another process may be silent before its link counts as broken; 0 is for ever"},
      {"eager", TESSERA_SETTING_BYTES, "bytes", "128KiB", "larger messages wait for their receive, and move by RDMA"},
      {"forbidden", TESSERA_SETTING_GUARD, "", "false",
       "refuse jobs that name this transport; no job can switch this off"},
  };

  // The host's way into a link.
  struct Link {
    void* reserve(std::size_t size) const {
      const HostCall call(thread);
      void* const room = link.reserve(size);
      thread.is_host_writing = room != nullptr;
      return room;
    }
    tessera_send_result commit(std::size_t size) const {
      const HostCall call(thread);
      thread.is_host_writing = false;
      return link.commit(size);
    }
    tessera_transfer_status get(const tessera_transfer& transfer) const {
      const HostCall call(thread);
      return link.start(transfer, TESSERA_ACCESS_GET);
    }
    tessera_transfer_status put(const tessera_transfer& transfer) const {
      const HostCall call(thread);
      return link.start(transfer, TESSERA_ACCESS_PUT);
    }

    ProgressThread& thread;
    ofi::Link& link;
  };
  using Memory = Endpoint::Memory;

  static std::string find_devices() {
    const std::string cards = card_names();
    return cards.empty() ? "" : "an RDMA card (" + cards + ")";
  }

  Transport(plugin::Host host, const tessera_transport_setup& setup) : host_(host) {
    if (host.number("ofi.forbidden") != 0) {
      throw std::runtime_error("this node's settings forbid it (ofi.forbidden).\n  Take ofi out of transport.");
    }
    try {
      const StartupScope scope(host.text("ofi.provider"));
      endpoint_.emplace(host, setup);
    } catch (const std::runtime_error& failure) {
      // A login node may share the cluster's settings and lack its cards.
      if (host.fact(TESSERA_FACT_NODE_ADDRESSES) != "") throw;
      failure_ = failure.what();
      const bool is_first_rank = setup.self % (tessera_process{1} << TESSERA_RANK_BITS) == 0;
      if (is_first_rank) host.log(TESSERA_LOG_WARNING, "this job goes without the transport \"ofi\": " + failure_);
      return;
    }
    thread_.emplace(*endpoint_);
    address_ = endpoint_->context().address.text();
  }

  const std::string& address() const { return address_; }

  // Where it has not started, connect says why, in case no other transport leads there.
  bool reaches(std::string_view text) const {
    if (!endpoint_) return text == kNoAddress;
    const std::optional<Address> address = Address::parse(text);
    if (!address) return false;
    if (address->network == endpoint_->context().address.network) return true;
    host_.log(TESSERA_LOG_INFO,
              "a peer has another provider or network than " + endpoint_->context().fabric.description());
    return false;
  }

  Link& connect(tessera_process name, std::string_view text, tessera_link_limits& limits) {
    if (!endpoint_) throw std::runtime_error(failure_);
    const std::optional<Address> address = Address::parse(text);
    if (!address) throw std::runtime_error("its address in libfabric is malformed");
    const HostCall call(*thread_);
    const bool is_offloaded = offloads_rdma(endpoint_->context().fabric.info());
    limits = {.frame = endpoint_->context().largest_frame(),
              .eager = static_cast<std::size_t>(host_.number("ofi.eager")),
              .capabilities = TESSERA_LINK_GET | TESSERA_LINK_PUT | (is_offloaded ? 0 : TESSERA_LINK_EMULATED_RDMA)};
    return links_.try_emplace(name, Link{*thread_, endpoint_->connect(name, *address)}).first->second;
  }

  void disconnect(tessera_process name) {
    if (!endpoint_) return;
    const HostCall call(*thread_);
    links_.erase(name);
    endpoint_->disconnect(name);
  }

  Memory& register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key) {
    if (!endpoint_) throw std::runtime_error(failure_);
    const HostCall call(*thread_);
    return endpoint_->register_memory(data, size, access, key);
  }

  void deregister_memory(Memory& memory) {
    const HostCall call(*thread_);
    endpoint_->deregister_memory(memory);
  }

  bool poll() { return thread_ && thread_->poll(); }
  bool arm(tessera_wait& wait) { return !thread_ || thread_->arm(wait); }
  void disarm() {
    if (thread_) thread_->disarm();
  }

 private:
  plugin::Host host_;
  std::optional<Endpoint> endpoint_;
  std::optional<ProgressThread> thread_;
  std::string address_{kNoAddress};
  std::string failure_;
  std::unordered_map<tessera_process, Link> links_;
};

}  // namespace
}  // namespace tessera::ofi

TESSERA_TRANSPORT(tessera::ofi::Transport)
