#include "plugins/transport-ofi/fabric/fabric.hpp"

#include <fmt/format.h>
#include <rdma/fi_cm.h>
#include <sys/random.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <system_error>

namespace tessera::ofi {
namespace {

// rxm alone pins two pools of 17 MiB, one of them at its first send, and then fails without a word.
constexpr rlim_t kLeastLockedBytes = rlim_t{64} << 20;
constexpr std::size_t kLongestName = 160;
constexpr const char* kRaiseLimit =
    "\n  Set it to unlimited: LimitMEMLOCK=infinity for smpd's or slurmd's service, and memlock in "
    "/etc/security/limits.conf for logins.";

rlim_t locked_memory_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void raise_locked_memory_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_MEMLOCK, &limit);
}

// Empty if the limit cannot be the cause.
std::string locked_memory_advice(int result) {
  const rlim_t limit = locked_memory_limit();
  if (limit == RLIM_INFINITY || (result != -ENOMEM && result != -EPERM && result != -EAGAIN)) return {};
  return fmt::format(" The limit on locked memory (ulimit -l) is {} KiB.{}", limit >> 10, kRaiseLimit);
}

// For a call that gives its object through a pointer.
template <class Object>
class Into {
 public:
  explicit Into(Owned<Object>& owner) : owner_(owner) {}
  ~Into() { owner_.reset(object_); }
  operator Object**() { return &object_; }

 private:
  Owned<Object>& owner_;
  Object* object_ = nullptr;
};

}  // namespace

std::uint64_t random_word() {
  std::uint64_t word = 0;
  while (word == 0) {
    if (getentropy(&word, sizeof word) != 0) throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return word;
}

Fabric::Fabric(plugin::Host host)
    : library_(std::string(host.text("ofi.library"))), info_(choose_provider(library_, host)) {
  if (drives_a_card(*info_)) raise_locked_memory_limit();
  check(library_.fabric(info_->fabric_attr, Into(fabric_), nullptr), "fi_fabric");
  check(fi_domain(fabric_.get(), info_.get(), Into(domain_), nullptr), "fi_domain");
  fi_av_attr table{.type = FI_AV_TABLE};
  check(fi_av_open(domain_.get(), &table, Into(addresses_), nullptr), "fi_av_open");
  open_completions();
  check(fi_endpoint(domain_.get(), info_.get(), Into(endpoint_), nullptr), "fi_endpoint");
  check(fi_ep_bind(endpoint(), &addresses_->fid, 0), "fi_ep_bind");
  check(fi_ep_bind(endpoint(), &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
  check(fi_enable(endpoint()), "fi_enable");

  std::array<char, kLongestName> name{};
  std::size_t size = name.size();
  check(fi_getname(&endpoint_->fid, name.data(), &size), "fi_getname");
  name_.assign(name.data(), size);
  check_locked_memory();
}

void Fabric::open_completions() {
  fi_cq_attr attributes{.format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
  const int result = fi_cq_open(domain_.get(), &attributes, Into(completions_), nullptr);
  if (result == 0 && fi_control(&completions_->fid, FI_GETWAIT, &wait_descriptor_) == 0) return;
  wait_descriptor_ = -1;
  attributes.wait_obj = FI_WAIT_NONE;
  check(fi_cq_open(domain_.get(), &attributes, Into(completions_), nullptr), "fi_cq_open");
}

// The limit does not bind a privileged process, or a provider that pins nothing, so only a trial tells.
void Fabric::check_locked_memory() {
  const rlim_t limit = locked_memory_limit();
  if (limit >= kLeastLockedBytes) return;
  const std::unique_ptr<std::byte[]> trial(new std::byte[limit + 1]);
  try {
    register_memory(trial.get(), limit + 1, FI_RECV);
  } catch (const std::runtime_error&) {
    throw std::runtime_error(
        fmt::format("the limit on locked memory (ulimit -l) is {} KiB, and {} needs {} KiB or more.{}", limit >> 10,
                    description(), kLeastLockedBytes >> 10, kRaiseLimit));
  }
}

void Fabric::check(int result, const char* step) const {
  if (result == 0) return;
  const std::string advice = locked_memory_advice(result);
  throw std::runtime_error(fmt::format("{} failed for {}: {}.{}", step, description(), error_text(result),
                                       advice.empty() ? "\n  FI_LOG_LEVEL=warn has libfabric say why." : advice));
}

std::string Fabric::description() const {
  return fmt::format("{} on {}", info_->fabric_attr->prov_name, info_->domain_attr->name);
}

std::string Fabric::error_text(std::int64_t error) const {
  return library_.strerror(static_cast<int>(std::abs(error)));
}

bool Fabric::may_sleep() const {
  fid* queue = &completions_->fid;
  return wait_descriptor_ == -1 || !endpoint_ || fi_trywait(fabric_.get(), &queue, 1) != -FI_EAGAIN;
}

fi_addr_t Fabric::insert(std::string_view name) {
  // The provider takes the name's length from its own format, whatever the peer has sent.
  alignas(std::uint64_t) std::array<char, kLongestName + 1> padded{};
  name.copy(padded.data(), kLongestName);
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  if (!endpoint_ || fi_av_insert(addresses_.get(), padded.data(), 1, &address, 0, nullptr) != 1) {
    throw std::runtime_error(description() + " does not accept its address. Are both nodes on the same fabric?");
  }
  return address;
}

void Fabric::remove(fi_addr_t address) { fi_av_remove(addresses_.get(), &address, 1, 0); }

Owned<fid_mr> Fabric::register_memory(void* data, std::size_t size, std::uint64_t access) {
  const std::size_t key_bits = 8 * std::clamp<std::size_t>(info_->domain_attr->mr_key_size, 1, 8);
  Owned<fid_mr> region;
  int result = -FI_ENOKEY;
  for (int attempt = 0; result == -FI_ENOKEY && attempt < 8; ++attempt) {
    // The key is all that guards the memory, so it must not be one that can be guessed.
    const std::uint64_t key = has_mode(FI_MR_PROV_KEY) ? 0 : random_word() >> (64 - key_bits);
    result = fi_mr_reg(domain_.get(), data, size, access, 0, key, 0, Into(region), nullptr);
  }
  if (result == 0 && has_mode(FI_MR_ENDPOINT)) {
    result = endpoint_ ? fi_mr_bind(region.get(), &endpoint_->fid, 0) : -FI_EOPBADSTATE;
    if (result == 0) result = fi_mr_enable(region.get());
  }
  if (result == 0) return region;
  const std::string advice = locked_memory_advice(result);
  throw std::runtime_error(fmt::format(
      "{} cannot register {} bytes: {}.{}", description(), size, error_text(result),
      advice.empty() ? "\n  A card takes only memory that can be pinned: use the heap, and not a mapped file."
                     : advice));
}

}  // namespace tessera::ofi
