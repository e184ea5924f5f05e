// What the ranks of one node can do to each other's memory without messages.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "mpi/engine/transport/registration.hpp"

namespace tessera::mpi {

class Peer;

// Zeroed, page-aligned memory that the processes of a node map together. It must go before the engine stops.
class SharedRegion {
 public:
  // Whether any chosen transport can share memory; not so under `--mca transport tcp`.
  static bool is_available();

  explicit SharedRegion(std::size_t bytes);
  // Attaches another process's region, while that process still holds it. Both throw Error.
  SharedRegion(std::string name, std::size_t bytes);
  // The same, but they give nothing where those throw.
  static std::optional<SharedRegion> try_make(std::size_t bytes);
  static std::optional<SharedRegion> try_attach(const std::string& name, std::size_t bytes);

  std::byte* data() const { return memory_.get(); }
  // Printable, and at most 400 characters.
  const std::string& name() const { return name_; }

 private:
  struct Detach {
    void operator()(std::byte* memory) const;
  };

  std::string name_;
  std::unique_ptr<std::byte, Detach> memory_;
};

// Opens memory to single copies by the node's other ranks. Gives no key if no transport makes any.
RemoteKey register_with_node(Registration& registration, void* data, std::size_t bytes);
// Single copies from and to a peer that need not be in MPI. False if its link cannot make them at once, or may not.
bool read_memory(Peer& peer, void* local, const RemoteKey& key, std::uint64_t offset, std::size_t bytes);
bool write_memory(Peer& peer, const void* local, const RemoteKey& key, std::uint64_t offset, std::size_t bytes);

}  // namespace tessera::mpi
