/// Fixtures that run the doppio command in a folder of their own.
#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>

#include "support/testing.h"

namespace doppio::test {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

class CommandTest : public Test {
 protected:
  /// Runs doppio in Dir().
  Outcome Run(const std::string& arguments, const std::string& environment = "") const {
    const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("doppio");
    setenv("TEST_PROGRAM", program.c_str(), 1);
    setenv("TEST_DIR", Dir().c_str(), 1);
    // NOLINTNEXTLINE(bugprone-command-processor): the tests run it as users do, from a shell.
    const int status = std::system(
        fmt::format(R"(cd "$TEST_DIR" && {} "$TEST_PROGRAM" {} >out 2>err)", environment, arguments)
            .c_str());
    return {WEXITSTATUS(status), ReadFile(Dir() / "out"), ReadFile(Dir() / "err")};
  }

  std::string Text(const std::string& name) const { return ReadFile(Dir() / name); }
  Archive Table(const std::string& name) const { return ReadArchive(Dir() / name); }

  /// Expects the status, and the text on standard error.
  void Expect(const std::string& arguments, int status, const std::string& text = "") const {
    const Outcome outcome = Run(arguments);
    EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, testing::HasSubstr(text)) << arguments;
  }
};

/// One that runs with --use-gpu=no, and with --use-gpu=yes.
template <class Base = CommandTest>
class CommandTestOnBoth : public Base, public testing::WithParamInterface<Processor> {
 protected:
  void SetUp() override {
    if (GetParam() == kGpu) UseGpu();
  }
  static std::string Where() { return GetParam() == kGpu ? " --use-gpu=yes " : " --use-gpu=no "; }
};

}  // namespace doppio::test
