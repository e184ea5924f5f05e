// An open file, and the calls on it that move no data. Those that do are in files/access.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mpi/objects/communicator.hpp"
#include "mpi/services/files/shared_pointer.hpp"
#include "mpi/services/files/system/consistency.hpp"
#include "mpi/services/files/system/system_file.hpp"
#include "mpi/services/files/view.hpp"

namespace tessera::mpi {
namespace files {

struct Mode {
  bool read_only;
  bool write_only;
  bool read_write;
  bool create;
  bool exclusive;
  bool delete_on_close;
  bool unique_open;
  bool sequential;
  bool append;
};

enum class Whence { start, current, end };

// The hints for two-phase collective I/O.
struct CollectiveBuffering {
  std::int64_t is_on = 1;
  std::int64_t includes_reads = 1;
  std::int64_t includes_writes = 1;
  std::int64_t aggregators = 1;
  std::int64_t buffer_bytes = 0;
};

void remove(std::string_view name);

}  // namespace files

class File final : public ErrorScope {
 public:
  // Collective, as are the functions down to `sync`.
  File(Communicator& comm, std::string_view filename, files::Mode mode, const Info* hints, ErrorHandler& handler);
  void close();
  void set_size(std::int64_t size);
  void preallocate(std::int64_t size);
  // Without a displacement, the view starts at the shared pointer.
  void set_view(std::optional<std::int64_t> displacement, const Datatype& etype, const Datatype& filetype,
                std::string_view representation, const Info* hints);
  void set_hints(const Info* hints);
  void set_atomic(bool is_atomic);
  void seek_shared(std::int64_t offset, files::Whence whence);
  void sync() const;

  void seek(std::int64_t offset, files::Whence whence);
  std::int64_t byte_offset(std::int64_t offset) const;
  Ref<Info> hints() const;

  Communicator& comm() const { return *comm_; }
  const files::Mode& mode() const { return mode_; }
  const files::SystemFile& system() const { return *system_; }
  const files::Consistency& consistency() const { return *consistency_; }
  const files::View& view() const { return *view_; }
  const files::CollectiveBuffering& buffering() const { return buffering_; }
  bool is_atomic() const { return is_atomic_; }
  // Whether a write may cover holes with what it has just read from them. That is safe only because on a local disk
  // every write takes a lock, which one from an NFS client does not.
  bool may_rewrite_holes() const {
    return consistency_->is_local() && system_->is_readable() && !system_->may_be_exported();
  }

  void require_readable() const;
  void require_writable() const;
  void require_random_access() const;
  void require_no_split_call() const;
  // The position of so many etypes.
  std::int64_t position_of(std::int64_t offset) const;

  std::int64_t pointer = 0;  // this rank's own, in etypes
  files::SharedPointer shared_pointer;
  Ref<Request> split_call;  // begun and not yet ended

 private:
  void open_everywhere(const Info* hints, bool is_one_node);
  void change_size(std::int64_t size, void (files::SystemFile::*change)(std::int64_t) const);
  std::int64_t sought(std::int64_t offset, files::Whence whence, std::int64_t current) const;

  Ref<Communicator> comm_;
  files::Mode mode_;
  std::string absolute_path_;
  std::optional<files::SystemFile> system_;
  std::optional<files::Consistency> consistency_;
  Ref<const files::View> view_;
  files::CollectiveBuffering buffering_;
  bool is_atomic_ = false;
};

}  // namespace tessera::mpi
