#include "manager/protocol/job_messages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "manager/protocol/wire.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kPieceBytes = Frame::kMaxBody / 2;
constexpr std::size_t kMostPrepareBytes = std::size_t{256} << 20;
// An empty string takes one byte on the wire, and this many in memory.
constexpr std::size_t kMostExpansion = sizeof(std::string);

// A message's type on the wire is its place in its variant.
template <class Variant>
Frame to_frame(const Variant& message) {
  static_assert(std::variant_size_v<Variant> <= Frame::kFirstServiceType);
  return {static_cast<std::uint8_t>(message.index()),
          std::visit([](const auto& content) { return wire::encode(content); }, message)};
}

template <class Variant, std::size_t Type = 0>
Variant from_frame(const Frame& frame) {
  if constexpr (Type == std::variant_size_v<Variant>) {
    throw ProtocolError("a message is of an unknown kind. Is Tessera's version the same on every node?");
  } else {
    if (frame.type == Type) return wire::decode<std::variant_alternative_t<Type, Variant>>(frame.body);
    return from_frame<Variant, Type + 1>(frame);
  }
}

}  // namespace

bool Command::passes(const std::string& name) const {
  if (name.starts_with("TESSERA_")) return true;
  return (passes_all || std::ranges::count(passed_names, name) != 0) && std::ranges::count(held_back, name) == 0;
}

Frame frame_for_agent(const ToAgent& message) { return to_frame(message); }
Frame frame_for_controller(const ToController& message) { return to_frame(message); }
ToAgent read_for_agent(const Frame& frame) { return from_frame<ToAgent>(frame); }
ToController read_for_controller(const Frame& frame) { return from_frame<ToController>(frame); }

std::vector<ToAgent> prepare_messages(const Prepare& plan) {
  const std::string bytes = wire::encode(plan);
  if (bytes.size() > kMostPrepareBytes) {
    throw ProtocolError(fmt::format("its ranks' commands and variables take {} MiB, and the limit is {}",
                                    bytes.size() >> 20, kMostPrepareBytes >> 20));
  }
  if (bytes.size() <= Frame::kMaxBody / kMostExpansion) return {plan};
  std::vector<ToAgent> pieces;
  for (std::size_t start = 0; start < bytes.size(); start += kPieceBytes)
    pieces.emplace_back(PreparePiece{bytes.substr(start, kPieceBytes), start + kPieceBytes >= bytes.size()});
  return pieces;
}

std::optional<Prepare> PrepareAssembler::add(const PreparePiece& piece) {
  bytes_ += piece.bytes;
  if (bytes_.size() > kMostPrepareBytes) throw ProtocolError("a plan is too large");
  if (!piece.is_last) return std::nullopt;
  const std::string bytes = std::exchange(bytes_, {});
  return wire::decode<Prepare>(bytes, kMostExpansion * bytes.size());
}

std::vector<Fence> fence_messages(std::int32_t world, std::vector<Entry> entries) {
  std::vector<Fence> messages{{.world = world}};
  std::size_t size = 0;
  for (Entry& entry : entries) {
    if (size > Frame::kMaxBody / 2) {
      messages.back().more_follow = true;
      messages.push_back({.world = world});
      size = 0;
    }
    size += sizeof entry + entry.key.size() + entry.value.size();
    messages.back().entries.push_back(std::move(entry));
  }
  return messages;
}

}  // namespace tessera::manager
