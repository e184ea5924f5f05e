// A rank's side of PMIx, on libpmix. It fills the library's structures itself and calls only functions that the PMIx
// standard has had since version 2, so that it runs with whichever libpmix.so.2 a node or a program brings.
#include <fmt/format.h>
#include <pmix.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <system_error>
#include <tessera/bootstrap.hpp>

#include "protocol/inside_rank.hpp"

namespace tessera::bootstrap_pmix {
namespace {

void check(pmix_status_t status, const char* call) {
  if (status != PMIX_SUCCESS) throw std::runtime_error(fmt::format("{} failed: {}", call, PMIx_Error_string(status)));
}

pmix_info_t directive(std::string_view key) {
  pmix_info_t info{};
  key.copy(info.key, PMIX_MAX_KEYLEN);
  info.value.type = PMIX_BOOL;
  info.value.data.flag = true;
  return info;
}

// Only of the types that are asked for here.
struct ValueDeleter {
  void operator()(pmix_value_t* value) const {
    if (value->type == PMIX_STRING) std::free(value->data.string);
    std::free(value);
  }
};
using Value = std::unique_ptr<pmix_value_t, ValueDeleter>;

// libpmix starts a thread, which must take none of the program's signals.
pmix_status_t init_with_signals_blocked(pmix_proc_t& self) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pmix_status_t status = PMIx_Init(&self, nullptr, 0);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status;
}

class Client {
 public:
  static constexpr const char* kName = "pmix";
  static constexpr const char* kSummary = "PMIx, on libpmix: srun --mpi=pmix and Open MPI's prterun";

  // libpmix's variables stay, for other libraries in the rank read them.
  static std::unique_ptr<Client> open(plugin::Host, plugin::BootstrapEvents events) {
    if (!has_unclaimed_pmix_rank()) return nullptr;
    setenv(kInsideRankVariable, inside_rank_mark().c_str(), 1);
    return std::make_unique<Client>(events);
  }

  explicit Client(plugin::BootstrapEvents events) : events_(events) {
    if (fence_ended_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
  }

  plugin::BootstrapJob join(bool) {
    if (const pmix_status_t status = init_with_signals_blocked(self_); status != PMIX_SUCCESS) {
      throw std::runtime_error(fmt::format(
          "PMIX_NAMESPACE is set, but the launcher's PMIx server cannot be reached: {}.\n  To run as a job of one "
          "rank, unset PMIX_NAMESPACE.",
          PMIx_Error_string(status)));
    }
    const std::optional<std::int32_t> size = number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    if (!size) throw std::runtime_error("the PMIx server does not tell the job's size");
    return {.name = self_.nspace,
            .rank = static_cast<std::int32_t>(self_.rank),
            .rank_count = *size,
            .section = number(self_.rank, PMIX_APPNUM).value_or(0),
            .universe_size = number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE).value_or(0),
            .node_of_rank = nodes_of_ranks(*size)};
  }

  void leave() { check(PMIx_Finalize(nullptr, 0), "PMIx_Finalize"); }

  void put(const char* key, const char* text) {
    pmix_value_t value{};
    value.type = PMIX_STRING;
    value.data.string = const_cast<char*>(text);
    check(PMIx_Put(PMIX_GLOBAL, key, &value), "PMIx_Put");
  }

  std::optional<std::string> get(int rank, const char* key) const { return text(static_cast<pmix_rank_t>(rank), key); }

  void enter_fence() {
    check(PMIx_Commit(), "PMIx_Commit");
    const auto ended = [](pmix_status_t status, void* self) {
      static_cast<Client*>(self)->fence_status_ = status;
      eventfd_write(static_cast<Client*>(self)->fence_ended_, 1);
    };
    const pmix_status_t status = PMIx_Fence_nb(nullptr, 0, &collect_, 1, ended, this);
    status == PMIX_OPERATION_SUCCEEDED ? ended(PMIX_SUCCESS, this) : check(status, "PMIx_Fence_nb");
  }

  void poll(bool blocks) {
    pollfd watched{fence_ended_, POLLIN, 0};
    for (eventfd_t count = 0; eventfd_read(fence_ended_, &count) != 0; ::poll(&watched, 1, -1)) {
      if (!blocks) return;
    }
    check(fence_status_, "PMIx_Fence_nb");
    events_.fence_ended();
  }

  std::intptr_t wait_handle() const { return fence_ended_; }

  void abort(int status, const char* message) {
    check(PMIx_Abort(status, message != nullptr ? message : "a rank has ended the job", nullptr, 0), "PMIx_Abort");
  }

 private:
  // Fences collect all values, so what this node's server lacks has not been put. By default it would wait for it.
  Value find(pmix_rank_t rank, const char* key) const {
    pmix_proc_t owner = self_;
    owner.rank = rank;
    const pmix_info_t at_once = directive(PMIX_IMMEDIATE);
    pmix_value_t* value = nullptr;
    return Value(PMIx_Get(&owner, key, &at_once, 1, &value) == PMIX_SUCCESS ? value : nullptr);
  }

  std::optional<std::string> text(pmix_rank_t rank, const char* key) const {
    const Value value = find(rank, key);
    return value && value->type == PMIX_STRING ? std::optional<std::string>(value->data.string) : std::nullopt;
  }

  std::optional<std::int32_t> number(pmix_rank_t rank, const char* key) const {
    const Value value = find(rank, key);
    if (!value || (value->type != PMIX_UINT32 && value->type != PMIX_INT && value->type != PMIX_INT32)) return {};
    return value->data.int32;
  }

  std::vector<std::int32_t> nodes_of_ranks(std::int32_t size) const {
    std::map<std::string, std::int32_t> numbers;
    std::vector<std::int32_t> nodes;
    for (std::int32_t rank = 0; rank < size; ++rank) {
      const std::optional<std::string> host = text(static_cast<pmix_rank_t>(rank), PMIX_HOSTNAME);
      if (!host) return {};
      nodes.push_back(numbers.try_emplace(*host, static_cast<std::int32_t>(numbers.size())).first->second);
    }
    return nodes;
  }

  plugin::BootstrapEvents events_;
  pmix_proc_t self_{};
  const pmix_info_t collect_ = directive(PMIX_COLLECT_DATA);
  // libpmix's thread sets the status, and then signals the eventfd.
  std::atomic<pmix_status_t> fence_status_ = PMIX_SUCCESS;
  int fence_ended_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
};

}  // namespace
}  // namespace tessera::bootstrap_pmix

TESSERA_BOOTSTRAP(tessera::bootstrap_pmix::Client)
