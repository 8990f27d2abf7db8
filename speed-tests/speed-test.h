#pragma once

#include "table/op-case.h"

namespace doppio::test {

/// The whole of a speed-test program: parses the flags, and prints a line for each case, precision
/// and size. Returns the exit status.
int RunSpeedTest(int argc, char** argv, const std::vector<OpCase>& cases);

}  // namespace doppio::test
