#include <stdexcept>

#include "manager/cluster/munge.hpp"

namespace tessera::manager {
namespace {

constexpr const char* kNoMunge = "there is no MUNGE on Windows";

}  // namespace

std::string Munge::sign(std::string_view /*bytes*/) const { throw std::runtime_error(kNoMunge); }

std::string Munge::verify(const std::string& /*credential*/) const { throw std::runtime_error(kNoMunge); }

}  // namespace tessera::manager
