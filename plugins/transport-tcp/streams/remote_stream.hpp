#pragma once

#include <list>

#include "plugins/transport-tcp/records/receive_queue.hpp"
#include "plugins/transport-tcp/records/send_queue.hpp"
#include "plugins/transport-tcp/streams/record_channel.hpp"
#include "plugins/transport-tcp/streams/stream.hpp"

namespace tessera::tcp {

// To a peer on another node. It outlives its connections, and uses any number of them at once.
//
// The bytes are cut into chunks, and each goes as one record on whichever connection would deliver it first. It is kept
// until the peer has acknowledged it. When a connection ends, all that is unacknowledged goes again, on the others or
// on the next; the peer drops what it has already. A sender never passes the limit that its peer has given it, so the
// peer can always read on, and acknowledgements are never stuck behind data.
//
// One bad rail must not hold up the stream. So a rail is tried with copies before it is relied on, and if the stream
// stalls while one rail answers and another does not, what is unacknowledged goes again without the silent one.
class RemoteStream final : public Stream {
 public:
  using Stream::Stream;
  ~RemoteStream() override;

  std::size_t write(std::span<const std::byte> first, std::span<const std::byte> second) override;
  std::size_t read(std::span<std::byte> room) override;
  bool read_ahead() override;
  bool has_unread() const override { return incoming_.has_unread(); }
  bool is_flushed() const override;
  bool advance() override;
  bool is_unsettled() const override { return rails_.is_calling() || is_catching_up_; }
  std::optional<Time> tick_period() const override;
  bool tick(Time now) override;
  void watch(bool for_input, bool for_room) override;
  bool can_coalesce() const override { return rails_.count() == 1 && !channels_.empty(); }
  void hold_until_acknowledged(bool holds) override;
  void acknowledge_at_once() override;
  bool continue_closing() override;

 private:
  using Channels = std::list<RecordChannel>;

  void adopt(Connection connection) override;
  void drop(Channels::iterator channel, const Rails::Loss& loss);
  void fail(std::string reason);

  bool send_chunks();
  RecordChannel& quickest_channel(std::size_t bytes);
  void send_trials(Chunk& chunk);
  bool is_relied_on(const RecordChannel& channel) const { return channel.relied_on_until > outgoing_.acknowledged(); }
  void rewind();
  void send(RecordChannel& channel, Chunk& chunk, bool asks_answer);
  void send_bare(RecordChannel& channel, bool asks_answer);
  void send_answers();
  void ask_for_answer();
  std::size_t untold_bytes() const;

  bool read_from(Channels::iterator channel);
  bool take(RecordChannel& channel, Chunk chunk);
  void check_for_stall();
  void check_for_lag(Time now);
  void update_watches();

  Channels channels_;
  SendQueue outgoing_{context_.chunks, context_.unacknowledged_bytes};
  ReceiveQueue incoming_{context_.chunks};
  std::uint64_t told_received_ = 0;  // as the last header that we sent says
  std::uint64_t told_limit_ = kWindow;
  bool wants_answer_ = false;
  bool has_asked_ = false;  // and not yet got the acknowledgement
  bool is_catching_up_ = false;
  bool has_warned_of_forgery_ = false;
  bool wants_input_ = true;
  Time connected_at_{};
  Time last_tick_{};
  std::optional<Time> asked_rails_at_;
  std::optional<Time> stalled_since_;  // the first tick that has found the oldest chunk unacknowledged
};

}  // namespace tessera::tcp
