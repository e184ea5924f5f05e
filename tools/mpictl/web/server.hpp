#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "manager/io/task.hpp"
#include "tools/mpictl/web/content.hpp"
#include "tools/mpictl/web/http.hpp"

namespace tessera::mpictl::console {

struct Reply {
  Response response;
  Content file;  // follows the response's body
};

// The sockets, on loopback only.
class Server {
 public:
  struct Handler {
    // Whether the request is the session's. When connections run out, those that have sent none such are closed first.
    std::function<bool(const Request&)> is_trusted;
    std::function<manager::Task<Reply>(Request)> answer;
  };

  // Port 0 is any free one.
  Server(manager::EventLoop& loop, std::uint16_t port);
  ~Server();

  // 127.0.0.1:PORT
  std::string address() const;
  // Never ends.
  manager::Task<> serve(Handler handler);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tessera::mpictl::console
