// Makes an authentication plugin from one class, of which each object is one handshake. auth.h has the rules.
//
//   class MyHandshake {
//    public:
//     static constexpr const char* kName = "mine";
//     static constexpr const char* kSummary = "...";
//     MyHandshake(tessera::plugin::Host host, const tessera::plugin::AuthSetup& setup);
//     tessera::plugin::AuthStep step(std::string_view message);  // an exception means TESSERA_AUTH_BROKEN
//     static void store_secret(tessera::plugin::Host host, std::string_view secret);  // optional
//   };
//   TESSERA_AUTH(MyHandshake)
#pragma once

#include <tessera/auth.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <tessera/plugin.hpp>

namespace tessera::plugin {

struct AuthSetup {
  tessera_auth_role role;
  std::string_view binding;
  std::optional<std::string_view> secret;
};

struct AuthStep {
  using Key = std::array<std::uint8_t, TESSERA_AUTH_KEY_SIZE>;

  tessera_auth_progress progress = TESSERA_AUTH_CONTINUE;
  std::string message;
  std::string denial;  // why, with TESSERA_AUTH_DENIED
  Key send_key{};
  Key receive_key{};
  std::optional<std::string> peer_user;
};

template <class Handshake>
class AuthAdapter {
 public:
  static tessera_auth table() {
    tessera_auth table{describe<tessera_auth, Handshake>("auth"), begin, step, end, nullptr};
    if constexpr (requires { &Handshake::store_secret; }) {
      table.store_secret = [](const tessera_host* host, const char* secret, tessera_error* error) {
        return guarded(error, [&] {
          Handshake::store_secret(Host(*host), secret);
          return 1;
        });
      };
    }
    return table;
  }

 private:
  struct State {
    Handshake handshake;
    AuthStep last_step;
  };

  static tessera_handshake* begin(const tessera_host* host, const tessera_auth_setup* given, tessera_error* error) {
    AuthSetup setup{given->role, {static_cast<const char*>(given->binding), given->binding_size}, std::nullopt};
    if (given->secret != nullptr) setup.secret = given->secret;
    return reinterpret_cast<tessera_handshake*>(guarded(error, [&] {
      return new State{Handshake(Host(*host), setup), {}};
    }));
  }

  static tessera_auth_progress step(tessera_handshake* handshake, const void* message, size_t message_size,
                                    tessera_auth_step* result, tessera_error* error) {
    auto& state = *reinterpret_cast<State*>(handshake);
    const AuthStep* taken = guarded(error, [&] {
      state.last_step = state.handshake.step({static_cast<const char*>(message), message_size});
      return &state.last_step;
    });
    if (taken == nullptr) return TESSERA_AUTH_BROKEN;
    result->message = taken->message.data();
    result->message_size = taken->message.size();
    std::copy(taken->send_key.begin(), taken->send_key.end(), result->send_key);
    std::copy(taken->receive_key.begin(), taken->receive_key.end(), result->receive_key);
    result->peer_user = taken->peer_user ? taken->peer_user->c_str() : nullptr;
    std::snprintf(error->message, sizeof error->message, "%s", taken->denial.c_str());
    return taken->progress;
  }

  static void end(tessera_handshake* handshake) { delete reinterpret_cast<State*>(handshake); }
};

}  // namespace tessera::plugin

#define TESSERA_AUTH(Handshake) TESSERA_PLUGIN_ENTRY(tessera::plugin::AuthAdapter<Handshake>::table())
