#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace tessera::mpi {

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

}  // namespace tessera::mpi
