/// The Executor, which allocates memory and runs kernels on the host or the device, as chosen at
/// run time.
#pragma once

#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include "base/check.h"
#include "doppio/runtime/memory.h"
#include "kernels/engines.h"
#include "kernels/jobs.h"

namespace doppio::detail {

/// Uninitialised elements in an Executor's memory.
template <class T>
class Array {
 public:
  Array() = default;
  Array(int64 size, MemoryKind kind) : buffer_(ArrayBytes(size, sizeof(T)), kind), size_(size) {}

  T* Data() const { return buffer_.As<T>(); }
  int64 Size() const { return size_; }

 private:
  Buffer buffer_;
  int64 size_ = 0;
};

class Executor {
 public:
  explicit Executor(Host /*space*/) {}
  explicit Executor(Device space) : device_(space) {}

  bool OnGpu() const { return device_ && detail::OnGpu(*device_); }

  template <class T>
  Array<T> Allocate(int64 size) const {
    return {size, device_ ? MemoryOf(*device_) : MemoryKind::kHost};
  }

  template <class T>
  Array<T> Upload(const std::vector<T>& values) const {
    Array<T> array = Allocate<T>(values.size());
    CopyBytes({false, device_.has_value(), device_.value_or(Device{})}, array.Data(), values.data(),
              sizeof(T) * values.size());
    return array;
  }

  void Download(const Transfer& transfer) const {
    CopyBytes({device_.has_value(), false, device_.value_or(Device{})}, transfer);
  }

  template <class... Args>
  void Dispatch(const Args&... args) const {
    device_ ? kernels::Dispatch(*device_, args...) : kernels::Dispatch(Host{}, args...);
  }

  /// Calls use(list) with a copy of the jobs in this executor's memory, unless parts_of(job) is 0
  /// for all.
  template <class Job, class PartsOf, class Use>
  void WithList(const std::vector<Job>& jobs, PartsOf parts_of, Use use) const {
    const size_t job_bytes = sizeof(Job) * jobs.size();
    std::vector<char> bytes(job_bytes + sizeof(int32) * jobs.size());
    int64 parts = 0;
    for (size_t i = 0; i < jobs.size(); ++i) {
      parts += parts_of(jobs[i]);
      const auto end = static_cast<int32>(parts);
      std::memcpy(&bytes[job_bytes + i * sizeof(end)], &end, sizeof(end));
    }
    if (parts > std::numeric_limits<int32>::max()) Fail("the work has over 2^31 parts");
    if (parts == 0) return;
    std::memcpy(bytes.data(), jobs.data(), job_bytes);
    const Array<char> there = Upload(bytes);
    use(kernels::JobList<Job>{reinterpret_cast<const Job*>(there.Data()),
                              reinterpret_cast<const int32*>(there.Data() + job_bytes),
                              static_cast<int32>(jobs.size()), static_cast<int32>(parts)});
  }

  /// Runs the jobs on the block engine, in one launch.
  template <class Op>
  void Run(const Op& op, const std::vector<typename Op::Job>& jobs) const {
    WithList(
        jobs, [&](const auto& job) { return op.Parts(job); },
        [&](const auto& list) {
          // A part is enough work for a task of its own on the CPU.
          const Shape work{list.parts, std::numeric_limits<int32>::max()};
          Dispatch(kernels::BlockEngine{}, kernels::OverJobs<Op>{op, list}, work);
        });
  }

 private:
  std::optional<Device> device_;
};

/// Matrices of the given shapes, with no gaps, one after another in one allocation.
template <class T>
class Matrices {
 public:
  Matrices() = default;
  Matrices(const Executor& executor, const std::vector<Shape>& shapes) {
    int64 size = 0;
    for (const Shape& shape : shapes) size += shape.Size();
    array_ = executor.Allocate<T>(size);
    T* next = array_.Data();
    for (const Shape& shape : shapes) {
      views_.push_back({next, shape, shape.cols});
      next += shape.Size();
    }
  }

  const View<T>& operator[](size_t i) const { return views_[i]; }
  const std::vector<View<T>>& Views() const { return views_; }

  /// A copy on the host, once the work that is queued has been done.
  Matrices Download(const Executor& executor) && {
    if (!executor.OnGpu()) return std::move(*this);
    std::vector<Shape> shapes;
    shapes.reserve(views_.size());
    for (const View<T>& view : views_) shapes.push_back(view.shape);
    Matrices copy(Executor(Host{}), shapes);
    const size_t bytes = sizeof(T) * array_.Size();
    executor.Download(Transfer{copy.array_.Data(), bytes, array_.Data(), bytes, bytes, 1});
    return copy;
  }

 private:
  Array<T> array_;
  std::vector<View<T>> views_;
};

template <class T>
View<T> Columns(const View<T>& a, int32 first, int32 count) {
  return {a.data + first, {a.shape.rows, count}, a.stride};
}

}  // namespace doppio::detail
