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
};

}  // namespace doppio::test
