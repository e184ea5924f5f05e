#include "manager/cluster/streams.hpp"

#include <map>
#include <optional>
#include <utility>

#include "core/log/log.hpp"
#include "manager/cluster/connection_limit.hpp"
#include "manager/cluster/resumable_stream.hpp"
#include "manager/net/interfaces.hpp"

namespace tessera::manager {
namespace {

// It leaves a user's process enough of its kSpareHandles.
constexpr std::size_t kMostUnprovenCalls = 64;
constexpr int kResumeSeconds = 10;
constexpr std::size_t kMostAnnouncedAddresses = 16;

class StreamOwner final : public ByteStream {
 public:
  explicit StreamOwner(std::shared_ptr<ResumableStream> stream) : stream_(std::move(stream)) {}
  ~StreamOwner() override { stream_->close(); }

  Task<std::size_t> read_some(std::span<char> buffer) override { return stream_->read_some(buffer); }
  Task<> write(std::string_view bytes) override { return stream_->write(bytes); }
  void close() override { stream_->close(); }

 private:
  std::shared_ptr<ResumableStream> stream_;
};

}  // namespace

struct Streams::State : std::enable_shared_from_this<State> {
  State(EventLoop& its_loop, TcpOptions its_options, bool is_service)
      : loop(its_loop), options(its_options), listens(is_service) {}

  service::StreamTerms own_terms() {
    if (!std::exchange(listens, true)) listen();
    service::StreamTerms terms{.port = static_cast<std::uint16_t>(options.port), .addresses = interface_addresses()};
    if (terms.addresses.size() > kMostAnnouncedAddresses) terms.addresses.resize(kMostAnnouncedAddresses);
    return terms;
  }

  // Without a port, only our own calls can resume a stream.
  void listen() {
    options.port = 0;
    try {
      listener.emplace(loop, options,
                       [this](TcpConnection call) { spawn(loop, serve(shared_from_this(), std::move(call))); });
      options.port = listener->port();
    } catch (const std::runtime_error& error) {
      log::debug("{}", error.what());
    }
  }

  std::unique_ptr<ByteStream> start(std::shared_ptr<Channel> channel, const StreamSecret& secret, StreamRole role,
                                    std::string address, service::StreamTerms theirs) {
    std::erase_if(streams, [](const auto& entry) { return entry.second.expired(); });
    const ResumableStream::Peer peer{
        {theirs.port, options.link_timeout}, std::move(address), std::move(theirs.addresses)};
    const auto stream = std::make_shared<ResumableStream>(loop, secret, role, peer);
    if (!streams.emplace(std::pair(secret.id, role == StreamRole::leader), stream).second)
      throw ProtocolError("a stream was opened twice");
    stream->start(std::move(channel));
    return std::make_unique<StreamOwner>(stream);
  }

  static Task<> serve(std::shared_ptr<State> self, TcpConnection call) {
    const auto channel = std::make_shared<Channel>(self->loop, std::move(call.stream));
    const auto ticket = self->unproven.take(call.peer_address, *channel);
    channel->set_deadline(kResumeSeconds, "during the handshake");
    try {
      co_await self->resume(channel, call.peer_address);
    } catch (const std::exception& fault) {
      log::debug("{} {}", call.peer_address, fault_of(fault));
    }
  }

  Task<> resume(std::shared_ptr<Channel> channel, std::string address) {
    const Frame frame = co_await channel->receive();
    auto request = service::as<service::Resume>(frame);
    const auto entry = streams.find({request.id, request.is_for_leader});
    const std::shared_ptr<ResumableStream> stream = entry != streams.end() ? entry->second.lock() : nullptr;
    if (stream && !stream->has_ended()) {
      co_await stream->answer(std::move(channel), std::move(address), std::move(request));
    } else {
      co_await channel->refuse(
          "has given the connection up.\n  Has smpd been restarted there, or was the network cut for longer than "
          "smpd.link_timeout?");
    }
  }

  EventLoop& loop;
  TcpOptions options;
  bool listens;
  std::optional<TcpListener> listener;
  ConnectionLimit unproven{kMostUnprovenCalls};
  // By id, and whether this is the leader: a manager that is asked to call itself has both ends.
  std::map<std::pair<std::string, bool>, std::weak_ptr<ResumableStream>> streams;
};

Streams::Streams(EventLoop& loop, TcpOptions options, bool is_service)
    : state_(std::make_shared<State>(loop, options, is_service)) {}

Streams::Streams(Streams&&) noexcept = default;

Streams::~Streams() {
  if (state_) state_->listener.reset();
}

Task<std::unique_ptr<ByteStream>> Streams::open(std::shared_ptr<Channel> channel, std::string address,
                                                std::vector<std::string> others) {
  const StreamSecret secret = StreamSecret::random();
  service::StreamTerms ours = state_->own_terms();
  ours.id = secret.id;
  ours.key = secret.key;
  co_await channel->send(service::framed(ours));
  const Frame answer = co_await channel->receive();
  auto theirs = service::as<service::StreamTerms>(answer);
  theirs.addresses.insert(theirs.addresses.begin(), others.begin(), others.end());
  co_return state_->start(std::move(channel), secret, StreamRole::leader, std::move(address), std::move(theirs));
}

Task<std::unique_ptr<ByteStream>> Streams::accept(std::shared_ptr<Channel> channel, std::string address) {
  const Frame offer = co_await channel->receive();
  auto theirs = service::as<service::StreamTerms>(offer);
  const StreamSecret secret{theirs.id, theirs.key};
  const service::StreamTerms ours = state_->own_terms();
  co_await channel->send(service::framed(ours));
  co_return state_->start(std::move(channel), secret, StreamRole::follower, std::move(address), std::move(theirs));
}

Task<> Streams::resume(std::shared_ptr<Channel> channel, std::string address) {
  return state_->resume(std::move(channel), std::move(address));
}

}  // namespace tessera::manager
