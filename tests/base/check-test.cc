#include "base/check.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

template <class Exception>
void ExpectTypeIsKept() {
  const auto fail = [] { throw Exception("the cause"); };
  EXPECT_THAT(
      [&] { detail::WithLocation("a.scp:3", [&] { detail::WithLocation("b.ark", fail); }); },
      testing::ThrowsMessage<Exception>(testing::StrEq("a.scp:3: b.ark: the cause")));
}

TEST(WithLocation, KeepsTheTypeOfAnyError) {
  struct CallersOwnError : OutOfMemoryError {
    using OutOfMemoryError::OutOfMemoryError;
  };
  ExpectTypeIsKept<Error>();
  ExpectTypeIsKept<OutOfMemoryError>();
  ExpectTypeIsKept<MustWaitError>();
  ExpectTypeIsKept<DivergenceError>();
  ExpectTypeIsKept<CallersOwnError>();
}

}  // namespace
}  // namespace doppio::test
