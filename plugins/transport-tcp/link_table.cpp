#include "plugins/transport-tcp/link_table.hpp"

#include <algorithm>

namespace tessera::tcp {

LinkTable::LinkTable(Context& context, LinkContext& shared)
    : context_(context), shared_(shared), listener_(context, [this](tessera_process name) {
        const Link* const link = find(name);
        return link != nullptr && link->stream() != nullptr ? link->stream()->rails().contact().key : std::nullopt;
      }) {}

Link* LinkTable::find(tessera_process name) const {
  const auto entry = links_.find(name);
  return entry != links_.end() ? entry->second.get() : nullptr;
}

Link& LinkTable::add(tessera_process name, Protection protection) {
  return *(links_[name] = std::make_unique<Link>(context_, shared_, name, protection));
}

Link& LinkTable::connect(tessera_process name, const Address& peer) {
  Link* const known = find(name);
  Link& link =
      known != nullptr ? *known : add(name, policy_.choose(context_.own_address, peer, context_.is_foreign(name)));
  link.call(peer);
  if (link.stream() != nullptr && link.stream()->has_failed()) note_news(link);
  return link;
}

std::unique_ptr<Link> LinkTable::remove(tessera_process name) {
  admit_callers();  // A connection of its own that still waits goes too.
  auto entry = links_.extract(name);
  if (entry.empty()) return nullptr;
  std::erase(with_news_, entry.mapped().get());
  return std::move(entry.mapped());
}

void LinkTable::admit_callers() {
  for (Caller& caller : listener_.admit()) admit(std::move(caller));
}

void LinkTable::admit(Caller caller) {
  const Hello& hello = caller.hello;
  if (!policy_.allows(context_.options.encryption, hello.protection, caller.connected.remote_ip,
                      context_.is_foreign(hello.caller))) {
    return caller.turn_away(Welcome::Verdict::disagrees);
  }
  Link* link = find(hello.caller);
  if (link == nullptr && hello.callees_stream == 0) link = &add(hello.caller, hello.protection);
  if (link == nullptr || link->stream() == nullptr) return caller.turn_away(Welcome::Verdict::gone);
  link->stream()->rails().answer(std::move(caller));
  note_news(*link);
}

void LinkTable::note_news(Link& link) {
  if (std::ranges::count(with_news_, &link) == 0) with_news_.push_back(&link);
  if (context_.is_armed) context_.poller.wake();
}

ProgressThread::Round LinkTable::progress_round() {
  admit_callers();
  ProgressThread::Round round{.listeners = context_.network.listeners()};
  if (listener_.awaits_hellos()) round.come_again_within();
  const Time now = context_.clock.now();
  for (const auto& entry : links_) {
    Stream* const stream = entry.second->stream();
    if (stream == nullptr) continue;
    bool has_news = stream->tick_period() && stream->tick(now);
    if (stream->is_unsettled()) {
      const bool has_sent = stream->advance();
      round.has_advanced = round.has_advanced || has_sent;
      has_news = has_news || has_sent || !stream->is_unsettled();
    }
    if (has_news || !stream->rails().failure().empty()) note_news(*entry.second);
    if (stream->is_unsettled()) round.come_again_within();
    if (const std::optional<Time> period = stream->tick_period()) round.come_again_within(*period);
  }
  return round;
}

bool LinkTable::continue_closing() {
  admit_callers();
  bool are_closed = true;
  for (const auto& entry : links_) are_closed = entry.second->continue_closing() && are_closed;
  return are_closed;
}

}  // namespace tessera::tcp
