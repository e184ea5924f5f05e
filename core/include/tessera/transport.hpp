// Makes a transport plugin of one C++ class. The rules are those of transport.h.
//
//   class Pigeon {
//    public:
//     static constexpr const char* kName = "pigeon";
//     static constexpr const char* kSummary = "...";
//     struct Link {
//       void* reserve(size_t size);
//       tessera_send_result commit(size_t size);
//       // Optional: send; get(const tessera_transfer&); put(const tessera_transfer&).
//     };
//     Pigeon(tessera::plugin::Host host, const tessera_transport_setup& setup);
//     const std::string& address() const;
//     bool reaches(std::string_view address);
//     Link& connect(tessera_process name, std::string_view address, tessera_link_limits& limits);
//     bool poll();
//     bool arm(tessera_wait& wait);
//     void disarm();
//     // Optional: kSettings; kIsOptIn; static std::string find_devices(); public_address(); disconnect(name);
//     //   a type Memory, with Memory& register_memory(data, size, access, key) and deregister_memory(memory);
//     //   Region share(size), attach(name, size) and detach(memory).
//   };
//   TESSERA_TRANSPORT(Pigeon)
//
// The constructor, connect, public_address, register_memory, share and attach report failure by throwing. Nothing else
// may throw.
#pragma once

#include <tessera/transport.h>
#include <tessera/plugin.hpp>

namespace tessera::plugin {

struct Region {
  void* memory;
  std::string name;
};

template <class Transport>
class TransportAdapter {
 public:
  static tessera_transport table() {
    tessera_transport table{describe<tessera_transport, Transport>("transport")};
    add_endpoint_calls(table);
    add_link_calls(table);
    if constexpr (requires { &Transport::register_memory; }) add_memory_calls(table);
    if constexpr (requires { &Transport::share; }) add_region_calls(table);
    if constexpr (requires { Transport::kIsOptIn; }) table.is_opt_in = Transport::kIsOptIn;
    if constexpr (requires { &Transport::find_devices; }) {
      table.find_devices = [](char* text, size_t size) noexcept {
        std::snprintf(text, size, "%s", Transport::find_devices().c_str());
      };
    }
    return table;
  }

 private:
  using Link = typename Transport::Link;

  static Transport& self(tessera_endpoint* endpoint) { return *reinterpret_cast<Transport*>(endpoint); }
  static Link& self(tessera_link* link) { return *reinterpret_cast<Link*>(link); }

  static void add_endpoint_calls(tessera_transport& table) {
    table.open = [](const tessera_host* host, const tessera_transport_setup* setup, tessera_error* error) {
      return reinterpret_cast<tessera_endpoint*>(guarded(error, [&] { return new Transport(Host(*host), *setup); }));
    };
    table.close = [](tessera_endpoint* endpoint) noexcept { delete &self(endpoint); };
    table.address = [](tessera_endpoint* endpoint) noexcept { return self(endpoint).address().c_str(); };
    table.reaches = [](tessera_endpoint* endpoint, const char* address) noexcept -> int {
      return self(endpoint).reaches(address);
    };
    table.connect = [](tessera_endpoint* endpoint, tessera_process name, const char* address,
                       tessera_link_limits* limits, tessera_error* error) {
      return reinterpret_cast<tessera_link*>(
          guarded(error, [&] { return &self(endpoint).connect(name, address, *limits); }));
    };
    table.poll = [](tessera_endpoint* endpoint) noexcept -> int { return self(endpoint).poll(); };
    table.arm = [](tessera_endpoint* endpoint, tessera_wait* wait) noexcept -> int {
      return self(endpoint).arm(*wait);
    };
    table.disarm = [](tessera_endpoint* endpoint) noexcept { self(endpoint).disarm(); };
    if constexpr (requires { &Transport::disconnect; }) {
      table.disconnect = [](tessera_endpoint* endpoint, tessera_process name) noexcept {
        self(endpoint).disconnect(name);
      };
    }
    if constexpr (requires { &Transport::public_address; }) {
      table.public_address = [](tessera_endpoint* endpoint, tessera_error* error) {
        return guarded(error, [&] { return self(endpoint).public_address().c_str(); });
      };
    }
  }

  static void add_link_calls(tessera_transport& table) {
    table.reserve = [](tessera_link* link, size_t size) noexcept -> void* { return self(link).reserve(size); };
    table.commit = [](tessera_link* link, size_t size) noexcept { return self(link).commit(size); };
    if constexpr (requires { &Link::send; }) {
      table.send = [](tessera_link* link, const void* head, size_t head_size, const void* body,
                      size_t body_size) noexcept { return self(link).send(head, head_size, body, body_size); };
    }
    if constexpr (requires { &Link::get; }) {
      table.get = [](tessera_link* link, const tessera_transfer* transfer) noexcept {
        return self(link).get(*transfer);
      };
    }
    if constexpr (requires { &Link::put; }) {
      table.put = [](tessera_link* link, const tessera_transfer* transfer) noexcept {
        return self(link).put(*transfer);
      };
    }
  }

  static void add_memory_calls(tessera_transport& table) {
    table.register_memory = [](tessera_endpoint* endpoint, void* data, size_t size, uint32_t access, tessera_key* key,
                               tessera_error* error) {
      return reinterpret_cast<tessera_memory*>(
          guarded(error, [&] { return &self(endpoint).register_memory(data, size, access, *key); }));
    };
    table.deregister_memory = [](tessera_endpoint* endpoint, tessera_memory* memory) noexcept {
      self(endpoint).deregister_memory(*reinterpret_cast<typename Transport::Memory*>(memory));
    };
  }

  static void add_region_calls(tessera_transport& table) {
    table.share = [](tessera_endpoint* endpoint, size_t size, char* name, tessera_error* error) {
      return guarded(error, [&] {
        const Region region = self(endpoint).share(size);
        std::snprintf(name, TESSERA_ADDRESS_MAX + 1, "%s", region.name.c_str());
        return region.memory;
      });
    };
    table.attach = [](tessera_endpoint* endpoint, const char* name, size_t size, tessera_error* error) {
      return guarded(error, [&]() -> void* { return self(endpoint).attach(name, size); });
    };
    table.detach = [](tessera_endpoint* endpoint, void* region) noexcept { self(endpoint).detach(region); };
  }
};

}  // namespace tessera::plugin

#define TESSERA_TRANSPORT(Transport) TESSERA_PLUGIN_ENTRY(tessera::plugin::TransportAdapter<Transport>::table())
