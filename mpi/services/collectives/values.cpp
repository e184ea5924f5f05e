#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi {

Task allreduce(const CollectiveCall& call, std::span<std::int64_t> values, PredefinedOperation operation) {
  return allreduce(call, Reduction(values.data(), values.data(), std::ssize(values),
                                   Datatype::predefined(PredefinedType::int64), Operation::predefined(operation)));
}

Task bcast_text(CollectiveCall call, std::string& text, int root) {
  std::size_t size = text.size();
  co_await bcast(call, bytes_of(size), root);
  text.resize(size);
  co_await bcast(call, Buffer::contiguous(text.data(), size), root);
}

Task allgather_texts(CollectiveCall call, std::string mine, std::vector<std::string>& all) {
  const Communicator& communicator = call.communicator();
  const std::size_t size = mine.size();
  std::vector<std::size_t> sizes(call.is_inter() ? communicator.remote_size() : communicator.size());
  co_await allgather(call, bytes_of(size), blocks_of(sizes));

  all.resize(sizes.size());
  PooledVector<Data> list;
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    all[rank].resize(sizes[rank]);
    list.emplace_back(Buffer::contiguous(all[rank].data(), sizes[rank]));
  }
  const Blocks texts(std::move(list));
  co_await allgather(call, Buffer::contiguous(mine.data(), size), texts);
}

}  // namespace tessera::mpi
