#pragma once

#include <cstdint>
#include <limits>

namespace tessera::mpi {

// Keeps one communicator's traffic apart from all other. Each receiver picks its own.
enum class ContextId : std::uint32_t {};

// Each kind has a context of its own in every communicator.
enum class Traffic : std::uint32_t {
  point_to_point,
  collective,
  partitioned,
  one_sided,
  setup,         // making a communicator, among all members
  tagged_setup,  // making one among some of them, under a tag of the user's
};

// A communicator takes a block of contexts. The upper half serves an intercommunicator's own group.
inline constexpr std::uint32_t kContextsPerBlock = 16;

constexpr ContextId context_for(ContextId block, Traffic traffic) {
  return ContextId{static_cast<std::uint32_t>(block) + static_cast<std::uint32_t>(traffic)};
}

constexpr ContextId block_of(ContextId context) {
  return ContextId{static_cast<std::uint32_t>(context) / kContextsPerBlock * kContextsPerBlock};
}

constexpr Traffic traffic_of(ContextId context) {
  return static_cast<Traffic>(static_cast<std::uint32_t>(context) % (kContextsPerBlock / 2));
}

// Such traffic cannot go on once any member of its communicator is lost.
constexpr bool needs_all_members(ContextId context) {
  return traffic_of(context) == Traffic::collective || traffic_of(context) == Traffic::setup;
}

inline constexpr int kProcNull = -1;
inline constexpr int kAnySource = -2;
inline constexpr int kRoot = -3;
inline constexpr int kAnyTag = -1;
inline constexpr int kLargestTag = std::numeric_limits<std::int32_t>::max();

// What a message is matched by. A receive's may hold wildcards.
struct Envelope {
  ContextId context;
  std::int32_t source;
  std::int32_t tag;

  bool operator==(const Envelope&) const = default;

  bool accepts(const Envelope& message) const {
    return context == message.context && (source == message.source || source == kAnySource) &&
           (tag == message.tag || tag == kAnyTag);
  }
};

}  // namespace tessera::mpi
