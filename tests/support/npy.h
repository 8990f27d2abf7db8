/// Reads the NumPy arrays of the reference data, without the library's own reader.
#pragma once

#include <cstdio>
#include <cstring>

#include "io/stream/input.h"
#include "support/testing.h"

namespace doppio::test {

struct Npy {
  Matrix<float> values;  ///< a vector is one row
  bool is_integer;
};

/// An array of float32 or int16, from a .npy file or a .npz file's mel.npy.
inline Npy ReadNpy(const fs::path& path) {
  setenv("TEST_NPZ", path.c_str(), 1);
  detail::Input input(
      path.extension() != ".npz"
          ? detail::StreamName{detail::StreamName::kFile, path}
          : detail::StreamName{detail::StreamName::kCommand,
                               R"(python3 -c 'import sys, zipfile; sys.stdout.buffer.write(
                                  zipfile.ZipFile(sys.argv[1]).read("mel.npy"))' "$TEST_NPZ")"});
  std::string header;
  std::getline(input.Stream().ignore(10), header);
  std::istringstream shape(header.substr(header.find('(') + 1));
  int32 rows = 0, cols = 0;
  if (!((shape >> rows).ignore(1) >> cols)) cols = std::exchange(rows, 1);
  EXPECT_THAT(header, testing::HasSubstr("'fortran_order': False"));
  const bool is_integer = header.find("'<i2'") != std::string::npos;
  std::vector<float> values;
  if (is_integer) {
    std::ranges::copy(detail::ReadArray<int16>(input.Stream(), rows * cols),
                      std::back_inserter(values));
  } else {
    values = detail::ReadArray<float>(input.Stream(), rows * cols);
  }
  return {Matrix<float>(SubMatrix<float>(values.data(), rows, cols, cols)), is_integer};
}

}  // namespace doppio::test
