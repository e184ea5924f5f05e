#include "tests/mpi/collectives/simulation.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace tessera::testing {

using mpi::Buffer;
using mpi::Ref;
using mpi::Request;

Simulation::Simulation(std::vector<int> node_of_rank, unsigned seed) : ranks_(node_of_rank.size()), random_(seed) {
  nodes_ = mpi::make_ref<mpi::coll::NodeMap>(std::move(node_of_rank));
  for (int number = 0; Rank & rank : ranks_) {
    rank.simulation = this;
    rank.rank = number++;
    rank.nodes = nodes_;
    rank.within_node = mpi::coll::Medium::memory;
  }
}

std::vector<int> Simulation::a_node_each(int ranks) {
  std::vector<int> nodes(ranks);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

Ref<Request> Simulation::Rank::send(int to, int /*tag*/, const Buffer& data, mpi::SendMode /*mode*/) {
  return simulation->offer(rank, to, true, data);
}

Ref<Request> Simulation::Rank::receive(int from, int /*tag*/, const Buffer& data) {
  return simulation->offer(from, rank, false, data);
}

Ref<Request> Simulation::offer(int from, int to, bool is_send, const Buffer& data) {
  const End end{mpi::make_ref<mpi::Signal>(), data, is_send ? from : to, ranks_[from].depth};
  const std::uint64_t key = from * ranks_.size() + to;
  Channel& channel = channels_[key];
  if (channel.waiting.empty() || channel.holds_sends == is_send) {
    channel.waiting.push_back(end);
    channel.holds_sends = is_send;
    return end.done;
  }
  matches_.push_back(is_send ? Match{end, channel.waiting.front()} : Match{channel.waiting.front(), end});
  channel.waiting.erase(channel.waiting.begin());
  if (channel.waiting.empty()) channels_.erase(key);
  return end.done;
}

void Simulation::deliver(const Match& match) {
  const auto& [send, receive] = match;
  if (send.data.bytes != receive.data.bytes) throw std::logic_error("a send and its receive differ in size");
  copy(send.data, receive.data);
  for (Tally* tally : {&ranks_[send.rank].sent, &ranks_[receive.rank].received}) {
    tally->messages += 1;
    tally->bytes += static_cast<double>(send.data.bytes);
  }
  ranks_[receive.rank].depth = std::max(ranks_[receive.rank].depth, send.depth + 1);
  const bool crosses = nodes_->node_of(send.rank) != nodes_->node_of(receive.rank);
  if (crosses && nodes_->place_in_node(send.rank) + nodes_->place_in_node(receive.rank) > 0) ++strays_;
  receive.done->status.bytes = send.data.bytes;
  receive.done->complete();
  send.done->complete();
}

void Simulation::run(const std::function<mpi::Task(const mpi::coll::Team&)>& start) {
  std::vector<Ref<Request>> tasks;
  tasks.reserve(ranks_.size());
  for (Rank& rank : ranks_) {
    tasks.push_back(start({nullptr, rank, rank.rank, static_cast<int>(ranks_.size()), 0}).request());
  }
  while (!matches_.empty()) {
    std::swap(matches_[random_() % matches_.size()], matches_.back());
    deliver(matches_.back());
    matches_.pop_back();
    mpi::progress().run_ready_work();
  }
  for (const Ref<Request>& task : tasks) task->throw_if_failed();
  if (!channels_.empty()) throw std::logic_error("a send or a receive has no counterpart");
  for (const Ref<Request>& task : tasks) {
    if (!task->is_complete()) throw std::logic_error("a task never ended");
  }
}

mpi::coll::Cost Simulation::cost() const {
  mpi::coll::Cost most;
  for (const Rank& rank : ranks_) {
    most.rounds = std::max<double>(most.rounds, rank.depth);
    most.messages = std::max({most.messages, rank.sent.messages, rank.received.messages});
    most.bytes = std::max({most.bytes, rank.sent.bytes, rank.received.bytes});
  }
  return most;
}

}  // namespace tessera::testing
