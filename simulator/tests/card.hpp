#pragma once

#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include <array>
#include <vector>

namespace simulator::tests {

inline void must(hipError_t status) { ASSERT_EQ(status, hipSuccess); }

inline hipDeviceProp_t cardProperties() {
    hipDeviceProp_t properties{};
    must(hipGetDeviceProperties(&properties, 0));
    return properties;
}

template <class T>
class Buffer {
public:
    explicit Buffer(const std::vector<T>& values) : size_(values.size()) {
        must(hipMalloc(&data_, size_ * sizeof(T)));
        must(hipMemcpyAsync(data_, values.data(), size_ * sizeof(T), hipMemcpyHostToDevice, nullptr));
    }
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { must(hipFree(data_)); }

    void* data() const { return data_; }
    std::vector<T> read(hipStream_t stream = nullptr) const {
        std::vector<T> values(size_);
        must(hipMemcpyAsync(values.data(), data_, size_ * sizeof(T), hipMemcpyDeviceToHost, stream));
        return values;
    }

private:
    std::size_t size_;
    void* data_ = nullptr;
};

struct Shape {
    unsigned blocks = 1, threads = 64;
    std::size_t localBytes = 0;
    hipStream_t stream = nullptr;
};

template <class... Arguments>
hipError_t launch(const void* kernel, Shape shape, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    return hipLaunchKernel(kernel, dim3(shape.blocks), dim3(shape.threads), pointers.data(), shape.localBytes,
                           shape.stream);
}

}  // namespace simulator::tests
