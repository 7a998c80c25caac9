// The two .ll files beside this are what icpx 2025.3 makes of it, with
//   -O3 -fsycl -fsycl-device-only -fno-discard-value-names -c
// and, for nvptx64, -nogpulib -fsycl-targets=nvptx64-nvidia-cuda -Xsycl-target-backend --cuda-gpu-arch=sm_80.
#include <sycl/sycl.hpp>

void run(sycl::queue& queue, sycl::double4* dst, const sycl::double4* src, float* sums, size_t n) {
    queue.parallel_for(sycl::nd_range<1>(n, 256), [=](sycl::nd_item<1> item) {
        size_t i = item.get_global_id(0);
        dst[i] = src[i];
    });
    queue.parallel_for<class Scale>(sycl::range<1>(n), [=](sycl::id<1> i) { sums[i] = sycl::exp(sums[i]); });
    queue.submit([&](sycl::handler& handler) {
        sycl::local_accessor<float, 1> tile(256, handler);
        handler.parallel_for<class Add>(sycl::nd_range<2>({n, n}, {16, 16}), [=](sycl::nd_item<2> item) {
            tile[item.get_local_linear_id()] = sums[item.get_global_id(1)];
            sycl::group_barrier(item.get_group());
            sycl::atomic_ref<float, sycl::memory_order::relaxed, sycl::memory_scope::device> sum(sums[item.get_local_id(0)]);
            sum += tile[0];
        });
    });
}
