#include "compat/resource.h"

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <mutex>
#include <utility>
#include <vector>

#include "doppio/base/log.h"
#include "doppio/compat/alone/holders.h"

namespace doppio::compat {
namespace {

/// The resources that are open. It is never destroyed, since a program's tables may be static.
class Registry {
 public:
  static Registry& Get() {
    static auto* const kRegistry = new Registry();
    return *kRegistry;
  }

  void Add(Resource* resource) {
    const std::lock_guard lock(mutex_);
    open_.push_back(resource);
  }

  void Remove(Resource* resource) {
    const std::lock_guard lock(mutex_);
    std::erase(open_, resource);
  }

 private:
  Registry() {
    on_exit([](int status, void*) { status == 0 ? Get().CloseAll() : void(); }, nullptr);
  }

  /// The youngest first, as their destructors would.
  void CloseAll() {
    const std::lock_guard lock(mutex_);
    for (size_t i = open_.size(); i-- > 0;) open_[i]->CloseOrExit();
  }

  std::mutex mutex_;
  std::vector<Resource*> open_;
};

}  // namespace

Handle Resource::Own(std::unique_ptr<Resource> resource) {
  Registry::Get().Add(resource.get());
  return Handle(resource.release());
}

void Resource::Close() {
  if (!std::exchange(is_closed_, true)) Finish();
}

void Resource::CloseOrExit() noexcept {
  try {
    if (maker_.IsThisProcess()) Close();
  } catch (const std::exception& error) {
    detail::LogError(error.what());
    std::cout.flush();
    std::fflush(nullptr);
    std::_Exit(255);  // It may be within exit() already.
  }
}

void Closer::operator()(Resource* resource) const noexcept {
  Registry::Get().Remove(resource);
  if (!resource->IsUnwinding()) resource->CloseOrExit();
  delete resource;
}

bool CloseAndTell(Handle* handle) {
  const Handle closing = std::move(*handle);
  return Succeeds([&] { closing->Close(); });
}

bool Succeeds(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const OutOfMemoryError&) {
    throw;
  } catch (const Error& error) {
    detail::Warn(error.what());
    return false;
  }
}

}  // namespace doppio::compat
