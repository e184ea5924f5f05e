#include <tessera/windows_security.hpp>

#include <aclapi.h>

#include <list>

#include "manager/net/local_endpoint.hpp"

// An endpoint is a named pipe. Windows names a pipe's client only once something has been read from it, so each client
// starts with one byte that means nothing.
namespace tessera::manager {
namespace {

using windows::Object;

constexpr std::wstring_view kFolder = LR"(\\.\pipe\)";
constexpr std::wstring_view kFamily = L"tessera.";
constexpr DWORD kBufferBytes = 64 << 10;
constexpr int kBacklog = 4;
constexpr DWORD kBusyWaitMs = 2000;
constexpr double kGreetingSeconds = 5;
constexpr double kPauseSeconds = 0.1;

std::wstring path_of(const std::string& name) { return std::wstring(kFolder).append(kFamily) + windows::wide(name); }

Handle to_handle(Object object) { return Handle(windows::as_number(object.release())); }

// This machine's own accounts go without its name, and so mean their namesakes on the other nodes of a workgroup.
std::string account_name(const std::wstring& sid_text) {
  PSID sid = nullptr;
  ConvertStringSidToSidW(sid_text.c_str(), &sid);
  const windows::Local<void> owner(sid);
  std::array<wchar_t, 257> user{};
  std::array<wchar_t, 257> domain{};
  std::array<wchar_t, 257> machine{};
  std::array<DWORD, 3> lengths{user.size(), domain.size(), machine.size()};
  SID_NAME_USE use{};
  if (!LookupAccountSidW(nullptr, sid, user.data(), lengths.data(), domain.data(), &lengths[1], &use)) {
    return "sid:" + windows::utf8(sid_text);
  }
  GetComputerNameW(machine.data(), &lengths[2]);
  const bool is_local = lstrcmpiW(domain.data(), machine.data()) == 0;
  return (is_local ? "" : windows::utf8(domain.data()) + '\\') + windows::utf8(user.data());
}

LocalPeer describe(const std::wstring& sid, bool is_administrator) {
  return {windows::utf8(sid), is_administrator, sid == windows::own_user()};
}

std::optional<LocalPeer> client_of(HANDLE pipe) {
  if (!ImpersonateNamedPipeClient(pipe)) return std::nullopt;
  Object token;
  OpenThreadToken(GetCurrentThread(), TOKEN_QUERY | TOKEN_DUPLICATE | TOKEN_IMPERSONATE, TRUE, token.receiver());
  if (!RevertToSelf()) std::terminate();  // to go on would be to act as the client
  if (!token) return std::nullopt;
  LocalPeer client = describe(windows::user_of(token.get()), windows::is_administrator(token.get()));
  client.token = to_handle(std::move(token));
  return client;
}

// The pipe's owner cannot be forged, whereas its server's process number can: that only tells administrators apart.
std::optional<LocalPeer> server_of(HANDLE pipe) {
  PSID owner = nullptr;
  PSECURITY_DESCRIPTOR memory = nullptr;
  if (GetSecurityInfo(pipe, SE_KERNEL_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr, nullptr, &memory) !=
      ERROR_SUCCESS) {
    return std::nullopt;
  }
  const windows::Local<void> memory_owner(memory);
  const std::wstring sid = windows::sid_text(owner);
  if (sid != windows::kAdministrators) return describe(sid, false);
  ULONG process_id = 0;
  GetNamedPipeServerProcessId(pipe, &process_id);
  const Object token =
      windows::token_of(Object(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, process_id)).get());
  return describe(token ? windows::user_of(token.get()) : sid, true);
}

// Anybody who is logged on may read and write (0x12019B), but not add an instance of the pipe and so take its callers.
std::wstring pipe_permissions() {
  const std::wstring owner = windows::is_administrator() ? std::wstring(windows::kAdministrators) : windows::own_user();
  return L"O:" + owner + L"D:(A;;GA;;;" + owner + L")(A;;0x12019B;;;AU)";
}

}  // namespace

// Windows has no Ctrl-Z.
void resume_peer(std::int64_t /*process*/, const std::string& /*id*/) {}

std::string user_name(const std::string& id) { return account_name(windows::wide(id)); }

const LocalUser& own_user() {
  static const LocalUser user{account_name(windows::own_user()), windows::is_administrator()};
  return user;
}

struct LocalListener::State {
  // One instance of the pipe, from its making until its client has greeted.
  struct Door {
    explicit Door(Object instance) : pipe(std::move(instance)) {}
    Door(const Door&) = delete;
    Door& operator=(const Door&) = delete;
    ~Door() {
      if (pipe && CancelIoEx(pipe.get(), &operation)) finish();
    }

    // After an operation's call. One that is over at once may leave the event alone.
    void begun(BOOL is_done) {
      error = is_done ? ERROR_IO_PENDING : GetLastError();
      if (error != ERROR_IO_PENDING) SetEvent(done.get());
    }
    bool finish() {
      DWORD count = 0;
      return error == ERROR_PIPE_CONNECTED ||
             (error == ERROR_IO_PENDING && GetOverlappedResult(pipe.get(), &operation, &count, TRUE));
    }

    Object pipe;
    Object done = windows::new_event();
    OVERLAPPED operation{.hEvent = done.get()};
    DWORD error = ERROR_SUCCESS;
    char greeting = 0;
    std::optional<Watch> watch;
    std::optional<Timer> deadline;  // once somebody has come
  };
  using Place = std::list<Door>::iterator;

  EventLoop& loop;
  std::wstring path;
  std::function<void(LocalConnection)> accepted;
  windows::Permissions permissions{pipe_permissions()};
  std::list<Door> doors;
  int missing = kBacklog;
  Timer pause{loop};

  bool open_door(DWORD flags) {
    Object pipe(CreateNamedPipeW(path.c_str(), PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | flags,
                                 PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES, kBufferBytes,
                                 kBufferBytes, 0, permissions.get()));
    if (!pipe) return false;
    const auto door = doors.emplace(doors.end(), std::move(pipe));
    door->begun(ConnectNamedPipe(door->pipe.get(), &door->operation));
    door->watch.emplace(loop, Handle::duplicate(windows::as_number(door->done.get())), [this, door] { advance(door); });
    --missing;
    return true;
  }

  void replenish() {
    while (missing > 0) {
      if (!open_door(0)) return pause.start(kPauseSeconds, [this] { replenish(); });
    }
  }

  void advance(Place door) {
    if (WaitForSingleObject(door->done.get(), 0) != WAIT_OBJECT_0) return;
    const bool has_succeeded = door->finish();
    ResetEvent(door->done.get());
    if (!door->deadline) {
      ++missing;
      replenish();
      if (has_succeeded) return await_greeting(door);
    }
    std::optional<LocalPeer> client = has_succeeded ? client_of(door->pipe.get()) : std::nullopt;
    Handle stream = to_handle(std::move(door->pipe));
    doors.erase(door);
    if (client) accepted({std::move(stream), std::move(*client)});
  }

  void await_greeting(Place door) {
    door->begun(ReadFile(door->pipe.get(), &door->greeting, 1, nullptr, &door->operation));
    door->deadline.emplace(loop).start(kGreetingSeconds, [this, door] { doors.erase(door); });
  }
};

LocalListener::LocalListener(EventLoop& loop, const std::string& name, std::function<void(LocalConnection)> accepted)
    : state_(new State{loop, path_of(name), std::move(accepted)}) {
  if (!state_->open_door(FILE_FLAG_FIRST_PIPE_INSTANCE)) {
    const DWORD error = GetLastError();
    const std::string what = "cannot open the local endpoint " + name;
    if (error == ERROR_ACCESS_DENIED || error == ERROR_PIPE_BUSY) {
      throw std::system_error(std::make_error_code(std::errc::address_in_use), what);
    }
    windows::fail(what, error);
  }
  state_->replenish();
}

LocalListener::~LocalListener() = default;

// Unlike a socket, a pipe has no backlog but its spare instances, so a burst of callers must wait for more.
std::optional<LocalConnection> connect_locally(const std::string& name) {
  const std::wstring path = path_of(name);
  HANDLE opened = INVALID_HANDLE_VALUE;
  do {
    opened = CreateFileW(path.c_str(), GENERIC_READ | FILE_WRITE_DATA, 0, nullptr, OPEN_EXISTING,
                         FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IMPERSONATION, nullptr);
  } while (opened == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY &&
           WaitNamedPipeW(path.c_str(), kBusyWaitMs));
  Object pipe(opened);
  std::optional<LocalPeer> server = pipe ? server_of(pipe.get()) : std::nullopt;
  if (!server) return std::nullopt;

  const Object done = windows::new_event();
  OVERLAPPED operation{.hEvent = done.get()};
  DWORD count = 0;
  if (WriteFile(pipe.get(), "", 1, nullptr, &operation) || GetLastError() == ERROR_IO_PENDING) {
    GetOverlappedResult(pipe.get(), &operation, &count, TRUE);
  }
  if (count != 1) return std::nullopt;
  return LocalConnection{to_handle(std::move(pipe)), std::move(*server)};
}

std::vector<std::string> local_endpoints(std::string_view prefix) {
  const std::wstring start = std::wstring(kFamily) + windows::wide(prefix);
  std::vector<std::string> names;
  WIN32_FIND_DATAW entry;
  const HANDLE search = FindFirstFileW((std::wstring(kFolder) + L'*').c_str(), &entry);
  if (search == INVALID_HANDLE_VALUE) return names;
  do {
    const std::wstring_view name = entry.cFileName;
    if (name.starts_with(start)) names.push_back(windows::utf8(name.substr(kFamily.size())));
  } while (FindNextFileW(search, &entry));
  FindClose(search);
  return names;
}

}  // namespace tessera::manager
