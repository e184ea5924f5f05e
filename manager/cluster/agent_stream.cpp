#include "manager/cluster/agent_stream.hpp"

#include <utility>

#include "manager/cluster/authenticator.hpp"
#include "manager/cluster/stream_keys.hpp"

namespace tessera::manager {
namespace {

class AgentFrames final : public FrameStream {
 public:
  explicit AgentFrames(std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)) {}

  Task<Frame> receive() override {
    try {
      FrameHeader header;
      co_await read_exactly(*stream_, header.as_chars());
      Frame frame;
      frame.type = header.type();
      frame.body.resize(header.body_size());
      co_await read_exactly(*stream_, frame.body);
      co_return frame;
    } catch (const ConnectionError& error) {
      if (error.cause() != ConnectionError::Cause::cut_off)
        throw std::runtime_error("the process at the other end has gone");
      throw std::runtime_error(
          "it stopped answering.\n  It is switched off, or the network or a firewall has cut it off");
    } catch (const Refusal&) {
      throw std::runtime_error("it has given the connection up");
    }
  }

  Task<> send(Frame frame) override {
    const std::string bytes = with_header(std::move(frame));
    co_await stream_->write(bytes);
  }

  void close() override { stream_->close(); }

 private:
  std::unique_ptr<ByteStream> stream_;
};

}  // namespace

Task<std::unique_ptr<FrameStream>> open_agent_stream(Streams& streams, std::shared_ptr<Channel> pipes,
                                                     std::optional<Munge> munge) {
  co_await greet(*pipes, TESSERA_AUTH_CALLER, std::string());
  co_await exchange_keys(*pipes, StreamRole::leader, std::move(munge));
  std::unique_ptr<ByteStream> stream =
      co_await streams.open(std::move(pipes), std::string(), std::vector<std::string>());
  co_return std::make_unique<AgentFrames>(std::move(stream));
}

Task<std::unique_ptr<FrameStream>> accept_agent_stream(Streams& streams, std::shared_ptr<Channel> pipes,
                                                       std::optional<Munge> munge) {
  co_await greet(*pipes, TESSERA_AUTH_ANSWERER, std::string());
  co_await exchange_keys(*pipes, StreamRole::follower, std::move(munge));
  std::unique_ptr<ByteStream> stream = co_await streams.accept(std::move(pipes), std::string());
  co_return std::make_unique<AgentFrames>(std::move(stream));
}

}  // namespace tessera::manager
