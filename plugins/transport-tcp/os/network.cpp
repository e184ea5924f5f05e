// The one file that includes Asio, which takes longer to compile than the rest of the plugin.
#include "plugins/transport-tcp/os/network.hpp"

#include <bit>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <list>
#include <stdexcept>

namespace tessera::tcp {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Protocol = asio::ip::tcp;
using Acceptor = asio::basic_socket_acceptor<Protocol, asio::io_context::executor_type>;
using AsioStream = asio::basic_stream_socket<Protocol, asio::io_context::executor_type>;

Ip from_asio(const asio::ip::address& address) {
  return {(address.is_v4() ? make_address_v6(asio::ip::v4_mapped, address.to_v4()) : address.to_v6()).to_bytes()};
}

asio::ip::address to_asio(const Ip& ip) {
  const asio::ip::address_v6 address(ip.bytes);
  if (address.is_v4_mapped()) return make_address_v4(asio::ip::v4_mapped, address);
  return address;
}

void check(const error_code& error) {
  if (error) throw std::system_error(error.value(), std::system_category());
}

template <class AsioSocket>
void open(AsioSocket& socket, const Protocol& protocol) {
  error_code error;
  socket.open(protocol, error);
  if (error == asio::error::no_descriptors && allow_more_sockets()) socket.open(protocol, error);
  check(error);
}

template <class AsioSocket>
Handle handle_of(AsioSocket& socket) {
  return static_cast<Handle>(socket.native_handle());
}

Network::Connected hand_over(AsioStream& stream, Poller& poller) {
  error_code error;
  const Ip local_ip = from_asio(stream.local_endpoint(error).address());
  const Ip remote_ip = from_asio(stream.remote_endpoint(error).address());
  stream.set_option(Protocol::no_delay(true), error);
  stream.non_blocking(true, error);
  const auto handle = static_cast<Handle>(stream.release(error));
  check(error);
  return {Socket(poller, set_aside(handle)), local_ip, remote_ip};
}

// False if the port is taken.
bool try_listening(Acceptor& acceptor, const Protocol::endpoint& endpoint) {
  error_code error;
  acceptor.close(error);
  open(acceptor, endpoint.protocol());
  prepare_listener(handle_of(acceptor));
  if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false), error);
  acceptor.bind(endpoint, error);
  if (!error) acceptor.listen(longest_backlog(), error);
  if (is_port_taken({error.value(), std::system_category()})) return false;
  check(error);
  // Otherwise Asio would wait for the next caller after one that has hung up.
  acceptor.set_option(Acceptor::enable_connection_aborted(true), error);
  acceptor.non_blocking(true, error);
  check(error);
  return true;
}

}  // namespace

std::optional<Ip> Ip::parse(std::string_view text) {
  error_code error;
  const asio::ip::address address = asio::ip::make_address(std::string(text), error);
  return error ? std::nullopt : std::optional(from_asio(address));
}

Ip Ip::loopback() { return from_asio(asio::ip::address_v4::loopback()); }
std::string Ip::text() const { return to_asio(*this).to_string(); }
bool Ip::is_v4() const { return to_asio(*this).is_v4(); }
bool Ip::is_loopback() const { return to_asio(*this).is_loopback(); }
bool Ip::is_link_local() const { return asio::ip::address_v6(bytes).is_link_local(); }

int Ip::common_bits(const Ip& other) const {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const auto difference = static_cast<std::uint8_t>(bytes[i] ^ other.bytes[i]);
    if (difference != 0) return static_cast<int>(8 * i) + std::countl_zero(difference);
  }
  return kBits;
}

struct Network::State {
  struct Port {
    Acceptor acceptor;
    Watch watch;
  };

  std::uint16_t listen(const asio::ip::address& address, PortRange ports, std::uint64_t seed, void* token) {
    Acceptor acceptor(context);
    const unsigned count = ports.last - ports.first + 1U;
    for (unsigned tried = 0; tried < count; ++tried) {
      const auto port = static_cast<std::uint16_t>(ports.first + (seed % count + tried) % count);
      if (!try_listening(acceptor, {address, port})) continue;
      const Handle handle = handle_of(acceptor);
      Port& listener = listeners.emplace_back(Port{std::move(acceptor), Watch(poller, handle)});
      listener.watch.set({.reading = true}, token);
      return listener.acceptor.local_endpoint().port();
    }
    throw std::system_error(std::make_error_code(std::errc::address_in_use));
  }

  Poller& poller;
  std::string congestion;
  asio::io_context context;
  std::list<Port> listeners;
};

struct Network::Call::State {
  asio::io_context& context;
  Poller& poller;
  AsioStream stream{context};
  Watch watch;
  std::optional<error_code> outcome;
};

Network::Network(Poller& poller, std::string congestion) : state_(new State{poller, std::move(congestion)}) {}
Network::~Network() = default;

std::uint16_t Network::listen_at(const Ip& ip, PortRange ports, std::uint64_t seed, void* token) {
  return state_->listen(to_asio(ip), ports, seed, token);
}

std::uint16_t Network::listen_everywhere(bool with_v6, PortRange ports, std::uint64_t seed, void* token) {
  if (with_v6) return state_->listen(asio::ip::address_v6::any(), ports, seed, token);
  return state_->listen(asio::ip::address_v4::any(), ports, seed, token);
}

std::vector<Handle> Network::listeners() const {
  std::vector<Handle> handles;
  for (const State::Port& listener : state_->listeners) handles.push_back(listener.watch.socket());
  return handles;
}

void Network::stop_listening() { state_->listeners.clear(); }

std::optional<Network::Connected> Network::accept() {
  for (State::Port& listener : state_->listeners) {
    AsioStream stream(state_->context);
    error_code error;
    listener.acceptor.accept(stream, error);
    if (error == asio::error::no_descriptors) {
      if (!allow_more_sockets()) check(error);
      listener.acceptor.accept(stream, error);
    }
    if (error) continue;
    prepare_connection(handle_of(stream), state_->congestion);
    return hand_over(stream, state_->poller);
  }
  return std::nullopt;
}

Network::Call Network::call(const Endpoint& endpoint, void* token) {
  const Protocol::endpoint target(to_asio(endpoint.ip), endpoint.port);
  const std::shared_ptr<Call::State> call(new Call::State{state_->context, state_->poller});
  open(call->stream, target.protocol());
  prepare_connection(handle_of(call->stream), state_->congestion);
  call->stream.async_connect(target, [waiting = std::weak_ptr(call)](const error_code& error) {
    if (const auto still_wanted = waiting.lock()) still_wanted->outcome = error;
  });
  call->watch = Watch(state_->poller, handle_of(call->stream));
  call->watch.set({.writing = true}, token);
  return Call(call);
}

std::optional<Network::Connected> Network::Call::finish() {
  while (!state_->outcome) {
    state_->context.restart();
    if (state_->context.poll() == 0) return std::nullopt;
  }
  state_->watch = {};
  check(*state_->outcome);
  return hand_over(state_->stream, state_->poller);
}

}  // namespace tessera::tcp
