#include "manager/smpd/user_names.hpp"

#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <optional>

#include "manager/cluster/local_endpoint.hpp"
#include "manager/cluster/network.hpp"
#include "manager/io/worker.hpp"

namespace tessera::manager {

namespace asio = boost::asio;

struct UserNames::Lookup {
  Lookup(EventLoop& loop, int seconds) : worker(loop), deadline(loop.context(), std::chrono::seconds(seconds)) {}

  Worker worker;
  asio::steady_timer deadline;  // cancelled by the answer
  std::optional<std::string> name;
};

Task<std::string> UserNames::look_up(std::string id) {
  std::shared_ptr<Lookup> lookup;
  if (const auto found = under_way_.find(id); found != under_way_.end()) {
    lookup = found->second;
  } else {
    lookup = std::make_shared<Lookup>(loop_, patience_seconds_);
    const auto name = std::make_shared<std::string>();
    lookup->worker.run([id, name] { *name = user_name(id); },
                       [this, id, name] {
                         const auto done = under_way_.extract(id);
                         done.mapped()->name = *name;
                         done.mapped()->deadline.cancel();
                       });
    under_way_[id] = lookup;
  }
  boost::system::error_code answered;
  co_await lookup->deadline.async_wait(asio::redirect_error(asio::use_awaitable, answered));
  if (!lookup->name) {
    throw PeerError(fmt::format("could not look your name up within {} s.\n  Does its directory server answer?",
                                patience_seconds_));
  }
  co_return *lookup->name;
}

}  // namespace tessera::manager
