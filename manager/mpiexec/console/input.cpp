#include "manager/mpiexec/console/input.hpp"

#include <memory>
#include <utility>
#include <vector>

#include "manager/os/terminal.hpp"

namespace tessera::manager {

Task<> InputForwarder::forward(const World& world) {
  std::vector<std::int32_t> readers;
  for (std::int32_t rank = 0; rank < world.size(); ++rank) {
    if (world.at(rank).takes_input) readers.push_back(rank);
  }
  while (!readers.empty()) {
    const std::string piece = co_await read_piece();
    std::erase_if(readers, [&world](std::int32_t rank) { return world.at(rank).status.has_value(); });
    for (const std::int32_t rank : readers) {
      awaited_.insert(world.first_process + rank);
      world.at(rank).node->send(Input{world.first_process + rank, piece});
    }
    if (piece.empty()) co_return;
    co_await changed_.wait([this] { return awaited_.empty(); });
  }
}

void InputForwarder::release(std::int32_t process) {
  if (awaited_.erase(process) != 0) changed_.notify();
}

// Empty only at the end.
Task<std::string> InputForwarder::read_piece() {
  constexpr std::size_t kMostBytes = std::size_t{64} << 10;
  const auto bytes = std::make_shared<std::string>(kMostBytes, '\0');
  reader_.run([bytes] { bytes->resize(read_standard_input(*bytes)); }, [this] { changed_.notify(); });
  co_await changed_.wait([this] { return !reader_.is_busy(); });
  co_return std::move(*bytes);
}

}  // namespace tessera::manager
