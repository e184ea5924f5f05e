#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "plugins/transport-tcp/connect/protection.hpp"
#include "plugins/transport-tcp/link.hpp"

namespace tessera::tcp {

// A process's links: makes them for the host and for callers, and keeps their streams going. It raises no event.
class LinkTable {
 public:
  LinkTable(Context& context, LinkContext& shared);

  Listener& listener() { return listener_; }
  bool knows(tessera_process name) const { return links_.contains(name); }

  // Throws if the peer is known to be out of reach.
  Link& connect(tessera_process name, const Address& peer);
  // Gives the link, if there was one.
  std::unique_ptr<Link> remove(tessera_process name);
  void admit_callers();
  ProgressThread::Round progress_round();
  // A step of closing all in good order. Returns true when they are.
  bool continue_closing();

  // The links that need serving although the poller may not say so.
  bool has_news() const { return !with_news_.empty(); }
  std::vector<Link*> take_news() { return std::exchange(with_news_, {}); }

 private:
  Link* find(tessera_process name) const;
  Link& add(tessera_process name, Protection protection);
  void admit(Caller caller);
  void note_news(Link& link);

  Context& context_;
  LinkContext& shared_;
  Listener listener_;
  ProtectionPolicy policy_;
  // Links stay when they have closed: a new one would answer a call as if nothing had been sent.
  std::unordered_map<tessera_process, std::unique_ptr<Link>> links_;
  std::vector<Link*> with_news_;
};

}  // namespace tessera::tcp
