#include "manager/smpd/user_names.hpp"

#include <fmt/format.h>

#include <optional>

#include "manager/io/worker.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/net/network.hpp"

namespace tessera::manager {

struct UserNames::Lookup {
  explicit Lookup(EventLoop& loop) : worker(loop) {}

  Worker worker;
  Condition answered;
  std::optional<std::string> name;
};

Task<std::string> UserNames::look_up(std::string id) {
  std::shared_ptr<Lookup> lookup;
  if (const auto found = under_way_.find(id); found != under_way_.end()) {
    lookup = found->second;
  } else {
    lookup = std::make_shared<Lookup>(loop_);
    const auto name = std::make_shared<std::string>();
    lookup->worker.run([id, name] { *name = user_name(id); },
                       [this, id, name] {
                         const auto done = under_way_.extract(id);
                         done.mapped()->name = *name;
                         done.mapped()->answered.notify();
                       });
    under_way_[id] = lookup;
  }
  co_await lookup->answered.wait_for(timeout_seconds_, [&lookup] { return lookup->name.has_value(); });
  if (!lookup->name) {
    throw PeerError(
        fmt::format("could not look your name up within {} s.\n  Does its directory server answer?", timeout_seconds_));
  }
  co_return *lookup->name;
}

}  // namespace tessera::manager
