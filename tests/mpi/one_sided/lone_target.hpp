// A window's real server in a job of one rank, to which that rank can send any bytes.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "mpi/engine/engine.hpp"
#include "mpi/services/one_sided/messages/server.hpp"

namespace tessera::testing {

class LoneTarget {
 public:
  using Bytes = std::vector<std::byte>;

  static constexpr std::int64_t kWindowBytes = 20'000;

  explicit LoneTarget(bool is_dynamic)
      : map_(*comm_, is_dynamic ? mpi::rma::Flavor::dynamic : mpi::rma::Flavor::create,
             is_dynamic ? nullptr : window().data(), is_dynamic ? 0 : kWindowBytes, 1, nullptr),
        server_(*comm_, map_.part(0), is_dynamic ? &attachments_ : nullptr, lock_server_) {
    if (is_dynamic) attachments_.attach({address(), kWindowBytes});
    channel_.notify(mpi::rma::WindowNotice::hello);
  }

  std::span<std::byte> window() { return std::span(memory_).subspan(kMarginBytes, kWindowBytes); }
  std::int64_t address() { return reinterpret_cast<std::intptr_t>(window().data()); }
  bool is_lock_free() { return map_.part(0).control->epoch_lock.try_shared(); }

  bool are_margins_intact() const {
    static constexpr std::array<std::byte, kMarginBytes> kZeros{};
    return std::memcmp(memory_.data(), kZeros.data(), kMarginBytes) == 0 &&
           std::memcmp(&memory_[kMarginBytes + kWindowBytes], kZeros.data(), kMarginBytes) == 0;
  }

  // Returns when the server has done all that it can.
  void send(mpi::rma::Tag tag, std::span<const std::byte> bytes, int source = 0) {
    mpi::Envelope envelope = comm_->to(0, static_cast<int>(tag), mpi::Traffic::one_sided);
    envelope.source = source;
    const Bytes& kept = sent_.emplace_back(bytes.begin(), bytes.end());
    sends_.push_back(mpi::start_send(comm_->peer(0), envelope, mpi::Buffer::contiguous(kept.data(), kept.size())));
    mpi::progress().poll_in_passing();
  }

  // The start of the next such message, if the server has sent one.
  std::optional<Bytes> receive(mpi::rma::Tag tag) {
    Bytes bytes(2 * kWindowBytes);
    const mpi::coll::PendingMessage message = channel_.receive(tag, {bytes.data(), bytes.size()});
    mpi::progress().poll_in_passing();
    if (!message.request().is_complete()) return std::nullopt;
    bytes.resize(message.request().status.bytes);
    return bytes;
  }

 private:
  static constexpr std::size_t kMarginBytes = 4096;

  // It has only the loopback link, and so needs no address and loses nobody.
  struct LoneEngine final : mpi::AddressBook, mpi::Membership {
    LoneEngine() {
      engine.make_current();
      engine.start({.node_of_rank = {0}}, {.eager_budget = std::int64_t{16} << 20}, *this, *this);
    }
    ~LoneEngine() { engine.stop(); }

    std::string address_of(mpi::ProcessName) override { return {}; }
    bool depends_on(const mpi::Envelope&, mpi::ProcessName) override { return true; }
    std::vector<mpi::ProcessName> on_loss(mpi::ProcessName, const std::string&) override { return {}; }

    mpi::Engine engine{mpi::operating_system()};
  };

  LoneEngine engine_;
  Bytes memory_ = Bytes(kWindowBytes + 2 * kMarginBytes);
  mpi::Ref<mpi::Communicator> comm_ =
      mpi::make_ref<mpi::Communicator>(mpi::Group::run(mpi::job().self(), 1, nullptr), nullptr, mpi::kWorldContext);
  mpi::rma::PeerChannel channel_{*comm_, 0};
  mpi::rma::MemoryMap map_;
  mpi::rma::Attachments attachments_{*comm_, *map_.part(0).control};
  mpi::rma::NodeLocks node_locks_{*comm_, map_};
  mpi::rma::LockServer lock_server_{*comm_, node_locks_};
  std::vector<Bytes> sent_;
  std::vector<mpi::Ref<mpi::Request>> sends_;
  mpi::rma::Server server_;
};

}  // namespace tessera::testing
