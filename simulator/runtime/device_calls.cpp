// HIP's calls that describe the device and its errors.

#include <algorithm>
#include <cstring>

#include "runtime/node.hpp"

using simulator::Node;

namespace {

/// For a call that gives one number about device `index`.
hipError_t answer(int* result, int value, int index = 0) {
    return simulator::call([=](Node&) {
        *result = value;
        return index == 0 ? hipSuccess : hipErrorInvalidDevice;
    });
}

}  // namespace

hipError_t hipGetDeviceCount(int* count) { return answer(count, 1); }
hipError_t hipDriverGetVersion(int* driverVersion) { return answer(driverVersion, HIP_VERSION); }

hipError_t hipSetDevice(int deviceId) { return answer(&deviceId, 0, deviceId); }

hipError_t hipDeviceGetStreamPriorityRange(int* leastPriority, int* greatestPriority) {
    *leastPriority = 1;
    return answer(greatestPriority, -1);
}

hipError_t hipDeviceGetPCIBusId(char* pciBusId, int len, int device) {
    std::snprintf(pciBusId, len, "simulated");
    return hipSetDevice(device);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* prop, int deviceId) {
    return simulator::call([=](Node& node) {
        const simulator::Card& card = node.card;
        *prop = {};
        ("Simulated " + card.processor).copy(prop->name, sizeof(prop->name) - 1);
        (card.processor + card.features).copy(prop->gcnArchName, sizeof(prop->gcnArchName) - 1);
        prop->totalGlobalMem = simulator::DeviceMemory::capacity;
        prop->sharedMemPerBlock = card.localBytes;
        prop->warpSize = card.waveSize();
        prop->multiProcessorCount = card.computeUnits;
        prop->maxThreadsPerBlock = 1024;
        return deviceId == 0 ? hipSuccess : hipErrorInvalidDevice;
    });
}

hipError_t hipGetLastError() { return std::exchange(simulator::lastError(), hipSuccess); }

const char* hipGetErrorString(hipError_t hipError) {
    switch (hipError) {
        case hipSuccess: return "hipSuccess";
        case hipErrorInvalidValue: return "hipErrorInvalidValue";
        case hipErrorOutOfMemory: return "hipErrorOutOfMemory";
        case hipErrorInvalidConfiguration: return "hipErrorInvalidConfiguration";
        case hipErrorInvalidDeviceFunction: return "hipErrorInvalidDeviceFunction";
        case hipErrorInvalidDevice: return "hipErrorInvalidDevice";
        case hipErrorNoBinaryForGpu: return "hipErrorNoBinaryForGpu";
        case hipErrorInvalidHandle: return "hipErrorInvalidHandle";
        case hipErrorNotReady: return "hipErrorNotReady";
        case hipErrorLaunchFailure: return "hipErrorLaunchFailure";
        case hipErrorNotSupported: return "hipErrorNotSupported";
        default: return "hipErrorUnknown";
    }
}
