#include "nnet/model/sliding-net.h"
#include "nnet/model/net-parts.h"

#include <algorithm>

namespace doppio::detail {

SlidingNet::SlidingNet(const Nnet& nnet) : nnet_(nnet) {
  constexpr int64 kElements = int64{1} << 25;
  int64 width = 1 + nnet.InputDim();
  for (const auto& component : NetParts::All(nnet)) width += component->OutputDim();
  window_ = static_cast<int32>(std::clamp<int64>(kElements / width, 16, 4096));
}

void SlidingNet::Run(const CuMatrixBase<float>& rows,
                     const std::function<void(int32, CuMatrixBase<float>&)>& take) {
  const int32 context = nnet_.LeftContext() + nnet_.RightContext();
  for (int32 first = 0; first < rows.NumRows() - context;) {
    const int32 count = std::min(window_, rows.NumRows() - context - first);
    if (!computation_ || computation_->Output().NumRows() != count) {
      computation_.emplace(nnet_, 1, count);
    }
    computation_->Load(rows.RowRange(first, count + context));
    computation_->Forward();
    CuSubMatrix<float> outputs = computation_->Output();
    take(first, outputs);
    first += count;
  }
}

}  // namespace doppio::detail
