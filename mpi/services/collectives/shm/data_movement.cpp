// The shared-memory collectives that only move data.
#include <algorithm>

#include "mpi/services/collectives/shm/pipeline.hpp"
#include "mpi/services/collectives/shm/shm.hpp"

namespace tessera::mpi::coll::shm {
namespace {

// Starting with the next rank keeps the readers from contending for the same cache lines.
template <class Visit>
void for_each_other(const ShmBuffer& buffer, const Visit& visit) {
  for (int segment = 0, other = buffer.rank(); segment + 1 < buffer.size(); ++segment) {
    if (++other == buffer.size()) other = 0;
    visit(other, segment);
  }
}

// A writer has a segment for each other rank, in the order in which it visits them.
int segment_from(const ShmBuffer& buffer, int writer) {
  return buffer.rank() - writer - 1 + (writer > buffer.rank() ? buffer.size() : 0);
}

auto writer_of(const Buffer& block) {
  return [&block](const Chunk& chunk, std::byte* slot) { chunk.pack(block, slot); };
}

auto writer_of_segments(const ShmBuffer& buffer, const Blocks& blocks) {
  return [&buffer, &blocks](const Chunk& chunk, std::byte* slot) {
    for_each_other(buffer, [&](int other, int segment) { chunk.pack(blocks[other], slot + segment * chunk.bytes); });
  };
}

auto reader_of_all(const ShmBuffer& buffer, const Pipeline& pipeline, const Blocks& blocks) {
  return [&buffer, &pipeline, &blocks](const Chunk& chunk) {
    for_each_other(buffer, [&](int other, int) { chunk.unpack(pipeline.segment(chunk, other), blocks[other]); });
  };
}

}  // namespace

void barrier(ShmBuffer& buffer) {
  const Step step = buffer.take_steps(1);
  const auto arrive = [&](std::size_t) {
    buffer.make_room(step, 0);
    buffer.publish(step, 0);
  };
  buffer.exchange(step, 1, 1, arrive, [&](std::size_t) {
    for_each_other(buffer, [&](int other, int) { buffer.await_flag(other, step); });
  });
}

// A reader follows the root's size, so that the buffer stays usable if its own is wrong.
void bcast(ShmBuffer& buffer, const Buffer& data, int root) {
  if (buffer.rank() == root) return Pipeline(buffer, Flow::from_one, data.bytes).only_write(writer_of(data));
  const std::size_t published = buffer.await_flag(root, buffer.take_steps(0));
  const Pipeline pipeline(buffer, Flow::from_one, published);
  pipeline.only_read([&](const Chunk& chunk) { chunk.unpack(pipeline.segment(chunk, root), data); });
  if (published != data.bytes) reject_size(root, published, data.bytes);
}

void gather(ShmBuffer& buffer, const Data& mine, const Blocks& all, int root) {
  if (buffer.rank() != root) return Pipeline(buffer, towards_root(buffer), mine.bytes).only_write(writer_of(mine));
  const Pipeline pipeline(buffer, towards_root(buffer), all[root].bytes);
  pipeline.only_read(reader_of_all(buffer, pipeline, all));
  if (mine.is_present()) deliver(mine, all[root]);
}

void scatter(ShmBuffer& buffer, const Blocks& all, const Data& mine, int root) {
  const Pipeline pipeline(buffer, Flow::from_one, buffer.rank() == root ? all[root].bytes : mine.bytes,
                          buffer.size() - 1);
  if (buffer.rank() == root) {
    pipeline.only_write(writer_of_segments(buffer, all));
    if (mine.is_present()) deliver(all[root], mine);
    return;
  }
  pipeline.only_read(
      [&](const Chunk& chunk) { chunk.unpack(pipeline.segment(chunk, root, segment_from(buffer, root)), mine); });
}

void allgather(ShmBuffer& buffer, const Data& mine, const Blocks& all) {
  const Buffer own = all[buffer.rank()];
  std::size_t longest = own.bytes;
  for (int rank = 0; !all.is_regular() && rank < buffer.size(); ++rank) longest = std::max(longest, all[rank].bytes);
  const Pipeline pipeline(buffer, Flow::all_to_all, longest);
  pipeline.write_and_read(writer_of(mine.is_present() ? static_cast<const Buffer&>(mine) : own),
                          reader_of_all(buffer, pipeline, all));
  if (mine.is_present()) deliver(mine, own);
}

void alltoall(ShmBuffer& buffer, const Blocks& outgoing, const Blocks& incoming) {
  const Pipeline pipeline(buffer, Flow::all_to_all, incoming[0].bytes, buffer.size() - 1);
  pipeline.write_and_read(
      writer_of_segments(buffer, outgoing.is_present() ? outgoing : incoming), [&](const Chunk& chunk) {
        for_each_other(buffer, [&](int other, int) {
          chunk.unpack(pipeline.segment(chunk, other, segment_from(buffer, other)), incoming[other]);
        });
      });
  if (outgoing.is_present()) deliver(outgoing[buffer.rank()], incoming[buffer.rank()]);
}

}  // namespace tessera::mpi::coll::shm
