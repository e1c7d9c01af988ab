// SPDX-License-Identifier: Apache-2.0
// Small operations on lists of axes, sizes and values.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "tenzr/common/shape.h"

namespace tenzr {

// begin, begin + 1, ..., end - 1.
inline Ints Range(int64_t begin, int64_t end) {
  Ints values(std::max<int64_t>(end - begin, 0));
  std::iota(values.begin(), values.end(), begin);
  return values;
}
inline Ints Range(int64_t end) { return Range(0, end); }

// The position of `value`, or the list's size.
inline int64_t IndexOf(const Ints& list, int64_t value) {
  return std::find(list.begin(), list.end(), value) - list.begin();
}

inline bool Contains(const Ints& list, int64_t value) { return IndexOf(list, value) < list.size(); }

inline int64_t Product(const Ints& list) {
  int64_t product = 1;
  for (const int64_t value : list) product *= value;
  return product;
}

// The axes below `rank` that are not in `axes`, ascending.
inline Ints OtherAxes(int64_t rank, const Ints& axes) {
  Ints others;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!Contains(axes, axis)) others.push_back(axis);
  }
  return others;
}

// The permutation that undoes this one.
inline Ints InversePermutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

// The positions of the elements in ascending order, with equal ones as they come.
inline Ints SortOrder(const Ints& list) {
  Ints order(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    int64_t before = 0;
    for (size_t j = 0; j < list.size(); ++j) before += list[j] < list[i] + (j < i ? 1 : 0);
    order[before] = static_cast<int64_t>(i);
  }
  return order;
}

// Row-major strides, in elements.
inline Ints DenseStrides(const Ints& dims) {
  Ints strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * dims[i - 1];
  return strides;
}

template <class T>
std::vector<T> Pick(const std::vector<T>& list, const Ints& positions) {
  std::vector<T> picked;
  picked.reserve(positions.size());
  for (const int64_t position : positions) picked.push_back(list[position]);
  return picked;
}

template <class T, class... Rest>
std::vector<T> Join(std::vector<T> first, const Rest&... rest) {
  const auto append = [&](const auto& list) {
    for (const auto& element : list) first.push_back(element);
  };
  (append(rest), ...);
  return first;
}

// The orders of all the axes that have these ones first, or last.
inline Ints AxesFirst(int64_t rank, const Ints& axes) { return Join(axes, OtherAxes(rank, axes)); }
inline Ints AxesLast(int64_t rank, const Ints& axes) { return Join(OtherAxes(rank, axes), axes); }

// The elements from `begin` up to `end`, or to the end of the list.
template <class T>
std::vector<T> Part(const std::vector<T>& list, size_t begin, size_t end = SIZE_MAX) {
  return {list.begin() + begin, list.begin() + std::min(end, list.size())};
}

// Consecutive parts of these sizes, then the rest.
template <class T, class... Sizes>
std::array<std::vector<T>, sizeof...(Sizes) + 1> Chop(const std::vector<T>& list, Sizes... sizes) {
  size_t start = 0;
  const auto next = [&](size_t size) {
    start += size;
    return Part(list, start - size, start);
  };
  return {next(sizes)..., Part(list, start)};
}

inline Ints Inserted(const Ints& list, int64_t position, int64_t value) {
  return Join(Part(list, 0, position), Ints{value}, Part(list, position));
}

inline Ints Erased(const Ints& list, int64_t position) {
  return Join(Part(list, 0, position), Part(list, position + 1));
}

inline Ints Replaced(Ints list, int64_t position, int64_t value) {
  list[position] = value;
  return list;
}

}  // namespace tenzr
