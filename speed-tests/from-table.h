/// Making speed cases from the tests' table of operations.
#pragma once

#include "speed-test.h"
#include "table/op-case.h"

namespace doppio::test {

/// The cases of the tests' table. A sample of each result is checked against the case's formula.
std::vector<SpeedCase> FromTable(const std::vector<OpCase>& cases);

}  // namespace doppio::test
