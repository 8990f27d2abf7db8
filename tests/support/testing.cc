#include "support/testing.h"

#include <sndfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "doppio/base/io-funcs.h"
#include "doppio/base/random.h"
#include "doppio/runtime/threads.h"
#include "runtime/gpu.h"

namespace doppio::test {
namespace {

std::string Variable(const char* name, const char* fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : fallback;
}

}  // namespace

const std::string& WhyNoGpu() {
  static const std::string kReason = [] {
    try {
      detail::gpu::Start();
      return std::string();
    } catch (const Error& error) {
      return std::string(error.what());
    }
  }();
  return kReason;
}

void UseGpu() {
  if (WhyNoGpu().empty()) return detail::SetDeviceOnGpu(true);
  if (Variable("DOPPIO_REQUIRE_GPU") == "1") FAIL() << "no GPU: " << WhyNoGpu();
  GTEST_SKIP() << "no GPU: " << WhyNoGpu();
}

fs::path Reference(const std::string& relative) {
  return fs::path(Variable("DOPPIO_SHARED_DIR", DOPPIO_SOURCE_DIR "/../shared")) / "data" /
         relative;
}

fs::path Fixture(const std::string& relative) {
  return fs::path(Variable("DOPPIO_SOURCE_DIR", DOPPIO_SOURCE_DIR)) / "tests" / relative;
}

void NeedReferenceData() {
  if (fs::is_directory(Reference(""))) return;
  if (Variable("CI") == "true") FAIL() << "no reference data in " << Reference("");
  GTEST_SKIP() << "no reference data in " << Reference("");
}

Test::Test() {
  SeedRandom(1);
  std::string name = fs::temp_directory_path() / "doppio-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make " + name);
  dir_ = name;
}

Test::~Test() {
  detail::SetDeviceOnGpu(false);
  SetNumThreads(0);
  std::error_code ignored;
  fs::remove_all(dir_, ignored);
}

fs::path Test::WriteFile(const std::string& name, std::string_view contents) const {
  fs::path path = dir_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

fs::path Test::WriteWav(const std::string& name, int32 rate, const std::vector<float>& samples,
                        int32 channels) const {
  fs::path path = WriteFile(name, "");
  SF_INFO info{0, rate, channels, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 0, 0};
  SNDFILE* file = sf_open(path.c_str(), SFM_WRITE, &info);
  sf_command(file, SFC_SET_NORM_FLOAT, nullptr, SF_FALSE);
  sf_write_float(file, samples.data(), std::ssize(samples));
  sf_close(file);
  return path;
}

bool PassesInFork(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    EXPECT_NO_THROW(body());
    std::fflush(nullptr);
    _exit(Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

static std::ifstream Open(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw Error("cannot open " + path.string());
  return in;
}

std::string ReadFile(const fs::path& path) {
  std::ostringstream contents;
  contents << Open(path).rdbuf();
  return contents.str();
}

Archive ReadArchive(const fs::path& path) {
  std::ifstream in = Open(path);
  Archive archive;
  for (std::string key; in >> key;) {
    in.get();
    archive.emplace_back(key, Matrix<double>()).second.Read(in, detail::ReadBinaryMarker(in));
  }
  if (archive.empty()) throw Error(path.string() + " is empty");
  return archive;
}

std::vector<std::vector<double>> ReadNumberLines(const fs::path& path) {
  std::ifstream in = Open(path);
  std::vector<std::vector<double>> lines;
  for (std::string key, rest; in >> key && std::getline(in, rest);) {
    std::erase_if(rest, [](char c) { return c == '[' || c == ']'; });
    lines.push_back(Elements(Parse<Vector<double>>("[ " + rest + " ]")));
  }
  return lines;
}

Matrix<double> AbsoluteErrors(const MatrixBase<double>& actual,
                              const MatrixBase<double>& expected) {
  Matrix<double> errors(actual);
  errors.AddMat(-1, expected);
  for (int32 r = 0; r < errors.NumRows(); ++r) {
    for (int32 c = 0; c < errors.NumCols(); ++c) {
      errors(r, c) = std::isnan(errors(r, c)) ? INFINITY : std::abs(errors(r, c));
    }
  }
  return errors;
}

double RelativeError(const MatrixBase<double>& actual, const MatrixBase<double>& expected) {
  const double distance = AbsoluteErrors(actual, expected).FrobeniusNorm();
  return distance == 0 ? 0 : distance / expected.FrobeniusNorm();
}

}  // namespace doppio::test
