#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tessera::mpictl {

using Row = std::vector<std::string>;

// Each column is as wide as its widest cell. `alignment` has '<' or '>' for each.
void print_table(std::string_view alignment, const std::vector<Row>& rows);

}  // namespace tessera::mpictl
