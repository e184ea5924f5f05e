#include "plugins/transport-ofi/endpoint.hpp"

#include <poll.h>

#include <algorithm>
#include <array>
#include <utility>

namespace tessera::ofi {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kPostedReceives = 32;
constexpr std::size_t kCompletionsAtOnce = 16;
constexpr milliseconds kTickWithoutTimeout{2500};
constexpr milliseconds kTimeForReset{100};
constexpr milliseconds kTimeForTransfersToEnd{5000};
// For a provider that has no descriptor to sleep on.
constexpr int kPollingIntervalMs = 1;

}  // namespace

Endpoint::Endpoint(plugin::Host host, const tessera_transport_setup& setup) : context_(host, setup) {
  while (idle_receives_.size() < kPostedReceives) {
    idle_receives_.emplace_back(&context_.buffers.take())->kind = Operation::Kind::receive;
  }
  post_receives();
  host.log(TESSERA_LOG_INFO, "libfabric: " + context_.fabric.description());
}

Endpoint::~Endpoint() {
  memories_.clear();
  for (const Clock::time_point start = Clock::now();;) {
    for (const auto& entry : links_) entry.second->say_goodbye();
    tick();
    advance();
    const Clock::duration waited = Clock::now() - start;
    if (std::ranges::all_of(links_, [&](const auto& entry) { return entry.second->has_parted(waited); })) break;
    const int timeout = prepare_to_sleep();
    nap(timeout < 0 ? 100 : timeout);
  }
  context_.fabric.close_endpoint();
}

Link& Endpoint::connect(tessera_process name, const Address& address) {
  const auto found = links_.find(name);
  if (found != links_.end()) return *found->second;
  return *links_.emplace(name, std::make_unique<Link>(context_, name, address)).first->second;
}

void Endpoint::disconnect(tessera_process name) {
  const auto found = links_.find(name);
  if (found == links_.end()) return;
  Link* const link = found->second.get();
  cut(*link);
  by_session_.erase(link->peers_session);
  std::erase(context_.busy, link);
  std::erase_if(context_.saved, [link](const Event& event) { return event.link == link; });
  auto entry = links_.extract(name);
  if (link->has_posted_sends()) dropped_.push_back(std::move(entry.mapped()));
}

// Removing the address ends the transfers where the provider has connections. Elsewhere they end by themselves, or
// else only closing the endpoint keeps them from the program's memory.
void Endpoint::cut(Link& link) {
  const bool was_polling = std::exchange(context_.is_polling, false);
  link.send_reset();
  await(kTimeForReset, [&] { return !link.has_posted_sends(); });
  link.remove_address();
  if (!await(kTimeForTransfersToEnd, [&] { return !link.has_posted_transfers(); })) {
    context_.fabric.close_endpoint();
    for (const auto& entry : links_) {
      entry.second->fail(context_.fabric.description() + " had to be closed, to end a transfer with a lost process.");
    }
  }
  context_.is_polling = was_polling;
}

template <class Condition>
bool Endpoint::await(Clock::duration time, Condition holds) {
  const Clock::time_point deadline = Clock::now() + time;
  while (!holds() && context_.fabric.endpoint() != nullptr) {
    if (Clock::now() > deadline) return false;
    if (!read_completions() && context_.fabric.may_sleep()) nap(kPollingIntervalMs);
  }
  return true;
}

void Endpoint::nap(int milliseconds) const {
  pollfd descriptor{context_.fabric.wait_descriptor(), POLLIN};
  ::poll(&descriptor, 1, milliseconds);
}

Endpoint::Memory& Endpoint::register_memory(void* data, std::size_t size, std::uint32_t access, tessera_key& key) {
  const auto place = memories_.insert(memories_.end(), Memory{expose(context_, data, size, access, key)});
  place->place = place;
  return *place;
}

bool Endpoint::poll() {
  context_.is_polling = true;
  ++context_.polls;
  bool found = raise_saved();
  found = read_completions() || found;
  found = raise_saved() || found;
  found = serve_links() || found;
  context_.is_polling = false;
  return found || !context_.saved.empty();
}

void Endpoint::advance() {
  read_completions();
  serve_links();
}

bool Endpoint::has_events() const {
  return !context_.saved.empty() || std::ranges::any_of(context_.busy, &Link::owes_writable);
}

bool Endpoint::raise_saved() {
  const std::size_t count = context_.saved.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Event event = std::move(context_.saved.front());
    context_.saved.pop_front();
    event.link->raise(event);
  }
  return count > 0;
}

// A handler may make a link busy that has had its turn. Its frames must not wait for another poll.
bool Endpoint::serve_links() {
  bool has_told = false;
  for (bool is_last = context_.busy.empty(); !is_last;) {
    is_last = true;
    being_served_.swap(context_.busy);
    for (Link* const link : being_served_) {
      if (link->serve()) has_told = true, is_last = false;
      if (!link->is_failing()) continue;
      cut(*link);
      context_.saved.push_back({link, Event::Kind::failed});
    }
    being_served_.clear();
  }
  return has_told;
}

int Endpoint::prepare_to_sleep() {
  const bool must_look_again = context_.fabric.wait_descriptor() == -1 || !idle_receives_.empty();
  std::int64_t timeout = must_look_again ? kPollingIntervalMs : -1;
  for (const Link* const link : context_.busy) {
    const std::optional<Clock::time_point> attempt = link->next_attempt();
    if (!attempt && !link->owes_writable()) return 0;
    if (!attempt) continue;
    const std::int64_t left =
        std::max<std::int64_t>(std::chrono::ceil<milliseconds>(*attempt - Clock::now()).count(), 1);
    timeout = timeout < 0 ? left : std::min(timeout, left);
  }
  return context_.fabric.may_sleep() ? static_cast<int>(timeout) : 0;
}

void Endpoint::tick() {
  const Clock::time_point now = Clock::now();
  if (now < next_tick_) return;
  const milliseconds timeout = context_.link_timeout;
  next_tick_ = now + (timeout.count() == 0 ? kTickWithoutTimeout : timeout / kTicksPerTimeout);
  for (const auto& entry : links_) entry.second->tick();
  std::erase_if(dropped_, [](const std::unique_ptr<Link>& link) { return !link->has_posted_sends(); });
}

bool Endpoint::read_completions() {
  if (context_.fabric.endpoint() == nullptr) return false;
  std::array<fi_cq_msg_entry, kCompletionsAtOnce> entries;
  const ssize_t count = fi_cq_read(context_.fabric.completions(), entries.data(), entries.size());
  for (ssize_t i = 0; i < count; ++i) complete(static_cast<Operation*>(entries[i].op_context), entries[i].len, 0);
  if (count == -FI_EAVAIL) {
    // An injected message has no context. Its link notices the silence.
    fi_cq_err_entry failure{};
    if (fi_cq_readerr(context_.fabric.completions(), &failure, 0) > 0 && failure.op_context != nullptr) {
      complete(static_cast<Operation*>(failure.op_context), 0, failure.err != 0 ? failure.err : FI_EOTHER);
    }
  }
  if (!idle_receives_.empty()) post_receives();
  return count > 0 || count == -FI_EAVAIL;
}

void Endpoint::complete(Operation* operation, std::size_t size, int error) {
  if (operation->kind == Operation::Kind::transfer) {
    auto& transfer = static_cast<Transfer&>(*operation);
    return transfer.link->on_transfer(transfer, error);
  }
  auto& buffer = static_cast<Buffer&>(*operation);
  if (buffer.kind == Operation::Kind::send) return buffer.link->on_sent(buffer, error);
  if (error == 0) on_message({buffer.data, std::min(size, context_.buffers.capacity())});
  idle_receives_.push_back(&buffer);
}

void Endpoint::post_receives() {
  for (; !idle_receives_.empty(); idle_receives_.pop_back()) {
    Buffer& buffer = *idle_receives_.back();
    if (fi_recv(context_.fabric.endpoint(), buffer.data, context_.buffers.capacity(), buffer.descriptor, FI_ADDR_UNSPEC,
                static_cast<Operation*>(&buffer)) != 0) {
      return;
    }
  }
}

void Endpoint::on_message(Bytes message) {
  const std::optional<MessageHeader> header = take<MessageHeader>(message);
  if (!header || header->token != context_.address.token) return;
  const auto found = by_session_.find(header->session);
  Link* const link = found != by_session_.end() ? found->second : admit(*header, message);
  if (link != nullptr) link->on_message(*header, message);
}

// Null for what is left over from a link that has been dropped.
Link* Endpoint::admit(const MessageHeader& header, Bytes records) {
  std::optional<Record> record = take_record(records);
  if (header.sequence != 0 || header.session == 0 || !record || record->kind != RecordKind::hello) return nullptr;
  const std::optional<Hello> hello = take<Hello>(record->payload);
  if (!hello || hello->sender == context_.self) return nullptr;
  const auto known = links_.find(hello->sender);
  if (hello->answered_session != 0 && (known == links_.end() || known->second->session() != hello->answered_session)) {
    return nullptr;
  }
  try {
    const std::string name(reinterpret_cast<const char*>(record->payload.data()), record->payload.size());
    Link& link = connect(hello->sender, {context_.address.network, hello->token, name});
    if (link.peers_session != 0) link.fail("it has dropped the link, and made another");
    if (!link.is_open()) return nullptr;
    link.peers_session = header.session;
    return by_session_[header.session] = &link;
  } catch (const std::exception& failure) {
    context_.host.log(TESSERA_LOG_WARNING, std::string("a process cannot be answered: ") + failure.what());
    return nullptr;
  }
}

}  // namespace tessera::ofi
