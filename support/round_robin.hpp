#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

namespace tessera {

// The items, one from each group in turn. Groups come in the order of their first items.
template <class Item, class GroupOf>
std::vector<Item> round_robin(std::vector<Item> items, GroupOf group_of) {
  struct Group {
    std::size_t place;
    std::size_t count;
  };
  std::map<decltype(group_of(items.front())), Group> groups;
  std::vector<std::tuple<std::size_t, std::size_t, std::size_t>> order;  // round, group, item
  for (std::size_t index = 0; index < items.size(); ++index) {
    Group& group = groups.try_emplace(group_of(items[index]), Group{groups.size(), 0}).first->second;
    order.emplace_back(group.count++, group.place, index);
  }
  std::ranges::sort(order);
  std::vector<Item> dealt;
  dealt.reserve(items.size());
  for (const auto& entry : order) dealt.push_back(std::move(items[std::get<2>(entry)]));
  return dealt;
}

}  // namespace tessera
