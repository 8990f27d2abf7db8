/// Reads back the .npz files that the library writes, without its own code.
#pragma once

#include <minizip/unzip.h>

#include <sstream>

#include "io/numpy/npy.h"
#include "support/testing.h"

namespace doppio::test {

/// The elements of an array of any type, as the bytes of a .npy file.
inline std::vector<double> NpyValues(const std::string& bytes) {
  std::istringstream in(bytes);
  detail::NpyReader npy(&in);
  int64 count = 1;
  for (const int64 side : npy.Shape()) count *= side;
  return npy.Read(count);
}

/// The bytes of one array of a .npz file, whose CRC must be right.
inline std::string NpzMember(const fs::path& path, const std::string& name) {
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen64(path.c_str()), unzClose);
  unz_file_info64 info{};
  if (unzLocateFile(zip.get(), (name + ".npy").c_str(), 1) != UNZ_OK) throw Error("no " + name);
  unzGetCurrentFileInfo64(zip.get(), &info, nullptr, 0, nullptr, 0, nullptr, 0);
  std::string bytes(info.uncompressed_size, '\0');
  unzOpenCurrentFile(zip.get());
  unzReadCurrentFile(zip.get(), bytes.data(), bytes.size());
  EXPECT_EQ(unzCloseCurrentFile(zip.get()), UNZ_OK);
  return bytes;
}

/// The shape, row starts, columns and values of a SciPy CSR matrix.
inline std::vector<std::vector<double>> ReadCsr(const fs::path& path) {
  EXPECT_THAT(NpzMember(path, "format"),
              testing::AllOf(testing::HasSubstr("'|S3'"), testing::EndsWith("\ncsr")));
  std::vector<std::vector<double>> arrays;
  for (const char* name : {"shape", "indptr", "indices", "data"}) {
    arrays.push_back(NpyValues(NpzMember(path, name)));
  }
  return arrays;
}

}  // namespace doppio::test
