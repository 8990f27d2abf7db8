#include <fmt/core.h>

#include <memory>

#include "base/check.h"
#include "base/text.h"
#include "commands.h"
#include "doppio/base/log.h"
#include "doppio/similarity/sequence-files.h"
#include "io/numpy/npy.h"
#include "io/stream/output-guard.h"
#include "io/stream/output.h"
#include "output-checks.h"
#include "similarity/sequences/distance-formats.h"

namespace doppio::tools {
namespace {

const std::map<std::string, SequenceMetric>& MetricNames() {
  static const std::map<std::string, SequenceMetric> kNames = {
      {"hamming", SequenceMetric::kHamming},
      {"gpu_hamming", SequenceMetric::kHamming},
      {"normalized_hamming", SequenceMetric::kNormalizedHamming},
      {"levenshtein", SequenceMetric::kLevenshtein},
      {"tcrdist", SequenceMetric::kTcrdist},
      {"identity", SequenceMetric::kIdentity}};
  return kNames;
}

struct SeqdistFlags {
  std::string in, seqs2, out, nearest, clusters, shard;
  std::string metric = "hamming", base_matrix = "blosum62", chain_type, distance_cap;
  SequenceFileOptions reading;
  SequenceOptions options;
  const CLI::App* tcrdist_group = nullptr;
  DeviceFlags device;
};

SequenceOptions OptionsFrom(const SeqdistFlags& flags) {
  SequenceOptions options = flags.options;
  options.metric = MetricNames().at(flags.metric);
  if (options.metric != SequenceMetric::kTcrdist && flags.tcrdist_group->count_all() > 0) {
    detail::Fail("TCRdist's options need --metric=tcrdist");
  }
  if (!flags.nearest.empty() && !flags.metric.ends_with("hamming")) {
    detail::Fail("--nearest needs --metric=hamming or normalized_hamming");
  }
  if (flags.base_matrix == "tcrblosum") {
    if (flags.chain_type.empty()) detail::Fail("tcrblosum needs --chain-type=VJ or VDJ");
    options.tcrdist.base_matrix =
        flags.chain_type == "VJ" ? TcrdistOptions::kTcrblosumVj : TcrdistOptions::kTcrblosumVdj;
  }
  if (const std::string cap = detail::LowerCase(flags.distance_cap);
      cap == "none" || cap == "null") {
    options.tcrdist.distance_cap = TcrdistOptions::kNoCap;
  } else if (!cap.empty()) {
    options.tcrdist.distance_cap =
        detail::WithLocation("--distance-cap", [&] { return detail::ToNumber<int32>(cap); });
  }
  return options;
}

SequenceFile ReadAndReport(const std::string& path, const SequenceFileOptions& options) {
  SequenceFile file = ReadSequences(path, options);
  const SequenceList& list = file.sequences;
  int32 missing = 0;
  for (int32 i = 0; i < list.Size(); ++i) missing += list.IsMissing(i);
  detail::Log(fmt::format("{}: {} sequences{}", path, list.Size(),
                          file.column.empty() ? "" : " in the column " + file.column));
  if (list.Size() == 0) detail::Warn(fmt::format("{}: has no sequences", path));
  if (missing > 0) {
    detail::Warn(
        fmt::format("{}: {} of {} values are missing or blank; each keeps its row, with no entries",
                    path, missing, list.Size()));
  }
  return file;
}

void WriteNearest(detail::Output* out, const std::vector<int32>& nearest) {
  std::vector<double> values(nearest.begin(), nearest.end());
  std::ranges::replace(values, -1, std::numeric_limits<double>::quiet_NaN());
  detail::WriteNpy(out->Stream(), values, {std::ssize(values)});
}

void WriteClusters(detail::Output* out, const std::string& path,
                   const std::vector<int32>& clusters) {
  if (detail::LowerCase(path).ends_with(".npy")) {
    return detail::WriteNpy(out->Stream(), clusters, {std::ssize(clusters)});
  }
  out->Stream() << "row\tcluster\n";
  for (size_t r = 0; r < clusters.size(); ++r) out->Stream() << r << '\t' << clusters[r] << '\n';
}

void RunSeqdist(SeqdistFlags flags) {
  const SequenceOptions options = OptionsFrom(flags);
  const Shard shard(flags.shard);
  const bool is_npz = detail::IsNpzName(flags.out);
  const detail::OutputGuard guard({flags.out, flags.nearest, flags.clusters});
  detail::OutputGuard::CheckInput(detail::FileOrStandard(flags.in));
  if (!is_npz) CheckIsEarlierOutput(flags.out, "row\t", "a list of edges");
  CheckWritable({flags.out, flags.nearest, flags.clusters});

  const SequenceFile first = ReadAndReport(flags.in, flags.reading);
  std::optional<SequenceFile> second;
  if (!flags.seqs2.empty()) second = ReadAndReport(flags.seqs2, flags.reading);
  const SequenceFile& last = second ? *second : first;
  if (!flags.reading.column.empty() && first.column.empty() && last.column.empty()) {
    detail::Fail("{}: has no header with the column {}", flags.in,
                 detail::Quote(flags.reading.column));
  }
  const int64 n = first.sequences.Size();
  const auto first_row = static_cast<int32>(n * shard.index / shard.count);
  const auto end_row = static_cast<int32>(n * (shard.index + 1) / shard.count);
  std::optional<SequenceList> part;
  if (shard.count > 1) part = first.sequences.Range(first_row, end_row - first_row);
  const SequenceList &rows = part ? *part : first.sequences, &columns = last.sequences;

  flags.device.ApplyThreads();
  if (!RepaysGpu(rows, columns, options)) flags.device.PreferCpu();
  flags.device.Apply();
  std::optional<SparseDistances> found;
  std::vector<int32> nearest, clusters;
  const auto search = [&] {
    if (!found) found = SequenceDistances(rows, columns, options);
    if (!flags.nearest.empty()) nearest = NearestDistances(rows, columns, options.metric);
  };
  detail::WithLocation(flags.in, [&] { flags.device.Compute(search); });
  const SparseDistances& distances = found.value();
  if (!flags.clusters.empty()) clusters = Clusters(distances);

  detail::OutputSet outputs;
  detail::Output* out = outputs.Open(flags.out);
  is_npz ? detail::WriteSparseNpz(out, distances) : detail::WriteEdges(out, distances, first_row);
  if (!flags.nearest.empty()) WriteNearest(outputs.Open(flags.nearest), nearest);
  if (!flags.clusters.empty())
    WriteClusters(outputs.Open(flags.clusters), flags.clusters, clusters);
  outputs.Close();
  detail::Log(fmt::format("{}: {} x {}{} with {} entries, computed on {}", flags.out, rows.Size(),
                          columns.Size(), part ? fmt::format(" from row {},", first_row) : "",
                          distances.NumEntries(), DescribeDevice()));
}

void AddTcrdistFlags(CLI::App* command, SeqdistFlags* flags) {
  CLI::App* group = command->add_option_group("TCRdist");
  flags->tcrdist_group = group;
  TcrdistOptions& options = flags->options.tcrdist;
  const auto add_number = [&](const char* name, int32& value, const char* help) {
    group->add_option(name, value, help)
        ->check(CLI::Range(0, INT32_MAX).description(""))
        ->capture_default_str();
  };
  add_number("--dist-weight", options.dist_weight, "Multiplies the cost of two letters");
  add_number("--gap-penalty", options.gap_penalty, "For each letter of difference in length");
  add_number("--ntrim", options.ntrim, "Letters left out at the start");
  add_number("--ctrim", options.ctrim, "Letters left out at the end");
  group->add_flag("--fixed-gappos", options.fixed_gappos, "=false tries each place for the gap");
  group->add_option("--base-matrix", flags->base_matrix, "The substitution scores")
      ->transform(CLI::IsMember({"blosum62", "tcrblosum"}, CLI::ignore_case))
      ->capture_default_str();
  group->add_option("--chain-type", flags->chain_type, "Chooses tcrblosum's alpha or beta table")
      ->transform(CLI::IsMember({"VJ", "VDJ"}, CLI::ignore_case));
  group->add_option("--distance-cap", flags->distance_cap,
                    "A letter's most cost, before the weight, or none; by default 4 for blosum62");
}

}  // namespace

void AddSeqdist(CLI::App* app) {
  const auto flags = std::make_shared<SeqdistFlags>();
  CLI::App* command =
      app->add_subcommand("seqdist", "Find all pairs of sequences within a distance");
  command
      ->add_option("IN", flags->in,
                   "A table with a header, FASTA, FASTQ or a sequence a line; may be gzipped")
      ->required();
  command->add_option("OUT", flags->out, "A .npz matrix of distance + 1, or a .tsv list of edges")
      ->required();
  std::vector<std::string> names;
  for (const auto& [name, metric] : MetricNames()) names.push_back(name);
  command->add_option("--metric", flags->metric)
      ->transform(CLI::IsMember(names, CLI::ignore_case))
      ->capture_default_str();
  command
      ->add_option("--cutoff", flags->options.cutoff,
                   "The largest distance: by default 2, or 20 for tcrdist")
      ->check(CLI::Range(0, INT32_MAX).description(""));
  command->add_option("--column", flags->reading.column,
                      "By default junction_aa, cdr3 or the like");
  CLI::Option* seqs2 =
      command->add_option("--seqs2", flags->seqs2, "A second file, for the columns");
  command->add_option("--nearest", flags->nearest,
                      "A .npy file for each row's least distance above 0");
  CLI::Option* shard =
      command->add_option("--shard", flags->shard, "Only block i of n of the rows, from 0")
          ->type_name("i/n");
  command
      ->add_option("--clusters", flags->clusters, "A table, or .npy file, of connected components")
      ->excludes(seqs2, shard);
  command->add_flag("--verbatim", flags->reading.verbatim,
                    "Take each string as it is: not trimmed, upper-cased or missing");
  flags->device.AddTo(command);
  AddTcrdistFlags(command, flags.get());
  command->footer(
      "Example:\n  doppio seqdist --cutoff=1 --clusters=clones.tsv airr.tsv.gz near.npz");
  command->callback([flags] { RunSeqdist(*flags); });
}

}  // namespace doppio::tools
