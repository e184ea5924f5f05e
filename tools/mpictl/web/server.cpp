#include "tools/mpictl/web/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <list>

#include "core/log/log.hpp"
#include "manager/net/tcp_options.hpp"

namespace tessera::mpictl::console {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using manager::Task;

constexpr std::size_t kMaxConnections = 64;
// For a whole request to arrive, and for each piece of a reply to be taken.
constexpr double kPeerSeconds = 30;
constexpr double kLingerSeconds = 2;
constexpr double kAcceptPauseSeconds = 0.1;
constexpr std::size_t kPieceBytes = std::size_t{64} << 10;

class Connection {
 public:
  Connection(manager::EventLoop& loop, tcp::socket socket) : socket_(std::move(socket)), deadline_(loop) {}

  bool is_trusted() const { return is_trusted_; }

  void close() {
    boost::system::error_code ignored;
    socket_.close(ignored);
  }

  Task<> serve(const Server::Handler& handler) {
    socket_.set_option(tcp::no_delay(true));
    for (bool keep_alive = true; keep_alive;) {
      Reply reply;
      keep_alive = false;
      try {
        Request request = co_await receive();
        keep_alive = request.keep_alive;
        is_trusted_ = is_trusted_ || handler.is_trusted(request);
        reply = co_await handler.answer(std::move(request));
      } catch (const HttpError& error) {
        reply.response = response_to(error);
      }
      co_await send(reply, keep_alive);
    }
    // Closing with bytes unread would reset the connection, and the reply could be lost.
    socket_.shutdown(tcp::socket::shutdown_send);
    allow(kLingerSeconds);
    for (;;) co_await socket_.async_read_some(asio::buffer(piece_), asio::use_awaitable);
  }

 private:
  void allow(double seconds) {
    deadline_.start(seconds, [this] { close(); });
  }

  Task<Request> receive() {
    allow(kPeerSeconds);
    for (;;) {
      if (std::optional<Request> request = reader_.next()) {
        deadline_.cancel();
        co_return std::move(*request);
      }
      const std::size_t count = co_await socket_.async_read_some(asio::buffer(piece_), asio::use_awaitable);
      reader_.add({piece_.data(), count});
    }
  }

  Task<> write(std::string_view bytes) {
    allow(kPeerSeconds);
    co_await asio::async_write(socket_, asio::buffer(bytes), asio::use_awaitable);
  }

  Task<> send(const Reply& reply, bool keep_alive) {
    const std::string& body = reply.response.body;
    const std::string start = header_of(reply.response, body.size() + reply.file.size, keep_alive) + body;
    co_await write(start);
    for (std::uint64_t sent = 0; sent < reply.file.size;) {
      const std::string piece = reply.file.read(sent, std::min<std::uint64_t>(reply.file.size - sent, kPieceBytes));
      if (piece.empty()) throw std::runtime_error("a file has shrunk");
      co_await write(piece);
      sent += piece.size();
    }
  }

  tcp::socket socket_;
  manager::Timer deadline_;
  RequestReader reader_;
  std::array<char, kPieceBytes> piece_{};
  bool is_trusted_ = false;
};

}  // namespace

class Server::State {
 public:
  State(manager::EventLoop& loop, std::uint16_t port) : loop_(loop), acceptor_(loop.context(), tcp::v4()) {
    manager::prepare_listener(static_cast<std::intptr_t>(acceptor_.native_handle()));
    boost::system::error_code error;
    acceptor_.bind({asio::ip::address_v4::loopback(), port}, error);
    if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    if (error) {
      throw std::runtime_error(fmt::format("cannot listen on port {}: {}.\n  Without --listen, a free one is taken.",
                                           port, error.message()));
    }
  }

  std::uint16_t port() const { return acceptor_.local_endpoint().port(); }

  Task<> accept(Handler handler) {
    for (;;) {
      boost::system::error_code error;
      tcp::socket socket = co_await acceptor_.async_accept(asio::redirect_error(asio::use_awaitable, error));
      if (error) {
        co_await manager::sleep_for(kAcceptPauseSeconds);
      } else if (make_room()) {
        connections_.push_back(std::make_shared<Connection>(loop_, std::move(socket)));
        manager::spawn(loop_, converse(connections_.back(), handler));
      }
    }
  }

 private:
  // Any user of this machine can connect, and must not be able to push the session's connections out.
  bool make_room() {
    if (connections_.size() < kMaxConnections) return true;
    const auto oldest = std::ranges::find_if(connections_, [](const auto& each) { return !each->is_trusted(); });
    if (oldest == connections_.end()) return false;
    (*oldest)->close();
    connections_.erase(oldest);
    return true;
  }

  Task<> converse(std::shared_ptr<Connection> connection, const Handler& handler) {
    try {
      co_await connection->serve(handler);
    } catch (const std::exception& fault) {
      log::debug("a connection has ended: {}", fault.what());
    }
    connections_.remove(connection);
  }

  manager::EventLoop& loop_;
  tcp::acceptor acceptor_;
  std::list<std::shared_ptr<Connection>> connections_;
};

Server::Server(manager::EventLoop& loop, std::uint16_t port) : state_(std::make_unique<State>(loop, port)) {}

Server::~Server() = default;

std::string Server::address() const { return fmt::format("127.0.0.1:{}", state_->port()); }

Task<> Server::serve(Handler handler) { return state_->accept(std::move(handler)); }

}  // namespace tessera::mpictl::console
