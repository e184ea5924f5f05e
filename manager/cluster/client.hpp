#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/cluster/authenticator.hpp"
#include "manager/cluster/messages.hpp"
#include "manager/cluster/streams.hpp"

namespace tessera::manager {

// A step that asks a name server or a directory server may take so many times smpd.connect_timeout, since those wait
// for each of their own servers in turn.
constexpr int kDirectoryTimeoutFactor = 6;

// These throw ConfigError for a setting that is out of range.
TcpOptions tcp_options(const Settings& settings);
int seconds_in(const Settings& settings, std::string_view timeout);
std::string manager_endpoint(const Settings& settings);

// Whether the name is this machine's, as far as that shows without a name server.
bool is_own_name(const std::string& host);

struct Call {
  std::unique_ptr<Channel> channel;
  service::Connected connected;
};

// Connects to a node's manager, proves the secret and says who calls. The channel outlives its connections, and its
// deadline still runs.
Task<Call> call_manager(EventLoop& loop, TcpOptions options, Authenticator& authenticator, Streams& streams,
                        const service::ConnectRequest& connect_request, const service::Caller& caller);

// A host, on its way from a name to a manager that awaits our request.
struct Contact {
  explicit Contact(std::string name) : host(std::move(name)) {}

  // Any fault of the conversation with it, as whole sentences.
  std::string explain(const std::exception& fault) const;
  // Notes the fault, and lets the node go.
  void fail(const std::exception& its_fault);
  // For a node whose facts tell of one.
  std::string explain_settings_mistake() const;

  std::string host;
  std::string error;  // once there is one, nothing more is tried
  std::string fault;  // the same, in words that follow the node's name
  std::vector<std::string> addresses;
  bool this_machine = false;
  std::string place;     // ADDRESS:PORT
  bool relayed = false;  // the channel leads through this machine's smpd
  std::string relay_id;  // that smpd's
  std::unique_ptr<Channel> channel;
  service::Connected connected;
  service::Welcome facts;
};

// A user's way to the managers: through this machine's smpd or, given the secret, directly.
class Client {
 public:
  // With a phrase, always directly.
  Client(EventLoop& loop, Settings& settings, std::optional<std::string> phrase)
      : loop_(loop), settings_(settings), phrase_(std::move(phrase)) {}

  // Whether this machine runs an smpd that we may trust and would go through.
  bool has_service();
  // Why there is none, such as "no smpd runs on this machine".
  std::string why_no_service() const;
  // Whether other nodes can be called at all: through that smpd, or with the secret.
  bool can_call();
  // Leaves the channel null if there is none.
  Task<> open_service(Contact& node);
  // Empty if there is none. Throws if it has a fault.
  Task<std::vector<NodeEntry>> node_list();

  // These leave a fault in the node's error. A skippable node gets only a short time to show that it is switched on.
  Task<> locate(Contact& node);
  Task<> reach(Contact& node, bool skippable = false);
  // Without `seconds`, the node has as long as such a request may take.
  Task<Frame> ask(Contact& node, Frame request, service::Type answer, std::string step, int seconds = 0);

 private:
  Handle connect_to_service();
  Task<> reach_directly(Contact& node, const service::ConnectRequest& connect_request);
  int connect_timeout(bool skippable = false) const;

  EventLoop& loop_;
  Settings& settings_;
  std::optional<std::string> phrase_;
  std::optional<Authenticator> authenticator_;
  std::optional<Streams> streams_;
  std::string endpoint_owner_;  // the account's id, if that is neither root nor we
};

}  // namespace tessera::manager
