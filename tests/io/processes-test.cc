// Tables in a host program that forks, or that has its own way with SIGCHLD.

#include <sys/wait.h>

#include <csignal>

#include "doppio/io/table.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

class Processes : public Test {
 protected:
  static constexpr int32 kEntries = 30000;  // More than a buffer holds.

  static void Fill(TableWriter<int32>* out, int32 from, int32 to) {
    for (int32 i = from; i < to; ++i) out->Write("u" + std::to_string(i), i);
  }

  /// Expects the rest of Fill's entries.
  static void Drain(SequentialTableReader<int32>* in, int32 from) {
    for (; !in->Done(); in->Next()) ASSERT_EQ(in->Value(), from++);
    EXPECT_EQ(from, kEntries);
  }

  std::string Path() const { return Dir() / "x.ark"; }
};

TEST_F(Processes, AWritersCopyCanNeitherWriteNorSpoil) {
  for (const std::string& name : {"ark:" + Path(), "ark,f:" + Path(), "ark:| cat >" + Path()}) {
    std::optional<TableWriter<int32>> out(std::in_place, name, Pipes::kAll);
    Fill(&*out, 0, 5);
    EXPECT_TRUE(PassesInFork([&] { out.reset(); }));
    EXPECT_TRUE(PassesInFork([&] {
      EXPECT_ERROR(out->Write("child", 0), "opened before a fork");
      EXPECT_ERROR(out->Close(), "opened before a fork");
      out.reset();
    }));
    Fill(&*out, 5, kEntries);
    out->Close();
    SequentialTableReader<int32> in("ark:" + Path());
    Drain(&in, 0);
  }
}

TEST_F(Processes, AReadersCopyTakesNothingFromIt) {
  TableWriter<int32> out("ark:" + Path());
  Fill(&out, 0, kEntries);
  out.Close();
  SequentialTableReader<int32> file("ark:" + Path());
  file.Next();
  EXPECT_TRUE(PassesInFork([&] { Drain(&file, 1); }));
  Drain(&file, 1);
  for (const std::string& name : {"ark,bg:" + Path(), "ark:cat " + Path() + " |"}) {
    std::optional<SequentialTableReader<int32>> in(std::in_place, name, Pipes::kAll);
    EXPECT_TRUE(PassesInFork([&] {
      EXPECT_ERROR(Drain(&*in, 0), "opened before a fork");
      in.reset();
    }));
    Drain(&*in, 0);
  }
}

TEST_F(Processes, AFailedCommandCountsWhateverHappensToSigchld) {
  const sighandler_t reap = [](int /*signal*/) {
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  };
  for (const sighandler_t handler : {SIG_IGN, reap}) {
    EXPECT_TRUE(PassesInFork([&] {
      std::signal(SIGCHLD, handler);
      const auto read = [](const std::string& command) {
        return ReadObject<Vector<float>>("echo [ 1 2 ]; " + command + " |", Pipes::kAll);
      };
      EXPECT_EQ(read("true").Sum(), 3);
      EXPECT_ERROR(read("exit 3"), "exited with status 3");
      TableWriter<int32> out("ark:| cat >/dev/null; exit 4", Pipes::kAll);
      EXPECT_ERROR(out.Close(), "exited with status 4");
    }));
  }
}

}  // namespace
}  // namespace doppio::test
