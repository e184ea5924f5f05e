#include "mpi/bindings/handles/keyvals.hpp"

#include <map>
#include <memory>

namespace tessera::mpi::bindings {
namespace {

constexpr std::pair<int, PredefinedKey> kPredefinedKeys[] = {
    {MPI_TAG_UB, PredefinedKey::tag_ub},
    {MPI_HOST, PredefinedKey::host},
    {MPI_IO, PredefinedKey::io},
    {MPI_WTIME_IS_GLOBAL, PredefinedKey::wtime_is_global},
    {MPI_UNIVERSE_SIZE, PredefinedKey::universe_size},
    {MPI_LASTUSEDCODE, PredefinedKey::last_used_code},
    {MPI_APPNUM, PredefinedKey::appnum},
    {MPI_WIN_BASE, PredefinedKey::win_base},
    {MPI_WIN_SIZE, PredefinedKey::win_size},
    {MPI_WIN_DISP_UNIT, PredefinedKey::win_disp_unit},
    {MPI_WIN_CREATE_FLAVOR, PredefinedKey::win_create_flavor},
    {MPI_WIN_MODEL, PredefinedKey::win_model},
};

// Clear of the predefined keys in every ABI.
constexpr int kFirstNumber = 0x70000000;

struct Entry {
  Keyval* key = nullptr;
  Ref<Keyval> users_reference;
  KeyvalProxies proxies;
};

// Never destroyed: a program's exit handlers may still call MPI.
std::map<int, Entry>& entries() {
  static auto* const map = new std::map<int, Entry>;
  return *map;
}

// A key's delete function holds this, and so it ends with the key.
class Registration {
 public:
  Registration() : number(next_number_++) {}
  ~Registration() { entries().erase(number); }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  const int number;

 private:
  static inline int next_number_ = kFirstNumber;
};

Keyval& predefined_keyval(PredefinedKey which) {
  Keyval& key = Keyval::predefined(which);
  // These values differ between the ABIs.
  if (which == PredefinedKey::host) key.common_value = AttributeValue::integer(MPI_PROC_NULL);
  if (which == PredefinedKey::io) key.common_value = AttributeValue::integer(MPI_ANY_SOURCE);
  if (which == PredefinedKey::last_used_code) key.common_value = AttributeValue::integer(last_used_code());
  return key;
}

}  // namespace

int add_keyval(ObjectKind kind, Keyval::Copy copy, Keyval::Delete erase) {
  const auto registration = std::make_shared<Registration>();
  const auto key = make_ref<Keyval>(
      kind, std::move(copy),
      [registration, erase = std::move(erase)](Object& holder, const Keyval& keyval, const AttributeValue& value) {
        erase(holder, keyval, value);
      });
  key->handle = bits_of(registration->number);
  entries()[registration->number] = {key.get(), key};
  return registration->number;
}

Keyval& to_keyval(int number, const char* name) {
  if (const auto found = entries().find(number); found != entries().end()) return *found->second.key;
  for (const auto& [predefined, which] : kPredefinedKeys) {
    if (number == predefined || number == predefined + abi::kFortranKeyOffset) return predefined_keyval(which);
  }
#ifdef MPIX_FT
  // No communicator has it, which tells a program that there is no fault tolerance.
  static Keyval* const fault_tolerance = make_ref<Keyval>(ObjectKind::communicator, nullptr, nullptr).leak();
  if (number == MPIX_FT) return *fault_tolerance;
#endif
  if (number == MPI_KEYVAL_INVALID) fail(ErrorClass::keyval, "argument {} is MPI_KEYVAL_INVALID", name);
  reject(ErrorClass::keyval, name, number, "is not an attribute key, or has been freed");
}

void free_keyval(int& number, ObjectKind kind) {
  const Keyval& key = to_keyval(number, "keyval");
  if (number < kFirstNumber) reject(ErrorClass::keyval, "keyval", number, "is predefined and cannot be freed");
  key.check_serves(kind);
  const Ref<Keyval> last = std::move(entries().at(number).users_reference);
  number = MPI_KEYVAL_INVALID;
}

int number_of(const Keyval& key) { return static_cast<int>(key.handle); }

KeyvalProxies* proxies_of(int number) {
  const auto found = entries().find(number);
  return found != entries().end() ? &found->second.proxies : nullptr;
}

HandleTable& holders_of(ObjectKind kind) {
  if (kind == ObjectKind::communicator) return comm_handles;
  return kind == ObjectKind::datatype ? datatype_handles : win_handles;
}

}  // namespace tessera::mpi::bindings
