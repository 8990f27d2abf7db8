#include "doppio/metrics/nsim.h"

#include "kernels/signal/nsim/nsim.h"
#include "metrics/visqol/in-double.h"
#include "metrics/visqol/nsim-of-pairs.h"

namespace doppio {

std::vector<NsimResult> detail::NsimOfPairs(const Executor& executor,
                                            const std::vector<View<double>>& blocks) {
  const size_t count = blocks.size() / 2;
  std::vector<Shape> shapes, band_shapes;
  for (size_t i = 0; i < count; ++i) {
    shapes.push_back(blocks[2 * i].shape);
    band_shapes.push_back({1, shapes.back().rows});
  }
  const Matrices<double> maps(executor, shapes);
  Matrices<kernels::BandStatistics> bands(executor, band_shapes);
  std::vector<kernels::MapNsim::Job> map_jobs;
  std::vector<kernels::SummariseBands::Job> band_jobs;
  for (size_t i = 0; i < count; ++i) {
    map_jobs.push_back({blocks[2 * i], blocks[2 * i + 1], maps[i]});
    band_jobs.push_back({maps[i], blocks[2 * i + 1], bands[i].data});
  }
  executor.Run(kernels::MapNsim{}, map_jobs);
  executor.Run(kernels::SummariseBands{}, band_jobs);
  bands = std::move(bands).Download(executor);

  std::vector<NsimResult> results(count);
  for (size_t i = 0; i < count; ++i) {
    auto& [similarity, means, deviations, energies] = results[i];
    const int32 rows = shapes[i].rows;
    for (auto* values : {&means, &deviations, &energies}) values->resize(rows);
    for (int32 b = 0; b < rows; ++b) {
      means[b] = bands[i].data[b].mean;
      deviations[b] = bands[i].data[b].deviation;
      energies[b] = bands[i].data[b].energy;
      similarity += means[b];
    }
    similarity /= rows;
  }
  return results;
}

template <class Real, class Space>
void NsimMap(const MatrixOps<Real, Space>& reference, const MatrixOps<Real, Space>& degraded,
             MatrixOps<Real, Space>* map) {
  DOPPIO_CHECK_SAME_SHAPE(reference, degraded);
  DOPPIO_CHECK_SAME_SHAPE(reference, *map);
  if (map->NumRows() == 0) return;
  DOPPIO_CHECK(!Overlap(map->View(), reference.View()) && !Overlap(map->View(), degraded.View()),
               "the map cannot be one of the inputs, or overlap one");
  const Space space;
  const InDouble x(space, reference.View()), y(space, degraded.View());
  InDouble(space, map->View()).Write([&](const View<double>& out) {
    Executor(space).Run(kernels::MapNsim{}, {{x.Read(), y.Read(), out}});
  });
}

template <class Real, class Space>
NsimResult Nsim(const MatrixOps<Real, Space>& reference, const MatrixOps<Real, Space>& degraded) {
  const Space space;
  CheckMayWait(space);
  DOPPIO_CHECK_SAME_SHAPE(reference, degraded);
  DOPPIO_CHECK(reference.NumRows() > 0, "the matrices are empty");
  const InDouble x(space, reference.View()), y(space, degraded.View());
  return detail::NsimOfPairs(Executor(space), {x.Read(), y.Read()}).front();
}

#define DOPPIO_INSTANTIATE(Real, Space)                                               \
  template void NsimMap(const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&, \
                        MatrixOps<Real, Space>*);                                     \
  template NsimResult Nsim(const MatrixOps<Real, Space>&, const MatrixOps<Real, Space>&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)
#undef DOPPIO_INSTANTIATE

}  // namespace doppio
