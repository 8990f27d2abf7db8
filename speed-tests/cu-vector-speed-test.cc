#include "from-table.h"

int main(int argc, char** argv) {
  namespace test = doppio::test;
  return test::RunSpeedTest(argc, argv, {test::FromTable(test::VectorCases())});
}
