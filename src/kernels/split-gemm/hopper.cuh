/// The instructions of sm_90a that the split product needs, each under a name. NVIDIA's PTX manual
/// gives their rules. Shared memory is addressed by 32-bit offsets, as they want it.
#pragma once

#include <cuda.h>

#include "doppio/kernels/cuda/packs.cuh"

/// The constraint for a register that holds a float. clang-tidy, which reads this as host code,
/// needs another.
#ifndef DOPPIO_FLOAT
#define DOPPIO_FLOAT "f"
#endif

namespace doppio::detail::kernels::split {

using cuda::Array;

/// Four consecutive warps, which multiply on the tensor cores together.
inline constexpr int kWarpgroup = 128;

template <int kCount>
DOPPIO_DEVICE void ShrinkRegistersTo() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kCount));
}

template <int kCount>
DOPPIO_DEVICE void GrowRegistersTo() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kCount));
}

/// A value that all lanes share, in a way that tells the compiler so. It then keeps what follows
/// from the value in the warp's own registers, which the tensor cores' instructions read.
DOPPIO_DEVICE uint32 Uniform(uint32 value) { return __shfl_sync(cuda::kAllLanes, value, 0); }
DOPPIO_DEVICE bool Agreed(bool condition) { return __any_sync(cuda::kAllLanes, condition); }

/// The value, which the compiler will keep in a register and not compute again.
DOPPIO_DEVICE uint32 Kept(uint32 value) { return __shfl_sync(cuda::kAllLanes, value, threadIdx.x); }

/// The block's second and third warpgroups use its barriers 1 and 2 for these. Baton has 3 and 4.
DOPPIO_DEVICE bool AnyInWarpgroup(bool vote) {
  uint32 any;
  asm volatile(
      "{.reg .pred p; setp.ne.u32 p, %1, 0; bar.red.or.pred p, %2, 128, p; selp.u32 %0, 1, 0, p;}"
      : "=r"(any)
      : "r"(uint32{vote}), "r"(threadIdx.x / kWarpgroup)
      : "memory");
  return Agreed(any != 0);
}

DOPPIO_DEVICE void SyncWarpgroup() {
  asm volatile("bar.sync %0, 128;" ::"r"(threadIdx.x / kWarpgroup) : "memory");
}

/// Lets two warpgroups, 0 and 1, alternate. Left alone they fall into step, and then both want the
/// tensor cores at once, or neither does.
class Baton {
 public:
  DOPPIO_DEVICE explicit Baton(int warpgroup) : warpgroup_(warpgroup) {
    if (warpgroup == 1) Pass();
  }
  DOPPIO_DEVICE ~Baton() {
    if (warpgroup_ == 0) Take();
  }
  DOPPIO_DEVICE void Take() const {
    asm volatile("bar.sync %0, 256;" ::"r"(3 + warpgroup_) : "memory");
  }
  DOPPIO_DEVICE void Pass() const { asm volatile("bar.arrive %0, 256;" ::"r"(4 - warpgroup_)); }

 private:
  int warpgroup_;
};

/// A barrier in shared memory. A phase ends when all have arrived and all expected bytes have come.
struct Barrier {
  uint32 address;

  DOPPIO_DEVICE void Start(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
  }
  DOPPIO_DEVICE void Arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }
  DOPPIO_DEVICE void ArriveExpecting(uint32 bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }
  /// Waits a short while for the phase of that parity to end, and says whether it has.
  DOPPIO_DEVICE bool HasEnded(uint32 parity) const {
    uint32 ended;
    asm volatile(
        "{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, "
        "p;}"
        : "=r"(ended)
        : "r"(address), "r"(parity)
        : "memory");
    return ended != 0;
  }
  DOPPIO_DEVICE void Wait(uint32 parity) const {
    while (!HasEnded(parity)) {
    }
  }
};

/// Lets the copy engine and the tensor cores see what the thread has written, barriers included.
DOPPIO_DEVICE void FenceSharedMemory() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

DOPPIO_DEVICE void PrefetchTensorMap(const CUtensorMap* map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(map));
}

/// The copy engine fetches a box of a matrix, with zeros for what lies beyond it.
DOPPIO_DEVICE void CopyBox(uint32 to, const CUtensorMap* map, int32 row, int32 col, Barrier done) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
      "l"(map), "r"(col), "r"(row), "r"(done.address)
      : "memory");
}

DOPPIO_DEVICE void CopyBulk(uint32 to, const void* from, uint32 bytes, Barrier done) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(done.address)
      : "memory");
}

DOPPIO_DEVICE float2 LoadTwoFloats(uint32 address) {
  float2 x;
  asm volatile("ld.shared.v2.f32 {%0, %1}, [%2];"
               : "=" DOPPIO_FLOAT(x.x), "=" DOPPIO_FLOAT(x.y)
               : "r"(address));
  return x;
}

DOPPIO_DEVICE Array<uint32, 4> LoadWords(uint32 address) {
  Array<uint32, 4> x;
  asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(x.at[0]), "=r"(x.at[1]), "=r"(x.at[2]), "=r"(x.at[3])
               : "r"(address));
  return x;
}

DOPPIO_DEVICE void StoreWords(uint32 address, const Array<uint32, 4>& x) {
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(x.at[0]),
               "r"(x.at[1]), "r"(x.at[2]), "r"(x.at[3])
               : "memory");
}

/// Loads four matrices of 8 x 8 halves. Each lane names a row, and gets two halves of each matrix.
DOPPIO_DEVICE Array<uint32, 4> LoadMatrices(uint32 row_address) {
  Array<uint32, 4> x;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(x.at[0]), "=r"(x.at[1]), "=r"(x.at[2]), "=r"(x.at[3])
               : "r"(row_address));
  return x;
}

/// Rounds to nearest. The result's bits are also those of a float.
DOPPIO_DEVICE uint32 ToTf32(float x) {
  uint32 bits;
  asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : DOPPIO_FLOAT(x));
  return bits;
}

/// A warp adds a product of 16 x 8 x 16 in double. Element 2i + r of `a` is in the thread's row r,
/// and meets element i of `b`.
DOPPIO_DEVICE void MultiplyDoubles(double (&d)[4], const double (&a)[8], float2 b01, float2 b23) {
  asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
      " {%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]), "d"(a[6]), "d"(a[7]),
        "d"(double{b01.x}), "d"(double{b01.y}), "d"(double{b23.x}), "d"(double{b23.y}));
}

/// Keeps the compiler from moving a use of these registers across this point.
template <int N>
DOPPIO_DEVICE void Pin(Array<float, N>& values) {
#pragma unroll
  for (float& value : values.at) asm volatile("" : "+" DOPPIO_FLOAT(value)::"memory");
}
template <int N>
DOPPIO_DEVICE void Pin(Array<uint32, N>& values) {
#pragma unroll
  for (uint32& value : values.at) asm volatile("" : "+r"(value)::"memory");
}

/// Comes between writing registers and a MultiplyHalves or MultiplyTf32 that uses them.
DOPPIO_DEVICE void FenceRegisters() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

/// Waits for the warpgroup's calls of those two, after which `sums` may be read.
template <int N>
DOPPIO_DEVICE void AwaitProducts(Array<float, N>& sums) {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  Pin(sums);
}

// The instruction names each of its registers, so each width has its own text.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are numbers and strings.
#define DOPPIO_4(K, i) K(d.at[i]), K(d.at[i + 1]), K(d.at[i + 2]), K(d.at[i + 3])
#define DOPPIO_16(K, i) DOPPIO_4(K, i), DOPPIO_4(K, i + 4), DOPPIO_4(K, i + 8), DOPPIO_4(K, i + 12)
#define DOPPIO_SUMS_32(K) DOPPIO_16(K, 0)
#define DOPPIO_SUMS_64(K) DOPPIO_SUMS_32(K), DOPPIO_16(K, 16)
#define DOPPIO_SUMS_96(K) DOPPIO_SUMS_64(K), DOPPIO_16(K, 32)
#define DOPPIO_SUMS_128(K) DOPPIO_SUMS_96(K), DOPPIO_16(K, 48)
#define DOPPIO_SUMS_160(K) DOPPIO_SUMS_128(K), DOPPIO_16(K, 64)
#define DOPPIO_NAMES_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define DOPPIO_NAMES_64 \
  DOPPIO_NAMES_32 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define DOPPIO_NAMES_96 \
  DOPPIO_NAMES_64 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"
#define DOPPIO_NAMES_128 \
  DOPPIO_NAMES_96 ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define DOPPIO_NAMES_160 \
  DOPPIO_NAMES_128 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"
#define DOPPIO_WGMMA(width, factors, blocks, adds, K)                          \
  asm volatile("{.reg .pred never; setp.eq.u32 never, " blocks                 \
               ", 0;"                                                          \
               " wgmma.mma_async.sync.aligned.m64n" #width                     \
               "k16.f32.f16.f16"                                               \
               " {" DOPPIO_NAMES_##width "}, " factors ", " adds ", 1, 1, 0;}" \
               : DOPPIO_SUMS_##width(K)                                        \
               : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "l"(b), "r"(gridDim.x))
#define DOPPIO_WGMMA_IF(width, factors, blocks)                                                 \
  if constexpr (2 * N == width) {                                                               \
    if constexpr (kEffect == kAdd) DOPPIO_WGMMA(width, factors, blocks, "1", "+" DOPPIO_FLOAT); \
    if constexpr (kEffect == kSet) DOPPIO_WGMMA(width, factors, blocks, "0", "=" DOPPIO_FLOAT); \
    if constexpr (kEffect == kSetInPlace)                                                       \
      DOPPIO_WGMMA(width, factors, blocks, "never", "+" DOPPIO_FLOAT);                          \
  }
#define DOPPIO_WGMMA_TF32(adds, K)                                                     \
  asm volatile("wgmma.mma_async.sync.aligned.m64n32k8.f32.tf32.tf32 {" DOPPIO_NAMES_32 \
               "}, {%16, %17, %18, %19}, %20, " adds ", 1, 1;"                         \
               : DOPPIO_SUMS_32(K)                                                     \
               : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "l"(b))
// NOLINTEND(bugprone-macro-parentheses)

/// Names a factor in shared memory, which has swizzled rows of 128 bytes.
DOPPIO_DEVICE uint64 Descriptor(uint32 address, uint32 offset) {
  constexpr uint32 kSwizzledRows = 1 << 30 | 1024 / 16;
  uint64 descriptor;
  asm("mov.b64 %0, {%1, %2};"
      : "=l"(descriptor)
      : "r"(address / 16 + (offset / 16 + (1 << 16))), "n"(kSwizzledRows));
  return descriptor;
}

enum Effect {
  kAdd,
  kSet,
  kSetInPlace,  ///< hides that the old values are not needed, so the compiler keeps their registers
};

/// A warpgroup starts a product of 64 x 2N x 16 halves.
template <Effect kEffect, int N>
DOPPIO_DEVICE void MultiplyHalves(Array<float, N>& d, const Array<uint32, 4>& a, uint64 b) {
  DOPPIO_WGMMA_IF(32, "{%16, %17, %18, %19}, %20", "%21")
  DOPPIO_WGMMA_IF(64, "{%32, %33, %34, %35}, %36", "%37")
  DOPPIO_WGMMA_IF(96, "{%48, %49, %50, %51}, %52", "%53")
  DOPPIO_WGMMA_IF(128, "{%64, %65, %66, %67}, %68", "%69")
  DOPPIO_WGMMA_IF(160, "{%80, %81, %82, %83}, %84", "%85")
}

/// The same for 64 x 32 x 8 TF32 numbers. Element 2i + r of `a` is in the thread's row r, at the
/// inner index 4i + lane % 4.
template <Effect kEffect>
DOPPIO_DEVICE void MultiplyTf32(Array<float, 16>& d, const Array<uint32, 4>& a, uint64 b) {
  static_assert(kEffect != kSetInPlace);
  if constexpr (kEffect == kAdd) DOPPIO_WGMMA_TF32("1", "+" DOPPIO_FLOAT);
  if constexpr (kEffect == kSet) DOPPIO_WGMMA_TF32("0", "=" DOPPIO_FLOAT);
}

}  // namespace doppio::detail::kernels::split
