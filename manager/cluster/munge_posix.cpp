#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include "manager/cluster/munge.hpp"

namespace tessera::manager {
namespace {

// MUNGE_OPT_SOCKET. This and the calls' types are as in munge(3) and munge_ctx(3).
constexpr int kSocketOption = 8;

// Only machines with Slurm have the library.
template <class Function>
Function* munge_call(const char* name) {
  static void* const kLibrary = ::dlopen("libmunge.so.2", RTLD_NOW);
  void* symbol = kLibrary != nullptr ? ::dlsym(kLibrary, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error("MUNGE's library, libmunge.so.2, is not installed");
  return reinterpret_cast<Function*>(symbol);
}

class MungeContext {
 public:
  explicit MungeContext(const std::string& socket)
      : context_(munge_call<void*()>("munge_ctx_create")(), munge_call<void(void*)>("munge_ctx_destroy")) {
    if (!context_) throw std::bad_alloc();
    if (!socket.empty()) check(munge_call<int(void*, int, ...)>("munge_ctx_set")(get(), kSocketOption, socket.c_str()));
  }

  void* get() const { return context_.get(); }

  void check(int status) const {
    if (status == 0) return;
    const char* reason = munge_call<const char*(void*)>("munge_ctx_strerror")(get());
    throw std::runtime_error(fmt::format("MUNGE says: {}", reason != nullptr ? reason : "it has failed"));
  }

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

using Allocation = std::unique_ptr<void, decltype(&std::free)>;

std::string label_of(const std::string& purpose) { return fmt::format("tessera: {}\n", purpose); }

}  // namespace

std::string Munge::sign(std::string_view bytes) const {
  const MungeContext context(socket);
  const std::string payload = label_of(purpose).append(bytes);
  char* credential = nullptr;
  const int status = munge_call<int(char**, void*, const void*, int)>("munge_encode")(
      &credential, context.get(), payload.data(), static_cast<int>(payload.size()));
  const Allocation owner(credential, std::free);
  context.check(status);
  return credential;
}

std::string Munge::verify(const std::string& credential) const {
  const MungeContext context(socket);
  void* bytes = nullptr;
  int size = 0;
  uid_t user = 0;
  const int status = munge_call<int(const char*, void*, void**, int*, uid_t*, gid_t*)>("munge_decode")(
      credential.c_str(), context.get(), &bytes, &size, &user, nullptr);
  const Allocation owner(bytes, std::free);
  context.check(status);
  if (user != ::geteuid()) throw std::runtime_error("its MUNGE credential is another user's");
  const std::string_view payload(static_cast<const char*>(bytes), static_cast<std::size_t>(size));
  const std::string label = label_of(purpose);
  if (!payload.starts_with(label)) throw std::runtime_error("its MUNGE credential was made for something else");
  return std::string(payload.substr(label.size()));
}

}  // namespace tessera::manager
