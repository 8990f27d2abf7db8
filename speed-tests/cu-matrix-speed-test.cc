#include "speed-test.h"

int main(int argc, char** argv) {
  return doppio::test::RunSpeedTest(argc, argv, doppio::test::MatrixCases());
}
