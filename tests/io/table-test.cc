// tools/kaldi-test.cc holds the formats to Kaldi's own files.

#include "doppio/io/table.h"

#include <fstream>
#include <random>

#include "io/table/foreign-features.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using std::string_literals::operator""s;
using Ints = std::vector<int32>;
using testing::ElementsAre;
using testing::Pair;

/// Runs in its own folder.
class Tables : public Test {
 protected:
  Tables() { fs::current_path(Dir()); }
  ~Tables() override { fs::current_path(before_); }

  template <class T>
  static std::vector<std::pair<std::string, T>> ReadAll(const std::string& rspecifier,
                                                        Pipes pipes = Pipes::kNone) {
    std::vector<std::pair<std::string, T>> all;
    for (SequentialTableReader<T> in(rspecifier, pipes); !in.Done(); in.Next()) {
      all.emplace_back(in.Key(), std::move(in.Value()));
    }
    return all;
  }

  template <class T>
  static void WriteTwice(const std::string& wspecifier, const T& value,
                         Pipes pipes = Pipes::kNone) {
    TableWriter<T> out(wspecifier, pipes);
    out.Write("a", value);
    out.Write("b", value);
    out.Close();
  }

  /// Through each form and each kind of reader. `view` gives what to compare.
  template <class T, class View = std::identity>
  static void RoundTrip(const T& value, View view = {}) {
    for (const std::string mode : {"b", "t"}) {
      WriteTwice("ark,scp," + mode + ":x.ark,x.scp", value);
      for (const char* table : {"ark:x.ark", "scp:x.scp", "ark,bg:x.ark"}) {
        const auto all = ReadAll<T>(table);
        ASSERT_EQ(all.size(), 2);
        EXPECT_EQ(view(all[1].second), view(value));
        EXPECT_EQ(view(RandomAccessTableReader<T>(table).Value("b")), view(value));
      }
      WriteObject("one", value, mode == "b");
      EXPECT_EQ(view(ReadObject<T>("one")), view(value));
    }
  }

  std::vector<std::string> Files() const {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(Dir()))
      names.push_back(entry.path().filename());
    std::ranges::sort(names);
    return names;
  }

 private:
  fs::path before_ = fs::current_path();
};

TEST_F(Tables, EveryTypeComesBack) {
  const auto matrix = Parse<Matrix<float>>("[ 1 2 3; 4 5 32 ]");
  const auto elements = [](const auto& object) { return Elements(object); };
  RoundTrip(matrix, elements);
  RoundTrip(Matrix<double>(), elements);
  RoundTrip(Vector<float>(matrix.Row(1)), elements);
  RoundTrip(Vector<double>(3), elements);
  RoundTrip(CompressedMatrix(Matrix<float>(2, 3)),
            [](const auto& a) { return Elements(Matrix<float>(a)); });
  RoundTrip(Audio{8000, matrix}, [](const Audio& a) { return Elements(a.samples); });
  const auto features = [](const auto& file) { return Elements(file.features); };
  RoundTrip(detail::HtkMatrix{matrix, detail::HtkMatrix::kMfcc}, features);
  RoundTrip(detail::SphinxMatrix{Matrix<float>(Random(2, 13))}, features);
  RoundTrip(Posterior{{{1, 0.5F}, {7, -2}}, {}});
  RoundTrip(Posterior{});
  RoundTrip(Ints{10, -32, 0});
  RoundTrip(Ints{});
  RoundTrip(32);
  RoundTrip(0.25F);
  RoundTrip(-1e300);
  RoundTrip(true);
  RoundTrip("é"s);
  RoundTrip(std::vector<std::string>{"x", "y"});
  RoundTrip(std::vector<std::string>{});
}

TEST_F(Tables, SpecifiersFollowKaldisGrammar) {
  for (const char* good : {"ark:-", "ark:", "scp,p:a:b", "o,ns,cs,bg,t,ark:a b |"}) {
    EXPECT_TRUE(IsRspecifier(good)) << good;
  }
  for (const char* bad : {"a.ark", "ark,scp:a,b", "ark,:a", "ark,f:a", "ark:a ", "p:a", "ARK:a"}) {
    EXPECT_FALSE(IsRspecifier(bad)) << bad;
  }
  for (const char* good : {"ark,t,f,nf:-", "ark,t,scp:a,b,c", "scp,p:a", "ark:| gzip"}) {
    EXPECT_TRUE(IsWspecifier(good)) << good;
  }
  for (const char* bad : {"scp,ark:a,b", "ark,scp:a", "ark,s:a", "t:a", "ark,ark:a"}) {
    EXPECT_FALSE(IsWspecifier(bad)) << bad;
  }
  EXPECT_ERROR(ReadAll<int32>("a.ark"), "it needs ark: or scp: in front");
  EXPECT_ERROR(ReadObject<int32>("ark:a"), "it names a table");
  EXPECT_ERROR(ReadObject<int32>("a|b"), "a | in the middle");
  EXPECT_ERROR(ReadObject<int32>("|a"), "the wrong end");
  EXPECT_ERROR(WriteObject("a:12", 1), "it ends in an offset");
}

TEST_F(Tables, TextIsReadAsPeopleSaveIt) {
  WriteFile("a", "\xEF\xBB\xBFx 1 2\r\n\r\ny\t3\rz\r\n#0 4");
  EXPECT_THAT(ReadAll<Ints>("ark:a"), ElementsAre(Pair("x", Ints{1, 2}), Pair("y", Ints{3}),
                                                  Pair("z", Ints{}), Pair("#0", Ints{4})));
  EXPECT_EQ(ReadObject<Matrix<float>>(WriteFile("m", "[ 1 2\r 3 4\r\n 5 6 ]")).NumRows(), 3);
  WriteFile("my file", "7\n");
  WriteFile("s", "\xEF\xBB\xBF# a comment\r\n x\tmy file \r\n\r\n#0 my file");
  EXPECT_THAT(ReadAll<int32>("scp:s"), ElementsAre(Pair("x", 7), Pair("#0", 7)));
  WriteFile("s", "x my file\ny,other\n");
  EXPECT_ERROR(ReadAll<int32>("scp,p:s"), "s:2: expected a key and a file with a space between");
  WriteFile("a", "\xFF\xFEx\0 \0"s);
  EXPECT_ERROR(ReadAll<int32>("ark:a"), "a, offset 0: it is UTF-16 text");
}

TEST_F(Tables, RangesIncludeBothEnds) {
  const auto whole = Parse<Matrix<float>>("[ 0 1 2; 3 4 5; 6 7 8 ]");
  WriteObject("m", whole);
  WriteObject("c", CompressedMatrix(whole, kOneByteUnsignedInteger));
  WriteObject("v", Vector<float>(whole.Row(1)));
  EXPECT_THAT(Elements(ReadObject<Matrix<float>>("m[1:5,2:2]")), ElementsAre(5, 8));
  EXPECT_THAT(Elements(Matrix<float>(ReadObject<CompressedMatrix>("c[:,0:0]"))),
              ElementsAre(0, 3, 6));
  EXPECT_THAT(Elements(ReadObject<Vector<double>>("v[1:2]")), ElementsAre(4, 5));
  for (const std::string range : {"[1:6]", "[3:3]", "[2:1]", "[-1:1]", "[:,0:3]"}) {
    EXPECT_ERROR(ReadObject<Matrix<float>>("m" + range), "does not lie within the 3");
  }
  for (const std::string range : {"[1:]", "[]", "[1]", "[:,:,:]"}) {
    EXPECT_ERROR(ReadObject<Matrix<float>>("m" + range), "is not of the form");
  }
}

TEST_F(Tables, OffsetsGoBeyond32Bits) {
  std::ofstream("big").seekp(5'000'000'000) << "[ 4 ]\n";
  EXPECT_THAT(Elements(ReadObject<Vector<float>>("big:5000000000")), ElementsAre(4));
  EXPECT_ERROR(ReadObject<Vector<float>>("big:6000000000"), "offset 6000000000: the data end");
}

TEST_F(Tables, LookupsHoldTheSpecifierToItsPromises) {
  WriteFile("a", "a 1\nc 3\nb 2\nb 2\n");
  RandomAccessTableReader<int32> plain("ark:a");
  EXPECT_EQ(plain.Value("b"), 2);
  EXPECT_EQ(plain.Value("a"), 1);
  EXPECT_ERROR(plain.HasKey("z"), "has the key 'b' twice");
  RandomAccessTableReader<int32> sorted("ark,s:a");
  EXPECT_FALSE(sorted.HasKey("b"));
  EXPECT_ERROR(sorted.Value("aa"), "has no key 'aa'");
  EXPECT_ERROR(sorted.HasKey("d"), "'b' comes after 'c', though the specifier promises s");
  RandomAccessTableReader<int32> in_order("ark,s,cs:a");
  EXPECT_EQ(in_order.Value("c"), 3);
  EXPECT_ERROR(in_order.HasKey("a"), "promises cs");
  RandomAccessTableReader<int32> once("ark,o:a");
  EXPECT_TRUE(once.HasKey("a") && once.Value("c") == 3 && once.Value("a") == 1);
  EXPECT_ERROR(once.Value("c"), "promises o");
  EXPECT_EQ(RandomAccessTableReader<int32>("ark,s,ns:a").Value("b"), 2);

  WriteFile("s", "b a:2\na absent\n");
  EXPECT_ERROR(RandomAccessTableReader<int32>("scp,s:s"), "s:2: key 'a': it is out of order");
  EXPECT_ERROR(RandomAccessTableReader<int32>("scp:s").Value("a"), "s:2: key 'a': absent: No such");
  EXPECT_FALSE(RandomAccessTableReader<int32>("scp,p:s").HasKey("a"));
  EXPECT_THAT(ReadAll<int32>("scp,p:s"), ElementsAre(Pair("b", 1)));
  WriteFile("s", "b a:2\nb a:2\n");
  EXPECT_ERROR(RandomAccessTableReader<int32>("scp:s"), "it is on line 1 too");
}

TEST_F(Tables, CommandsRunOnlyIfAllowed) {
  WriteFile("s", "a touch ran; echo 5 |\n");
  EXPECT_ERROR(ReadAll<int32>("scp,p:s"), "s:1: 'touch ran; echo 5 |' is a command");
  EXPECT_ERROR(ReadAll<int32>("scp:cat s |", Pipes::kDirect), "is a command");
  EXPECT_ERROR(ReadAll<int32>("ark:touch ran |"), "is a command");
  EXPECT_ERROR(WriteTwice("ark:| touch ran", 1), "is a command");
  EXPECT_FALSE(fs::exists("ran"));
  EXPECT_THAT(ReadAll<int32>("scp:cat s |", Pipes::kAll), ElementsAre(Pair("a", 5)));
  WriteTwice("ark:| gzip > x.gz", 3, Pipes::kDirect);
  EXPECT_EQ(ReadAll<int32>("ark:gunzip -c x.gz |", Pipes::kDirect).size(), 2);
}

TEST_F(Tables, AFailedCommandOrAFullDiskIsAnError) {
  const Matrix<float> large(1000, 100);
  EXPECT_ERROR(ReadAll<int32>("ark:echo a 1; exit 3 |", Pipes::kAll), "exited with status 3");
  EXPECT_ERROR(ReadAll<int32>("scp:exit 3 |", Pipes::kAll), "exited with status 3");
  EXPECT_ERROR(ReadObject<int32>("echo 1; kill -9 $$ |", Pipes::kAll), "killed by signal 9");
  EXPECT_ERROR(WriteTwice("ark:| cat >/dev/null; exit 4", 1, Pipes::kAll), "exited with status 4");
  EXPECT_ERROR(WriteTwice("ark:| true", large, Pipes::kAll), "Broken pipe");
  EXPECT_ERROR(WriteTwice("ark:/dev/full", 1), "cannot write /dev/full: No space left");
  EXPECT_ERROR(WriteTwice("ark,scp:x.ark,/dev/full", 1), "No space left");
  EXPECT_ERROR(WriteTwice("ark:absent/x", 1), "cannot write absent/x: No such file");
  // A reader that has what it wants cuts the command off.
  EXPECT_EQ(RandomAccessTableReader<int32>("ark:yes a 1 |", Pipes::kAll).Value("a"), 1);
}

TEST_F(Tables, FilesAppearWholeOrNotAtAll) {
  WriteFile("x.ark", "old");
  const auto fail_midway = [](const char* wspecifier) {
    TableWriter<std::string> out(wspecifier);
    out.Write("a", "word");
    out.Write("b", "two words");
  };
  EXPECT_ERROR(fail_midway("ark,scp:x.ark,x.scp"), "key 'b': 'two words' is not one word");
  EXPECT_ERROR(TableWriter<int32>("ark:x.ark").Write("a b", 1), "the key 'a b' is not one word");
  EXPECT_THAT(Files(), ElementsAre("x.ark"));
  EXPECT_EQ(ReadFile("x.ark"), "old");
  EXPECT_ERROR(fail_midway("ark,f:live"), "not one word");
  EXPECT_THAT(Files(), ElementsAre("live.partial", "x.ark"));

  fs::create_symlink("storage.ark", "link.ark");
  TableWriter<int32>("ark,t:link.ark").Write("a", 1);
  EXPECT_EQ(ReadFile("storage.ark"), "a 1 \n");
  TableWriter<int32> live("ark,scp,f:live,live.scp");
  live.Write("a", 9);
  EXPECT_THAT(ReadAll<int32>("scp:live.scp"), ElementsAre(Pair("a", 9)));
}

TEST_F(Tables, AnScpSaysWhereEachObjectGoes) {
  WriteFile("s", "b b.txt\n");
  EXPECT_ERROR(WriteTwice("scp,t:s", 4), "lists no file for the key 'a'");
  WriteTwice("scp,t,p:s", 4);
  EXPECT_EQ(ReadFile("b.txt"), "4 \n");
}

TEST_F(Tables, DamageIsNamedAndAllocatesLittle) {
  WriteTwice("ark:x", Matrix<float>(2, 2));
  WriteFile("x", ReadFile("x") + "c \0BFM \4\xFF\xFF\xFF\x7F\4\xFF\xFF\xFF\x7F"s);
  EXPECT_ERROR(ReadAll<Matrix<float>>("ark:x"), "x, key 'c', offset 68: the data end too early");
  EXPECT_ERROR(ReadAll<Matrix<float>>("ark:cat x |", Pipes::kAll),
               "more than this machine's memory");
  EXPECT_EQ(ReadAll<Matrix<float>>("ark,p:x").size(), 2);
}

TEST_F(Tables, NoCutOrChangedByteEscapesAsAnythingButAnError) {
  std::mt19937 random(1);
  const auto check = [&]<class T>(const T& value) {
    WriteTwice("ark:x", value);
    const std::string whole = ReadFile("x");
    for (size_t size = 1; size < whole.size(); ++size) {
      WriteFile("x", whole.substr(0, size));
      if (size != whole.size() / 2) {
        EXPECT_ERROR(ReadAll<T>("ark:x"), "offset") << size;
      }
      std::string changed = whole;
      changed[size] = static_cast<char>(random());
      WriteFile("x", changed);
      EXPECT_NO_THROW(ErrorOf([&] { ReadAll<T>("ark:x"); }));
    }
  };
  const Matrix<float> matrix(Random(9, 2));
  check(matrix);
  check(CompressedMatrix(matrix));
  check(Audio{8000, matrix});
  check(Ints{1, 2, 3});
  check(Posterior{{{1, 0.5F}}, {}});
}

}  // namespace
}  // namespace doppio::test
