// All that an endpoint has to do with one other process, in both directions.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/transport-ofi/format.hpp"
#include "plugins/transport-ofi/transfers.hpp"

namespace tessera::ofi {

// The link's timeout is counted in ticks, so that the time for which a whole job is suspended does not count.
inline constexpr int kTicksPerTimeout = 10;

class Link {
 public:
  // Throws.
  Link(Context& context, tessera_process name, const Address& address);

  // As in transport.h.
  void* reserve(std::size_t size);
  tessera_send_result commit(std::size_t size);
  tessera_transfer_status start(const tessera_transfer& request, std::uint32_t access);

  void on_message(const MessageHeader& header, Bytes records);
  // With libfabric's error, or 0.
  void on_sent(Buffer& buffer, int error);
  void on_transfer(Transfer& transfer, int error);
  void tick();
  // For a busy link: posts what waits, and tells the host of room if it polls. Returns whether it has told.
  bool serve();
  void raise(const Event& event);

  // For the endpoint's closing.
  void say_goodbye();
  bool has_parted(Clock::duration waited) const;

  // The endpoint then cuts it, and tells the host.
  void fail(std::string reason);
  // Cutting is these two, with a wait for what is posted after each. Nothing is posted from then on.
  void send_reset();
  void remove_address();

  tessera_process name() const { return name_; }
  std::uint64_t session() const { return session_; }
  bool is_open() const { return state_ == State::open; }
  bool is_failing() const { return state_ == State::failing; }
  bool has_posted_sends() const { return posted_sends_ > 0; }
  bool has_posted_transfers() const { return transfers_.has_posted(); }
  bool owes_writable() const { return owes_writable_ && has_room() && queue_.empty(); }
  // If the provider has refused to take something, as it does while it connects.
  std::optional<Clock::time_point> next_attempt() const;

  std::uint64_t peers_session = 0;  // 0 until its hello

 private:
  enum class State : std::uint8_t { open, closed, failing, cut };  // "closed" is by the peer, in good order

  bool has_room() const;
  bool is_watched() const;
  tessera_peer* peer();
  void make_busy();
  void await_room();

  std::byte* append(RecordKind kind, std::size_t size);
  bool begin_message();
  void send_record(RecordKind kind);
  void send_credit();
  void flush();
  std::int64_t post(Buffer& buffer);
  void drop_queue();

  void accept(const MessageHeader& header, Bytes records);
  void keep_early(const MessageHeader& header, Bytes records);
  void on_record(const Record& record);
  void on_frame(Bytes frame);
  void on_goodbye();
  void deliver(Bytes frame);
  void on_error(std::int64_t error);

  Context& context_;
  tessera_process name_;
  std::uint64_t token_;
  std::uint64_t session_ = random_word();
  fi_addr_t address_;
  tessera_peer* peer_ = nullptr;
  State state_ = State::open;
  std::string failure_;
  bool is_busy_ = false;
  int silent_ticks_ = 0;
  Transfers transfers_{context_, *this};

  std::deque<Buffer*> queue_;  // not yet posted; the last takes more records
  int posted_sends_ = 0;
  std::uint32_t next_sequence_ = 0;
  bool has_greeted_ = false;
  bool is_connected_ = false;
  bool was_refused_ = false;  // the last post
  bool is_leaving_ = false;
  bool owes_writable_ = false;
  std::optional<Clock::time_point> refused_since_;
  Clock::time_point next_attempt_;
  std::uint64_t burst_poll_ = 0;
  int burst_ = 0;

  // Costs of frames, which wrap around.
  std::uint32_t sent_ = 0;
  std::uint32_t acknowledged_ = 0;
  std::uint32_t received_ = 0;
  std::uint32_t consumed_ = 0;
  std::uint32_t reported_ = 0;

  std::uint32_t due_sequence_ = 0;
  std::map<std::uint32_t, std::pair<MessageHeader, std::vector<std::byte>>> early_;
  std::size_t early_cost_ = 0;
};

}  // namespace tessera::ofi
