// Kaldi's table classes. tests/kaldi holds their bytes to Kaldi's own.

#include "support/testing.h"
#include "util/common-utils.h"

static bool is_exiting_fork = false;

/// LLVM's OpenMP abandons its memory in a forked process, and LeakSanitizer would report that.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __lsan_is_turned_off() { return is_exiting_fork ? 1 : 0; }

namespace doppio::test {
namespace {

using KaldiTables = Test;
using KaldiCuTables = OnBoth;

/// A program's own holder, of a line with two numbers.
class PairHolder {
 public:
  using T = std::pair<int32, int32>;

  static bool Write(std::ostream& out, bool /*binary*/, const T& pair) {
    out << pair.first << ' ' << pair.second << '\n';
    return pair.first >= 0;
  }
  bool Read(std::istream& in) {
    if (!line_.Read(in) || line_.Value().size() != 2) return false;
    pair_ = {line_.Value()[0], line_.Value()[1]};
    return true;
  }
  T& Value() { return pair_; }
  void Clear() { line_.Clear(); }

 private:
  kaldi::BasicVectorHolder<int32> line_;
  T pair_;
};

TEST_F(KaldiTables, TakeAProgramsOwnHolder) {
  const std::string path = Dir() / "pairs";
  kaldi::TableWriter<PairHolder>("ark,t:" + path).Write("a", {1, 2});
  EXPECT_EQ(ReadFile(path), "a 1 2\n");
  EXPECT_EQ(kaldi::RandomAccessTableReader<PairHolder>("ark:" + path).Value("a").second, 2);
  EXPECT_ERROR(kaldi::TableWriter<PairHolder>("ark:" + path).Write("b", {-1, 0}),
               "key 'b': its holder cannot write it");
  EXPECT_ERROR(kaldi::SequentialTableReader<PairHolder>("ark:echo a 1 |"),
               "key 'a', offset 2: its holder cannot read it");
  EXPECT_EQ(ReadFile(path), "a 1 2\n");

  std::istringstream own_stream("3 4\r\nrest");
  PairHolder holder;
  EXPECT_TRUE(holder.Read(own_stream));
  EXPECT_EQ(own_stream.get(), 'r');
  EXPECT_FALSE(holder.Read(own_stream));
}

TEST_F(KaldiTables, WithNoNameStayClosed) {
  kaldi::Int32Writer writer("");
  kaldi::SequentialTokenReader walker("");
  kaldi::RandomAccessBaseFloatReaderMapped mapped("", "ark:absent");
  EXPECT_FALSE(writer.IsOpen() || walker.IsOpen() || mapped.IsOpen());
  EXPECT_ERROR(writer.Write("a", 1), "Write: the table or stream is not open");
  EXPECT_ERROR(walker.Done(), "is not open");
  EXPECT_ERROR(mapped.HasKey("a"), "is not open");
  EXPECT_ERROR(writer.Close(), "is not open");
  EXPECT_FALSE(walker.Open("") || walker.Open("ark:absent") || mapped.Open("ark:absent", ""));
  EXPECT_ERROR(kaldi::SequentialTokenReader("ark:absent"), "absent: No such file");
  EXPECT_TRUE(walker.Open("ark:echo a b |") && walker.Value() == "b" && walker.Close());
}

TEST_F(KaldiTables, MapKeysFirst) {
  const std::string table = "ark:" + WriteFile("warps", "s1 0.5\n").string();
  kaldi::RandomAccessBaseFloatReaderMapped warps(table, "ark:printf 'u1 s1\\nu2 s2\\n' |");
  EXPECT_EQ(warps.Value("u1"), 0.5);
  EXPECT_FALSE(warps.HasKey("u2"));
  EXPECT_ERROR(warps.Value("u2"), "has no key 's2'");
  EXPECT_ERROR(warps.HasKey("u3"), "has no key 'u3'");
  EXPECT_TRUE(warps.Close() && warps.Open(table, "") && warps.HasKey("s1"));
}

TEST_F(KaldiTables, ReadOnlyTheListedObjectsThatAreAskedFor) {
  const std::string sparse = WriteFile("sparse", "rows=2 dim=2 [ 0 1 ] dim=2 [ 1 5 ] ");
  const std::string list = WriteFile("list", "a absent\nb " + sparse + "[1:1]\nc echo [ 7 ] |\n");
  kaldi::SequentialGeneralMatrixReader in("scp:" + list);
  EXPECT_EQ(in.Key(), "a");
  EXPECT_ERROR(in.Value(), "list:1: key 'a'");
  in.Next();
  EXPECT_THAT(Elements(in.Value().GetFullMatrix()), testing::ElementsAre(0, 5));
  in.FreeCurrent();
  EXPECT_FALSE(in.Done());
  EXPECT_ERROR(in.Value(), "has been freed");
  in.Next();
  EXPECT_EQ(in.Value().GetFullMatrix()(0, 0), 7);
  in.Next();
  EXPECT_TRUE(in.Done());
  EXPECT_ERROR(in.Key(), "has ended");
  EXPECT_EQ(kaldi::SequentialGeneralMatrixReader("scp,p:" + list).Key(), "b");
}

TEST_F(KaldiTables, FailuresThatAreCaughtStillEndTheProgram) {
  const std::string damaged = "ark:" + WriteFile("damaged", "a 1\nb x\n").string();
  const auto walk = [&] {
    kaldi::SequentialInt32Reader in(damaged);
    EXPECT_ERROR(in.Next(), "key 'b'");
    return in;
  };
  const auto look_up = [&] {
    kaldi::RandomAccessInt32Reader in(damaged);
    EXPECT_ERROR(in.Value("b"), "key 'b'");
    return in;
  };
  const auto write = [&] {
    kaldi::TokenWriter out(damaged);
    EXPECT_ERROR(out.Write("a", "two words"), "not one word");
    return out;
  };
  EXPECT_FALSE(walk().Close() || look_up().Close() || write().Close());
  const testing::ExitedWithCode fails(255);
  EXPECT_EXIT(walk(), fails, "key 'b'");
  EXPECT_EXIT(look_up(), fails, "key 'b'");
  EXPECT_EXIT(write(), fails, "an earlier write failed");
  EXPECT_EXIT(kaldi::Int32Writer("ark:/dev/full").Write("a", 1), fails, "No space");
  EXPECT_EXIT(kaldi::Int32Writer("ark:| false"), fails, "status 1");
}

TEST_F(KaldiTables, OnlyASuccessfulExitKeepsWhatIsOpen) {
  const std::string path = Dir() / "table";
  const auto write_and_exit = [&](int status) {
    const kaldi::Int32Writer out("ark,t:" + path);
    out.Write("a", 1);
    is_exiting_fork = true;
    std::exit(status);
  };
  EXPECT_EXIT(write_and_exit(1), testing::ExitedWithCode(1), "");
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EXIT(write_and_exit(0), testing::ExitedWithCode(0), "");
  EXPECT_EQ(ReadFile(path), "a 1 \n");
}

TEST_P(KaldiCuTables, GoThroughTheDevice) {
  const std::string table = "ark:" + (Dir() / "table").string();
  const auto a = Parse<CuMatrix<float>>("[ 1 2 \n 3 4 ]");
  kaldi::BaseFloatCuMatrixWriter(table).Write("a", a.RowRange(1, 1));
  EXPECT_EQ(kaldi::SequentialDoubleCuMatrixReader(table).Value().Sum(), 7);
  kaldi::BaseFloatCuVectorWriter(table).Write("a", a.Row(0));
  EXPECT_EQ(kaldi::RandomAccessBaseFloatCuVectorReader(table).Value("a").Sum(), 3);
}

DOPPIO_RUN_ON_BOTH(KaldiCuTables);

}  // namespace
}  // namespace doppio::test
