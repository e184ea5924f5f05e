#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manager/io/event_loop.hpp"
#include "manager/io/handle.hpp"

// Named places at which the processes of one machine meet, each learning from the system who the other is. A name
// vanishes with its process. Anybody may take a free one, so look at the peer before saying anything to it.
namespace tessera::manager {

struct LocalUser {
  std::string name;
  bool administrator = false;  // root; on Windows SYSTEM or an elevated administrator
};

// The first call may wait for a directory server.
const LocalUser& own_user();

struct LocalPeer {
  std::string id;              // the system's number for the account
  bool administrator = false;  // as above
  bool same_as_ours = false;   // the account that this process runs under
  Handle token;                // on Windows, that of a client, for starting its processes
  std::int64_t process = 0;    // on Linux
};

// Continues a peer that Ctrl-Z has stopped. A process of another account that has got its number is left alone.
void resume_peer(std::int64_t process, const std::string& id);

// Of the account with that id. It may wait for a directory server.
std::string user_name(const std::string& id);

struct LocalConnection {
  Handle stream;  // fit for the event loop, in both directions
  LocalPeer peer;
};

class LocalListener {
 public:
  // Throws std::system_error, with std::errc::address_in_use if the name is taken.
  LocalListener(EventLoop& loop, const std::string& name, std::function<void(LocalConnection)> accepted);
  ~LocalListener();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Never waits. Nothing if nobody accepts connections under that name.
std::optional<LocalConnection> connect_locally(const std::string& name);

// The names in use that start so.
std::vector<std::string> local_endpoints(std::string_view prefix);

}  // namespace tessera::manager
