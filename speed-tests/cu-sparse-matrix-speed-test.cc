// A quarter of the elements of the sparse operands are stored.

#include "from-table.h"

int main(int argc, char** argv) {
  namespace test = doppio::test;
  return test::RunSpeedTest(argc, argv, {test::FromTable(test::SparseCases())});
}
