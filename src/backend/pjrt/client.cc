// SPDX-License-Identifier: Apache-2.0
// Loading a PJRT plugin, and its errors and events.

#include "backend/pjrt/client.h"

#include <dlfcn.h>

#include "common/format.h"

namespace tenzr::backend::pjrt {
namespace {

const PJRT_Api* LoadApi(const std::string& path) {
  // The plugin holds an LLVM of its own, whose symbols must not meet the cpu back end's.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) Fail("{}", dlerror());
  const auto get_api = reinterpret_cast<const PJRT_Api* (*)()>(dlsym(library, "GetPjrtApi"));
  if (get_api == nullptr) Fail("{} is not a PJRT plugin: it has no GetPjrtApi", path);
  const PJRT_Api* api = get_api();
  const PJRT_Api_Version& version = api->pjrt_api_version;
  if (version.major_version != PJRT_API_MAJOR || version.minor_version < PJRT_API_MINOR) {
    Fail("{} has PJRT API {}.{}, but {}.{} or a later minor version is needed", path,
         version.major_version, version.minor_version, PJRT_API_MAJOR, PJRT_API_MINOR);
  }
  return api;
}

}  // namespace

Client::Client(const std::string& path) : api_(LoadApi(path)) {
  Call(&PJRT_Api::PJRT_Plugin_Initialize, {});
  client_ = Call(&PJRT_Api::PJRT_Client_Create, {}).client;
  const auto found = Call(&PJRT_Api::PJRT_Client_AddressableDevices, {.client = client_});
  devices_.assign(found.addressable_devices,
                  found.addressable_devices + found.num_addressable_devices);
}

void Client::Await(PJRT_Event* event) const {
  PJRT_Event_Await_Args args{.struct_size = PJRT_Event_Await_Args_STRUCT_SIZE, .event = event};
  PJRT_Error* error = api_->PJRT_Event_Await(&args);
  Call(&PJRT_Api::PJRT_Event_Destroy, {.event = event});
  if (error != nullptr) Throw(error);
}

void Client::OnReady(PJRT_Event* event, std::function<void()> callback) const {
  using Pending = std::pair<const Client*, std::function<void()>>;
  const auto run = [](PJRT_Error* error, void* argument) {
    const std::unique_ptr<Pending> pending(static_cast<Pending*>(argument));
    pending->first->Destroy(error);  // Whoever reads the results hears of it.
    pending->second();
  };
  Call(&PJRT_Api::PJRT_Event_OnReady,
       {.event = event, .callback = run, .user_arg = new Pending(this, std::move(callback))});
  Call(&PJRT_Api::PJRT_Event_Destroy, {.event = event});
}

void Client::Throw(PJRT_Error* error) const {
  PJRT_Error_Message_Args args{.struct_size = PJRT_Error_Message_Args_STRUCT_SIZE, .error = error};
  api_->PJRT_Error_Message(&args);
  const std::string message(args.message, args.message_size);
  Destroy(error);
  Fail("XLA: {}", message);
}

void Client::Destroy(PJRT_Error* error) const {
  PJRT_Error_Destroy_Args args{.struct_size = PJRT_Error_Destroy_Args_STRUCT_SIZE, .error = error};
  if (error != nullptr) api_->PJRT_Error_Destroy(&args);
}

}  // namespace tenzr::backend::pjrt
