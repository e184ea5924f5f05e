#include "manager/net/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <deque>
#include <optional>
#include <thread>
#include <type_traits>

#include "manager/io/native_asio.hpp"
#include "manager/net/silence.hpp"
#include "manager/net/tcp_options.hpp"

namespace tessera::manager {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxAddresses = 8;
constexpr std::chrono::milliseconds kHeadStart{250};
constexpr double kLookupPollSeconds = 0.001;
constexpr double kAcceptPauseSeconds = 0.1;

auto into(error_code& error) { return asio::redirect_error(asio::use_awaitable, error); }

bool means_no_way_there(error_code error) {
  return error == asio::error::timed_out || error == asio::error::host_unreachable ||
         error == asio::error::network_unreachable;
}

const char* words_for(ConnectionError::Cause cause) {
  if (cause == ConnectionError::Cause::refused) return "refused the connection.\n  Is smpd running there?";
  if (cause == ConnectionError::Cause::cut_off)
    return "stopped answering.\n  It is switched off, or the network or a firewall has cut it off.";
  return "closed the connection.\n  Has smpd been stopped or killed there?";
}

template <class Native>
class NativeBytes final : public ByteStream {
 public:
  explicit NativeBytes(Native native) : native_(std::move(native)) {
    if constexpr (kIsTcp) silence_.emplace(static_cast<std::intptr_t>(native_.native_handle()));
  }

  Task<std::size_t> read_some(std::span<char> buffer) override {
    error_code error;
    const std::size_t count = co_await native_.async_read_some(asio::buffer(buffer.data(), buffer.size()), into(error));
    check(error);
    co_return count;
  }

  Task<> write(std::string_view bytes) override {
    for (error_code error; !bytes.empty(); check(error)) {
      const std::size_t count =
          co_await native_.async_write_some(asio::buffer(bytes.data(), bytes.size()), into(error));
      bytes.remove_prefix(count);
    }
  }

  void close() override {
    silence_.reset();
    error_code ignored;
    native_.close(ignored);
  }

  void abort() override {
    error_code ignored;
    if constexpr (kIsTcp) native_.set_option(tcp::socket::linger(true, 0), ignored);
    close();
  }

  int measure_silence() override { return silence_ ? silence_->measure() : 0; }

 private:
  static constexpr bool kIsTcp = std::is_same_v<Native, tcp::socket>;

  // The system tells only one of the reader and the writer why a connection has ended. The other sees an ordinary end,
  // but of a socket that no longer has a peer.
  void check(error_code error) {
    if (!error) return;
    cut_off_ = cut_off_ || means_no_way_there(error);
    if (cut_off_) throw ConnectionError(ConnectionError::Cause::cut_off);
    if constexpr (kIsTcp) {
      if (error == asio::error::eof) native_.remote_endpoint(error);
      if (error) throw ConnectionError(ConnectionError::Cause::reset);
    }
    throw ConnectionError(ConnectionError::Cause::hung_up);
  }

  Native native_;
  bool cut_off_ = false;
  std::optional<SilenceMeter> silence_;
};

class TwoStreams final : public ByteStream {
 public:
  TwoStreams(std::unique_ptr<ByteStream> from, std::unique_ptr<ByteStream> to)
      : from_(std::move(from)), to_(std::move(to)) {}

  Task<std::size_t> read_some(std::span<char> buffer) override { return from_->read_some(buffer); }
  Task<> write(std::string_view bytes) override { return to_->write(bytes); }
  void close() override {
    from_->close();
    to_->close();
  }
  void close_output() override { to_->close(); }

 private:
  std::unique_ptr<ByteStream> from_;
  std::unique_ptr<ByteStream> to_;
};

std::string text_of(const asio::ip::address& address) {
  const bool mapped = address.is_v6() && address.to_v6().is_v4_mapped();
  return mapped ? asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string() : address.to_string();
}

TcpConnection establish(tcp::socket socket, TcpOptions options) {
  error_code shows_at_first_use;
  socket.set_option(tcp::no_delay(true), shows_at_first_use);
  prepare_connection(static_cast<std::intptr_t>(socket.native_handle()), options.link_timeout);
  std::string own = text_of(socket.local_endpoint(shows_at_first_use).address());
  std::string peer = text_of(socket.remote_endpoint(shows_at_first_use).address());
  return {std::make_unique<NativeBytes<tcp::socket>>(std::move(socket)), std::move(own), std::move(peer)};
}

// Asio's own thread takes names one at a time, and a program cannot exit while that waits for a name server.
struct Lookup {
  std::vector<std::string> addresses;
  error_code error;
  std::atomic<bool> done = false;

  static void run(const std::shared_ptr<Lookup>& self, const std::string& host) {
    asio::io_context context;
    for (const auto& entry : tcp::resolver(context).resolve(host, "", tcp::resolver::flags(), self->error)) {
      const std::string address = text_of(entry.endpoint().address());
      if (std::ranges::count(self->addresses, address) == 0) self->addresses.push_back(address);
    }
    // A workgroup's short names often give these first. Ranks cannot use them, and would have to offer every adapter.
    std::stable_partition(self->addresses.begin(), self->addresses.end(),
                          [](const std::string& each) { return !each.starts_with("fe80:"); });
    self->done = true;
  }
};

struct Attempts {
  explicit Attempts(asio::io_context& context) : finished(context) {}

  static void add(const std::shared_ptr<Attempts>& self, const std::string& address, int port) {
    error_code malformed;
    const tcp::endpoint endpoint(asio::ip::make_address(address, malformed), static_cast<std::uint16_t>(port));
    if (malformed) throw PeerError("has a malformed address.");
    tcp::socket& socket = self->sockets.emplace_back(self->finished.get_executor());
    socket.async_connect(endpoint, [self, &socket](error_code error) {
      if (!error && self->winner == nullptr) self->winner = &socket;
      if (error && (self->failed++ == 0 || error == asio::error::connection_refused)) self->error = error;
      self->finished.cancel();
    });
  }

  void abandon() {
    error_code ignored;
    for (tcp::socket& socket : sockets) socket.close(ignored);
  }

  [[noreturn]] void fail(int port, int seconds) const {
    if (error == asio::error::connection_refused) throw ConnectionError(ConnectionError::Cause::refused);
    if (error == asio::error::connection_reset || error == asio::error::connection_aborted)
      throw ConnectionError(ConnectionError::Cause::reset);
    const std::string fault = failed == sockets.size()
                                  ? "cannot be reached: " + error.message()
                                  : fmt::format("did not answer within {} s, when connecting", seconds);
    throw PeerError(fmt::format("{}.\n  Is it switched on, and does its firewall let port {} in?", fault, port));
  }

  asio::steady_timer finished;
  std::deque<tcp::socket> sockets;
  tcp::socket* winner = nullptr;
  std::size_t failed = 0;
  error_code error;
};

}  // namespace

ConnectionError::ConnectionError(Cause cause) : PeerError(words_for(cause)), cause_(cause) {}

Task<> read_exactly(ByteStream& stream, std::span<char> buffer) {
  while (!buffer.empty()) {
    const std::size_t count = co_await stream.read_some(buffer);
    buffer = buffer.subspan(count);
  }
}

std::unique_ptr<ByteStream> stream_over(EventLoop& loop, Handle handle) {
  return std::make_unique<NativeBytes<NativeStream>>(
      adopt<NativeStream>(loop.context().get_executor(), std::move(handle)));
}

std::unique_ptr<ByteStream> stream_over(EventLoop& loop, Handle from, Handle to) {
  return std::make_unique<TwoStreams>(stream_over(loop, std::move(from)), stream_over(loop, std::move(to)));
}

Task<std::vector<std::string>> resolve(std::string host, int seconds) {
  error_code is_a_name;
  const asio::ip::address literal = asio::ip::make_address(host, is_a_name);
  if (!is_a_name) co_return std::vector<std::string>(1, text_of(literal));

  const auto lookup = std::make_shared<Lookup>();
  std::thread(Lookup::run, lookup, host).detach();
  const auto deadline = Clock::now() + std::chrono::seconds(seconds);
  while (!lookup->done && Clock::now() < deadline) co_await sleep_for(kLookupPollSeconds);
  if (!lookup->done) {
    throw PeerError(fmt::format("could not be looked up within {} s.\n  Does the name server answer?", seconds));
  }
  if (lookup->addresses.empty()) {
    throw PeerError(
        "is unknown: no address was found for that name.\n  Check its spelling, or add it to the hosts file.");
  }
  lookup->addresses.resize(std::min(lookup->addresses.size(), kMaxAddresses));
  co_return std::move(lookup->addresses);
}

// No packet is sent. Binding alone proves nothing, since a system may allow it for any address.
bool is_own_address(EventLoop& loop, const std::string& address) {
  const asio::ip::udp::endpoint endpoint(asio::ip::make_address(address), 0);
  if (endpoint.address().is_loopback()) return true;
  error_code error;
  // Some systems check only a stream's address.
  const asio::ip::tcp::endpoint stream_endpoint(endpoint.address(), 0);
  asio::ip::tcp::socket stream(loop.context());
  stream.open(stream_endpoint.protocol(), error);
  if (!error) stream.bind(stream_endpoint, error);
  asio::ip::udp::socket socket(loop.context());
  if (!error) socket.open(endpoint.protocol(), error);
  if (!error) socket.bind(endpoint, error);
  if (!error) socket.connect(socket.local_endpoint(), error);
  return !error;
}

bool is_foreign_address(EventLoop& loop, const std::string& address) {
  error_code malformed;
  asio::ip::make_address(address, malformed);
  return !malformed && !is_own_address(loop, address);
}

Task<std::string> read_available(ByteStream& stream) {
  constexpr std::size_t kMostBytes = 2048;
  std::string bytes(kMostBytes, '\0');
  try {
    const std::size_t count = co_await stream.read_some(bytes);
    bytes.resize(count);
  } catch (const PeerError&) {
    bytes.clear();
  }
  co_return bytes;
}

Task<TcpConnection> connect_to(EventLoop& loop, std::vector<std::string> addresses, TcpOptions options, int seconds) {
  addresses.resize(std::min(addresses.size(), kMaxAddresses));
  const auto attempts = std::make_shared<Attempts>(loop.context());
  const auto deadline = Clock::now() + std::chrono::seconds(seconds);
  while (attempts->winner == nullptr && attempts->failed < addresses.size() && Clock::now() < deadline) {
    const std::size_t next = attempts->sockets.size();
    if (next < addresses.size()) Attempts::add(attempts, addresses[next], options.port);
    attempts->finished.expires_at(next + 1 < addresses.size() ? Clock::now() + kHeadStart : deadline);
    error_code woken;
    co_await attempts->finished.async_wait(into(woken));
  }
  TcpConnection connection;
  if (attempts->winner != nullptr) connection = establish(std::move(*attempts->winner), options);
  attempts->abandon();
  if (!connection.stream) attempts->fail(options.port, seconds);
  co_return connection;
}

struct TcpListener::State {
  tcp::acceptor acceptor;
  TcpOptions options;
  std::function<void(TcpConnection)> accepted;

  error_code listen(tcp protocol) {
    error_code error;
    acceptor.close(error);
    acceptor.open(protocol, error);
    if (!error) prepare_listener(static_cast<std::intptr_t>(acceptor.native_handle()));
    if (!error && protocol == tcp::v6()) acceptor.set_option(asio::ip::v6_only(false), error);
    if (!error) acceptor.bind({protocol, static_cast<std::uint16_t>(options.port)}, error);
    if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
    return error;
  }

  static Task<> accept_all(std::shared_ptr<State> self) {
    while (self->acceptor.is_open()) {
      tcp::socket socket(self->acceptor.get_executor());
      error_code error;
      co_await self->acceptor.async_accept(socket, into(error));
      if (error) {
        co_await sleep_for(kAcceptPauseSeconds);  // descriptors may have run out
      } else if (self->acceptor.is_open()) {
        self->accepted(establish(std::move(socket), self->options));
      }
    }
  }
};

TcpListener::TcpListener(EventLoop& loop, TcpOptions options, std::function<void(TcpConnection)> accepted)
    : state_(new State{tcp::acceptor(loop.context()), options, std::move(accepted)}) {
  error_code error = state_->listen(tcp::v6());
  if (error && error != asio::error::address_in_use) error = state_->listen(tcp::v4());
  if (error) throw std::runtime_error(fmt::format("cannot listen on port {}: {}", options.port, error.message()));
  spawn(loop, State::accept_all(state_));
}

int TcpListener::port() const { return state_->acceptor.local_endpoint().port(); }

TcpListener::~TcpListener() {
  error_code ignored;
  state_->acceptor.close(ignored);
}

}  // namespace tessera::manager
