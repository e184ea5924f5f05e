#include "manager/cluster/authenticator.hpp"

#include <fmt/format.h>

#include "core/plugin/plugins.hpp"
#include "manager/cluster/messages.hpp"
#include "support/os/installation.hpp"
#include "support/printable.hpp"

namespace tessera::manager {
namespace {

using namespace service;

static_assert(TESSERA_AUTH_MESSAGE_MAX <= Channel::kMaxRequest);

constexpr std::size_t kMaxQuoted = 40;

// Releases that differ only in their last number work together.
std::string_view series_of(std::string_view release) { return release.substr(0, release.rfind('.')); }

std::string untrusted_text(std::string_view text) { return printable(text.substr(0, kMaxQuoted)); }

Task<> send_handshake(Channel& channel, std::string_view bytes) {
  return channel.send({kHandshake, std::string(bytes)});
}

}  // namespace

Task<std::string> greet(Channel& channel, tessera_auth_role role, std::string auth) {
  const bool calling = role == TESSERA_AUTH_CALLER;
  const Hello ours{std::string(version()), auth};
  if (calling) co_await channel.send(framed(ours));
  const Frame frame = co_await channel.receive();
  const auto theirs = as<Hello>(frame);
  if (!calling) co_await channel.send(framed(ours));

  if (series_of(theirs.release) != series_of(ours.release)) {
    throw PeerError(
        fmt::format("runs another version of Tessera: {}, and not {}.\n  Install the same on all nodes. "
                    "An upgraded smpd restarts once its jobs have ended.",
                    untrusted_text(theirs.release), ours.release));
  }
  if (theirs.auth != ours.auth) {
    throw PeerError(fmt::format("uses the auth plugin \"{}\", and not \"{}\".\n  Set auth alike on all nodes.",
                                untrusted_text(theirs.auth), ours.auth));
  }
  const std::string said = wire::encode(ours);
  co_return calling ? said + frame.body : frame.body + said;
}

Authenticator::Authenticator(Settings& settings, std::optional<std::string> phrase)
    : auth_(full_table<tessera_auth>(Plugins(settings).chosen("auth"))), host_(settings), phrase_(std::move(phrase)) {}

Authenticator::Handshake Authenticator::begin(tessera_auth_role role, const std::string& binding,
                                              tessera_error& error) const {
  const tessera_auth_setup setup{sizeof setup, role, binding.data(), binding.size(),
                                 phrase_ ? phrase_->c_str() : nullptr};
  return {auth_.begin(host_.table(), &setup, &error), auth_.end};
}

std::optional<std::string> Authenticator::missing_secret() const {
  tessera_error error{};
  if (begin(TESSERA_AUTH_CALLER, "", error)) return std::nullopt;
  return error.message;
}

void Authenticator::store_secret(const std::string& secret) const {
  if (!takes_secret()) {
    throw std::runtime_error(fmt::format("the auth plugin \"{}\" takes no password", auth_.plugin.name));
  }
  tessera_error error{};
  if (auth_.store_secret(host_.table(), secret.c_str(), &error) == 0) throw std::runtime_error(error.message);
}

// What the throttle counts as one attempt: for the answerer, one step. The caller's first message lets the peer test a
// password without replying, so for the caller it is the whole rest of the handshake.
Task<std::optional<std::string>> Authenticator::shake_hands(Channel& channel, tessera_auth_role role,
                                                            std::string peer_address) {
  const bool calling = role == TESSERA_AUTH_CALLER;
  const std::string binding = co_await greet(channel, role, auth_.plugin.name);
  tessera_error error{};
  const Handshake handshake = begin(role, binding, error);
  if (!handshake && calling) throw std::runtime_error(fmt::format("on this machine, {}", error.message));
  if (!handshake) {
    co_await channel.receive();
    co_await channel.refuse("has no password that it can use.\n  \"smpd -status\" there says why.");
    throw std::runtime_error(error.message);
  }

  Throttle& throttle = calling ? calls_ : answers_;
  Throttle::Turn turn;
  tessera_auth_step step{};
  tessera_auth_progress progress = TESSERA_AUTH_CONTINUE;
  for (bool our_move = calling; progress == TESSERA_AUTH_CONTINUE; our_move = false) {
    Frame frame = framed(kHandshake);
    if (!our_move) frame = co_await channel.receive();
    const std::string& message = body_of(frame, kHandshake);
    if (!our_move && !turn) turn = co_await throttle.take_turn(peer_address, channel);
    step = tessera_auth_step{.size = sizeof step};
    progress = auth_.step(handshake.get(), message.data(), message.size(), &step, &error);
    if (progress == TESSERA_AUTH_ACCEPTED || (!calling && progress != TESSERA_AUTH_DENIED)) turn.pass();
    const std::string_view reply(static_cast<const char*>(step.message), step.message_size);
    if (!reply.empty()) co_await send_handshake(channel, reply);
  }
  if (progress == TESSERA_AUTH_DENIED) {
    throw Denial(
        fmt::format("{}.{}", error.message, takes_secret() ? "\n  Store the same on all nodes: smpd -setphrase" : ""));
  }
  if (progress != TESSERA_AUTH_ACCEPTED) throw PeerError(fmt::format("{}.", error.message));

  co_await channel.start_encrypting(std::make_unique<Cipher>(step.send_key, step.receive_key));
  co_return step.peer_user != nullptr ? std::optional<std::string>(step.peer_user) : std::nullopt;
}

}  // namespace tessera::manager
