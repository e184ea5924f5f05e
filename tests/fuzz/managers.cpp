// All that is read on the managers' port, at the local endpoints and on an agent's pipes.
// The first byte chooses the reader.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/config/settings_file.hpp"
#include "manager/cluster/stream_keys.hpp"
#include "manager/cluster/stream_window.hpp"
#include "manager/cluster/tunnel.hpp"
#include "manager/smpd/admin/admin_key.hpp"
#include "manager/smpd/admission.hpp"
#include "manager/smpd/control/settings_text.hpp"
#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using namespace service;

class Recording final : public ByteStream {
 public:
  Recording(std::string bytes, std::size_t most) : bytes_(std::move(bytes)), most_(most) {}

  Task<std::size_t> read_some(std::span<char> buffer) override {
    if (taken_ == bytes_.size()) throw PeerError("closed the connection.");
    const std::size_t count = bytes_.copy(buffer.data(), std::min(buffer.size(), most_), taken_);
    taken_ += count;
    co_return count;
  }

  Task<> write(std::string_view /*bytes*/) override { co_return; }
  void close() override {}

 private:
  std::string bytes_;
  std::size_t most_;
  std::size_t taken_ = 0;
};

void require(bool condition) {
  if (!condition) std::abort();
}

Settings& settings() {
  static Settings made({{Assignment::Source::flag, "smpd.accounts", "a=b", "the fuzzer"}});
  return made;
}

template <class... Messages>
void decode_any(const Frame& frame) {
  const auto decode = [&frame]<class Message>(const Message& /*kind*/) {
    if (frame.type != Message::kType) return;
    const Frame again = framed(as<Message>(frame));
    require(framed(as<Message>(again)).body == again.body);
  };
  (decode(Messages{}), ...);
}

void check_admission(const Logon& request) {
  const LocalUser root{.name = "root", .administrator = true};
  const Admission admission = admit(request, settings(), root);
  const std::string caller = lower_case(request.caller.user);
  require(request.start.has_password || lower_case(admission.account) == caller || caller == "a");
  require(!admission.as_we_are || (request.local && caller == root.name));
}

// Without the key no order may pass, even in the name of an enrolled one, and no outcome either.
void check_order(const Frame& frame) {
  static const std::vector<Enrolment> enrolled{AdminKey::generate("ada").enrolment(false)};
  if (frame.type == kSealedOutcome) {
    OrderCipher(enrolled[0], "challenge", "nonce").open_outcome(frame.body);
  } else {
    auto order = as<SignedOrder>(frame);
    if (order.public_key.empty()) order.public_key.assign(enrolled[0].public_key.begin(), enrolled[0].public_key.end());
    signer_of(order, "challenge", enrolled);
  }
  require(false);
}

// With the key, any order arrives as it was given, and its value changes one setting at most. The host's name stands
// for the settings file.
void check_signed_order(const std::string& bytes) {
  static const AdminKey key = AdminKey::generate("ada");
  static const std::vector<Enrolment> enrolled{key.enrolment(false)};
  const auto order = wire::decode<Order>(bytes);
  const SignedOrder sent = sign_order(key, "challenge", order);
  const OrderCipher cipher(signer_of(sent, "challenge", enrolled), "challenge", sent.nonce);
  require(wire::encode(cipher.open_order(sent.sealed)) == wire::encode(order));
  try {
    const std::optional<std::string> value =
        order.action == Order::Action::set ? std::optional(order.value) : std::nullopt;
    const std::string edited = with_setting(order.host, order.setting, value, "file");
    require(parse_settings_file(edited, "file").size() <= parse_settings_file(order.host, "file").size() + 1);
  } catch (const ConfigError&) {
    return;
  }
}

Task<> read_messages(Channel& channel) {
  for (;;) {
    const Frame frame = co_await channel.receive();
    decode_any<Hello, Caller, Welcome, NodeList, ConnectRequest, Connected, Start, Kill, JobList, Logon, LoggedOn,
               StreamTerms, Segment, Resume, Position, Claim, Load, JobReport, TurnRequest, Turn, ListHistory, Drain>(
        frame);
    if (frame.type == kLogon) check_admission(as<Logon>(frame));
    if (frame.type == kSignedOrder || frame.type == kSealedOutcome) check_order(frame);
    if (frame.type == kChallenge) check_signed_order(frame.body);
  }
}

Task<> read_tunnel(std::unique_ptr<Channel> channel) {
  Contact node("beta");
  node.channel = std::move(channel);
  for (Tunnel tunnel(std::move(node));;) co_await tunnel.receive();
}

// Without the password, no input may succeed.
Task<> shake_hands(Channel& channel, tessera_auth_role role) {
  Authenticator authenticator(settings(), "the password");
  co_await authenticator.shake_hands(channel, role, std::string());
  require(false);
}

// Nor without the stream's secret.
Task<> resume(Channel& channel, bool answers) {
  const StreamSecret secret = StreamSecret::random();
  if (answers) {
    const Frame request = co_await channel.receive();
    co_await rekey_as_answerer(channel, secret, StreamRole::follower, as<Resume>(request));
  } else {
    co_await rekey_as_caller(channel, secret, StreamRole::leader);
  }
  co_await channel.receive();
  require(false);
}

Task<> read_pipes(Channel& channel) {
  channel.expect_heartbeats(0);
  co_await exchange_keys(channel, StreamRole::follower, std::nullopt);
  co_await read_messages(channel);
}

// Other frames stand for this end's own reads and writes.
Task<> read_segments(Channel& channel) {
  StreamWindow window;
  StreamWindow::Cursor cursor;
  for (std::int64_t taken = 0;;) {
    Frame frame = co_await channel.receive();
    if (frame.type == kSegment) {
      window.accept(as<Segment>(frame));
    } else if (frame.type == kPosition) {
      cursor = window.cursor_at(as<Position>(frame).received);
    } else if (frame.type == kData) {
      window.write(frame.body);
    } else {
      taken += static_cast<std::int64_t>(window.read(frame.body));
    }
    require(window.received() >= taken && window.received() - taken <= std::int64_t{StreamWindow::kSize});
    while (window.has_news(cursor)) require(window.next_segment(cursor).taken == taken);
  }
}

void encrypt(Channel& channel) {
  const std::array<std::uint8_t, TESSERA_AUTH_KEY_SIZE> key{};
  auto cipher = std::make_unique<Cipher>(key.data(), key.data());
  cipher->accept_header(cipher->header());
  channel.encrypt(std::move(cipher));
}

// Each piece is a type, a size and a body. That spares the fuzzer finding headers that fit their bodies.
std::string well_framed(std::string_view pieces) {
  constexpr unsigned kTypes = kHeartbeat - kHello + 1;
  std::string bytes;
  while (pieces.size() >= 2) {
    const auto choice = static_cast<std::uint8_t>(pieces[0]);
    const auto type = choice >= kAskChallenge ? choice : static_cast<std::uint8_t>(kHello + choice % kTypes);
    const std::string_view body = pieces.substr(2, static_cast<std::uint8_t>(pieces[1]));
    bytes += with_header({type, std::string(body)});
    pieces.remove_prefix(2 + body.size());
  }
  return bytes;
}

void feed(unsigned choice, std::string bytes) {
  static EventLoop loop;
  if ((choice & 64) == 0) bytes = well_framed(bytes);
  const bool greeted = (choice & 8) != 0;
  if (greeted) bytes.insert(0, with_header(framed(Hello{std::string(version()), "password"})));
  auto channel = std::make_unique<Channel>(loop, std::make_unique<Recording>(bytes, (choice & 16) != 0 ? 3 : 4096));
  if ((choice & 32) != 0) channel->expect_answers();
  if (choice % 8 == 0) encrypt(*channel);
  try {
    if (choice % 8 == 1) return run_to_end(loop, shake_hands(*channel, TESSERA_AUTH_ANSWERER));
    if (choice % 8 == 2) return run_to_end(loop, shake_hands(*channel, TESSERA_AUTH_CALLER));
    if (choice % 8 == 3) return run_to_end(loop, read_tunnel(std::move(channel)));
    if (choice % 8 == 4) return run_to_end(loop, resume(*channel, (choice & 128) != 0));
    if (choice % 8 == 5) return run_to_end(loop, read_segments(*channel));
    if (choice % 8 == 6) return run_to_end(loop, read_pipes(*channel));
    run_to_end(loop, read_messages(*channel));
  } catch (const ConfigError&) {
    throw;  // the plugin is missing
  } catch (const Rejection&) {
    return;
  } catch (const std::runtime_error& fault) {
    require(fault_of(fault).find('\x1b') == std::string::npos);
  }
}

}  // namespace
}  // namespace tessera::manager

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size != 0) tessera::manager::feed(data[0], {data + 1, data + size});
  return 0;
}
