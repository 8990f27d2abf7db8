// Kaldi's own templates, instantiated with doppio's classes. It is compiled, and never linked.

#include "cudamatrix/cu-matrix-lib.h"
#include "feat/feature-mfcc.h"
#include "util/common-utils.h"

namespace kaldi {

template class SequentialTableReader<KaldiObjectHolder<Matrix<BaseFloat>>>;
template class SequentialTableReader<KaldiObjectHolder<CuVector<double>>>;
template class RandomAccessTableReader<KaldiObjectHolder<GeneralMatrix>>;
template class RandomAccessTableReader<KaldiObjectHolder<CuMatrix<BaseFloat>>>;
template class TableWriter<KaldiObjectHolder<MatrixBase<BaseFloat>>>;
template class TableWriter<KaldiObjectHolder<VectorBase<double>>>;
template class TableWriter<KaldiObjectHolder<NumpyArray<BaseFloat>>>;
template class TableWriter<HtkMatrixHolder>;
template class SphinxMatrixHolder<>;
template class OfflineFeatureTpl<MfccComputer>;

}  // namespace kaldi
